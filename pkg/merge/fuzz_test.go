package merge

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/argoproj/argo-cd/v3/applicationset/utils"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	"github.com/argoproj/argo-cd/v3/util/argo/normalizers"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/yaml"
)

var (
	fuzzPointers = strings.Fields(`/spec /metadata /spec/source /spec/sources /spec/sources/0 /spec/sources/1/targetRevision /spec/sources/0/repoURL
		/spec/source/helm/parameters/0 /spec/source/helm/parameters/1/name /spec/source/helm/parameters/0/value /spec/source/helm/valueFiles/1
		/spec/source/kustomize/images /spec/source/kustomize/images/0 /spec/source/helm/valuesObject/a /spec/source/helm/valuesObject/b/0 /spec/syncPolicy/automated/prune
		/spec/syncPolicy/syncOptions/0 /spec/syncPolicy /spec/destination/server /metadata/labels/a /spec/project /spec/source/helm`)
	fuzzExpressions = []string{
		`.spec.sources[].path`, `.spec.sources[].repoURL`, `.spec.sources[]?.chart`, `.spec.sources[] | select(.path == "1")`, `.spec.sources[-1]`, `.spec.sources[1:]`,
		`.spec.source.helm.parameters[] | select(.value == "1")`, `.spec.source.helm.parameters[]`, `.spec.source.helm.parameters[].name`, `.spec.source.helm.valueFiles[]`,
		`.spec.sources[].helm.parameters[] | select(.name == "2").value`, `select(.metadata.labels.a == "1") | .spec.source`, `.. | select(. == "2")`,
	}
)

// A dice makes small Applications that have much in common. Two with the same base differ in few places.
type dice struct{ base, noise *rand.Rand }

func (d dice) n(sides int) int {
	if roll := d.base.IntN(sides); d.noise == nil || d.noise.IntN(12) > 0 {
		return roll
	}
	return d.noise.IntN(sides)
}

func (d dice) one(of ...string) string { return of[d.n(len(of))] }

func (d dice) word() string { return d.one(`"1"`, `"2"`, `"3"`) }

func (d dice) list(item func() string) string {
	return "[" + strings.Join([]string{item(), item(), item()}[d.n(4):], ", ") + "]"
}

func (d dice) source() string {
	parameters := d.list(func() string { return "{name: " + d.word() + ", value: " + d.word() + "}" })
	values := d.one("{}", "{a: 9007199254740993}", "{a: null, b: [1, {c: 2}]}", "{a: {}, b: []}", "{a: {c: 1.5}, b: [2]}")
	return "{repoURL: " + d.word() + ", path: " + d.word() + ", targetRevision: " + d.word() + d.one("",
		", helm: {parameters: "+parameters+", valueFiles: "+d.list(d.word)+", valuesObject: "+values+"}",
		", helm: {parameters: "+parameters+"}",
		", kustomize: {images: "+d.list(func() string { return d.one("a:1", "a:2", "b=c:1") })+", patches: "+d.list(func() string { return "{patch: " + d.word() + "}" })+"}",
	) + "}"
}

func (d dice) application(t *testing.T) *v1alpha1.Application {
	t.Helper()
	app := &v1alpha1.Application{}
	require.NoError(t, yaml.Unmarshal(fmt.Appendf(nil, "{metadata: {name: app, labels: %s, finalizers: %s}, spec: {project: %s, destination: %s, %s, syncPolicy: {%s syncOptions: %s}}}",
		d.one("{}", `{a: "1"}`, `{a: "2", b: "1"}`), d.one("[]", "[resources-finalizer.argocd.argoproj.io]", "[example.com/a, post-delete-finalizer.argocd.argoproj.io]"),
		d.one("default", "other"), d.one("{server: s}", "{name: c}"), d.one("source: "+d.source(), "sources: "+d.list(d.source)),
		d.one("", "automated: {},", "automated: {prune: true},"), d.list(func() string { return d.one("A=1", "A=2", "B=1") })), app))
	return app
}

func FuzzKeep(f *testing.F) {
	for seed := range uint64(500) {
		f.Add(seed)
	}
	for _, seed := range []uint64{801, 3032, 3343, 4856, 5818, 6119, 7607, 8054, 9424, 12283, 25252} { // owned maps that are empty or null; twin sources; indexes that shift
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, seed uint64) {
		variant := func(n uint64) *v1alpha1.Application {
			return dice{rand.New(rand.NewPCG(seed, 0)), rand.New(rand.NewPCG(seed, n))}.application(t)
		}
		d := dice{base: rand.New(rand.NewPCG(seed, 9))}
		pointers, expressions := []string{d.one(fuzzPointers...), d.one(fuzzPointers...)}[d.n(3):], []string{d.one(fuzzExpressions...), d.one(fuzzExpressions...)}[d.n(2):]
		stock := v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: pointers, JQPathExpressions: expressions}}
		rules := fmt.Sprintf("{jsonPointers: %s, jqPathExpressions: %s, except: [%s], %s}", toJSON(t, pointers), toJSON(t, expressions),
			d.one("", d.one(fuzzPointers...)), d.one("", "managedFieldsManagers: editor", "onlyWhenSetBy: editor", "onlyEdits: true"))

		for name, keeper := range map[string]*Keeper{"none": keeperOf(t, ""), "global": keeperOf(t, rules), "stock": keeperOf(t, "", stock...)} {
			w := &world{t: t, keeper: keeper, generated: variant(1)}
			w.pass()
			edited := variant(2)
			edited.Annotations = w.live.Annotations
			if d.n(3) == 0 {
				w.stop()
			}
			w.write("editor", edited)
			w.generated = variant(uint64(1 + 2*d.n(2)))

			before := toJSON(t, []any{w.generated, w.live})
			result := w.keep()
			require.Equal(t, before, toJSON(t, []any{w.generated, w.live}), "an input was changed")
			switch name {
			case "none":
				require.JSONEq(t, toJSON(t, argo.NormalizeApplicationSpec(&w.generated.Spec)), toJSON(t, argo.NormalizeApplicationSpec(&result.Desired.Spec)))
				require.Equal(t, fmt.Sprint(w.generated.Labels), fmt.Sprint(result.Desired.Labels))
			case "stock":
				requireNoWriteWhereStockHasNone(t, w, stock)
			}
			t.Log(name, "rules, over", toJSON(t, w.live.Spec), rules)
			w.pass()
			edited = variant(4)
			edited.Annotations = w.live.Annotations
			w.write("stranger", edited)
			w.pass()
		}
	})
}

func requireNoWriteWhereStockHasNone(t *testing.T, w *world, rules v1alpha1.ApplicationSetIgnoreDifferences) {
	t.Helper()
	config, err := utils.BuildIgnoreDiffConfig(rules, normalizers.IgnoreNormalizerOpts{})
	require.NoError(t, err)
	sameMetadata := *w
	sameMetadata.generated = &v1alpha1.Application{ObjectMeta: w.live.ObjectMeta, Spec: w.generated.Spec}
	if equivalent, err := utils.SpecsEquivalent(config, w.live, sameMetadata.generated); equivalent && err == nil {
		result := sameMetadata.keep()
		guarded := slices.ContainsFunc(result.Differences, func(d Difference) bool { return d.Guard != "" })
		require.False(t, result.FieldsChanged && !guarded, "%v\ngenerated: %s\nlive:      %s", rules, toJSON(t, w.generated.Spec), toJSON(t, w.live.Spec))
	}
}
