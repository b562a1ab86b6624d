package merge

import (
	"slices"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// settersOf returns the managers to whom the live state of a node is due, if any are known.
func (r *round) settersOf(n *node) []string {
	if n.setters == nil {
		if n.list != nil {
			n.setters = new(r.settersInList(n))
		} else {
			n.setters = new(r.settersOutsideLists(n))
		}
	}
	return *n.setters
}

func (r *round) settersOutsideLists(n *node) []string {
	if !n.inLive || n.isOrder() || r.wasReleased(n.address(nil), n.live) {
		return nil
	}
	return r.owners.of(n.fieldPath())
}

func (r *round) wasReleased(a address, live any) bool {
	if r.ledger == nil || len(r.ledger.Released) == 0 {
		return false
	}
	d, ok := r.ledger.lookups().released[a]
	return ok && d == digestOf(live, false)
}

func (r *round) settersInList(n *node) []string {
	if r.ledger == nil {
		return r.listOwners(n)
	}
	if r.ledger.unreadable {
		// What we last wrote held kept edits, and so may any list if the ledger was ours. Without
		// that, a forged ledger would be a way to have any edit kept.
		if owners := r.listOwners(n); r.ledger.foreign && !slices.Contains(owners, globalignore.OwnManager) {
			return owners
		}
		return []string{UnknownManager}
	}

	kept := r.ledger.lookups().kept
	if depth := r.ledger.KeptDepth; depth > 0 && n.depth >= depth {
		if m, ok := kept[n.ancestor(depth).address(r.recordedSources)]; ok {
			return slices.Concat(m.managers, r.listOwners(n))
		}
	}
	if m, ok := kept[n.address(r.recordedSources)]; ok {
		if m.digest == n.state() && (!n.isOrder() || !r.changed(n)) {
			return m.managers
		}
		return r.listOwners(n)
	}
	if r.changed(n) || r.heirs != nil && n.isMissingRepeat() {
		return r.listOwners(n)
	}
	// A manager may have added a whole element, which the template has gained since.
	for above := n.parent; n.inLive && above.list != nil; above = above.parent {
		if m, ok := kept[above.address(r.recordedSources)]; ok && m.digest != containerDigest && m.digest != absentDigest {
			return m.managers
		}
	}
	return nil
}

// isMissingRepeat reports whether the node is an element that only the template has, and that
// pairs in order. A kept removal moves there when the template appends to such a list.
func (n *node) isMissingRepeat() bool {
	return !n.inLive && n.element != nil && n.parent.kind != sourceList && n.parent.elementIdentities()[1][n.element.Generated].occurrence > 0
}

// listOwners returns those to whom changes since the record are due.
func (r *round) listOwners(n *node) []string {
	if r.heirs != nil {
		return r.heirs[n.list.pointer()]
	}
	return r.owners.of(n.list.fieldPath())
}

// state digests what is kept when the node is.
func (n *node) state() digest {
	switch {
	case !n.inLive:
		return absentDigest
	case n.isOrder():
		return containerDigest
	default:
		return digestOf(n.live, len(n.children) == 0)
	}
}

func (n *node) ancestor(depth int) *node {
	for n.depth > depth {
		n = n.parent
	}
	return n
}

// changed reports whether a node's live state may differ from what the ledger saw.
func (r *round) changed(n *node) bool {
	if r.ledger.Depth > 0 {
		n = n.ancestor(r.ledger.Depth)
	}
	if n.isOrder() {
		return r.reordered(n.parent)
	}
	if !n.inLive && n.parent.kind == sourceList {
		return r.sourceRemoved(n)
	}
	was, existed := r.ledger.lookups().seen[n.address(r.recordedSources)]
	return existed != n.inLive || existed && was.digest != digestOf(n.live, n.depth == r.ledger.Depth)
}

// reordered reports whether the elements that the ledger saw are now in another order.
func (r *round) reordered(list *node) bool {
	at, last := list.address(r.recordedSources), -1
	for i := range list.live.([]any) {
		if was, ok := r.ledger.lookups().seen[list.liveElement(at, i, r.recordedSources)]; ok {
			if was.position < last {
				return true
			}
			last = was.position
		}
	}
	return false
}
