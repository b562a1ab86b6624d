package test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/appset-ext/appset-ext/test/lab"
)

// filledShop is shop with every field of a template that the CRD allows.
func filledShop(t *testing.T, text string) string {
	t.Helper()
	return merged(t, shop, `{"spec":{"template":`+lab.Filled(t, "applicationset", text).At("/spec/template")+`}}`,
		`spec: {template: {metadata: {name: "shop-{{.name}}", finalizers: [example.com/`+text+`]},
			spec: {project: default, destination: {name: null, server: "https://kubernetes.default.svc"}}}}`)
}

func TestParityWithEveryFieldFilled(t *testing.T) {
	tw := newTwins(t)
	filled := lab.Filled(t, "application", "text")
	tw.do(func(argo twin) {
		argo.Create(merged(t, lab.JSON(filled.Object), "metadata: {name: by-hand}"))
		argo.Create(filledShop(t, "first"))
		argo.Await("shop-a", "/spec/source/kustomize/patches/0/target/kind", "first")
	})
	tw.do(func(argo twin) {
		argo.Patch(lab.Application, "shop-a", "argocd-application-controller", `{"status":`+filled.At("/status")+`}`)
		argo.change(filledShop(t, "second"))
		argo.Await("shop-a", "/spec/sources/0/plugin/parameters/0/map/key", "second")
	})

	argo := tw.ours
	assert.Zero(t, argo.CLI("plan").Code)
	reload(argo.Namespace, argo.controller, params{"managedFieldsManagers": "updater"})
	const target = "/spec/sources/0/kustomize/patches/0/target/name"
	argo.Patch(lab.Application, "shop-a", "updater", put(target, "edited"))
	argo.change(put("/spec/template/spec/sources/0/targetRevision", "next"))
	argo.Await("shop-a", target, "edited", chartVersion, "next")
	assert.Regexp(t, target+` +"second" +"edited" +updater +kept`, argo.CLI("explain", "shop-a").Stdout)
}

func TestAnUnreadableApplicationStopsNothingElse(t *testing.T) {
	t.Parallel()
	argo := lab.Start(t).InstallArgoCD(t, "") // of its own, as it would stop a stock controller that watches all namespaces
	argo.Create(merged(t, shop, generating("a", "b", "c"), "spec: {syncPolicy: {preserveResourcesOnDeletion: true}}"))
	controller := argo.Start(lab.Launch{})
	const tooLarge = "spec: {source: {kustomize: {replicas: [{name: web, count: 99999999999}]}}}"
	for _, name := range []string{"shop-b", "shop-c"} {
		argo.Await(name)
		argo.Patch(lab.Application, name, "someone", tooLarge)
		awaitText(t, controller.Log, name+`\\" cannot be read`)
	}
	argo.Patch(lab.ApplicationSet, "shop", "admin", merged(t, generating("a", "b"), "spec: {template: {spec: {source: {path: next}}}}"))
	argo.Await("shop-a", "/spec/source/path", "next")
	awaitText(t, conditionsOf(argo), `shop-b\\" cannot be read`)
	controller.Settle(0)
	assert.NoError(t, argo.Check(lab.Application, "shop-b", "/spec/source/path", "deploy"))
	assert.NoError(t, argo.Check(lab.Application, "shop-c", "/spec/source/path", "deploy"))
	assert.Contains(t, argo.CLI("explain", "shop-b").Stderr, "cannot be read")
	assert.Contains(t, argo.CLI("plan").Stdout, "0 to update, 0 to delete")

	argo.Patch(lab.Application, "shop-b", "someone", "spec: {source: {kustomize: null}}")
	argo.Await("shop-b", "/spec/source/path", "next")
}

