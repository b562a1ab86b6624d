package ledger

import (
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// Open returns the record of an Application that is seen for the first time. It reads only the
// metadata, and never fails: a ledger that cannot be used makes for a record that knows less.
func Open(app *v1alpha1.Application, now time.Time) *Record {
	e := &evidence{owners: newOwners(app, now)}
	r := &Record{evidence: e}
	text, ok := app.Annotations[tree.LedgerAnnotation]
	if !ok {
		return r
	}

	// Another manager owns the ledger of a restored Application, and a forged one. Only the latter
	// has been written to by the controller.
	if !e.owners.controllerOwnsLedger() && len(e.owners.of(ledgerPath)) > 0 {
		if slices.ContainsFunc(app.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == Controller }) {
			e.ledger = forged
			return r
		}
		e.restored = true
	}
	switch stored, err := decode(text); {
	case err != nil:
		e.ledger = damaged
	case stored.Version == 1:
		e.baseline, e.version1 = stored.baselineOfVersion1(), stored.index()
		r.sources = e.baseline.sources()
	default:
		e.baseline, r.entries, r.sources = newBaseline(stored.Baseline, stored.Depth), stored.entries(), stored.sources()
		// A restored ledger is written again, so that it is ours from then on. See Observe for the other case.
		if !e.restored && len(app.ManagedFields) > 0 {
			r.annotation = text
		}
	}
	return r
}

// evidence is what the first version seen tells of the changes before it.
type evidence struct {
	owners *owners
	// baseline is the Application as the controller last wrote it, or nil.
	baseline *baseline
	version1 *version1Index
	ledger   ledgerState
	restored bool
}

type ledgerState uint8

const (
	usableOrAbsent ledgerState = iota
	damaged
	forged
)

// editAt explains a difference that no entry accounts for, and that has not changed since the first
// version. Changed is true if it has an entry, and so is known to have changed before that.
func (e *evidence) editAt(n *tree.Node, changed bool) (Edit, bool) {
	if !n.IsValue() && n.InLive {
		return Edit{}, false // owning a map is not owning its keys
	}
	if e.version1 != nil {
		if edit, found, known := e.editInVersion1(n); known {
			return edit, found
		}
	}
	at, sure := n, e.baseline != nil && e.version1 == nil
	switch {
	case changed && n.InLive:
		sure = true
	case sure:
		at = e.baseline.changeAt(n)
	case !n.IsValue() && len(n.Children) == 1:
		at = nil // see countsAsAField
	}
	ours := slices.ContainsFunc(e.owners.ofNode(n), isController)
	if at == nil || ours && n.List == nil {
		return Edit{}, false
	}

	// What we wrote held kept edits, and so may any list if the ledger was ours. The owner of a list
	// in a forged ledger's Application gets no such benefit, or forging would keep any edit.
	if n.List != nil && (e.ledger == damaged || e.ledger == forged && ours) {
		return Edit{By: Unknown, Since: e.owners.now, At: at, Presumed: true, Unsure: true}, true
	}
	edit := e.owners.editAt(n)
	edit.At, edit.Unsure = at, !sure && edit.By == Unknown
	return edit, true
}

func (e *evidence) reordered(list *tree.Node) bool {
	return e.baseline != nil && e.baseline.reordered(list)
}
