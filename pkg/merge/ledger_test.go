package merge

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/api/validation"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

const (
	trustUpdater = "managedFieldsManagers: [updater]"
	oneChart     = `spec: {sources: [{repoURL: r, chart: shop, targetRevision: "1", helm: {parameters: [{name: tag, value: v1}], valueFiles: [a, b]}}]}`
	tagField     = "/spec/sources/0/helm/parameters/0/value"
	chartField   = "/spec/sources/0/targetRevision"
)

func put(pointer, value string) string {
	return fmt.Sprintf("[{op: replace, path: %s, value: %q}]", pointer, value)
}

func putLedger(text string) string {
	return fmt.Sprintf("metadata: {annotations: {%s: %q}}", tree.LedgerAnnotation, text)
}

// keptAcrossOurWrite is a world in which only the ledger knows that the tag is the updater's.
func keptAcrossOurWrite(t testing.TB) *world {
	t.Helper()
	w := newWorld(t, trustUpdater, oneChart)
	w.edit("updater", put(tagField, "v9"))
	w.template(put(chartField, "2"))
	w.pass()
	w.has(put(tagField, "v9"))
	w.has(put(chartField, "2"))
	return w
}

func TestLedgerSize(t *testing.T) {
	var parameters []string
	for i := range 10 {
		parameters = append(parameters, fmt.Sprintf("{name: parameter-%d, value: secret-value, forceString: true}", i))
	}
	w := newWorld(t, "managedFieldsManagers: argocd-image-updater", `spec: {syncPolicy: {syncOptions: [CreateNamespace=true]}, sources: [
		{repoURL: r, chart: shop, targetRevision: "1", helm: {releaseName: shop, valueFiles: [$values/a.yaml], parameters: [`+strings.Join(parameters, ",")+`]}},
		{repoURL: g, ref: values, targetRevision: main}]}`)
	t.Logf("as created: %d bytes", len(w.ledger()))
	for i := range 10 {
		w.edit("argocd-image-updater", put(fmt.Sprintf("/spec/sources/0/helm/parameters/%d/value", i), "secret-edit"))
		w.pass()
		t.Logf("with %d kept: %d bytes", i+1, len(w.ledger()))
	}
	assert.Less(t, len(w.ledger()), 2048)
	assert.NotContains(t, w.ledger(), "secret")
}

func TestLedgerIsWrittenOnlyWhenItMatters(t *testing.T) {
	w := newWorld(t, "jsonPointers: /spec/sources", oneChart)
	assert.Empty(t, w.live.Annotations, "nothing is kept, and a path rule needs no baseline")
	w.edit("updater", put(tagField, "v8"))
	assert.True(t, w.pass())
	w.now = w.now.Add(time.Hour)
	w.edit("updater", put(tagField, "v9"))
	assert.False(t, w.pass(), "a further edit by that manager")
	w.keeper = keeperOf(t, "jsonPointers: [/spec/info, /spec/sources]")
	assert.False(t, w.pass(), "another item in the rule")
	w.edit("someone", put(tagField, "v1"))
	w.pass()
	assert.Empty(t, w.live.Annotations)

	w.keeper = keeperOf(t, trustUpdater)
	assert.True(t, w.pass(), "a manager rule needs a baseline")
	w.keeper = keeperOf(t, "")
	w.pass()
	assert.Empty(t, w.live.Annotations)
}

func TestTheLedgerLeavesRoomForOtherAnnotations(t *testing.T) {
	const limit = 256 << 10
	for _, free := range []int{0, 300, 700, 900, 1200} {
		w := newWorld(t, trustUpdater, oneChart)
		w.generated.Annotations = map[string]string{"note": strings.Repeat("x", limit-len("note")-free)}
		w.edit("updater", put(tagField, "v9"))
		result := w.keep()
		require.NoError(t, validation.ValidateAnnotationsSize(result.Desired.Annotations), free)
		assert.Equal(t, "v9", result.Desired.Spec.Sources[0].Helm.Parameters[0].Value, free)
	}
}

