package merge

import (
	"maps"
	"slices"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// present reports whether the desired Application has a node.
func (r *round) present(n *tree.Node) bool {
	own := n.InBase
	if r.verdict(n).kept() {
		own = n.InLive
	}
	// A map or list that only one side has is there for what is in it.
	return own && (n.IsValue() || !n.OneSided()) || slices.ContainsFunc(n.Children, r.present)
}

// build returns a node's desired value, and whether it has one.
func (r *round) build(n *tree.Node) (any, bool) {
	switch {
	case !r.present(n):
		return nil, false
	case n.IsLeaf() && r.verdict(n).kept():
		return n.Live, true
	case n.IsLeaf():
		return n.Base, true
	case n.Pairs != nil:
		return r.buildList(n), true
	}
	generated, _ := n.Base.(tree.Map)
	built := make(tree.Map, len(generated))
	maps.Copy(built, generated)
	for _, child := range n.Children {
		if value, ok := r.build(child); ok {
			built[child.Key] = value
		} else {
			delete(built, child.Key)
		}
	}
	return built, true
}

// buildList takes one side's order, the generated one's unless the order is kept. An element that
// only the other side has goes behind its predecessor there, or first if it has none.
func (r *round) buildList(n *tree.Node) []any {
	generated, live, _ := tree.Both[[]any](n)
	order, other := make([]tree.Pair, len(generated)), make([]tree.Pair, len(live))
	values := make(map[tree.Pair]any, len(n.Pairs))
	for _, p := range n.Pairs {
		if p.Base >= 0 {
			order[p.Base], values[p] = p, generated[p.Base]
		}
		if p.Live >= 0 {
			other[p.Live] = p
		}
	}
	pinned := map[int]any{}
	for _, child := range n.Children {
		p, v := *child.Element, r.verdict(child)
		if child.IsOrder() {
			if v.kept() {
				order, other = other, order
			}
			continue
		}
		delete(values, p)
		if value, ok := r.build(child); ok && v.pinned && v.kept() {
			pinned[p.Live] = value
		} else if ok {
			values[p] = value
		}
	}

	start := tree.Pair{Base: -1, Live: -1}
	followers, predecessor := map[tree.Pair][]tree.Pair{}, start
	for _, p := range other {
		if p.Base >= 0 && p.Live >= 0 {
			predecessor = p
		} else {
			followers[predecessor] = append(followers[predecessor], p)
		}
	}
	built := []any{}
	for _, leader := range append([]tree.Pair{start}, order...) {
		for _, p := range append([]tree.Pair{leader}, followers[leader]...) {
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
