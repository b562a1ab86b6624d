package tree

import (
	"encoding/hex"
	"iter"
	"strconv"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

const orderSegment = "(order)"

type identities struct{ base, live []Identity }

// LiveIdentities returns the identities of a list's live elements.
func (n *Node) LiveIdentities() []Identity { return n.listIdentities().live }

func (n *Node) listIdentities() *identities {
	if n.identities == nil {
		base, live, _ := Both[[]any](n)
		n.identities = &identities{n.kind.identities(base), n.kind.identities(live)}
	}
	return n.identities
}

// Identity returns that of a list element.
func (n *Node) Identity() Identity {
	if n.InLive {
		return n.Parent.listIdentities().live[n.Element.Live]
	}
	return n.Parent.listIdentities().base[n.Element.Base]
}

// IsNamed reports whether a list element's identity is a name, and so gives no value away.
func (n *Node) IsNamed() bool {
	return n.Parent.kind != plainList && n.Parent.kind != sourceList || n.Parent.Is("metadata", "finalizers")
}

// Address names the node in a way that outlasts changes to its neighbours.
func (n *Node) Address() string {
	if n.address == "" && n.Parent != nil {
		n.address = n.Parent.Address() + "/" + n.segment()
	}
	return n.address
}

func (n *Node) segment() string {
	if n.Element == nil {
		return jsonpointer.Escape(n.Key)
	} else if n.IsOrder() {
		return orderSegment
	}
	id, repeat := n.Identity(), ""
	if id.Occurrence > 0 {
		repeat = "#" + strconv.Itoa(id.Occurrence+1)
	}
	switch {
	case n.IsNamed():
		return "[" + jsonpointer.Escape(id.Text) + "]" + repeat
	case id.IsString:
		digest := DigestOf(id.Text)
		return "[#" + hex.EncodeToString(digest[:]) + "]" + repeat
	default:
		return strconv.Itoa(id.Occurrence)
	}
}

// Lineage yields an address or pointer, and then those of its ancestors.
func Lineage(address string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for address != "" && yield(address) {
			address = address[:max(0, strings.LastIndexByte(address, '/'))]
		}
	}
}

// Pointer counts an element in the base's list, or in the live one if only that has it.
func (n *Node) Pointer() string {
	return n.pointer(func(p Pair) string {
		if p.Base < 0 {
			return strconv.Itoa(p.Live)
		}
		return strconv.Itoa(p.Base)
	})
}

// LivePointer counts an element in the live list, and writes - for one that it lacks.
func (n *Node) LivePointer() string {
	return n.pointer(func(p Pair) string {
		if p.Live < 0 {
			return "-"
		}
		return strconv.Itoa(p.Live)
	})
}

func (n *Node) pointer(index func(Pair) string) string {
	switch {
	case n.Parent == nil:
		return ""
	case n.IsOrder():
		return n.Parent.pointer(index)
	case n.Element == nil:
		return n.Parent.pointer(index) + "/" + jsonpointer.Escape(n.Key)
	default:
		return n.Parent.pointer(index) + "/" + index(*n.Element)
	}
}

// A Locator finds addresses in one live Application.
type Locator map[string]*Node

// NewLocator takes the numbers that the addresses give to sources.
func NewLocator(live Map, sources Sources) Locator {
	root, l := Expand(live), Locator{}
	root.NumberSources(sources)
	for n := range root.All {
		l[n.Address()] = n
	}
	return l
}

// Find returns the pointer and value at an address. An element that is not there has the index -.
func (l Locator) Find(address string) (pointer string, value any, present bool) {
	if n := l[strings.TrimSuffix(address, "/"+orderSegment)]; n != nil {
		return n.LivePointer(), n.Live, true
	}
	slash := strings.LastIndexByte(address, '/')
	if slash < 0 {
		return "", nil, false
	}
	pointer, parent, _ := l.Find(address[:slash])
	_, inList := parent.([]any)
	if _, inMap := parent.(Map); inList || !inMap && strings.HasPrefix(address[slash:], "/[") {
		return pointer + "/-", nil, false
	}
	return pointer + address[slash:], nil, false
}
