package merge

import (
	"maps"
	"slices"
)

// present reports whether the desired Application has the node.
func (n *node) present() bool {
	own := n.inGenerated
	if n.isKept() {
		own = n.inLive
	}
	return own || slices.ContainsFunc(n.children, (*node).present)
}

// build returns the node's desired value, and whether it has one.
func (n *node) build() (any, bool) {
	switch {
	case !n.present():
		return nil, false
	case len(n.children) == 0 && n.isKept():
		return n.live, true
	case len(n.children) == 0:
		return n.generated, true
	case n.pairs != nil:
		return n.buildList(), true
	}
	generated, _ := n.generated.(tree)
	built := make(tree, len(generated))
	maps.Copy(built, generated)
	for _, child := range n.children {
		if value, ok := child.build(); ok {
			built[child.key] = value
		} else {
			delete(built, child.key)
		}
	}
	return built, true
}

// buildList takes one side's order, the generated one's unless the order is kept. An element that
// only the other side has goes behind its predecessor there, or first if it has none.
func (n *node) buildList() []any {
	generated, live, _ := both[[]any](n)
	order, other := make([]pair, len(generated)), make([]pair, len(live))
	values := make(map[pair]any, len(n.pairs))
	for _, p := range n.pairs {
		if p.generated >= 0 {
			order[p.generated], values[p] = p, generated[p.generated]
		}
		if p.live >= 0 {
			other[p.live] = p
		}
	}
	pinned := map[int]any{}
	for _, child := range n.children {
		p := pair{child.element.Generated, child.element.Live}
		if child.isOrder() {
			if child.isKept() {
				order, other = other, order
			}
			continue
		}
		delete(values, p)
		if value, ok := child.build(); ok && child.pinned && child.isKept() {
			pinned[p.live] = value
		} else if ok {
			values[p] = value
		}
	}

	start := pair{-1, -1}
	followers, predecessor := map[pair][]pair{}, start
	for _, p := range other {
		if p.generated >= 0 && p.live >= 0 {
			predecessor = p
		} else {
			followers[predecessor] = append(followers[predecessor], p)
		}
	}
	built := []any{}
	for _, leader := range append([]pair{start}, order...) {
		for _, p := range append([]pair{leader}, followers[leader]...) {
			if value, ok := values[p]; ok {
				built = append(built, value)
			}
		}
	}
	for _, position := range slices.Sorted(maps.Keys(pinned)) {
		built = slices.Insert(built, min(position, len(built)), pinned[position])
	}
	return built
}
