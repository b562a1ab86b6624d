package ledger

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// owners answers from the managedFields of one version. With no entries, every edit is by Unknown.
type owners struct {
	entries []metav1.ManagedFieldsEntry
	now     time.Time

	parse  sync.Once
	fields []*fieldpath.Set
}

func newOwners(app *v1alpha1.Application, now time.Time) *owners {
	return &owners{entries: app.ManagedFields, now: toSeconds(now)}
}

// isNobody reports whether a manager is one that the API server makes up for fields whose owner it has forgotten.
func isNobody(manager string) bool {
	return manager == "ancient-changes" || manager == "before-first-apply"
}

// of returns the entries that own a field itself, not just something beneath it.
func (o *owners) of(path fieldpath.Path) (found []*metav1.ManagedFieldsEntry) {
	o.parse.Do(func() {
		for _, entry := range o.entries {
			set := &fieldpath.Set{}
			if entry.FieldsV1 != nil && set.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
				set = &fieldpath.Set{} // it owns nothing, as for the API server
			}
			o.fields = append(o.fields, set)
		}
	})
	for i := range o.entries {
		if !isNobody(o.entries[i].Manager) && o.fields[i].Has(path) {
			found = append(found, &o.entries[i])
		}
	}
	return found
}

// ofNode returns the owners of a node, or of the list that it is in. What is not there has none.
func (o *owners) ofNode(n *tree.Node) []*metav1.ManagedFieldsEntry {
	if n.List != nil {
		n = n.List
	}
	if !n.InLive || n.IsOrder() {
		return nil
	}
	path := make(fieldpath.Path, n.Depth)
	for above := range n.Lineage {
		if path[above.Depth-1] = fieldpath.FieldNameElement(above.Key); above.Element != nil { // a finalizer
			path[above.Depth-1] = fieldpath.ValueElement(value.NewValueInterface(above.Live))
		}
	}
	return o.of(path)
}

func isController(entry *metav1.ManagedFieldsEntry) bool { return entry.Manager == Controller }

// editAt returns a change to a node as the edit of its owner. Whoever changes a field takes it from
// all other owners, so if the controller still has it, a webhook made the change.
func (o *owners) editAt(n *tree.Node) Edit {
	found := o.ofNode(n)
	if len(found) == 0 && n.IsUnit() && n.InLive && n.List == nil { // a source that was changed inside
		return o.writerOf(n)
	}
	if len(found) == 0 || slices.ContainsFunc(found, isController) {
		return Edit{By: Unknown, Since: o.now}
	}
	return Edit{By: found[0].Manager, Since: o.lastWriteBy(found[0].Manager)}
}

// writerOf returns the first edit beneath a node that has a manager.
func (o *owners) writerOf(changed *tree.Node) Edit {
	for n := range changed.All {
		if n.IsValue() && n != changed {
			if edit := o.editAt(n); edit.By != Unknown {
				return edit
			}
		}
	}
	return Edit{By: Unknown, Since: o.now}
}

// lastWriteBy returns when a manager last changed a field, or else the time of this version.
func (o *owners) lastWriteBy(manager string) time.Time {
	if last := lastWrite(o.entries, manager); !last.IsZero() {
		return toSeconds(last)
	}
	return o.now
}

func lastWrite(entries []metav1.ManagedFieldsEntry, manager string) (last time.Time) {
	for _, entry := range entries {
		if entry.Manager == manager && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

var (
	ledgerPath = fieldpath.MakePathOrDie("metadata", "annotations", tree.LedgerAnnotation)
	ledgerKey  = []byte(`"f:` + tree.LedgerAnnotation + `"`)
)

// controllerOwnsLedger is the usual case, so it parses nothing.
func (o *owners) controllerOwnsLedger() bool {
	return slices.ContainsFunc(o.entries, func(entry metav1.ManagedFieldsEntry) bool {
		return entry.Manager == Controller && entry.FieldsV1 != nil && bytes.Contains(entry.FieldsV1.GetRawBytes(), ledgerKey)
	})
}

// controllerWrote reports whether the write from one version to the next was the controller's: it has
// changed the ledger, or where there is none, it has written since.
func (o *owners) controllerWrote(previous, live *v1alpha1.Application) bool {
	if text := live.Annotations[tree.LedgerAnnotation]; text != "" {
		return text != previous.Annotations[tree.LedgerAnnotation] && o.controllerOwnsLedger()
	}
	return lastWrite(live.ManagedFields, Controller).After(lastWrite(previous.ManagedFields, Controller))
}
