package merge

import (
	"slices"
	"strconv"
)

// address is where the ledger has a node. Sources have no one identity, so they go by position:
// recorded maps a live source to its position in the ledger, and is nil when writing a new one.
func (n *node) address(recorded func(list *node, live int) int) address {
	if n.parent == nil {
		return address{}
	}
	at := n.parent.address(recorded)
	switch {
	case n.element == nil:
		return at.key(n.key)
	case n.isOrder():
		return at.order()
	case n.inLive:
		return n.parent.liveElement(at, n.element.Live, recorded)
	case n.parent.kind == sourceList:
		return at.to('r', sourcesOf([]any{n.generated}, field)[0].strongestIdentity())
	default:
		return at.element(n.parent.elementIdentities()[1][n.element.Generated])
	}
}

func (n *node) liveElement(at address, i int, recorded func(*node, int) int) address {
	if n.kind == sourceList && recorded != nil {
		return at.element(identity{occurrence: recorded(n, i)})
	}
	return at.element(n.elementIdentities()[0][i])
}

func (n *node) elementIdentities() *[2][]identity {
	if n.identities == nil {
		generated, live, _ := both[[]any](n)
		n.identities = &[2][]identity{n.kind.identities(live), n.kind.identities(generated)}
	}
	return n.identities
}

func (s source) strongestIdentity() string {
	switch {
	case s.name != "":
		return "name " + s.name
	case s.ref != "":
		return "ref " + s.ref
	default:
		return "repo " + strconv.Itoa(len(s.repoURL)) + " " + s.repoURL + s.chart + " " + s.path
	}
}

// recordedSources returns a live source's position in the ledger, or -1 if it is new.
func (r *round) recordedSources(list *node, live int) int {
	pairs := r.pairWithRecord(list)
	return pairs[slices.IndexFunc(pairs, func(p pair) bool { return p.live == live })].generated
}

func (r *round) pairWithRecord(list *node) []pair {
	if r.sources == nil {
		live, _ := list.live.([]any)
		r.sources = pairSources(r.ledger.sources(), sourcesOf(live, r.ledger.digestField))
	}
	return r.sources
}

// sourceRemoved reports whether a source that only the template has was live when last seen.
func (r *round) sourceRemoved(n *node) bool {
	generated := sourcesOf(n.parent.generated.([]any), r.ledger.digestField)
	recorded := pairSources(generated, r.ledger.sources())[n.element.Generated].live
	return recorded >= 0 && r.pairWithRecord(n.parent)[recorded].live < 0
}

// sourceFieldDepth is that of /spec/sources/0/name.
const sourceFieldDepth = 4

// sources returns the digests that identify the sources last seen.
func (l *ledger) sources() []source {
	seen := l.lookups().seen
	var addresses []address
	for list := (address{}).key("spec").key("sources"); ; {
		a := list.element(identity{occurrence: len(addresses)})
		if _, ok := seen[a]; !ok {
			break
		}
		addresses = append(addresses, a)
	}
	return sourcesOf(addresses, func(a address, name string) string {
		if was, ok := seen[a.key(name)]; ok {
			return string(was.digest[:])
		}
		return ""
	})
}

func (l *ledger) digestField(element any, name string) string {
	value, ok := lookup(element, name)
	if !ok || l.Depth > 0 && l.Depth < sourceFieldDepth {
		return ""
	}
	d := digestOf(value, false)
	return string(d[:])
}