func TestAWatchThatCannotBeHadShows(t *testing.T) {
	for _, resource := range []string{"applications", "secrets"} {
		t.Run(resource, func(t *testing.T) {
			argo := install(t)
			tap := argo.Tap()
			tap.Refuse(http.StatusForbidden, func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/"+resource) })
			argo.Create(shop)
			controller := argo.Start(lab.Launch{As: tap.Config, Standby: true})
			awaitText(t, func() string { return string(controller.Metrics()) }, `appset_ext_watch_up{resource="`+resource+`"} 0`)
			awaitText(t, controller.Log, `(?m)^{.*"msg":"Failed to watch"`) // client-go's own line, in our format
			assert.Regexp(t, `cannot watch.*`+resource, controller.Log())

			tap.Refuse(0, nil)
			argo.Await("shop-a")
			controller.AwaitMetric(1, "appset_ext_watch_up", `resource="`+resource+`"`)
		})
	}
}

func TestACRDThatIsNewerThanThisBuild(t *testing.T) {
	t.Parallel()
	own := lab.Start(t)
	argo := own.InstallArgoCD(t, "")
	const spec = "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties"
	argo.Patch(schema.GroupVersionKind{Group: "apiextensions.k8s.io", Version: "v1", Kind: "CustomResourceDefinition"}, "applicationsets.argoproj.io", "admin",
		`[{op: add, path: `+spec+`/generators/items/properties/future, value: {type: object}}, {op: add, path: `+spec+`/futureField, value: {type: string}}]`)
	argo.Create(merged(t, shop, generating("a", "b"), "metadata: {finalizers: [resources-finalizer.argocd.argoproj.io, example.com/slow]}"))
	controller := argo.Start(lab.Launch{})
	argo.Await("shop-b")
	change := func(patch, pointer string) {
		lab.Eventually(t, lab.Patience, func() error { // until the API server has taken the CRD in
			argo.Patch(lab.ApplicationSet, "shop", "admin", patch)
			return argo.Check(lab.ApplicationSet, "shop", pointer, "{}")
		})
	}

	change("spec: {generators: [{list: {elements: [{name: a}]}}, {future: {}}], template: {spec: {source: {path: next}}}}", "/spec/generators/1/future")
	argo.Await("shop-a", "/spec/source/path", "next")
	awaitText(t, conditionsOf(argo), `no Application is deleted: unknown generator at \\"spec.generators\[1\].future`)
	assert.Contains(t, argo.CLI("explain", "shop-b").Stderr, "is not deleted")

	argo.Patch(lab.ApplicationSet, "shop", "admin", merged(t, generating("a", "c"), "spec: {futureField: x, template: {spec: {source: {path: last}}}}"))
	awaitText(t, conditionsOf(argo), `unknown field \\"spec.futureField\\": this build .* is older`)
	controller.Settle(0)
	assert.Len(t, argo.List(lab.Application), 2)
	assert.NoError(t, argo.Check(lab.Application, "shop-a", "/spec/source/path", "next"))
	assert.NoError(t, argo.Check(lab.Application, "shop-b", "/metadata/deletionTimestamp", lab.Absent))
	assert.Contains(t, argo.CLI("plan").Stdout, "spec.futureField")

	argo.Delete(lab.ApplicationSet, "shop")
	lab.Eventually(t, lab.Patience, func() error {
		return argo.Check(lab.ApplicationSet, "shop", "/metadata/finalizers", "[example.com/slow]", "/spec/futureField", "x")
	})
}

func TestANewClusterDoesNotWaitForArgoCDsCache(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	tap.Lag(time.Second, func(r *http.Request) bool {
		return strings.HasSuffix(r.URL.Query().Get("labelSelector"), "type=cluster")
	})
	argo.Create(merged(t, shop, `spec: {generators: [{clusters: {}}], template: {spec: {destination: {server: "{{.server}}"}}}}`))
	controller := argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-in-cluster")
	argo.Create(clusterSecret("eu"))
	argo.Await("shop-eu") // Argo CD would try again after three minutes, which is past our patience
	assert.Contains(t, controller.Log(), "destination spec is invalid", "the pass did not outrun the cache")
}

func TestAnUpdateThatConflictsForEverShows(t *testing.T) {
	argo := install(t)
	tap := argo.Tap()
	argo.Create(shop)
	controller := argo.Start(lab.Launch{As: tap.Config})
	argo.Await("shop-a")
	tap.Refuse(http.StatusConflict, lab.IsApplicationWrite)
	setTemplate(argo, revision, "v2")
	awaitText(t, conditionsOf(argo), `shop-a[^}]*conflict[^}]*"status":"True","type":"ErrorOccurred"`)
	assert.NotContains(t, controller.Log(), "updated Application")

	tap.Refuse(0, nil)
	argo.Await("shop-a", revision, "v2")
	awaitText(t, conditionsOf(argo), `"status":"False","type":"ErrorOccurred"`)
	assert.Equal(t, 1, strings.Count(controller.Log(), "updated Application"))
}

func TestAGeneratorsErrorIsLoggedAsInStock(t *testing.T) {
	tw := newTwins(t)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, "spec: {generators: [{matrix: {generators: [{list: {elements: [{name: a}]}}, {}]}}]}"))
		awaitText(t, conditionsOf(argo.Namespace), "ApplicationGenerationFromParamsError")
	})
	linesAPass := func(argo twin) int {
		return strings.Count(argo.controller.Log(), `"level":"error"`) / strings.Count(argo.controller.Log(), "unable to generate")
	}
	assert.Equal(t, linesAPass(tw.stock), linesAPass(tw.ours))
}

