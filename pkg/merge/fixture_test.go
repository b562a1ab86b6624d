package merge

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
	"github.com/appset-ext/appset-ext/test/fakeapi"
)

func toJSON(t testing.TB, v any) string {
	t.Helper()
	text, err := json.Marshal(v)
	require.NoError(t, err)
	return string(text)
}

var patched = fakeapi.Patched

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
	record    *ledger.Record
	now       time.Time
}

func newWorld(t testing.TB, rules, template string) *world {
	t.Helper()
	w := &world{t: t, keeper: keeperOf(t, rules), generated: patched(t, &v1alpha1.Application{Name: "app", Spec: v1alpha1.ApplicationSpec{Project: "default"}}, template)}
	w.pass()
	return w
}

func (w *world) clock() time.Time {
	if w.now.IsZero() {
		w.now = time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	return w.now
}

// store writes an Application, and no controller sees it.
func (w *world) store(manager string, app *v1alpha1.Application) {
	app = app.DeepCopy()
	app.UID, app.ManagedFields = "uid", nil
	app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: "set", Controller: new(true)}}
	old := w.live
	w.live = fakeapi.Write(w.t, old, app, manager)
	for i, entry := range w.live.ManagedFields {
		if entry.Time != nil && entry.Time.After(w.clock()) { // the field manager goes by the real time
			w.live.ManagedFields[i].Time = &metav1.Time{Time: w.now}
		}
	}
}

// write is store that the controller sees, unless it is down.
func (w *world) write(manager string, app *v1alpha1.Application) {
	previous := w.live
	if w.store(manager, app); w.record != nil {
		w.record = w.record.Observe(previous, w.live, w.clock())
	}
}

func (w *world) edit(manager, patch string) { w.write(manager, patched(w.t, w.live, patch)) }

func (w *world) template(patch string) { w.generated = patched(w.t, w.generated, patch) }

// stop ends the controller. The next pass is that of a new one.
func (w *world) stop() { w.record = nil }

func (w *world) ledger() string { return w.live.Annotations[tree.LedgerAnnotation] }

func (w *world) keep() Result {
	w.t.Helper()
	result, err := w.keeper.Keep(w.t.Context(), w.generated, Live{Application: w.live, Record: w.record, Now: w.clock()})
	require.NoError(w.t, err)
	return result
}

// pass reports whether it wrote. A second one must not, with a restart between them or without.
func (w *world) pass() bool {
	w.t.Helper()
	result := w.keep()
	if previous := w.live; result.Changed {
		w.store(ledger.Controller, result.Desired)
		w.record = result.Record.Written(previous, result.Desired, w.live, w.clock())
	} else {
		w.record = result.Record
	}

	restarted := *w
	restarted.stop()
	for name, second := range map[string]Result{"a second pass": w.keep(), "a pass after a restart": restarted.keep()} {
		// Under a plain path rule, a restart may write down edits that cost no write when they were made.
		if second.FieldsChanged || second.Changed && (result.Changed || name == "a second pass") {
			require.Failf(w.t, name+" would write", "generated: %s\nlive:      %s %s\ndesired:   %s %s", toJSON(w.t, w.generated.Spec),
				toJSON(w.t, w.live.Spec), w.live.Annotations, toJSON(w.t, second.Desired.Spec), second.Desired.Annotations)
		}
	}
	require.LessOrEqual(w.t, len(w.ledger()), ledger.MaxBytes)
	return result.Changed
}

// has asserts that a patch would not change the live spec.
func (w *world) has(patch string) {
	w.t.Helper()
	require.Equal(w.t, toJSON(w.t, patched(w.t, w.live, patch).Spec), toJSON(w.t, w.live.Spec))
}

// is asserts that the live Application has the editable parts of another.
func (w *world) is(want *v1alpha1.Application) {
	w.t.Helper()
	require.JSONEq(w.t, toJSON(w.t, tree.PartsOf(want)), toJSON(w.t, tree.PartsOf(w.live)))
}
