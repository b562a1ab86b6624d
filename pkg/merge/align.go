package merge

import (
	"slices"
	"strconv"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A node is a place where the generated and the live Application differ. One without children is
// a leaf: it is kept or reverted whole.
type node struct {
	parent *node
	depth  int
	// key leads here from a map, and element from a list.
	key     string
	element *globalignore.Element

	generated, live     any
	inGenerated, inLive bool
	children            []*node

	// list is the outermost list of the spec at or above the node. The API server gives all of it one owner.
	list     *node
	inValues bool
	// kind and pairs are set on a list.
	kind  listKind
	pairs []pair

	kept    verdict
	guard   string // why a guard undid the verdict
	pinned  bool   // a rule selects the element by its live position, so moving it would lose it
	scratch selection
	setters *[]string
	// identities caches those of the live and the generated list.
	identities *[2][]identity
}

// isOrder reports whether the node stands for the order of its list's elements.
func (n *node) isOrder() bool {
	return n.element != nil && n.element.Generated < 0 && n.element.Live < 0
}

func (n *node) oneSided() bool { return n.inGenerated != n.inLive }

func align(generated, live tree) *node {
	root := &node{generated: generated, live: live, inGenerated: true, inLive: true}
	root.alignMaps(generated, live)
	return root
}

// add gives n a child that is known to differ, and aligns what is beneath it.
func (n *node) add(child *node) {
	child.parent, child.depth, child.list = n, n.depth+1, n.list
	child.inValues = n.inValues || n.key == "valuesObject"
	n.children = append(n.children, child)
	if child.oneSided() && (child.element != nil || child.is("spec", "source") || child.is("spec", "sourceHydrator")) {
		return // half an element or source is never rebuilt
	}
	if generated, live, ok := both[tree](child); ok {
		child.alignMaps(generated, live)
	} else if generated, live, ok := both[[]any](child); ok {
		if child.list == nil && !child.is("metadata", "finalizers") {
			child.list = child
		}
		child.alignLists(generated, live)
	}
}

// both returns a node's values if each side that has one has a T.
func both[T any](n *node) (generated, live T, ok bool) {
	generated, generatedOK := n.generated.(T)
	live, liveOK := n.live.(T)
	return generated, live, generatedOK == n.inGenerated && liveOK == n.inLive
}

func (n *node) alignMaps(generated, live tree) {
	var keys []string
	for key, value := range generated {
		if other, ok := live[key]; !ok || !equal(value, other) {
			keys = append(keys, key)
		}
	}
	for key := range live {
		if _, ok := generated[key]; !ok {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		child := &node{key: key}
		child.generated, child.inGenerated = generated[key]
		child.live, child.inLive = live[key]
		n.add(child)
	}
}

func (n *node) alignLists(generated, live []any) {
	n.kind = kindOfList(n.key, n.inValues)
	n.pairs = n.kind.pair(generated, live)
	lastLive, reordered := -1, false
	for _, p := range n.pairs {
		child := &node{inGenerated: p.generated >= 0, inLive: p.live >= 0}
		if child.inGenerated {
			child.generated = generated[p.generated]
		}
		if child.inLive {
			child.live = live[p.live]
		}
		if !child.oneSided() {
			reordered, lastLive = reordered || p.live < lastLive, p.live
			if equal(child.generated, child.live) {
				continue
			}
		}
		_, _, plain := both[string](child)
		child.element = &globalignore.Element{Generated: p.generated, Live: p.live, GeneratedLen: len(generated), LiveLen: len(live), Plain: plain}
		n.add(child)
	}
	if reordered {
		n.children = append(n.children, &node{
			parent: n, depth: n.depth + 1, list: n.list, element: &globalignore.Element{Generated: -1, Live: -1},
			generated: generated, live: live, inGenerated: true, inLive: true,
		})
	}
}

// is reports whether the node is at a path of keys.
func (n *node) is(keys ...string) bool {
	if n.depth != len(keys) {
		return false
	}
	for ; n.parent != nil; n = n.parent {
		if n.key != keys[n.depth-1] {
			return false
		}
	}
	return true
}

func (n *node) child(key string) *node {
	if i := slices.IndexFunc(n.children, func(c *node) bool { return c.key == key }); i >= 0 {
		return n.children[i]
	}
	return nil
}

// each calls f on the node and on all beneath it.
func (n *node) each(f func(*node)) {
	f(n)
	for _, child := range n.children {
		child.each(f)
	}
}

// visit calls f on the nodes that a path leads to.
func (n *node) visit(path globalignore.Path, f func(*node)) {
	if len(path) == 0 {
		f(n)
		return
	}
	for _, c := range n.children {
		if c.element == nil && path[0].MatchesKey(c.key) || c.element != nil && path[0].MatchesElement(*c.element) {
			if !c.isOrder() || len(path) == 1 {
				c.visit(path[1:], f)
			}
		}
	}
}

// pointer counts an element in the generated list, or in the live one if only that has it.
func (n *node) pointer() string {
	return n.pointerBy(func(e *globalignore.Element) string {
		if e.Generated < 0 {
			return strconv.Itoa(e.Live)
		}
		return strconv.Itoa(e.Generated)
	})
}

// livePointer counts an element in the live list, and writes - for one that it lacks.
func (n *node) livePointer() string {
	return n.pointerBy(func(e *globalignore.Element) string {
		if e.Live < 0 {
			return "-"
		}
		return strconv.Itoa(e.Live)
	})
}

func (n *node) pointerBy(index func(*globalignore.Element) string) string {
	switch {
	case n.parent == nil:
		return ""
	case n.isOrder():
		return n.parent.pointerBy(index)
	case n.element == nil:
		return n.parent.pointerBy(index) + "/" + globalignore.EscapeKey(n.key)
	default:
		return n.parent.pointerBy(index) + "/" + index(n.element)
	}
}
