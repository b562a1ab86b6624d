package test

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

// keptFields returns "APPLICATION PATH" for each row that kept lists.
func keptFields(argo *lab.Namespace, args ...string) []string {
	argo.T.Helper()
	outcome := argo.CLI(append([]string{"kept", "-o", "json"}, args...)...)
	require.Zero(argo.T, outcome.Code, outcome.Stderr)
	var list struct {
		Items []struct{ Application, Path string }
	}
	require.NoError(argo.T, json.Unmarshal([]byte(outcome.Stdout), &list))
	fields := []string{}
	for _, item := range list.Items {
		fields = append(fields, strings.TrimPrefix(item.Application, argo.Name+"/")+" "+item.Path)
	}
	return fields
}

func TestKeptAndRelease(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"managedFieldsManagers": "updater", "rules": "{id: on-call, jsonPointers: /spec/sources/*/targetRevision, expiresAfter: 7d}"})
	argo.Create(merged(t, shop, onChart, generating("a", "b"), `spec: {template: {metadata: {labels: {app: "{{.name}}"}}}}`))
	controller := argo.Start(lab.Launch{})
	argo.Await("shop-b")
	argo.Patch(lab.Application, "shop-a", "updater", put(tag, "v7\x1b[2J"))
	argo.Patch(lab.Application, "shop-a", "argocd-server", put(chartVersion, "0.9.0"))
	argo.Patch(lab.Application, "shop-b", "updater", "[{op: remove, path: /spec/sources/0/helm/parameters/0}]")
	controller.AwaitMetric(3, "appset_ext_kept_applications")
	setTemplate(argo, chartVersion, "2.0.0")
	controller.AwaitMetric(1, "appset_ext_held_back_applications", `name="shop"`)
	awaitText(t, conditionsOf(argo), `on-call[^}]*shop-a[^}]*"status":"True","type":"TemplateChangesHeldBack"`)
	controller.Settle(0)
	assert.Positive(t, controller.Metrics().Sum("appset_ext_oldest_kept_edit_age_seconds", `rule="on-call"`))

	const pinned, bumped, removed = "shop-a " + chartVersion, "shop-a " + tag, "shop-b /spec/sources/0/helm/parameters/-"
	for filter, want := range map[string][]string{
		"":       {bumped, pinned, removed},
		"shop-b": {removed},
		"-A --appset " + argo.Name + "/sh* -l app=a": {bumped, pinned},
		"--appset cart":               {},
		"--rule on-call":              {pinned},
		"--manager upd* shop-a":       {bumped},
		"--path /spec/sources/*/helm": {bumped, removed},
		"--older-than 1d":             {},
		"--held-back":                 {pinned},
		"--stranded":                  {},
	} {
		assert.Equal(t, want, keptFields(argo, strings.Fields(filter)...), filter)
	}
	table := argo.CLI("kept").Stdout
	assert.Regexp(t, `shop-a +`+chartVersion+` +"0.9.0" +argocd-server +\d+[sm] +in 6d +on-call +held-back\n`, table)
	assert.Regexp(t, `shop-b +\S+/- \(tag\) +\(absent\) +updater`, table)
	assert.NotContains(t, table, "\x1b")

	for _, args := range []string{"release", "release -A", "release --stranded=false", "release --rule=", "release nothing", "release --path /spec/sorce", "kept --older-than 7"} {
		assert.Equal(t, 2, argo.CLI(strings.Fields(args)...).Code, args)
	}
	assert.Contains(t, argo.CLI("release", "--all", "--dry-run").Stdout, "3 fields in 2 Applications would be released")

	argo.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: reviewer}, rules: [{apiGroups: [argoproj.io], resources: [applications], verbs: [list, patch]}]}`)
	argo.Grant("Role", "reviewer", "reviewer")
	awaitText(t, func() string { return argo.CLI("kept", "--as=reviewer").Stdout }, "shop-a")
	released := argo.CLI("release", "--as=reviewer", "--held-back")
	assert.Zero(t, released.Code, released.Stderr)
	require.NoError(t, argo.Check(lab.Application, "shop-a", chartVersion, "2.0.0"), "it waits for the controller")
	assert.Zero(t, argo.CLI("release", "shop-b").Code)
	require.NoError(t, argo.Check(lab.Application, "shop-b", tag, "v1"))
	assert.Equal(t, []string{bumped}, keptFields(argo))
	lab.Eventually(t, lab.Patience, func() error {
		if strings.Contains(conditionsOf(argo)(), "HeldBack") {
			return errors.New("the condition is still there")
		}
		return nil
	})
}

func TestReleaseSaysWhyNot(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"jsonPointers": revision})
	for _, name := range []string{"fine", "held", "frozen"} {
		argo.Create(merged(t, shop, fmt.Sprintf("{metadata: {name: %[1]s}, spec: {template: {metadata: {name: %[1]s}}}}", name)))
	}
	controller := argo.Start(lab.Launch{})
	for _, name := range []string{"fine", "held", "frozen"} {
		argo.Await(name)
		argo.Patch(lab.Application, name, "someone", put(revision, "hotfix"))
	}
	controller.AwaitMetric(3, "appset_ext_kept_applications")
	controller.Settle(0)
	argo.Patch(lab.ApplicationSet, "held", "admin", `metadata: {annotations: {appset-ext/ignore-rules: "["}}`)
	argo.Patch(lab.ApplicationSet, "frozen", "admin", "spec: {syncPolicy: {applicationsSync: create-only}}")
	argo.Refresh("held")
	argo.Refresh("frozen")

	outcome := argo.CLI("release", "--all")
	assert.Equal(t, 1, outcome.Code)
	assert.Regexp(t, `(?s)/fine: .* released.*/frozen: not released: .*create-only allows no updates\n.*/held: not released: updates are held.*request stands`, outcome.Stdout)
	argo.Patch(lab.ApplicationSet, "held", "admin", "metadata: {annotations: null}")
	argo.Await("held", revision, "main")
	assert.Equal(t, []string{"frozen " + revision}, keptFields(argo))
}

func TestAnEditExpiresAcrossARestart(t *testing.T) {
	argo := install(t)
	argo.Create(merged(t, shop, `metadata: {annotations: {appset-ext/ignore-rules: "{jsonPointers: /spec/source, expiresAfter: 10s, notice: true}"}}`))
	controller := argo.Start(lab.Launch{})
	argo.Await("shop-a")
	edited := time.Now()
	argo.Patch(lab.Application, "shop-a", "argocd-server", put(revision, "hotfix"))
	const notice = "/metadata/annotations/notice.argocd.argoproj.io~1content"
	awaitText(t, func() string { return argo.Get(lab.Application, "shop-a").At(notice) }, "targetRevision, by argocd-server since .* until ")
	controller.Kill()

	argo.Start(lab.Launch{})
	argo.Await("shop-a", revision, "main", notice, lab.Absent)
	assert.Greater(t, time.Since(edited), 9*time.Second, "it ended early")
	awaitText(t, argo.Events, `Normal EditExpired shop .*"argocd-server"`)
}

func TestARestoreFromBackupKeepsEdits(t *testing.T) {
	r, controller := newRollout(t, install(t))
	argo := r.argo
	controller.Kill()
	backup := argo.Get(lab.Application, "shop-n00")
	argo.Patch(lab.Application, "shop-n00", "admin", "metadata: {finalizers: null}")
	argo.Delete(lab.Application, "shop-n00")
	argo.Create(merged(t, lab.JSON(backup.Object), "metadata: {uid: null, resourceVersion: null, managedFields: null, ownerReferences: null}"))
	for _, version := range []string{"2.0.0", "3.0.0"} { // the second time, the Application has been the controller's
		controller = r.start()
		r.finish(version, func() { r.upgrade(version) })
		controller.Kill()
	}
}

func TestPlanAsAGate(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"jsonPointers": revision + ",/metadata/labels"})
	cart := merged(t, shop, `{metadata: {name: cart}, spec: {template: {metadata: {name: cart}},
		ignoreApplicationDifferences: [{jsonPointers: [/metadata/labels/team, /spec/info]}]}}`)
	argo.Create(shop)
	argo.Create(cart)
	converge(argo)
	argo.Patch(lab.Application, "cart", "billing", "metadata: {labels: {cost: a}}")
	plan := func(files string, args ...string) lab.Outcome {
		return lab.Command{Args: append([]string{"plan", "-f", "-"}, args...), Env: []string{"KUBECONFIG=" + argo.Kubeconfig(cluster.Config)}, Stdin: files}.Run(t)
	}

	unchanged := plan(shop)
	assert.Zero(t, unchanged.Code, "a write of the ledger alone is no change")
	assert.Regexp(t, `redundant\n +\S+/cart: /metadata/labels/team in rule #1 .* is covered by /metadata/labels in .*\n\n1 Application would get only a new ledger`, unchanged.Stdout)

	next := merged(t, shop, "spec: {template: {spec: {source: {targetRevision: v2}}}}")
	broken := merged(t, cart, `metadata: {annotations: {appset-ext/ignore-rules: "["}}`)
	const noRules = "applicationSet: {image: {tag: v1}}"
	for _, c := range []struct {
		files, args string
		code        int
		says        string
	}{
		{next, "", 0, `held back\n.*\n +\S+/shop-a +` + revision + ` +"main" +\(template\) +"v2" +` + revision + ` in `},
		{next, "--fail-on held-back", 1, ""},
		{next, "--fail-on Lost,deletes --fail-on stranded", 0, ""},
		{next, "--fail-on heldback", 2, "did you mean held-back"},
		{noRules, "--fail-on stranded", 1, `stranded\n.*\n +\S+/cart +/metadata/labels/cost`},
		{noRules, "--fail-on lost --ignore-on-rule-removal revert", 1, "1 kept value would be lost"},
		{shop, "--prune --fail-on deletes", 1, `(?s)delete \S+/cart .*would be deleted.*1 kept value would be lost`},
		{shop, "--prune --appset sh*", 0, "1 ApplicationSet: 0 to create"},
		{shop + "---\n" + broken, "", 2, "not valid YAML"},
		{shop + "---\n" + broken, "--appset shop", 0, ""},
		{shop, "--appset shpo", 2, "matches no ApplicationSet"},
		{"replicaCount: 2", "", 2, "holds no ApplicationSet"},
	} {
		outcome := plan(c.files, strings.Fields(c.args)...)
		assert.Equal(t, c.code, outcome.Code, "%s: %+v", c.args, outcome)
		assert.Regexp(t, c.says, outcome.Stdout+outcome.Stderr, c.args)
	}
}
