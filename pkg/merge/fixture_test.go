package merge

import (
	"encoding/json"
	"testing"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/apimachinery/pkg/util/managedfields/managedfieldstest"
	"sigs.k8s.io/yaml"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

func toJSON(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

// patched applies YAML to an Application: a list as a JSON patch, a map as a merge patch.
func patched(t testing.TB, app *v1alpha1.Application, patch string) *v1alpha1.Application {
	t.Helper()
	text, err := yaml.YAMLToJSON([]byte(patch))
	require.NoError(t, err, patch)
	if operations, notList := jsonpatch.DecodePatch(text); notList == nil {
		text, err = operations.Apply([]byte(toJSON(t, app)))
	} else {
		text, err = jsonpatch.MergePatch([]byte(toJSON(t, app)), text)
	}
	require.NoError(t, err, patch)
	result := &v1alpha1.Application{}
	require.NoError(t, json.Unmarshal(text, result))
	return result
}

// keeperOf makes a Keeper from global rules in YAML, and stock rules if any.
func keeperOf(t testing.TB, rules string, stock ...v1alpha1.ApplicationSetResourceIgnoreDifferences) *Keeper {
	t.Helper()
	policy, faults := envconfig.Compile(envconfig.FromConfigMap(map[string]string{envconfig.KeyPrefix + "rules": rules}))
	require.NoError(t, faults.Err())
	keeper, faults := New(policy, &v1alpha1.ApplicationSet{Name: "set", Spec: v1alpha1.ApplicationSetSpec{IgnoreApplicationDifferences: stock}}, Options{})
	require.NoError(t, faults.Err())
	return keeper
}

// A world is one Application, whose ownership Kubernetes' own field manager computes.
type world struct {
	t         testing.TB
	keeper    *Keeper
	generated *v1alpha1.Application
	live      *v1alpha1.Application
	// remembered is the ledger that a running controller holds in memory.
	remembered string
}

var fieldManager = managedfieldstest.NewFakeFieldManager(managedfields.NewDeducedTypeConverter(), v1alpha1.ApplicationSchemaGroupVersionKind)

func newWorld(t testing.TB, rules, template string) *world {
	t.Helper()
	w := &world{t: t, keeper: keeperOf(t, rules), generated: patched(t, &v1alpha1.Application{Name: "app", Spec: v1alpha1.ApplicationSpec{Project: "default"}}, template)}
	w.pass()
	return w
}

func (w *world) unstructured(app *v1alpha1.Application) *unstructured.Unstructured {
	object := &unstructured.Unstructured{Object: tree{}}
	if app != nil {
		var err error
		object.Object, err = runtime.DefaultUnstructuredConverter.ToUnstructured(app)
		require.NoError(w.t, err)
		delete(object.Object, "status")
	}
	object.SetGroupVersionKind(v1alpha1.ApplicationSchemaGroupVersionKind)
	return object
}

func (w *world) write(manager string, app *v1alpha1.Application) {
	app = app.DeepCopy()
	app.ManagedFields, app.UID = nil, "uid"
	app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "set", Controller: new(true)}}
	before := w.unstructured(w.live)
	before.SetUID("uid")
	if w.live == nil { // or the field manager would take it for an object from before its time
		before.SetUID("")
	}
	stored, err := fieldManager.Update(before, w.unstructured(app), manager)
	require.NoError(w.t, err)
	w.live = &v1alpha1.Application{}
	require.NoError(w.t, json.Unmarshal([]byte(toJSON(w.t, stored)), w.live))
}

func (w *world) edit(manager, patch string) { w.write(manager, patched(w.t, w.live, patch)) }

func (w *world) template(patch string) { w.generated = patched(w.t, w.generated, patch) }

func (w *world) keep() Result {
	w.t.Helper()
	result, err := w.keeper.Keep(w.t.Context(), w.generated, Live{Application: w.live, Ledger: w.remembered})
	require.NoError(w.t, err)
	return result
}

// see is a pass whose write does not get through.
func (w *world) see() { w.remembered = w.keep().Ledger() }

// pass reports whether it wrote. A second one must not.
func (w *world) pass() bool {
	w.t.Helper()
	result := w.keep()
	if w.remembered = ""; result.Changed {
		w.write(globalignore.OwnManager, result.Desired)
	}
	if second := w.keep(); second.Changed {
		require.Failf(w.t, "a second pass would write", "generated: %s\nlive:      %s %s\ndesired:   %s %s", toJSON(w.t, w.generated.Spec),
			toJSON(w.t, w.live.Spec), w.live.Annotations, toJSON(w.t, second.Desired.Spec), second.Desired.Annotations)
	}
	require.LessOrEqual(w.t, len(w.live.Annotations[LedgerAnnotation]), MaxLedgerBytes)
	return result.Changed
}

// has asserts that a patch would not change the live spec.
func (w *world) has(patch string) {
	w.t.Helper()
	require.Equal(w.t, toJSON(w.t, patched(w.t, w.live, patch).Spec), toJSON(w.t, w.live.Spec))
}
