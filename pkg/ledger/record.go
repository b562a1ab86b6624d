package ledger

import (
	"maps"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Record says who made each edit in one version of an Application.
type Record struct {
	// entries are those of the last Settle, or of the annotation. They are sorted by address.
	entries []Entry
	// evidence explains what was changed before the Application was first seen. Settle drops it.
	evidence *evidence
	// history has the changes seen since, by address, oldest first.
	history  map[string][]change
	versions int
	// undone has, by address, the last change that Undo took back.
	undone map[string]change

	sources tree.Sources
	updates []update
	// annotation is the text that stores the entries, or "" if it has yet to be written.
	annotation string
}

// A change is what one write did to one field.
type change struct {
	Edit
	version int
	removes bool
}

// Entries returns the kept differences, by address. Never change them.
func (r *Record) Entries() []Entry { return r.entries }

// Sources returns the numbers that addresses give to sources. Give them to a tree before asking about its nodes.
func (r *Record) Sources() tree.Sources { return r.sources }

func (r *Record) search(address string) (int, bool) {
	return slices.BinarySearchFunc(r.entries, address, func(e Entry, address string) int { return strings.Compare(e.Address, address) })
}

// Entry returns the entry at an address, or nil.
func (r *Record) Entry(address string) *Entry {
	if i, found := r.search(address); found {
		return &r.entries[i]
	}
	return nil
}

// EntriesBeneath returns the entries of the fields inside the one at an address.
func (r *Record) EntriesBeneath(address string) []Entry {
	from, _ := r.search(address + "/")
	to, _ := r.search(address + "0") // the character after /
	return r.entries[from:to]
}

// EditAt returns the edit that a node's live state is due to. There is none where only the template
// has changed. The node's tree has the template as its base, and this version as live.
func (r *Record) EditAt(n *tree.Node) (Edit, bool) {
	if !n.IsLeaf() && !n.OneSided() {
		return Edit{}, false
	}
	edit, found := r.lookUp(n)
	if entry := r.Entry(n.Address()); edit.Entry == nil && entry != nil && !entry.HeldBack && !entry.Subtree && entry.Template == n.LiveDigest() {
		return Edit{}, false // it was set back to the template's value, before the template moved on
	}
	for above := range n.Lineage {
		if undone, ok := r.undone[above.Address()]; ok {
			if edit.Restored = true; undone.Unsets {
				edit.UnsetBy = undone.By
			}
		}
	}
	return edit, found
}

func (r *Record) lookUp(n *tree.Node) (Edit, bool) {
	// The newest change at or above the node has the say. Adding an element accounts for what it
	// has, but not for what it lacks, and removing a map for all that is missing beneath it.
	var newest change
	for above := range n.Lineage {
		// A map's removal no longer counts once Undo has brought back a field of it.
		if last, ok := r.lastChange(above); ok && last.version > newest.version && last.removes != above.InLive {
			newest = last
			newest.At = above
		}
	}
	if newest.At != nil {
		if newest.removes == n.InLive {
			return Edit{}, false
		}
		return newest.Edit, true
	}

	for above := range n.Lineage {
		if entry := r.Entry(above.Address()); entry != nil && r.stillHolds(entry, above, n) {
			return Edit{By: entry.By, Since: entry.Since, At: above, Entry: entry, Presumed: entry.Presumed}, true
		}
	}
	if r.evidence == nil {
		return Edit{}, false
	}
	entry := r.Entry(n.Address())
	edit, found := r.evidence.editAt(n, entry != nil && n.IsLeaf())
	// A manager's further edits cost no write, so those that an entry lacks may be old. They are still its.
	if found && entry != nil && !entry.Stranded && entry.By != Template && (entry.Live != tree.Absent) == n.InLive {
		if edit.By == entry.By || entry.AnyValue && (edit.By == Unknown || r.evidence.restored) {
			edit.By, edit.Entry = entry.By, entry
		}
	}
	return edit, found
}

func (r *Record) lastChange(n *tree.Node) (change, bool) {
	changes := r.history[n.Address()]
	if len(changes) == 0 {
		return change{}, false
	}
	return changes[len(changes)-1], true
}

// stillHolds reports whether the entry of one node accounts for that node, or for one beneath it.
func (r *Record) stillHolds(entry *Entry, at, n *tree.Node) bool {
	switch {
	case entry.Subtree:
		return true
	case at.IsOrder():
		return r.evidence == nil || !r.evidence.reordered(at.Parent)
	case at.IsAutomated() && entry.Live != tree.Absent: // its fields have entries of their own
		return at == n && n.InLive
	default:
		return entry.Live == at.LiveDigest() && at.InLive == n.InLive
	}
}

// Undo returns the record as it was before the newest edits at some nodes. With each node set to what
// its edit [Edit.Was], the caller can then ask whether that was an edit too.
func (r *Record) Undo(nodes map[*tree.Node]tree.Value) *Record {
	earlier := *r
	earlier.history, earlier.undone = maps.Clone(r.history), make(map[string]change, len(nodes))
	maps.Copy(earlier.undone, r.undone)
	for n := range nodes {
		changes := r.history[n.Address()]
		earlier.history[n.Address()], earlier.undone[n.Address()] = changes[:len(changes)-1], changes[len(changes)-1]
	}
	return &earlier
}

// MayHideEdits reports whether an edit may have overwritten another. If not, [Record.Undo] uncovers nothing.
func (r *Record) MayHideEdits() bool {
	return len(r.entries) > 0 || r.evidence != nil || r.versions > 1
}
