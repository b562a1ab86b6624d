package ledger

import (
	"maps"
	"slices"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// Observe returns the record of the next version of an Application, which this process did not write.
// Call it on every version in order: managedFields name only the last manager to change a list.
func (r *Record) Observe(previous, live *v1alpha1.Application, now time.Time) *Record {
	if len(live.ManagedFields) == 0 && len(previous.ManagedFields) > 0 {
		// The API server now names no managers until a write gives it an entry again. This calls for one.
		r = new(*r)
		r.annotation = ""
	}
	if tree.Identical(previous, live) {
		return r
	}
	owners := newOwners(live, now)
	if owners.controllerWrote(previous, live) { // as the leader, seen from a standby
		next := Open(live, now)
		next.updates = r.withUpdate(previous, live, now)
		return next
	}
	root, err := tree.Compare(previous, live)
	if root == nil || err != nil { // both were decoded from JSON, so they convert
		return r
	}
	next := r.following(root)
	next.updates = unexpired(r.updates, now)
	next.note(root, owners, next.staleAddresses(root, previous, owners))
	return next
}

// Written returns the record of what the API server stored for a write of the controller's. The
// receiver is the settled record of what was sent. Previous is nil for a create.
func (r *Record) Written(previous, sent, stored *v1alpha1.Application, now time.Time) *Record {
	next := new(*r)
	if root, _ := tree.Compare(sent, stored); root != nil { // a webhook has changed it
		next = r.following(root)
		next.note(root, &owners{now: toSeconds(now)}, nil)
	}
	next.annotation = stored.Annotations[tree.LedgerAnnotation]
	if previous != nil {
		next.updates = r.withUpdate(previous, stored, now)
	}
	return next
}

// following returns a copy of the record that can take the changes in a tree, and numbers its sources.
func (r *Record) following(root *tree.Node) *Record {
	next := *r
	earlier := r.sources.Follow(root.Base.(tree.Map))
	root.NumberSources(earlier)
	next.sources, next.versions = earlier.Follow(root.Live.(tree.Map)), r.versions+1
	next.history = make(map[string][]change, len(r.history)+1)
	maps.Copy(next.history, r.history)
	return &next
}

// note adds the changes of one write. Its tree has the version before as its base.
func (r *Record) note(root *tree.Node, owners *owners, stale map[string]bool) {
	edited := r.editedAddresses()
	var visit func(n *tree.Node, unsets bool)
	visit = func(n *tree.Node, unsets bool) {
		if !n.InLive && n.Parent.InLive {
			unsets = removesOnlyEdits(n, edited)
		}
		whole := n.IsUnit() && !n.IsLeaf() && r.wasAdded(n)
		if whole || n.IsValue() || n.OneSided() && r.countsAsAField(n, unsets) {
			edit := owners.editAt(n)
			if edit.By == Unknown && !n.InLive && edited[n.Address()] {
				edit = owners.writerOf(root) // whether an edit ends depends on who removed it
			}
			edit.Was, edit.Stale, edit.Unsets = &tree.Value{Value: n.Base, Present: n.InBase}, stale[n.Address()], unsets
			r.push(n.Address(), change{edit, r.versions, !n.InLive})
		}
		if !whole {
			for _, child := range n.Children {
				visit(child, unsets)
			}
		}
	}
	visit(root, false)
}

// countsAsAField reports whether the coming or going of a map or list is an edit of its own. One that
// goes with its only field is not: without automated, Argo CD drops an otherwise empty syncPolicy.
func (r *Record) countsAsAField(n *tree.Node, unsets bool) bool {
	if n.InLive {
		return len(r.history[n.Address()]) > 0 // it is put back, which ends its removal
	}
	return len(n.Children) > 1 && !unsets
}

// wasAdded reports whether a list element or source was an edit as a whole. A change inside it is
// then one of the whole too, as the template has nothing there to compare with.
func (r *Record) wasAdded(n *tree.Node) bool {
	if last, ok := r.lastChange(n); ok {
		return !last.removes
	}
	if entry := r.Entry(n.Address()); entry != nil {
		return entry.By != Template && !entry.Subtree
	}
	return r.evidence != nil && r.evidence.baseline != nil && n.List != nil && r.evidence.baseline.lacks(n)
}

// editedAddresses returns the addresses that have an edit at or beneath them.
func (r *Record) editedAddresses() map[string]bool {
	edited := map[string]bool{}
	add := func(address string) {
		for above := range tree.Lineage(address) {
			edited[above] = true
		}
	}
	for _, entry := range r.entries {
		if entry.By != Template {
			add(entry.Address)
		}
	}
	for address := range r.history {
		add(address)
	}
	return edited
}

// removesOnlyEdits reports whether each field or list element of what was removed held an edit.
// A whole source is more than the edit inside it.
func removesOnlyEdits(removed *tree.Node, edited map[string]bool) bool {
	for n := range removed.All {
		if n.IsValue() && (!edited[n.Address()] || n.IsSource() || n.IsAutomated()) {
			return false
		}
	}
	return true
}

// push adds a change to a field's history, which stays short however long updates are held.
func (r *Record) push(address string, c change) {
	const longest = 16
	changes := append(slices.Clip(r.history[address]), c)
	if c.removes && len(changes) == 2 && !changes[0].Was.Present && (c.By == changes[0].By || c.By == Unknown) {
		delete(r.history, address) // it came and went
		return
	}
	if len(changes) > longest {
		// The one to go is the oldest whose manager has changed the field again since.
		i := 0
		for i < longest && !slices.ContainsFunc(changes[i+1:], func(later change) bool { return later.By == changes[i].By }) {
			i++
		}
		i %= longest
		changes[i+1].Was = changes[i].Was
		changes = slices.Delete(changes, i, i+1)
	}
	r.history[address] = changes
}