func TestParityOfOperationsAndIgnoredOwners(t *testing.T) {
	tw := newTwins(t)
	tw.do(func(argo twin) {
		argo.Create(merged(t, shop, `spec: {templatePatch: "operation: {sync: {}, initiatedBy: {username: bootstrap}}",
			ignoreApplicationDifferences: [{jsonPointers: [/metadata/ownerReferences]}]}`))
		argo.Await("shop-a", "/operation/initiatedBy/username", "bootstrap")
	})
	tw.do(func(argo twin) {
		argo.Patch(lab.Application, "shop-a", "someone", "{metadata: {ownerReferences: null}, operation: null}")
		argo.change(put("/spec/template"+revision, "v2"))
		argo.Await("shop-a", revision, "v2", "/operation/initiatedBy/username", "bootstrap", "/metadata/ownerReferences", lab.Absent)
	})
	assert.NotContains(t, tw.ours.Events(), "IgnoreRuleWarning")
}

func TestAKeptStepLabelTakesAnApplicationOutOfARollout(t *testing.T) {
	argo := install(t)
	argo.SetParams(params{"jsonPointers": "/metadata/labels/step"})
	argo.Create(merged(t, shop, generating("a", "b"), rollingByName))
	argo.Start(lab.Launch{Args: progressive})
	argo.Await("shop-b")
	argo.Patch(lab.Application, "shop-a", "kubectl-label", "metadata: {labels: {step: paused}}")
	finishSync(argo, "shop-b") // its step no longer waits for shop-a
	require.NoError(t, argo.Check(lab.Application, "shop-a", "/metadata/labels/step", "paused"))
}

func TestExplainSaysWhatWouldHappen(t *testing.T) {
	argo := install(t)
	argo.Create(merged(t, shop, generating("a", "b", "c"), rollingByName))
	converge(argo)
	argo.SetParams(params{"rules": "{name: shop-b, jqPathExpressions: error}"})
	argo.Patch(lab.ApplicationSet, "shop", "admin", merged(t, generating("a", "b"),
		"spec: {syncPolicy: {applicationsSync: create-update}, template: {spec: {source: {path: next}}}}"))
	explain := func(name string) string {
		return fmt.Sprint(argo.CLI(append([]string{"explain", name}, progressive...)...))
	}
	assert.Regexp(t, `/spec/source/path .* held`, explain("shop-a"))
	assert.Contains(t, explain("shop-c"), "the policy create-update allows no deletes")
}
