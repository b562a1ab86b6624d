package test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/mod/modfile"
	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/appset-ext/appset-ext/test/lab"
)

// need skips a test if a program is missing. In CI nothing may be.
func need(t *testing.T, programs ...string) {
	t.Helper()
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			require.Empty(t, os.Getenv("APPSET_EXT_NO_SKIPS"), err)
			t.Skip(err)
		}
	}
}

func mustRun(t *testing.T, binary string, args ...string) string {
	t.Helper()
	outcome := lab.Command{Binary: binary, Args: args}.Run(t)
	require.Zero(t, outcome.Code, "%s%s", outcome.Stdout, outcome.Stderr)
	return strings.TrimSpace(outcome.Stdout)
}

// applyExample builds the example overlay on Argo CD's own manifests, and applies all but the CRDs.
func applyExample(t *testing.T, argo *lab.Namespace) {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(lab.Path("manifests"))))
	kustomization := filepath.Join(dir, "example/kustomization.yaml")
	lab.WriteFile(t, kustomization, regexp.MustCompile(`https://\S+/manifests/`).ReplaceAllString(lab.ReadFile(t, kustomization), ""))
	lab.WriteFile(t, filepath.Join(dir, "example/install.yaml"), lab.ReadFile(t, lab.ArgoPath("manifests/install.yaml")))
	built, err := krusty.MakeKustomizer(krusty.MakeDefaultOptions()).Run(filesys.MakeFsOnDisk(), filepath.Dir(kustomization))
	require.NoError(t, err)
	for _, resource := range built.Resources() {
		if resource.GetKind() != "CustomResourceDefinition" {
			argo.Create(resource.MustYaml())
		}
	}
}

func TestTheExampleOverlayInstalls(t *testing.T) {
	t.Parallel()
	const name = "argocd-applicationset-controller"
	argo := cluster.Namespace(t, "argocd")
	applyExample(t, argo)
	argo.Create("{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: default}, spec: {}}")
	argo.Patch(lab.Secret, "argocd-secret", "argocd-server", "stringData: {server.secretkey: unused}")

	var deployments appsv1.DeploymentList
	require.NoError(t, cluster.Client.List(t.Context(), &deployments, client.InNamespace(argo.Name)))
	require.Greater(t, len(deployments.Items), 4)
	var pod corev1.PodSpec
	for _, deployment := range deployments.Items {
		image := deployment.Spec.Template.Spec.Containers[0].Image
		assert.Equal(t, deployment.Name == name, image == "registry.example.com/appset-ext:v1", deployment.Name)
		if deployment.Name == name {
			pod = deployment.Spec.Template.Spec
		}
	}

	token := &authenticationv1.TokenRequest{}
	require.NoError(t, cluster.Client.SubResource("token").Create(t.Context(), &corev1.ServiceAccount{Name: pod.ServiceAccountName, Namespace: argo.Name}, token))
	container := pod.Containers[0]
	require.Equal(t, "/usr/local/bin/"+name, container.Args[0])
	link := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.Symlink(lab.Ours(), link))
	controller := argo.Start(lab.Launch{
		Binary: link, Args: append(container.Args[1:], "--argocd-repo-server="+lab.NoRepoServer), Env: variablesOf(t, argo, container),
		As: &rest.Config{Host: cluster.Config.Host, CAData: cluster.Config.CAData, BearerToken: token.Status.Token},
	})
	embedded := `"` + strings.TrimPrefix(filepath.Base(lab.ArgoPath("")), "v3@") + `"`
	assert.Equal(t, 1.0, controller.Metrics().Sum("appset_ext_build_info", "argocd_version="+embedded))
	assert.Contains(t, controller.Log(), `"argocd_version":`+embedded)

	argo.Create(shop)
	argo.Await("shop-a")
	argo.Patch(lab.Application, "shop-a", "someone", "metadata: {labels: {example.com/cost-centre: a, stray: a}}")
	argo.Await("shop-a", "/metadata/labels", "{example.com/cost-centre: a}")
}

// variablesOf resolves a container's variables as the kubelet would.
func variablesOf(t *testing.T, argo *lab.Namespace, container corev1.Container) []string {
	t.Helper()
	var variables []string
	for _, variable := range container.Env {
		value, found := variable.Value, true
		if from := variable.ValueFrom; from != nil && from.FieldRef != nil {
			value = argo.Name
		} else if from != nil {
			require.NotNil(t, from.ConfigMapKeyRef, variable.Name)
			var source corev1.ConfigMap
			require.NoError(t, cluster.Client.Get(t.Context(), client.ObjectKey{Namespace: argo.Name, Name: from.ConfigMapKeyRef.Name}, &source))
			value, found = source.Data[from.ConfigMapKeyRef.Key]
		}
		if found {
			variables = append(variables, variable.Name+"="+value)
		}
	}
	return variables
}

func TestVersionsFollowArgoCD(t *testing.T) {
	t.Parallel()
	requirements := func(path string) (map[string]string, *modfile.File) {
		file, err := modfile.Parse(path, []byte(lab.ReadFile(t, path)), nil)
		require.NoError(t, err)
		versions := map[string]string{}
		for _, r := range file.Require {
			versions[r.Mod.Path] = r.Mod.Version
		}
		return versions, file
	}
	ours, file := requirements(lab.Path("go.mod"))
	theirs, _ := requirements(lab.ArgoPath("go.mod"))
	tools, _ := requirements(lab.Path("tools/go.mod"))
	assert.Empty(t, file.Replace, "go install refuses a module with replace lines")
	assert.Equal(t, theirs["k8s.io/kubernetes"], tools["k8s.io/kubernetes"])
	compared := 0
	for module, version := range theirs {
		if ours[module] != "" && regexp.MustCompile(`k8s\.io/|/gojq$|/sprig/`).MatchString(module) {
			assert.Equal(t, version, ours[module], module)
			compared++
		}
	}
	assert.Greater(t, compared, 15)
	for _, path := range []string{"Dockerfile", "manifests/example/kustomization.yaml", "README.md", "docs/install.md"} {
		assert.Contains(t, lab.ReadFile(t, lab.Path(path)), ours["github.com/argoproj/argo-cd/v3"], path)
	}
}

func TestAlerts(t *testing.T) {
	t.Parallel()
	need(t, "promtool")
	assert.Contains(t, mustRun(t, "promtool", "check", "rules", lab.Path("manifests/prometheus/alerts.yaml")), "7 rules found")
	assert.Contains(t, mustRun(t, "promtool", "test", "rules", "testdata/alerts_test.yaml"), "SUCCESS")
}
