package test

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

const rollingByName = `spec:
  template: {metadata: {labels: {step: "{{.name}}"}}}
  strategy:
    type: RollingSync
    rollingSync: {steps: [{matchExpressions: [{key: step, operator: In, values: [a]}]}, {matchExpressions: [{key: step, operator: In, values: [b]}]}]}`

var progressive = []string{"--enable-progressive-syncs", "--refresh-grace-period-seconds=0"}

func TestBadSettingsExitBeforeTouchingTheCluster(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	tap.Before(func(r *http.Request) { t.Errorf("it asked for %s", r.URL) })
	for want, command := range map[string]lab.Command{
		"did you mean syncPolicy":      {Args: []string{"--ignore-json-pointers=/spec/syncPolicies"}},
		"unknown flag":                 {Args: []string{"--ignore-json-pointer=/spec"}},
		"not valid jq":                 {Env: []string{"ARGOCD_APPLICATIONSET_CONTROLLER_IGNORE_JQ_PATH_EXPRESSIONS=.spec["}},
		"--flag=false":                 {Args: []string{"--ignore-allow-override", "false"}},
		"did you mean explain":         {Args: []string{"explian"}},
		"create-only":                  {Args: []string{"--policy=none"}},
		"--enable-scm-providers=false": {Args: []string{"--applicationset-namespaces=team-*"}},
	} {
		command.Args = append(command.Args, "--metrics-addr=0", "--probe-addr=0", "--webhook-addr=127.0.0.1:0", "--kubeconfig", argo.Kubeconfig(tap.Config))
		outcome := command.Run(t)
		assert.Equal(t, 2, outcome.Code, want)
		assert.Contains(t, outcome.Stderr, want)
	}
	assert.Regexp(t, `^appset-ext \S+ \(Argo CD v3\.\d+\.\d+,`, lab.Command{Args: []string{"--version"}}.Run(t).Stdout)
}

func TestWithoutAConfigMapAndWithKubeconfigAsAFlag(t *testing.T) {
	argo := install(t)
	argo.Delete(lab.ConfigMap, "argocd-cmd-params-cm")
	argo.Create(shop)
	controller := argo.Start(lab.Launch{
		Args: []string{"--kubeconfig", argo.Kubeconfig(cluster.User(t, argo.ControllerUser()))}, Env: []string{"KUBECONFIG=/nowhere"},
	})
	argo.Await("shop-a", "/metadata/managedFields/0/manager", "argocd-applicationset-controller")
	controller.AwaitMetric(1, "appset_ext_config_valid")
}

func TestNoPassUntilTheConfigMapIsRead(t *testing.T) {
	argo := install(t)
	tap, readable := argo.Tap(), make(chan struct{})
	tap.Before(func(r *http.Request) {
		if strings.Contains(r.URL.Query().Get("fieldSelector"), "argocd-cmd-params-cm") {
			select {
			case <-readable:
			case <-r.Context().Done():
			}
		}
	})
	argo.Create(shop)
	controller := argo.Start(lab.Launch{As: tap.Config})
	controller.AwaitMetric(1, "controller_runtime_active_workers")
	time.Sleep(500 * time.Millisecond)
	assert.Zero(t, tap.ApplicationWrites())
	close(readable)
	argo.Await("shop-a")
}

func TestKeptEditsNeedNoPass(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	argo.SetParams(params{"rules": "[{id: team, jsonPointers: /metadata/labels/team}, {id: bots, managedFieldsManagers: bot}]"})
	argo.Create(merged(t, shop, generating("a", "b")))
	controller := argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-b")
	awaitText(t, argo.Events, `created Application "shop-b"`)
	controller.Settle(1)
	passes := controller.Metrics().Passes()
	argo.Patch(lab.Application, "shop-a", "someone", "metadata: {labels: {team: first}}")
	awaitText(t, controller.Log, "updated the ledger")
	writes := tap.Writes()

	for i := range 10 {
		argo.Patch(lab.Application, "shop-a", "someone", fmt.Sprintf("metadata: {labels: {team: t%d}}", i))
	}
	argo.Patch(lab.Application, "shop-b", "bot", put(revision, "v2"))
	controller.AwaitMetric(1, "appset_ext_kept_applications", `rule="bots"`)
	controller.AwaitMetric(1, "appset_ext_kept_applications", `rule="team"`)
	controller.Settle(0)
	assert.Equal(t, passes, controller.Metrics().Passes())
	assert.Equal(t, writes+1, tap.Writes(), "only a first edit is written down")

	argo.Delete(lab.ApplicationSet, "shop")
	controller.AwaitMetric(0, "appset_ext_kept_applications")
}

