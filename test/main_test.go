// Package test holds the end-to-end tests: the built binary, as a black box, on a real API server.
// Each test has a namespace and a controller of its own. Run them with make test.
package test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/appset-ext/appset-ext/test/lab"
)

var cluster *lab.Cluster

func TestMain(m *testing.M) {
	build := exec.Command("make", "-s", "-C", lab.Path(""), "build", "stock", "k8s")
	if build.Stdout, build.Stderr = os.Stderr, os.Stderr; build.Run() != nil {
		os.Exit(1)
	}
	code := 1
	os.Exit(max(lab.Main(func(t lab.T) {
		cluster = lab.Start(t)
		done := make(chan int)
		go func() { done <- m.Run() }()
		select {
		case code = <-done:
		case <-t.Context().Done():
		}
	}), code))
}

type params = map[string]string

// install gives a test, which then runs in parallel, its own Argo CD namespace.
func install(t *testing.T) *lab.Namespace {
	t.Helper()
	t.Parallel()
	return cluster.InstallArgoCD(t, "")
}

// shop is an ApplicationSet that generates the Application shop-a.
const shop = `
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: shop}
spec:
  goTemplate: true
  generators: [{list: {elements: [{name: a}]}}]
  template:
    metadata: {name: "shop-{{.name}}"}
    spec:
      project: default
      destination: {server: "https://kubernetes.default.svc", namespace: shop}
      source: {repoURL: "https://git.example.com/shop.git", path: deploy, targetRevision: main}
`

const (
	// onChart makes shop use a chart in spec.sources.
	onChart = `spec: {template: {spec: {source: null, sources: [
		{repoURL: "https://charts.example.com", chart: shop, targetRevision: "1.0.0", helm: {parameters: [{name: tag, value: v1}]}}]}}}`

	revision     = "/spec/source/targetRevision"
	chartVersion = "/spec/sources/0/targetRevision"
	tag          = "/spec/sources/0/helm/parameters/0/value"
)

// merged applies merge patches to a document, all in YAML.
func merged(t *testing.T, document string, patches ...string) string {
	t.Helper()
	result := lab.ToJSON(t, document)
	for _, patch := range patches {
		var err error
		result, err = jsonpatch.MergePatch(result, lab.ToJSON(t, patch))
		require.NoError(t, err, patch)
	}
	return string(result)
}

// generating makes shop generate an Application for each name.
func generating(names ...string) string {
	elements := make([]string, len(names))
	for i, name := range names {
		elements[i] = fmt.Sprintf("{name: %q}", name)
	}
	return "spec: {generators: [{list: {elements: [" + strings.Join(elements, ", ") + "]}}]}"
}

func numbered(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = fmt.Sprintf("n%02d", i)
	}
	return names
}

func put(pointer, value string) string {
	return fmt.Sprintf("[{op: add, path: %q, value: %q}]", pointer, value)
}

func setTemplate(argo *lab.Namespace, pointer, value string) {
	argo.T.Helper()
	argo.Patch(lab.ApplicationSet, "shop", "admin", put("/spec/template"+pointer, value))
}

// reload changes the ConfigMap, and waits until the controller has read it.
func reload(argo *lab.Namespace, controller *lab.Controller, p params) {
	argo.T.Helper()
	const metric = "appset_ext_config_reloads_total"
	before := controller.Metrics().Sum(metric)
	argo.SetParams(p)
	controller.AwaitMetric(before+1, metric)
}

// awaitText waits until some text matches a regular expression.
func awaitText(t *testing.T, text func() string, pattern string) {
	t.Helper()
	lab.Eventually(t, lab.Patience, func() error {
		if got := text(); !regexp.MustCompile(pattern).MatchString(got) {
			return fmt.Errorf("nothing matches /%s/ in:\n%s", pattern, got)
		}
		return nil
	})
}

func conditionsOf(argo *lab.Namespace) func() string {
	return func() string { return argo.Get(lab.ApplicationSet, "shop").At("/status/conditions") }
}

// awaitGone waits until an Application is deleted, or waits only for its finalizers.
func awaitGone(argo *lab.Namespace, name string) {
	argo.T.Helper()
	lab.Eventually(argo.T, lab.Patience, func() error {
		app, err := argo.TryGet(lab.Application, name)
		if apierrors.IsNotFound(err) || err == nil && app.GetDeletionTimestamp() != nil {
			return nil
		}
		return errors.Join(fmt.Errorf("%s is still there", name), err)
	})
}