func TestABadLedgerCostsNoEdit(t *testing.T) {
	for name, c := range map[string]struct{ manager, text string }{
		"damaged": {ledger.Controller, `{"v":1,"seen":"AAAA"}`},
		"empty":   {ledger.Controller, ""},
		"newer":   {ledger.Controller, `{"v":3,"other":[]}`},
		"foreign": {"stranger", `{"v":1}`},
	} {
		t.Run(name, func(t *testing.T) {
			w := keptAcrossOurWrite(t)
			w.stop()
			w.edit(c.manager, putLedger(c.text))
			require.True(t, w.pass())
			require.Contains(t, w.ledger(), `"v":2`)
			w.template(put(chartField, "3"))
			w.pass()
			w.has(put(tagField, "v9"))
			w.has(put(chartField, "3"))
		})
	}
}

func TestAForgedLedgerKeepsNothing(t *testing.T) {
	forged := keptAcrossOurWrite(t).ledger()
	for _, text := range []string{forged, "junk"} {
		w := newWorld(t, trustUpdater, oneChart)
		w.stop()
		w.edit("stranger", put(tagField, "v9"))
		w.edit("stranger", putLedger(text))
		w.pass()
		w.has(put(tagField, "v1"))
	}
}

func TestEditsInsideLists(t *testing.T) {
	const files, patches = "/spec/sources/0/helm/valueFiles", "/spec/sources/0/kustomize/patches"
	list := func(pointer, items string) string { return "[{op: add, path: " + pointer + ", value: " + items + "}]" }

	t.Run("a stranger moves the source, and the tag stays", func(t *testing.T) {
		w := keptAcrossOurWrite(t)
		w.edit("stranger", put("/spec/sources/0/repoURL", "elsewhere"))
		w.pass()
		w.has(put("/spec/sources/0/repoURL", "r"))
		w.has(put(tagField, "v9"))
	})
	t.Run("an order is kept, and added to", func(t *testing.T) {
		w := newWorld(t, trustUpdater, oneChart)
		w.edit("updater", list(files, "[b, a]"))
		w.pass()
		w.edit("stranger", list(files, "[b, stray, a]"))
		w.template(list(files, "[a, b, c]"))
		w.pass()
		w.has(list(files, "[b, c, a]"))
	})
	t.Run("an addition does not freeze the order", func(t *testing.T) {
		w := newWorld(t, trustUpdater, oneChart)
		w.edit("updater", list(files, "[a, hotfix, b]"))
		w.template(list(files, "[b, a]"))
		w.pass()
		w.has(list(files, "[b, a, hotfix]"))
	})
	t.Run("a removed source stays away, and a new one arrives", func(t *testing.T) {
		w := newWorld(t, trustUpdater, `spec: {sources: [{repoURL: a, path: a}, {repoURL: b, path: b}]}`)
		w.edit("updater", "[{op: remove, path: /spec/sources/0}]")
		w.template(list("/spec/sources/0", "{repoURL: c, path: c}"))
		w.pass()
		w.template(put("/spec/sources/2/path", "b2"))
		w.pass()
		w.has(`spec: {sources: [{repoURL: c, path: c}, {repoURL: b, path: b2}]}`)
	})
	t.Run("a removal from a list without identities survives an append", func(t *testing.T) {
		w := newWorld(t, trustUpdater, `spec: {sources: [{repoURL: a, kustomize: {patches: [{patch: one}, {patch: two}]}}]}`)
		w.edit("updater", "[{op: remove, path: "+patches+"/0}]")
		w.pass()
		w.template(list(patches+"/-", "{patch: three}"))
		w.pass()
		w.has(list(patches, "[{patch: two}, {patch: three}]"))
	})
	t.Run("onlyWhenSetBy and except", func(t *testing.T) {
		w := newWorld(t, "{jsonPointers: /spec/sources/*/helm, onlyWhenSetBy: updater, except: "+strings.Replace(files, "0", "*", 1)+"}", oneChart)
		w.edit("updater", put(tagField, "v9"))
		w.edit("updater", put(chartField, "6"))
		w.edit("updater", list(files, "[z]"))
		w.pass()
		w.has(strings.Replace(oneChart, "v1", "v9", 1))
		w.edit("stranger", put(tagField, "v6"))
		w.pass()
		w.has(strings.Replace(oneChart, "v1", "v9", 1))
	})
}

