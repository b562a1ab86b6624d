package lab

import (
	"cmp"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// A Cluster is a control plane with Argo CD's CRDs.
type Cluster struct {
	// Config is an admin's.
	Config *rest.Config
	Client client.WithWatch

	env        *envtest.Environment
	users      sync.Mutex
	namespaces atomic.Int64
}

// Start starts a control plane, which stops at the end. APPSET_EXT_CRDS may name a directory with
// the CRDs of another Argo CD release.
func Start(t T) *Cluster {
	t.Helper()
	ctrllog.SetLogger(logr.Discard())
	require.FileExists(t, Path("bin/k8s/kube-apiserver"), "run make k8s first")
	env := &envtest.Environment{
		UseExistingCluster: new(false), BinaryAssetsDirectory: Path("bin/k8s"),
		CRDDirectoryPaths:        []string{cmp.Or(os.Getenv("APPSET_EXT_CRDS"), ArgoPath("manifests/crds"))},
		CRDInstallOptions:        envtest.CRDInstallOptions{MaxTime: Patience},
		ControlPlaneStartTimeout: 2 * Patience, ControlPlaneStopTimeout: 20 * time.Second,
	}
	server := env.ControlPlane.GetAPIServer()
	server.CertDir = TempDir(t) // ours, so that it outlives a restart
	server.Configure().Set("advertise-address", "127.0.0.1").Set("endpoint-reconciler-type", "none").
		Set("shutdown-send-retry-after", "true") // or open watches delay a stop by a minute
	env.ControlPlane.Etcd = &envtest.Etcd{}
	env.ControlPlane.Etcd.Configure().Set("quota-backend-bytes", "8000000000")

	config, err := env.Start()
	t.Cleanup(func() { _ = env.Stop() })
	require.NoError(t, err)
	config.QPS, config.WarningHandler, config.DisableCompression = -1, rest.NoWarnings{}, true
	c, err := client.NewWithWatch(config, client.Options{})
	require.NoError(t, err)
	return &Cluster{Config: config, Client: c, env: env}
}

// RestartAPIServer stops the API server, and starts it again on the same data.
func (c *Cluster) RestartAPIServer(t T) {
	t.Helper()
	require.NoError(t, c.env.ControlPlane.APIServer.Stop())
	require.NoError(t, c.env.ControlPlane.APIServer.Start())
}

// User returns the credentials of a user who has no rights yet.
func (c *Cluster) User(t T, name string) *rest.Config {
	t.Helper()
	c.users.Lock()
	defer c.users.Unlock()
	user, err := c.env.AddUser(envtest.User{Name: name}, nil)
	require.NoError(t, err)
	return user.Config()
}

// Namespace creates a namespace, with a new name if none is given.
func (c *Cluster) Namespace(t T, name string) *Namespace {
	t.Helper()
	n := &Namespace{T: t, Cluster: c, Name: cmp.Or(name, fmt.Sprintf("argocd-%d", c.namespaces.Add(1)))}
	n.Create(fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", n.Name))
	return n
}

// InstallArgoCD creates a namespace with what the ApplicationSet controller needs of Argo CD.
func (c *Cluster) InstallArgoCD(t T, name string) *Namespace {
	t.Helper()
	n := c.Namespace(t, name)
	for _, file := range []string{
		"config/argocd-cm", "config/argocd-cmd-params-cm", "config/argocd-secret",
		"applicationset-controller/argocd-applicationset-controller-role",
	} {
		n.Create(ReadFile(t, ArgoPath("manifests/base/"+file+".yaml")))
	}
	n.Patch(Secret, "argocd-secret", "admin", "stringData: {server.secretkey: unused}")
	n.Create("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {}}")
	n.Grant("Role", "argocd-applicationset-controller", n.ControllerUser())
	return n
}
