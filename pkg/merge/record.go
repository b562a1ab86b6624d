package merge

import (
	"bytes"
	"iter"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

var ledgerField = fieldpath.MakePathOrDie("metadata", "annotations", LedgerAnnotation)

// OwnLedger returns an Application's ledger if the controller wrote it and can read it, or else "".
func OwnLedger(app *v1alpha1.Application) string {
	j := job{live: Live{Application: app}, owners: owners{entries: app.ManagedFields}}
	if stored := j.storedLedger(); stored == nil || stored.unreadable {
		return ""
	}
	return app.Annotations[LedgerAnnotation]
}

// storedLedger returns nil if the Application has none.
func (j *job) storedLedger() *ledger {
	text, ok := j.live.Annotations[LedgerAnnotation]
	if !ok {
		return nil
	}
	for i, entry := range j.owners.entries {
		if entry.Manager == globalignore.OwnManager && j.owners.fields(i).Has(ledgerField) {
			return decodeLedger(text)
		}
	}
	return &ledger{unreadable: true, foreign: true}
}

// ledgerToRead counts even when no rule names a manager any more, to say whose edits are reverted.
func (j *job) ledgerToRead(stored *ledger) *ledger {
	if j.live.Ledger != "" {
		return decodeLedger(j.live.Ledger)
	}
	return stored
}

// ledgerAtRest reports whether the stored ledger surely needs no write, given that nothing differs.
func (j *job) ledgerAtRest(stored *ledger) bool {
	if !j.ledgered {
		return stored == nil
	}
	return (stored == nil || !stored.unreadable && !stored.remembersEdits()) &&
		!slices.ContainsFunc(j.owners.entries, func(e metav1.ManagedFieldsEntry) bool { return j.trusts(e.Manager) })
}

// ledgerToWrite returns the desired ledger, and whether to write the Application. A ledger that is
// merely absent or behind is no reason to: only what trusted managers did must be remembered.
func (r *round) ledgerToWrite(stored *ledger, writingAnyway bool) (string, bool) {
	if !r.ledgered {
		return "", writingAnyway || stored != nil
	}
	_, trustedList := r.trustedFields()
	matters := trustedList || stored != nil && (stored.unreadable || stored.remembersEdits())
	if !writingAnyway && !matters && !r.recordEdits(0).remembersEdits() {
		return "", false
	}
	text := r.record().encode()
	return text, writingAnyway || text != r.live.Annotations[LedgerAnnotation] || stored.unreadable
}

// record makes the ledger of the round's live side, as fine as fits.
func (r *round) record() *ledger {
	const deepest, shallowest = 12, 2
	fits := func(l *ledger, depth int) bool {
		l.Depth, l.Seen = depth, nil
		room := (MaxLedgerBytes - len(l.encode()) - len(`,"seen":""`)) / 4 * 3 / entrySize
		if grain(depth).count(r.tree["spec"], 1, false) > room {
			return false
		}
		l.Seen = grain(depth).survey(nil, r.tree["spec"], address{}.key("spec"), "spec", 1, false, false)
		return true
	}

	l := r.recordEdits(0)
	if fits(l, 0) {
		return l
	}
	for depth := deepest; depth >= sourceFieldDepth; depth-- {
		if fits(l, depth) {
			return l
		}
	}
	for depth := deepest; depth >= shallowest; depth-- {
		if l = r.recordEdits(depth); fits(l, depth) {
			return l
		}
	}
	// Only the names of very many managers can be in the way now.
	var all entries
	for a := range l.lookups().kept {
		all = all.add(a, containerDigest)
	}
	l = &ledger{Version: ledgerVersion, KeptDepth: shallowest, Kept: map[string]entries{UnknownManager: all.sorted()}}
	fits(l, shallowest)
	return l
}

// recordEdits makes a ledger without its Seen.
func (r *round) recordEdits(keptDepth int) *ledger {
	const mostReleased = 128 // any more stay with their manager
	l := &ledger{Version: ledgerVersion, KeptDepth: keptDepth, Kept: map[string]entries{}}
	for n, manager := range r.keptEdits() {
		if keptDepth > 0 && n.depth >= keptDepth {
			l.Kept[manager] = l.Kept[manager].add(n.ancestor(keptDepth).address(nil), containerDigest)
		} else {
			l.Kept[manager] = l.Kept[manager].add(n.address(nil), n.state())
		}
	}
	for manager, kept := range l.Kept {
		l.Kept[manager] = kept.sorted()
	}
	released, _ := r.trustedFields()
	l.Released = released[:min(len(released), mostReleased*entrySize)]
	return l
}

func (e entries) sorted() entries {
	all := slices.SortedFunc(slices.Chunk([]byte(e), entrySize), bytes.Compare)
	return slices.Concat(slices.CompactFunc(all, bytes.Equal)...)
}

// keptEdits yields the kept nodes inside lists that trusted managers set.
func (r *round) keptEdits() iter.Seq2[*node, string] {
	return func(yield func(*node, string) bool) {
		more := true
		r.root.each(func(n *node) {
			if n.list == nil || !n.isKept() || len(n.children) > 0 && !n.oneSided() {
				return
			}
			for _, manager := range r.settersOf(n) {
				more = more && (!r.trusts(manager) || yield(n, manager))
			}
		})
	}
}

// A grain is a ledger's Depth: where Seen stops, unless it is zero.
type grain int

// lists reports whether Seen has an entry for a node.
func (g grain) lists(v any, depth int, inList bool) bool {
	_, isObject := v.(tree)
	return inList || isObject && depth == int(g)
}

// count returns how many entries survey would make, without the cost of their digests.
func (g grain) count(v any, depth int, inList bool) (n int) {
	object, _ := v.(tree)
	list, isList := v.([]any)
	if g.lists(v, depth, inList || isList) {
		n++
	}
	if depth == int(g) {
		return n
	}
	for _, child := range object {
		n += g.count(child, depth+1, inList)
	}
	for _, child := range list {
		n += g.count(child, depth+1, true)
	}
	return n
}

// survey appends the entries of a node and of all beneath it.
func (g grain) survey(seen entries, v any, at address, key string, depth int, inList, inValues bool) entries {
	object, _ := v.(tree)
	list, isList := v.([]any)
	if g.lists(v, depth, inList || isList) {
		seen = seen.add(at, digestOf(v, depth == int(g)))
	}
	switch {
	case depth == int(g):
	case isList:
		for i, id := range kindOfList(key, inValues).identities(list) {
			seen = g.survey(seen, list[i], at.element(id), "", depth+1, true, inValues)
		}
	default:
		for _, name := range sortedKeys(object) {
			seen = g.survey(seen, object[name], at.key(name), name, depth+1, inList, inValues || key == "valuesObject")
		}
	}
	return seen
}
