package tree

import (
	"slices"
	"strings"
)

// A Node is a place where the base and live differ. One without children is a leaf.
type Node struct {
	Parent   *Node
	Children []*Node
	// Depth is 0 for the root, and 1 for /spec.
	Depth int
	// Index numbers the nodes of a tree from 0, for callers that have something to note of each.
	Index int
	// Key leads here from a map, and Element from a list.
	Key     string
	Element *Pair

	Base, Live     any
	InBase, InLive bool

	// List is the outermost list of the spec at or above the node. The API server gives all of it one owner.
	List *Node
	// Pairs is set on a list: its elements in the base's order, then those that only live has.
	Pairs []Pair

	kind     listKind
	inValues bool
	size     int // of the tree, on its root

	identities             *identities
	address                string
	baseDigest, liveDigest Digest
}

// Size returns the number of nodes in the tree of a root.
func (n *Node) Size() int { return n.size }

// IsLeaf reports whether the node has no children.
func (n *Node) IsLeaf() bool { return len(n.Children) == 0 }

// IsOrder reports whether the node stands for the order of its parent's elements.
func (n *Node) IsOrder() bool { return n.Element != nil && *n.Element == Pair{-1, -1} }

// OneSided reports whether only one side has the node.
func (n *Node) OneSided() bool { return n.InBase != n.InLive }

// IsUnit reports whether the node is a list element or a source. Half of one is of no use, so
// where only one side has it, it is a leaf.
func (n *Node) IsUnit() bool { return n.Element != nil || n.IsSource() }

// IsSource reports whether the node is one of an Application's sources, in any of their three places.
func (n *Node) IsSource() bool {
	return n.Is("spec", "source") || n.Is("spec", "sourceHydrator") || n.Depth == 3 && n.Parent.Is("spec", "sources") && !n.IsOrder()
}

// IsAutomated reports whether the node is the one map that means something by being there: an
// empty automated turns auto-sync on.
func (n *Node) IsAutomated() bool { return n.Is("spec", "syncPolicy", "automated") }

// IsValue reports whether the node is a difference in itself, and not only the parent of some.
func (n *Node) IsValue() bool {
	return n.Parent != nil && n.IsLeaf() || n.OneSided() && n.IsAutomated()
}

// Both returns a node's values if each side that has one has a T.
func Both[T any](n *Node) (base, live T, ok bool) {
	base, baseOK := n.Base.(T)
	live, liveOK := n.Live.(T)
	return base, live, baseOK == n.InBase && liveOK == n.InLive
}

// Is reports whether the node is at a path of keys.
func (n *Node) Is(keys ...string) bool {
	if n.Depth != len(keys) {
		return false
	}
	for ; n.Parent != nil; n = n.Parent {
		if n.Key != keys[n.Depth-1] {
			return false
		}
	}
	return true
}

// Child returns the child of a map at a key. It returns nil if there is none, or the node is nil.
func (n *Node) Child(key string) *Node {
	if n == nil {
		return nil
	}
	i, found := slices.BinarySearchFunc(n.Children, key, func(c *Node, key string) int { return strings.Compare(c.Key, key) })
	if !found {
		return nil
	}
	return n.Children[i]
}

// Ancestor returns the node at a depth above this one, or this one if it is no deeper.
func (n *Node) Ancestor(depth int) *Node {
	for n.Depth > depth {
		n = n.Parent
	}
	return n
}

// All yields the node and all beneath it, parents first.
func (n *Node) All(yield func(*Node) bool) { n.all(yield) }

func (n *Node) all(yield func(*Node) bool) bool {
	return yield(n) && !slices.ContainsFunc(n.Children, func(child *Node) bool { return !child.all(yield) })
}

// Lineage yields the node and then its ancestors, but for the root.
func (n *Node) Lineage(yield func(*Node) bool) {
	for n.Parent != nil && yield(n) {
		n = n.Parent
	}
}