func TestPastTheCapTheLedgerKeepsMoreNeverLess(t *testing.T) {
	values := func(value string) string {
		keys := make([]string, 2000)
		for i := range keys {
			keys[i] = fmt.Sprintf("k%d: %s", i, value)
		}
		return "[{op: add, path: /spec/sources/0/helm/valuesObject, value: {" + strings.Join(keys, ",") + "}}]"
	}
	const key = "/spec/sources/0/helm/valuesObject/k7"
	w := newWorld(t, trustUpdater, oneChart)
	w.template(values("a"))
	w.pass()
	require.Contains(t, w.ledger(), `"depth"`)

	w.edit("updater", put(key, "kept"))
	w.pass()
	w.stop()
	w.pass()
	w.edit("stranger", put(key+"0", "stray"))
	w.template(put(key+"1", "next"))
	w.pass()
	w.has(put(key, "kept"))
	w.has(put(key+"0", "a"))
	w.has(put(key+"1", "next"))

	w.edit("updater", values("all"))
	w.pass()
	require.Contains(t, w.ledger(), `"subtree"`)
	w.stop()
	w.edit("stranger", put(tagField, "stray"))
	w.template(put(chartField, "2"))
	w.pass()
	w.has(values("all"))
	w.has(put(tagField, "v1"))
	w.has(put(chartField, "2"))
}

// TestStoredLedgersAreRead holds every later release to what earlier ones stored. Never regenerate the samples.
func TestStoredLedgersAreRead(t *testing.T) {
	for file, count := range map[string]int{"testdata/ledger-v1.yaml": 4, "testdata/ledger-v2.yaml": 2} {
		text, err := os.ReadFile(file)
		require.NoError(t, err)
		var samples []struct {
			Name                     string
			Rules                    json.RawMessage
			Live, Generated, Desired *v1alpha1.Application
		}
		require.NoError(t, yaml.UnmarshalStrict(text, &samples))
		require.Len(t, samples, count)
		for _, sample := range samples {
			w := &world{t: t, keeper: keeperOf(t, cmp.Or(string(sample.Rules), trustUpdater)), generated: sample.Generated, live: sample.Live}
			w.pass()
			assert.JSONEq(t, toJSON(t, sample.Desired.Spec), toJSON(t, w.live.Spec), sample.Name)

			// All that is kept now has an entry, and so outlasts its rules.
			w.stop()
			w.keeper = keeperOf(t, "")
			w.pass()
			assert.JSONEq(t, toJSON(t, sample.Desired.Spec), toJSON(t, w.live.Spec), sample.Name)

			if sample.Rules == nil { // what version 1 wrote down outlasts a first start with no rules
				w = &world{t: t, keeper: w.keeper, generated: sample.Generated, live: sample.Live}
				w.pass()
				w.has(put(tagField, "v9"))
			}
		}
	}
}

func FuzzLedger(f *testing.F) {
	f.Add(newWorld(f, trustUpdater, oneChart).ledger())
	f.Add(keptAcrossOurWrite(f).ledger())
	for _, seed := range []string{`{"v":1,"depth":1}`, `{"v":2,"entries":[{"fields":{"/spec":"AAAAAAAAAAA="},"subtree":true}]}`, `{"v":1,"keptDepth":3,"kept":{"":"AAAAAAAAAAAA"}}`, `{"v":1,"released":"AA=="}`, "null", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		w := newWorld(t, trustUpdater, oneChart)
		w.edit("updater", `[{op: add, path: /spec/sources/0, value: {repoURL: new}}, {op: add, path: /spec/sources/1/helm/valueFiles, value: [b, a]}]`)
		app := w.live.DeepCopy()
		app.Annotations[tree.LedgerAnnotation] = text
		w.stop()
		w.write(ledger.Controller, app)
		w.pass()
		require.Contains(t, w.ledger(), `"v":2`)
	})
}
