package lab

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/stretchr/testify/require"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/clientcmd/api"
)

// NoRepoServer is an address on loopback where nothing listens.
const NoRepoServer = "127.0.0.1:1"

// Kubeconfig writes a kubeconfig for the namespace, and returns its path.
func (n *Namespace) Kubeconfig(config *rest.Config) string {
	n.T.Helper()
	path := filepath.Join(TempDir(n.T), "kubeconfig")
	require.NoError(n.T, clientcmd.WriteToFile(api.Config{
		CurrentContext: "lab",
		Clusters:       map[string]*api.Cluster{"lab": {Server: config.Host, CertificateAuthorityData: config.CAData}},
		AuthInfos:      map[string]*api.AuthInfo{"lab": {ClientCertificateData: config.CertData, ClientKeyData: config.KeyData, Token: config.BearerToken}},
		Contexts:       map[string]*api.Context{"lab": {Cluster: "lab", AuthInfo: "lab", Namespace: n.Name}},
	}, path))
	return path
}

// Environ is the environment of a process in the lab: nothing that points outside it.
func Environ(extra ...string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return strings.HasPrefix(entry, "ARGOCD_") || strings.HasPrefix(entry, "KUBE")
	})
	return slices.Concat(inherited, []string{"KUBECONFIG=" + os.DevNull, "ARGOCD_APPLICATIONSET_CONTROLLER_REPO_SERVER=" + NoRepoServer}, extra)
}

// A Command is one run of a program to its end.
type Command struct {
	// Binary is ours, if empty.
	Binary string
	Args   []string
	Env    []string
	Stdin  string
}

// An Outcome is how a command ended.
type Outcome struct {
	Code           int
	Stdout, Stderr string
}

// Run runs the command.
func (c Command) Run(t T) Outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	command := exec.CommandContext(t.Context(), cmp.Or(c.Binary, Ours()), c.Args...)
	command.Env, command.Stdin, command.Stdout, command.Stderr = Environ(c.Env...), strings.NewReader(c.Stdin), &stdout, &stderr
	if err := command.Run(); !errors.As(err, new(*exec.ExitError)) {
		require.NoError(t, err)
	}
	require.NotContains(t, stderr.String(), "DATA RACE")
	return Outcome{command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// CLI runs one of our commands as an admin of the namespace.
func (n *Namespace) CLI(args ...string) Outcome {
	n.T.Helper()
	return Command{Args: args, Env: []string{"KUBECONFIG=" + n.Kubeconfig(n.Cluster.Config)}}.Run(n.T)
}

var nextPort atomic.Int64

// FreeAddress returns an address on loopback, below the ports that the kernel hands out by itself.
func FreeAddress() string {
	const first, count = 15000, 15000
	for {
		address := fmt.Sprintf("127.0.0.1:%d", first+(int64(os.Getpid())*997+nextPort.Add(1))%count)
		if listener, err := net.Listen("tcp", address); err == nil {
			_ = listener.Close()
			return address
		}
	}
}
