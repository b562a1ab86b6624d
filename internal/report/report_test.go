package report

import (
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

// eventsOf edits an Application, changes its template, and returns what is reported of keeping it.
func eventsOf(t *testing.T, rules, edit, change string, times int) (events []string) {
	t.Helper()
	policy, faults := envconfig.Compile(envconfig.FromConfigMap(map[string]string{envconfig.KeyPrefix + "rules": rules}))
	require.NoError(t, faults.Err())
	set, recorder := &v1alpha1.ApplicationSet{}, record.NewFakeRecorder(100)
	keeper, _ := merge.New(policy, set, merge.Options{})
	generated := fakeapi.Patched(t, &v1alpha1.Application{Name: "shop"},
		`spec: {project: default, syncPolicy: {automated: {}}, sources: [{repoURL: r, helm: {parameters: [{name: tag, value: v1}], valueFiles: [a]}}]}`)
	created, err := keeper.Keep(t.Context(), generated, merge.Live{})
	require.NoError(t, err)
	before := fakeapi.Write(t, nil, created.Desired, ledger.Controller)
	live := fakeapi.Write(t, before, fakeapi.Patched(t, before, edit), "bot")

	item := &pass.Item{Generated: fakeapi.Patched(t, generated, change), Updated: true}
	item.Result, err = keeper.Keep(t.Context(), item.Generated, merge.Live{Application: live, Record: created.Record.Observe(before, live, time.Now())})
	require.NoError(t, err)
	reporter := New(recorder, types.NamespacedName{})
	for range times {
		reporter.Application(set, item)
	}
	for len(recorder.Events) > 0 {
		events = append(events, <-recorder.Events)
	}
	return events
}

func TestWhatIsNoEditMakesNoEvent(t *testing.T) {
	assert.Empty(t, eventsOf(t, "", "spec: {syncPolicy: {automated: {enabled: true}}}", "{}", 3), "a default that is spelt out")
	assert.Empty(t, eventsOf(t, "", "{}", "[{op: add, path: /spec/sources/0/helm/parameters/0/value, value: v2}]", 3), "a change of the template")
}

func TestAParameterThatArrivesIsNotHeldBack(t *testing.T) {
	const parameters = "/spec/sources/0/helm/parameters/-"
	assert.Empty(t, eventsOf(t, "managedFieldsManagers: bot",
		"[{op: add, path: "+parameters+", value: {name: theirs}}]", "[{op: add, path: "+parameters+", value: {name: new}}]", 1))
}

func TestAFightGetsTheNarrowestRuleAndNoValue(t *testing.T) {
	for edit, rule := range map[string]string{
		"[{op: add, path: /spec/sources/0/helm/parameters/0/value, value: hunter2}]": `".spec.sources[].helm.parameters[] | select(.name == \"tag\").value"`,
		"[{op: add, path: /spec/sources/0/helm/valueFiles/-, value: hunter2}]":       `"/spec/sources/*/helm/valueFiles/*"`,
		"[{op: add, path: /spec/sources/0/targetRevision, value: hunter2}]":          `"/spec/sources/*/targetRevision"],"onlyWhenSetBy":["bot"]`,
		"spec: {syncPolicy: null}": `"/spec/syncPolicy/automated"],"onlyEdits":true`,
	} {
		events := eventsOf(t, "", edit, "{}", 3)
		require.Len(t, events, 4, edit)
		assert.Contains(t, events[3], rule)
		assert.NotContains(t, events[0]+events[3], "hunter2")
	}
}
