package merge

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
)

const (
	// LedgerAnnotation holds the record of who set what inside an Application's lists.
	LedgerAnnotation = "appset-ext/ledger"
	// MaxLedgerBytes is the most that it holds.
	MaxLedgerBytes = 8 << 10
	// UnknownManager stands for the author of an edit whose record was lost. Every manager rule trusts it.
	UnknownManager = "(unknown)"

	ledgerVersion = 1
)

// A ledger is the stored form, version 1, that docs/ledger.md describes.
type ledger struct {
	Version int `json:"v"`
	// Depth, unless zero, is the depth at which Seen holds a digest of all that is beneath.
	Depth int `json:"depth,omitempty"`
	// KeptDepth, unless zero, is the depth at which Kept covers all that is beneath.
	KeptDepth int `json:"keptDepth,omitempty"`
	// Seen has every node of the spec's lists, in document order.
	Seen entries `json:"seen,omitempty"`
	// Kept has each manager's kept edits inside lists.
	Kept map[string]entries `json:"kept,omitempty"`
	// Released has the fields outside lists that a trusted manager owns, but that have been equal
	// to the template since it set them.
	Released entries `json:"released,omitempty"`

	// unreadable marks the stand-in for a ledger that cannot be used.
	unreadable, foreign bool
	index               *ledgerIndex
}

// entries is a sequence of an address followed by a digest.
type entries []byte

type (
	address [5]byte
	digest  [4]byte
)

const entrySize = len(address{}) + len(digest{})

func (e entries) add(a address, d digest) entries { return append(append(e, a[:]...), d[:]...) }

func (e entries) each(f func(position int, a address, d digest)) {
	for i := 0; i < len(e); i += entrySize {
		f(i, address(e[i:]), digest(e[i+len(address{}):]))
	}
}

// to returns the address of a child. The tag tells what kind of step the text is.
func (a address) to(tag byte, text string) address {
	var buffer [128]byte
	sum := sha256.Sum256(append(append(append(buffer[:0], a[:]...), tag), text...))
	return address(sum[:])
}

func (a address) key(key string) address { return a.to('k', key) }

func (a address) order() address { return a.to('o', "") }

func (a address) element(id identity) address {
	tag := byte('e')
	if id.isString {
		tag = 's'
	}
	return a.to(tag, strconv.Itoa(id.occurrence)+":"+id.text)
}

// Digests that stand for a state, not a value.
var (
	absentDigest    = digest{}
	containerDigest = digest{0, 0, 0, 1}
)

// digestOf digests a value. Unless whole is set, of a map or list only its existence counts.
func digestOf(v any, whole bool) digest {
	switch v.(type) {
	case tree, []any:
		if !whole {
			return containerDigest
		}
	}
	var buffer [128]byte
	sum := sha256.Sum256(appendCanonical(buffer[:0], v))
	return digest(sum[:])
}

// appendCanonical writes a value in a form that depends on no library's choices.
func appendCanonical(b []byte, v any) []byte {
	switch v := v.(type) {
	case string:
		return append(append(strconv.AppendInt(append(b, 's'), int64(len(v)), 10), ':'), v...)
	case tree:
		b = append(b, '{')
		for _, key := range sortedKeys(v) {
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

func sortedKeys(t tree) []string {
	keys := make([]string, 0, len(t))
	for key := range t {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

func (l *ledger) encode() string {
	text, _ := json.Marshal(l) // numbers, strings and bytes cannot fail
	return string(text)
}

// decodeLedger never fails: what is damaged, or of another version, is marked unreadable.
func decodeLedger(text string) *ledger {
	l := &ledger{}
	ok := len(text) <= MaxLedgerBytes && json.Unmarshal([]byte(text), l) == nil && l.Version == ledgerVersion &&
		l.Depth >= 0 && l.KeptDepth >= 0 && len(l.Seen)%entrySize == 0 && len(l.Released)%entrySize == 0
	for _, kept := range l.Kept {
		ok = ok && len(kept)%entrySize == 0
	}
	if !ok {
		return &ledger{unreadable: true}
	}
	return l
}

func (l *ledger) remembersEdits() bool { return len(l.Kept)+len(l.Released) > 0 }

// A ledgerIndex is a ledger laid out for look-ups.
type ledgerIndex struct {
	seen     map[address]seen
	kept     map[address]mark
	released map[address]digest
}

type seen struct {
	position int
	digest   digest
}

type mark struct {
	digest   digest
	managers []string
}

func (l *ledger) lookups() *ledgerIndex {
	if l.index != nil {
		return l.index
	}
	x := &ledgerIndex{make(map[address]seen, len(l.Seen)/entrySize), map[address]mark{}, map[address]digest{}}
	l.Seen.each(func(position int, a address, d digest) { x.seen[a] = seen{position, d} })
	l.Released.each(func(_ int, a address, d digest) { x.released[a] = d })
	for manager, kept := range l.Kept {
		kept.each(func(_ int, a address, d digest) {
			managers := appendNew(x.kept[a].managers, manager)
			slices.Sort(managers)
			x.kept[a] = mark{d, managers}
		})
	}
	l.index = x
	return x
}
