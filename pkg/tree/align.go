package tree

import "slices"

// Align returns the root of the differences between the parts of two Applications.
// A tree is for one goroutine: its nodes remember what they have worked out.
func Align(base, live Map) *Node {
	root := new(aligner).root(base, live)
	if root.Child("spec").Child("sources") != nil {
		root.NumberSources(nil)
	}
	return root
}

// Expand returns a tree with a node for every field of one Application.
func Expand(live Map) *Node { return (&aligner{everything: true}).root(live, live) }

type aligner struct {
	everything bool // equal fields get nodes too
	nodes      int
}

func (a *aligner) root(base, live Map) *Node {
	root := &Node{Base: base, Live: live, InBase: true, InLive: true}
	a.maps(root, base, live)
	root.size = a.nodes + 1
	return root
}

// add gives a parent a child, and aligns what is beneath it.
func (a *aligner) add(parent, child *Node) {
	a.nodes++
	child.Index, child.Parent, child.Depth, child.List = a.nodes, parent, parent.Depth+1, parent.List
	child.inValues = parent.inValues || parent.Key == "valuesObject"
	parent.Children = append(parent.Children, child)
	if child.IsOrder() || child.OneSided() && child.IsUnit() {
		return
	}
	if base, live, ok := Both[Map](child); ok {
		a.maps(child, base, live)
	} else if base, live, ok := Both[[]any](child); ok {
		if child.List == nil && !child.Is("metadata", "finalizers") {
			child.List = child
		}
		a.lists(child, base, live)
	}
}

func (a *aligner) maps(n *Node, base, live Map) {
	var keys []string
	for key, value := range base {
		if other, ok := live[key]; !ok || a.everything || !Equal(value, other) {
			keys = append(keys, key)
		}
	}
	for key := range live {
		if _, ok := base[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		child := &Node{Key: key}
		child.Base, child.InBase = base[key]
		child.Live, child.InLive = live[key]
		a.add(n, child)
	}
}

func (a *aligner) lists(n *Node, base, live []any) {
	n.kind = kindOfList(n.Key, n.inValues)
	n.Pairs = n.kind.pair(base, live)
	lastLive, reordered := -1, false
	for i, p := range n.Pairs {
		if p.Base >= 0 && p.Live >= 0 {
			reordered, lastLive = reordered || p.Live < lastLive, p.Live
			if !a.everything && Equal(base[p.Base], live[p.Live]) {
				continue
			}
		}
		child := &Node{Element: &n.Pairs[i], InBase: p.Base >= 0, InLive: p.Live >= 0}
		if child.InBase {
			child.Base = base[p.Base]
		}
		if child.InLive {
			child.Live = live[p.Live]
		}
		a.add(n, child)
	}
	if reordered {
		a.add(n, &Node{Element: &Pair{-1, -1}, Base: base, Live: live, InBase: true, InLive: true})
	}
}
