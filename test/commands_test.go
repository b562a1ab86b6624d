package test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/appset-ext/appset-ext/test/lab"
)

func configMapOf(p params) string {
	data := params{}
	for key, value := range p {
		data[lab.KeyPrefix+key] = value
	}
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "argocd-cmd-params-cm"}, "data": ` + lab.JSON(data) + `}`
}

// converge runs a controller until the sets are at rest, and then stops it.
func converge(argo *lab.Namespace) {
	argo.T.Helper()
	controller := argo.Start(lab.Launch{})
	controller.Settle(len(argo.List(lab.ApplicationSet)))
	controller.Kill()
}

func TestExplain(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"jsonPointers": "/metadata/labels,/spec/info,/spec/syncPolicy", "rules": "{id: ui, managedFieldsManagers: [argocd-server, kargo]}"})
	argo.Create(merged(t, shop, "metadata: {annotations: {appset-ext/except-global: /spec/syncPolicy}}"))
	converge(argo)
	argo.Patch(lab.Application, "shop-a", "argocd-server", `spec: {project: admin, source: {targetRevision: "hot\e[2Jfix\u009b"}, syncPolicy: {automated: {}}}`)
	argo.Patch(lab.Application, "shop-a", "someone", `{metadata: {labels: {team: a}}, spec: {source: {path: null}}}`)

	text := argo.CLI("explain", "shop-a")
	require.Zero(t, text.Code, text.Stderr)
	for _, pattern := range []string{
		`/metadata/labels/team +\(absent\) +"a" +someone +kept \[1\]`,
		`\[1\] /metadata/labels in argocd-cmd-params-cm key \S+jsonPointers`,
		`/spec/project +"default" +"admin" +argocd-server +reverted \[2\]`,
		`\[2\] only a path rule that names the project`,
		`/spec/source/path +"deploy" +\(absent\) +\(unknown\) +reverted\n`,
		`/spec/source/targetRevision +"main" +"hot\\u001b\[2Jfix\\u009b" +argocd-server +kept`,
		`/spec/syncPolicy/automated +\(absent\) +{} +argocd-server +reverted\n`,
		`selecting nothing here\n +/spec/info in .*\n +kargo in rule ui`,
		`Excepted\n +/spec/syncPolicy in .*: not at /spec/syncPolicy`,
		`flags and variables: not seen`,
	} {
		assert.Regexp(t, pattern, text.Stdout)
	}

	asJSON := argo.CLI("explain", argo.Name+"/shop-a", "-o", "json")
	var explanation struct {
		Fields []struct{ Path, Result string }
	}
	require.NoError(t, json.Unmarshal([]byte(asJSON.Stdout), &explanation))
	assert.Len(t, explanation.Fields, 5)
	assert.False(t, strings.ContainsAny(text.Stdout+asJSON.Stdout, "\x1b\u009b"))

	missing := argo.CLI("explain", "nothing")
	assert.Equal(t, 2, missing.Code)
	assert.Contains(t, missing.Stderr, "there is no Application")
	assert.Contains(t, argo.CLI("__complete", "explain", "sh").Stdout, "shop-a\n")
}

func TestCommandsInTheControllersPodUseItsFlags(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("pods are Linux")
	}
	argo := install(t)
	pod := []string{"KUBERNETES_SERVICE_HOST=" + argo.Name + ".invalid", "ARGOCD_APPLICATIONSET_CONTROLLER_IGNORE_JQ_PATH_EXPRESSIONS=.metadata.labels.b"}
	argo.Create(shop)
	argo.Start(lab.Launch{Args: []string{"--ignore-json-pointers", "/metadata/labels/a", "--enable-progressive-syncs", "true"}, Env: pod})
	argo.Await("shop-a")
	argo.Patch(lab.Application, "shop-a", "someone", "metadata: {labels: {a: a, b: b}}")

	pod = append(pod, "KUBECONFIG="+argo.Kubeconfig(cluster.User(t, argo.ControllerUser())))
	explained := lab.Command{Args: []string{"explain", "shop-a"}, Env: pod}.Run(t)
	assert.Regexp(t, `(?s)in flag --ignore-json-pointers.*in variable ARGOCD_.*flags and variables: 2 rules`, explained.Stdout, explained.Stderr)
	assert.Zero(t, lab.Command{Args: []string{"plan"}, Env: pod}.Run(t).Code)
	awaitText(t, func() string { return argo.CLI("plan").Stdout }, "2 edits would be stranded") // from outside, those rules are not seen
}

func TestCommandsWithFewRights(t *testing.T) {
	argo := install(t)
	argo.Create(shop)
	converge(argo)
	argo.Create(merged(t, shop, `{metadata: {name: from-git}, spec: {generators: [{git: {repoURL: "http://127.0.0.1:1/a", revision: main, directories: [{path: "*"}]}}]}}`))
	argo.Patch(lab.Application, "shop-a", "someone", put(revision, "stray"))
	argo.Create(`{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: viewer}, rules: [{apiGroups: [argoproj.io], resources: ["*"], verbs: [get, list]}]}`)
	argo.Grant("Role", "viewer", "viewer")

	lab.Eventually(t, lab.Patience, func() error { // until the API server knows of the grant
		if outcome := argo.CLI("explain", "shop-a", "--as=viewer"); !strings.Contains(outcome.Stdout, "you may not read it") {
			return fmt.Errorf("%+v", outcome)
		}
		return nil
	})
	for as, why := range map[string]string{"viewer": "need the Secrets", "": "127.0.0.1:1"} {
		plan := argo.CLI("plan", "--as="+as)
		assert.Equal(t, 2, plan.Code)
		assert.Regexp(t, `(?s)update \S+/shop-a.*could not be generated.*/from-git: .*`+why, plan.Stdout)
	}
}

func TestPlanPredictsExactlyWhatIsWritten(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"jsonPointers": "/metadata/labels", "managedFieldsManagers": "updater"})
	argo.Create(merged(t, shop, onChart, generating("a", "b", "c"), "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"))
	argo.Create(merged(t, shop, `{metadata: {name: cart}, spec: {template: {metadata: {name: "cart-{{.name}}"}}}}`))
	converge(argo)
	argo.Patch(lab.Application, "shop-a", "updater", put(tag, "v9"))
	argo.Patch(lab.Application, "shop-c", "updater", put(tag, "v8"))
	argo.Patch(lab.Application, "shop-b", "billing", "metadata: {labels: {cost: retail, team: a}}")
	converge(argo)
	require.Zero(t, argo.CLI("plan").Code)

	proposedParams := params{"onRuleRemoval": "revert", "jsonPointers": "/metadata/labels/team", "managedFieldsManagers": "updater"}
	proposedSet := merged(t, shop, strings.Replace(onChart, "1.0.0", "2.0.0", 1), generating("a", "b", "d"), "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}")
	tap := argo.Tap()
	command := lab.Command{
		Args:  []string{"plan", "-f", lab.WriteFile(t, filepath.Join(t.TempDir(), "shop.json"), proposedSet), "-f", "-", "--kubeconfig", argo.Kubeconfig(tap.Config)},
		Stdin: configMapOf(proposedParams),
	}
	text := command.Run(t)
	assert.Equal(t, 1, text.Code, text.Stderr)
	assert.Regexp(t, `(?s)/metadata/labels/cost \(set by billing\)\n  - "retail"\n.*would be lost\n.*shop-b +/metadata/labels/cost +"retail" +billing.*shop-c +`+tag+` +"v8"`, text.Stdout)
	assert.Contains(t, text.Stdout, "2 ApplicationSets: 1 to create, 2 to update, 1 to delete; 2 kept values would be lost.")

	command.Args = append(command.Args, "-o", "json")
	var plan struct {
		Writes []struct {
			Application, Action string
			Patch, Object       json.RawMessage
		}
	}
	require.NoError(t, json.Unmarshal([]byte(command.Run(t).Stdout), &plan))
	require.Zero(t, tap.Writes())

	predicted := writableParts(argo)
	for _, write := range plan.Writes {
		name := filepath.Base(write.Application)
		switch write.Action {
		case "create":
			predicted[name] = writablePart(t, write.Object)
		case "delete":
			delete(predicted, name)
		default:
			patch, err := jsonpatch.DecodePatch(write.Patch)
			require.NoError(t, err)
			patched, err := patch.Apply([]byte(predicted[name]))
			require.NoError(t, err)
			predicted[name] = writablePart(t, patched)
		}
	}

	argo.SetParams(proposedParams)
	argo.Patch(lab.ApplicationSet, "shop", "admin", proposedSet)
	argo.Start(lab.Launch{As: tap.Config}).Settle(2)
	assert.Equal(t, predicted, writableParts(argo))
	assert.Equal(t, len(plan.Writes), tap.ApplicationWrites())
}

func writableParts(argo *lab.Namespace) map[string]string {
	parts := map[string]string{}
	for _, app := range argo.List(lab.Application) {
		parts[app.GetName()] = writablePart(argo.T, []byte(lab.JSON(app.Object)))
	}
	return parts
}

func writablePart(t lab.T, application []byte) string {
	var app lab.Object
	require.NoError(t, json.Unmarshal(application, &app.Object))
	delete(app.Object, "status")
	for _, key := range []string{"uid", "resourceVersion", "generation", "creationTimestamp", "managedFields"} {
		delete(app.Object["metadata"].(map[string]any), key)
	}
	return lab.JSON(app.Object)
}

func TestPlanRefusesABadProposalAndWritesNothingInARollout(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	tap.Before(func(r *http.Request) { assert.Equal(t, http.MethodGet, r.Method, r.URL) })
	plan := func(proposal string) lab.Outcome {
		return lab.Command{Args: append([]string{"plan", "-f", "-", "--kubeconfig", argo.Kubeconfig(tap.Config)}, progressive...), Stdin: proposal}.Run(t)
	}
	for proposal, want := range map[string]string{
		configMapOf(params{"jsonPointers": "/spec/sorce"}): "did you mean source",
		merged(t, shop, "spec: {generator: []}"):           `unknown field "generator"`,
		merged(t, shop, "metadata: {namespace: other}"):    "would not reconcile",
		"kind: Service": "holds no ApplicationSet",
	} {
		outcome := plan(proposal)
		assert.Equal(t, 2, outcome.Code)
		assert.Contains(t, outcome.Stderr, want)
	}

	argo.Create(merged(t, shop, rollingByName))
	controller := argo.Start(lab.Launch{Args: progressive})
	argo.Await("shop-a")
	argo.Refresh("shop")
	argo.Await("shop-a", "/operation/initiatedBy/automated", "true")
	controller.Kill()
	argo.Patch(lab.Application, "shop-a", "argocd-application-controller", "operation: null")
	assert.Contains(t, plan(merged(t, shop, rollingByName, "spec: {strategy: {deletionOrder: Reverse}}")).Stdout, "starts a sync")
	assert.Contains(t, plan(merged(t, shop, rollingByName, onChart)).Stdout, "1 to update")
	asKubectlReads := plan(shop + "      syncPolicy: {automated: {prune: &on yes, selfHeal: *on}}\n")
	assert.Contains(t, asKubectlReads.Stdout, "/spec/syncPolicy/automated/selfHeal\n  + true", asKubectlReads.Stderr)
}
