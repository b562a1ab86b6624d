package ledger

import (
	"crypto/sha256"
	"slices"
	"strconv"
	"sync"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A hash stands for an address where there is no room for its text.
type hash [5]byte

// to returns the hash of a child. The tag tells what kind of step the text is.
func (h hash) to(tag byte, text string) hash {
	var buffer [128]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], h[:]...), tag), text...))
	return hash(sum[:])
}

func (h hash) key(key string) hash { return h.to('k', key) }

func (h hash) element(id tree.Identity) hash {
	tag := byte('e')
	if id.IsString {
		tag = 's'
	}
	return h.to(tag, strconv.Itoa(id.Occurrence)+":"+id.Text)
}

func (h hash) child(n *tree.Node) hash {
	switch {
	case n.Element == nil:
		return h.key(n.Key)
	case n.IsOrder():
		return h.to('o', "")
	default:
		return h.element(n.Identity())
	}
}

func hashOf(n *tree.Node) hash {
	if n.Parent == nil {
		return hash{}
	}
	return hashOf(n.Parent).child(n)
}

// digests is a sequence of a hash followed by a digest.
type digests []byte

const pairSize = len(hash{}) + len(tree.Digest{})

func (d digests) all(yield func(hash, tree.Digest) bool) {
	for pair := range slices.Chunk(d, pairSize) {
		if !yield(hash(pair), tree.Digest(pair[len(hash{}):])) {
			return
		}
	}
}

// shallowDigest digests a node's live value, but of a map or list only that it exists.
func shallowDigest(n *tree.Node) tree.Digest {
	switch n.Live.(type) {
	case tree.Map, []any:
		return tree.Exists
	default:
		return n.LiveDigest()
	}
}

// makeBaseline digests each field of an expanded tree. If there is room for fewer pairs, it stops at
// the deepest level that fits, and digests all that is beneath a node there as one.
func makeBaseline(root *tree.Node, room int) (baseline digests, depth int) {
	var perDepth []int
	for n := range root.All {
		if n.Depth > len(perDepth) {
			perDepth = append(perDepth, 0)
		}
		if n.Depth > 0 {
			perDepth[n.Depth-1]++
		}
	}
	for depth < len(perDepth) && perDepth[depth] <= room {
		room -= perDepth[depth]
		depth++
	}
	if depth == 0 {
		return nil, 0
	} else if depth == len(perDepth) {
		depth = 0
	}

	var add func(parent *tree.Node, at hash)
	add = func(parent *tree.Node, at hash) {
		for _, n := range parent.Children {
			h := at.child(n)
			digest := digestAt(n, depth)
			if baseline = append(append(baseline, h[:]...), digest[:]...); n.Depth != depth {
				add(n, h)
			}
		}
	}
	add(root, hash{})
	return baseline, depth
}

func digestAt(n *tree.Node, depth int) tree.Digest {
	if n.Depth == depth {
		return n.LiveDigest()
	}
	return shallowDigest(n)
}

// A baseline tells which fields have changed since a ledger was written.
type baseline struct {
	// depth, unless zero, is where a digest stands for all that is beneath.
	depth  int
	fields func() map[hash]baselineField
}

type baselineField struct {
	position int
	digest   tree.Digest
}

// newBaseline returns nil for none. Most are never looked into, so the index is made on demand.
func newBaseline(stored digests, depth int) *baseline {
	if len(stored) == 0 {
		return nil
	}
	return &baseline{depth, sync.OnceValue(func() map[hash]baselineField {
		fields := make(map[hash]baselineField, len(stored)/pairSize)
		for h, digest := range stored.all {
			fields[h] = baselineField{len(fields), digest}
		}
		return fields
	})}
}

// changed reports whether a node's live state may differ from the baseline's.
func (b *baseline) changed(n *tree.Node) bool {
	if b.depth > 0 {
		n = n.Ancestor(b.depth)
	}
	if n.IsOrder() {
		return b.reordered(n.Parent)
	}
	was, existed := b.fields()[hashOf(n)]
	return existed != n.InLive || existed && was.digest != digestAt(n, b.depth)
}

// lacks reports whether a node surely was not there.
func (b *baseline) lacks(n *tree.Node) bool {
	_, existed := b.fields()[hashOf(n)]
	return !existed && (b.depth == 0 || n.Depth <= b.depth)
}

// changeAt returns the node, or the removed map above it, that has changed since the baseline, or nil.
func (b *baseline) changeAt(n *tree.Node) (at *tree.Node) {
	for above := range n.Lineage {
		if above != n && above.InLive {
			break
		}
		if b.changed(above) && (above.IsValue() || b.hadSeveralOf(above.Children)) {
			at = above
		}
	}
	return at
}

func (b *baseline) hadSeveralOf(missing []*tree.Node) bool {
	first := slices.IndexFunc(missing, b.changed)
	return first >= 0 && slices.ContainsFunc(missing[first+1:], b.changed)
}

// reordered reports whether the elements that the baseline has are now in another order.
func (b *baseline) reordered(list *tree.Node) bool {
	at, last := hashOf(list), -1
	for _, id := range list.LiveIdentities() {
		if was, ok := b.fields()[at.element(id)]; ok {
			if was.position < last {
				return true
			}
			last = was.position
		}
	}
	return false
}