func TestAHoldLetsCreatesAndDeletesGoOnAndDoesNotFlap(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	argo.Create(merged(t, shop, generating("a", "b")))
	controller := argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-b")
	argo.Patch(lab.ApplicationSet, "shop", "admin", merged(t, generating("a", "c", "twice", "twice"),
		`{metadata: {annotations: {appset-ext/except-global: /spec/sorce}}, spec: {template: {spec: {source: {path: next}}}}}`))
	argo.Await("shop-c", "/spec/source/path", "next")
	awaitGone(argo, "shop-b")
	awaitText(t, conditionsOf(argo), "duplicate name: shop-twice; updates are held: annotation appset-ext/except-global")
	argo.Refresh("shop")
	controller.AwaitMetric(2, "appset_ext_held_applications", `name="shop"`)
	require.NoError(t, argo.Check(lab.Application, "shop-a", "/spec/source/path", "deploy"))

	var statusWrites atomic.Int64
	controller.Settle(0)
	tap.Before(func(r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/status") {
			statusWrites.Add(1)
		}
	})
	argo.Refresh("shop")
	controller.Settle(0)
	assert.Zero(t, statusWrites.Load())
}

func TestUnderRollingSyncAHoldCoversTheSetAndStartsNoSync(t *testing.T) {
	argo := install(t)
	argo.Create(merged(t, shop, generating("a", "b"), rollingByName))
	controller := argo.Start(lab.Launch{Args: progressive})
	finishSync(argo, "shop-a")
	finishSync(argo, "shop-b")
	awaitText(t, conditionsOf(argo), "Rollout has completed")

	reload(argo, controller, params{"rules": "{name: shop-b, jqPathExpressions: error}"})
	setTemplate(argo, revision, "v2")
	awaitText(t, conditionsOf(argo), "updates are held")
	argo.Patch(lab.Application, "shop-a", "argocd-application-controller", "status: {sync: {status: OutOfSync, revision: def}}")
	awaitText(t, func() string { return argo.Get(lab.ApplicationSet, "shop").At("/status/applicationStatus/0") }, "def")
	argo.Refresh("shop")
	controller.Settle(0)
	require.NoError(t, argo.Check(lab.Application, "shop-a", revision, "main", "/operation", lab.Absent))
	require.NoError(t, argo.Check(lab.ApplicationSet, "shop", "/status/applicationStatus/0/status", "Waiting"))

	reload(argo, controller, nil)
	argo.Await("shop-a", revision, "v2", "/operation/sync/revision", "def")
}

// finishSync does what Argo CD's application controller would once a rollout has started a sync.
func finishSync(argo *lab.Namespace, app string) {
	argo.T.Helper()
	argo.Await(app)
	argo.Refresh("shop") // in place of the first status that a new Application would get
	argo.Await(app, "/operation/initiatedBy/username", "applicationset-controller")
	argo.Patch(lab.Application, app, "argocd-application-controller", `status: {
		reconciledAt: "2099-01-01T00:00:00Z", health: {status: Healthy}, sync: {status: Synced},
		operationState: {phase: Succeeded, startedAt: "2099-01-01T00:00:00Z", operation: {}}}`)
	lab.Eventually(argo.T, lab.Patience, func() error {
		for i := range 2 {
			at := fmt.Sprint("/status/applicationStatus/", i)
			if argo.Check(lab.ApplicationSet, "shop", at+"/application", app, at+"/status", "Healthy") == nil {
				return nil
			}
		}
		return fmt.Errorf("the rollout does not see %s as healthy", app)
	})
	argo.Patch(lab.Application, app, "argocd-application-controller", "operation: null")
}

func TestAFleetWideRevertIsOneEvent(t *testing.T) {
	argo := install(t)
	names := numbered(30)
	argo.SetParams(params{"jsonPointers": "/metadata/labels"})
	argo.Create(merged(t, shop, generating(names...)))
	controller := argo.Start(lab.Launch{})
	for _, name := range names {
		argo.Await("shop-" + name)
		argo.Patch(lab.Application, "shop-"+name, `bill"ing`, "metadata: {labels: {cost: a}}")
	}
	controller.AwaitMetric(30, "appset_ext_kept_applications")
	controller.Settle(0)
	reload(argo, controller, params{"onRuleRemoval": "revert"})
	awaitText(t, argo.Events, `EditReverted .* in shop-n00, .* and 25 more`)
	controller.AwaitMetric(30, "appset_ext_reverts_total", `manager="bill\"ing"`)

	setTemplate(argo, revision, "v2")
	argo.Await("shop-n29", revision, "v2")
	argo.Refresh("shop")
	assert.Equal(t, 1, strings.Count(controller.Log(), "EditReverted"), "a change of the template is no revert")
}

func TestAnApplicationCreatedDuringAHoldGetsNoLedgerFromItsTemplate(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"rules": "["})
	argo.Create(merged(t, shop, `spec: {template: {metadata: {annotations: {appset-ext/ledger: '{"v":1}', a: b}}}}`))
	argo.Start(lab.Launch{})
	argo.Await("shop-a", "/metadata/annotations", "{a: b}")
}
