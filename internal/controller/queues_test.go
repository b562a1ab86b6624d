package controller

import (
	"strconv"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"

	"github.com/appset-ext/appset-ext/internal/report"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

func shopRig(t *testing.T, params map[string]string) *rig {
	t.Helper()
	return newRig(t, params, fakeapi.Patched(t, &v1alpha1.Application{},
		`spec: {project: default, destination: {server: s}, source: {repoURL: r, targetRevision: main, helm: {parameters: [{name: tag, value: v1}]}}}`))
}

const (
	hotfix = "spec: {source: {targetRevision: hotfix}}"
	bump   = "[{op: replace, path: /spec/source/helm/parameters/0/value, value: v7}]"
)

func (r *rig) revision() string { return r.app().Spec.Source.TargetRevision }

func (r *rig) setRevision(revision string) {
	r.changeSet(func(set *v1alpha1.ApplicationSet) { set.Spec.Template.Spec.Source.TargetRevision = revision })
	r.rest()
}

func TestLedgersRepairsAndReleasesRunNoGenerator(t *testing.T) {
	r := shopRig(t, map[string]string{"managedFieldsManagers": "updater"})
	generated, writes := r.generated, r.api.Writes()
	for _, step := range []struct{ manager, patch, tag string }{
		{"updater", bump, "v7"},
		{"stranger", hotfix, "v7"},
		{"someone", `metadata: {annotations: {appset-ext/release: "*"}}`, "v1"},
	} {
		r.edit(step.manager, step.patch)
		r.rest()
		writes++
		assert.Equal(t, []any{step.tag, "main", writes}, []any{r.app().Spec.Source.Helm.Parameters[0].Value, r.revision(), r.api.Writes()}, step.patch)
	}
	assert.Equal(t, generated, r.generated)
}

func TestTheQueueOfApplicationsWritesOnlyWhereAPassWould(t *testing.T) {
	for name, change := range map[string]func(*v1alpha1.ApplicationSet){
		"the policy allows no updates": func(set *v1alpha1.ApplicationSet) {
			set.Spec.SyncPolicy = &v1alpha1.ApplicationSetSyncPolicy{ApplicationsSync: new(v1alpha1.ApplicationsSyncPolicyCreateOnly)}
		},
		"the Application is invalid": func(set *v1alpha1.ApplicationSet) { set.Spec.Template.Spec.Project = "missing" },
	} {
		r := shopRig(t, nil)
		r.changeSet(change)
		r.rest()
		generated := r.generated
		r.edit("stranger", hotfix)
		r.rest()
		assert.Equal(t, "hotfix", r.revision(), name)
		assert.Equal(t, generated, r.generated, name)
	}

	// Here a pass is due, whose rules keep the edit.
	for name, change := range map[string]func(*rig){
		"the rules have changed": func(r *rig) { r.setParams(map[string]string{"jsonPointers": "/spec/source"}) },
		"the set has changed": func(r *rig) {
			r.changeSet(func(set *v1alpha1.ApplicationSet) {
				set.Annotations = map[string]string{envconfig.RulesAnnotation: "jsonPointers: /spec/source"}
			})
		},
	} {
		r := shopRig(t, nil)
		change(r)
		r.edit("stranger", hotfix)
		r.rest()
		assert.Equal(t, "hotfix", r.revision(), name)
	}
}

func TestDriftThatThePolicyLeavesCausesNoPass(t *testing.T) {
	r := shopRig(t, nil)
	r.changeSet(func(set *v1alpha1.ApplicationSet) {
		set.Spec.SyncPolicy = &v1alpha1.ApplicationSetSyncPolicy{ApplicationsSync: new(v1alpha1.ApplicationsSyncPolicyCreateDelete)}
	})
	r.rest()
	generated, writes := r.generated, r.api.Writes()
	for _, patch := range []string{hotfix, "spec: {project: other}", "spec: {destination: {server: other}}", "metadata: {labels: {a: b}}", "status: {health: {status: Degraded}}"} {
		r.edit("stranger", patch)
		r.rest()
		assert.Equal(t, []int{generated, writes}, []int{r.generated, r.api.Writes()}, patch)
	}
}

func TestARuleMovesFromTheSetToTheConfigMap(t *testing.T) {
	for pointer, after := range map[string]string{"/spec/source": "hotfix", "/spec/sorce": "hotfix", "/spec/info": "main"} {
		r := shopRig(t, nil)
		r.changeSet(func(set *v1alpha1.ApplicationSet) {
			set.Spec.IgnoreApplicationDifferences = v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: []string{"/spec/source"}}}
		})
		r.edit("someone", hotfix)
		r.rest()
		r.params = map[string]string{"jsonPointers": pointer} // the watch has not told of it
		r.changeSet(func(set *v1alpha1.ApplicationSet) { set.Spec.IgnoreApplicationDifferences = nil })
		r.rest()
		assert.Equal(t, after, r.revision(), pointer)
	}
}

func TestAWebhookThatStampsEveryWriteCausesNoLoop(t *testing.T) {
	for _, rules := range []string{"", "jsonPointers: /spec/info", "{jsonPointers: /spec/info, expiresAfter: 1h}"} {
		r := shopRig(t, map[string]string{"managedFieldsManagers": "updater", "rules": rules})
		stamps := 0
		r.api.Webhook = func(app *v1alpha1.Application) {
			stamps++
			app.Spec.Info = []v1alpha1.Info{{Name: "modified", Value: strconv.Itoa(stamps)}}
		}
		r.edit("updater", bump)
		r.rest()
		r.setRevision("v2")
		assert.LessOrEqual(t, stamps, 3, rules)
		for _, entry := range r.runner.Store.Get(appKey).Record().Entries() {
			assert.Equal(t, map[bool]string{true: ledger.Unknown, false: "updater"}[entry.Address[:10] == "/spec/info"], entry.By, entry.Address)
		}
	}
}

func TestAnEditBetweenOurWriteAndItsReplyIsItsAuthors(t *testing.T) {
	r := shopRig(t, map[string]string{"managedFieldsManagers": "updater"})
	r.api.BeforeReply = func() {
		r.api.BeforeReply = nil
		r.edit("updater", bump)
		r.deliver()
	}
	r.setRevision("v2")
	r.setRevision("v3")
	assert.Equal(t, []string{"v3", "v7"}, []string{r.revision(), r.app().Spec.Source.Helm.Parameters[0].Value})
}

func TestTheHeldBackConditionLastsAsLongAsItIsTrue(t *testing.T) {
	r := shopRig(t, map[string]string{"rules": "{id: pins, jsonPointers: /spec/source/targetRevision}"})
	r.edit("someone", hotfix)
	r.rest()
	assert.Empty(t, report.ShownHeldBack(r.set()))

	r.setRevision("v2")
	const message = `rule "pins" keeps "/spec/source/targetRevision" from following the template in shop-a`
	assert.Equal(t, message, report.ShownHeldBack(r.set()))
	r.restart()
	r.rest()
	assert.Equal(t, message, report.ShownHeldBack(r.set()))

	generated := r.generated
	r.edit("someone", `metadata: {annotations: {appset-ext/release: /spec/source}}`)
	r.rest()
	assert.Empty(t, report.ShownHeldBack(r.set()))
	assert.Equal(t, generated, r.generated)
}
