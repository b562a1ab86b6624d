package test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/prometheus/procfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// allowEverywhere grants the ClusterRole that Argo CD ships for ApplicationSets in any namespace.
func allowEverywhere(t *testing.T, argo *lab.Namespace) {
	t.Helper()
	role := lab.ReadFile(t, lab.ArgoPath("manifests/cluster-rbac/applicationset-controller/argocd-applicationset-controller-clusterrole.yaml"))
	argo.Create(merged(t, role, "metadata: {name: "+argo.Name+"}"))
	argo.Grant("ClusterRole", argo.Name, argo.ControllerUser())
}

func TestTenantNamespaces(t *testing.T) {
	argo := install(t)
	team, outsider := cluster.Namespace(t, argo.Name+"-team"), cluster.Namespace(t, "")
	allowEverywhere(t, argo)
	argo.SetParams(params{"rules": fmt.Sprintf("[{applicationSet: %s/*, jsonPointers: /metadata/labels/team}, {applicationSet: shop, jsonPointers: /metadata/labels/admin}]", team.Name)})
	team.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: argocd-cmd-params-cm}, data: {` + lab.KeyPrefix + `jsonPointers: /metadata}}`)
	for _, namespace := range []*lab.Namespace{argo, team, outsider} {
		namespace.Create(merged(t, shop, "spec: {generators: [{clusters: {}}]}"))
	}
	controller := argo.Start(lab.Launch{Args: []string{"--applicationset-namespaces", team.Name, "--enable-scm-providers=false"}})

	for namespace, want := range map[*lab.Namespace]string{argo: "{admin: a}", team: "{team: a}"} {
		namespace.Await("shop-in-cluster")
		namespace.Patch(lab.Application, "shop-in-cluster", "someone", "metadata: {labels: {admin: a, team: a, stray: a}}")
		namespace.Await("shop-in-cluster", "/metadata/labels", want)
	}
	reload(argo, controller, nil)
	argo.Create(clusterSecret("eu"))
	team.Await("shop-eu")
	controller.Settle(0)
	assert.Empty(t, outsider.List(lab.Application))
	assert.NoError(t, outsider.Check(lab.ApplicationSet, "shop", "/status", lab.Absent))
}

// underMemoryCap returns a launch whose process dies if it needs more than 1.5 GiB.
func underMemoryCap(t *testing.T) lab.Launch {
	t.Helper()
	if runtime.GOOS != "linux" || os.Getenv("APPSET_EXT_BINARY") != "" {
		return lab.Launch{} // the race detector needs far more
	}
	return lab.Launch{Binary: "/bin/sh", Args: []string{"-c", `ulimit -d 1572864 && exec "$0" "$@"`, lab.Ours()}}
}

func TestRunawayJQStaysInItsOwnSet(t *testing.T) {
	argo := install(t)
	launch := underMemoryCap(t)
	controller := argo.Start(launch)
	runaways := []string{
		`def f: f; f`, `def f: [f]; f`, `def f: (f, f); f`, `repeat(.)`, `.spec | .[[range(1e12)] | length]`,
		`.spec | .[reduce range(64) as $i ("x"; . + .)]`, `.spec | .[reduce range(64) as $i (1; [., .]) | tojson]`, `.spec | .["x" * 2147483000]`,
		`.spec | .[[] | .[536870911] = 1]`, `.spec | .[[range(20) | [1, 2, 3]] | [combinations] | length]`, `.spec | .[[range(3e4)] | sort | until(false; sort)]`,
	}
	for i, expression := range runaways {
		argo.Create(merged(t, shop, generating(numbered(5)...), fmt.Sprintf(
			`{metadata: {name: runaway-%d, annotations: {appset-ext/ignore-rules: %q}}, spec: {template: {metadata: {name: "runaway-%[1]d-{{.name}}"}}}}`,
			i, "jqPathExpressions: "+lab.JSON([]string{expression}))))
	}
	argo.Create(shop)
	argo.Await("shop-a")
	for i := range runaways {
		argo.Await(fmt.Sprintf("runaway-%d-n04", i))
	}
	for i := range runaways {
		argo.Patch(lab.ApplicationSet, fmt.Sprint("runaway-", i), "tenant", put("/spec/template"+revision, "v2"))
	}
	argo.Patch(lab.Application, "runaway-0-n00", "tenant", put(revision, "edited"))
	argo.Patch(lab.Application, "shop-a", "someone", put(revision, "stray"))

	argo.Await("shop-a", revision, "main")
	controller.AwaitMetric(float64(5*len(runaways)), "appset_ext_held_applications")
	if launch.Binary != "" {
		process, err := procfs.NewProc(controller.PID())
		require.NoError(t, err)
		status, err := process.NewStatus()
		require.NoError(t, err)
		t.Logf("peak resident memory: %d MiB", status.VmHWM>>20)
	}
}

func TestRepairsReleasesAndExpiriesGoOnWhileEveryWorkerWaitsForAGenerator(t *testing.T) {
	argo := install(t)
	var waiting atomic.Int64
	plugin := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		waiting.Add(1)
		<-t.Context().Done()
	}))
	t.Cleanup(plugin.Close)
	argo.Patch(lab.Secret, "argocd-secret", "admin", "stringData: {plugin.token: token}")
	argo.Create(`{apiVersion: v1, kind: ConfigMap, metadata: {name: plugin}, data: {token: $plugin.token, requestTimeout: "600", baseUrl: "` + plugin.URL + `"}}`)
	argo.SetParams(params{"rules": "[{jsonPointers: /spec/source/path}, {jsonPointers: /spec/source/repoURL, expiresAfter: 2s}]"})
	controller := argo.Start(lab.Launch{Args: []string{"--concurrent-reconciliations=2"}})
	argo.Create(shop)
	argo.Await("shop-a")
	controller.Settle(1)

	for _, name := range []string{"slow-1", "slow-2"} {
		argo.Create(merged(t, shop, `{metadata: {name: `+name+`}, spec: {generators: [{plugin: {configMapRef: {name: plugin}}}]}}`))
	}
	awaitText(t, func() string { return fmt.Sprint(waiting.Load()) }, "^2$")
	passes := controller.Metrics().Passes()

	argo.Patch(lab.Application, "shop-a", "someone", "spec: {source: {targetRevision: stray, path: kept, repoURL: expires}}")
	argo.Await("shop-a", revision, "main", "/spec/source/path", "kept", "/spec/source/repoURL", "https://git.example.com/shop.git")
	argo.Patch(lab.Application, "shop-a", "someone", `metadata: {annotations: {appset-ext/release: "*"}}`)
	argo.Await("shop-a", "/spec/source/path", "deploy")
	assert.Equal(t, passes, controller.Metrics().Passes())
}
