package tree

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// A Digest tells values apart without holding them. Ledgers store digests, so how they are made
// must never change.
type Digest [4]byte

// Digests that stand for a state, not a value.
var (
	// Absent is the digest of what is not there.
	Absent = Digest{}
	// Exists stands for a map or list whose content is not looked at.
	Exists = Digest{0, 0, 0, 1}
)

// DigestOf digests a JSON value.
func DigestOf(v any) Digest {
	var buffer [128]byte
	sum := sha256.Sum256(appendCanonical(buffer[:0], v))
	return Digest(sum[:])
}

// appendCanonical writes a value in a form that depends on no library's choices.
func appendCanonical(b []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return append(append(strconv.AppendInt(append(b, 's'), int64(len(v)), 10), ':'), v...)
	case Map:
		b = append(b, '{')
		for _, key := range slices.Sorted(maps.Keys(v)) {
			b = appendCanonical(appendCanonical(b, key), v[key])
		}
		return append(b, '}')
	case []any:
		b = append(b, '[')
		for _, element := range v {
			b = appendCanonical(b, element)
		}
		return append(b, ']')
	case float64:
		return append(strconv.AppendFloat(b, v, 'e', -1, 64), ';')
	case nil:
		return append(b, "null;"...)
	default:
		return fmt.Append(b, v, ";")
	}
}

// LiveDigest digests the node's live value. It is made once, however many ask.
func (n *Node) LiveDigest() Digest {
	if n.liveDigest == Absent && n.InLive {
		n.liveDigest = n.digest(n.Live)
	}
	return n.liveDigest
}

// BaseDigest digests the node's value in the base.
func (n *Node) BaseDigest() Digest {
	if n.baseDigest == Absent && n.InBase {
		n.baseDigest = n.digest(n.Base)
	}
	return n.baseDigest
}

func (n *Node) digest(value any) Digest {
	if !n.IsOrder() {
		return DigestOf(value)
	}
	var names []any
	for _, id := range n.Parent.kind.identities(value.([]any)) {
		names = append(names, id.Text)
	}
	return DigestOf(names)
}
