package merge

import (
	"cmp"
	"errors"
	"os"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// TestKeep runs testdata/keep.yaml. A case creates its template, applies an edit and a change of
// the template, and wants the result to be the new template with a patch.
func TestKeep(t *testing.T) {
	text, err := os.ReadFile("testdata/keep.yaml")
	require.NoError(t, err)
	var cases []struct {
		Name, By                           string
		Stock                              v1alpha1.ApplicationSetIgnoreDifferences
		Rule, Template, Edit, Change, Want any
	}
	require.NoError(t, yaml.UnmarshalStrict(text, &cases))
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			base := patched(t, &v1alpha1.Application{}, `{metadata: {name: app}, spec: {project: default, destination: {server: s}, source: {repoURL: r, targetRevision: main}}}`)
			w := &world{t: t, keeper: keeperOf(t, toJSON(t, c.Rule), c.Stock...), generated: patched(t, base, patchText(t, c.Template))}
			w.pass()
			w.edit(cmp.Or(c.By, "someone"), patchText(t, c.Edit))
			w.template(patchText(t, c.Change))
			w.pass()
			w.is(patched(t, w.generated, patchText(t, c.Want)))
		})
	}
}

func patchText(t *testing.T, patch any) string {
	t.Helper()
	if patch == nil {
		return "{}"
	}
	return toJSON(t, patch)
}

func TestKeptNumbersAndNullsAreExact(t *testing.T) {
	w := newWorld(t, "jsonPointers: /spec/source/helm/valuesObject", `spec: {source: {path: a}}`)
	const values = `{"id":9007199254740993,"limits":null,"ratio":0.1}`
	w.stop()
	w.live.Spec.Source.Helm = &v1alpha1.ApplicationSourceHelm{ValuesObject: &runtime.RawExtension{Raw: []byte(values)}}
	w.template(`spec: {source: {path: b}}`)
	desired := w.keep().Desired
	assert.Equal(t, "b", desired.Spec.Source.Path)
	assert.Equal(t, values, string(desired.Spec.Source.Helm.ValuesObject.Raw))
}

func TestNothingIsKeptFromAnUnownedApplicationOfAnotherProject(t *testing.T) {
	w := newWorld(t, "jsonPointers: /spec/source", `spec: {source: {path: a}}`)
	w.edit("someone", `spec: {source: {path: theirs}}`)
	w.live.OwnerReferences = nil
	assert.False(t, w.keep().FieldsChanged)
	w.live.Spec.Project = "other"
	assert.Equal(t, "a", w.keep().Desired.Spec.Source.Path)
}

func TestAFailingRule(t *testing.T) {
	failure := func(w *world) error {
		w.edit("someone", `spec: {source: {path: edited}}`)
		_, err := w.keeper.Keep(t.Context(), w.generated, Live{Application: w.live})
		return err
	}
	const template = `spec: {source: {path: a}}`

	w := newWorld(t, "{id: broken, jqPathExpressions: '.spec.source.path | tonumber'}", template)
	rule, ok := errors.AsType[*RuleError](failure(w))
	require.True(t, ok)
	assert.Equal(t, "broken", rule.Rule.ID)
	assert.NotContains(t, rule.Error(), "edited")

	w = newWorld(t, "jqPathExpressions: 'repeat(.)'", template)
	first := failure(w)
	assert.Same(t, first, failure(w), "an expression that went over its limits is not run again")

	w.keeper = keeperOf(t, "", v1alpha1.ApplicationSetResourceIgnoreDifferences{JQPathExpressions: []string{".spec.sources[].path"}})
	require.NoError(t, failure(w))
	assert.Contains(t, w.keep().Skipped.Error(), "[]?")
}

func TestAPlainExpressionRunsOnlyWhereItsFieldsDiffer(t *testing.T) {
	w := newWorld(t, `jqPathExpressions: '.spec.source.helm.valuesObject.image | select(. != null) | .tag'`, // it fails, as image is a string
		`spec: {source: {path: a, helm: {valuesObject: {image: shop}}}}`)
	w.edit("someone", `spec: {source: {path: edited}}`)
	assert.Equal(t, "a", w.keep().Desired.Spec.Source.Path)
}

func TestOverrides(t *testing.T) {
	rules, _ := globalignore.Compile([]globalignore.Spec{
		{ID: "open", JSONPointers: []string{"/metadata/labels"}},
		{ID: "firm", JSONPointers: []string{"/metadata/labels/cost"}, Enforced: true},
	})
	generated := &v1alpha1.Application{}
	live := Live{Application: &v1alpha1.Application{Labels: map[string]string{"cost": "1", "team": "a", "tier": "b"}}}
	for _, c := range []struct {
		except  string
		forbid  bool
		kept    int
		warning string
	}{
		{"/metadata/labels/team", false, 2, ""},
		{"/metadata", false, 1, "rule firm"},
		{"*", false, 1, "rule firm"},
		{"*", true, 3, "allowOverride"},
	} {
		set := &v1alpha1.ApplicationSet{Annotations: map[string]string{envconfig.ExceptAnnotation: c.except}}
		keeper, faults := New(globalignore.Policy{Rules: rules, ForbidOverride: c.forbid}, set, Options{})
		result, err := keeper.Keep(t.Context(), generated, live)
		require.NoError(t, err)
		assert.Len(t, result.Desired.Labels, c.kept, "%+v", c)
		assert.Contains(t, faults.Error(), c.warning)
		assert.Equal(t, c.warning == "", len(faults) == 0)
	}
}

func TestTheStockRuleThatHidesADifferenceGetsTheCredit(t *testing.T) {
	w := newWorld(t, "", `spec: {info: [{name: a, value: b}], sources: [{repoURL: r, chart: a}]}`)
	w.keeper = keeperOf(t, "", v1alpha1.ApplicationSetResourceIgnoreDifferences{JSONPointers: []string{"/spec/info"}},
		v1alpha1.ApplicationSetResourceIgnoreDifferences{JQPathExpressions: []string{".spec.sources[].chart"}})
	w.edit("someone", `spec: {sources: [{repoURL: r, chart: b}]}`)
	differences := w.keep().Differences
	require.NotEmpty(t, differences)
	for _, d := range differences {
		assert.Equal(t, ".spec.sources[].chart", d.Item)
	}
}
