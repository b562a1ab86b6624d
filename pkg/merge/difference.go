package merge

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A Difference is one field in which the generated and the live Application differ.
type Difference struct {
	// Path is a pointer. An index counts in the generated list, or in the live one if only that has the element.
	Path string
	// Field is Path up to its first list: the finest thing that a rule can name in any state of the list.
	Field string
	// Generated and Live are JSON trees. Keep them out of logs and events.
	Generated, Live     any
	InGenerated, InLive bool
	// Order marks a list whose elements are in another order.
	Order bool

	// Rule keeps the live value. It is nil if the field is reverted.
	Rule *globalignore.Rule
	// By is the rule's pointer, expression or manager that keeps it.
	By string
	// Guard says why the field is reverted although a rule reaches it.
	Guard string
	// Managers set the live value, as far as is known.
	Managers []string

	node *node
}

// Touches reports whether two differences from the same live Application concern the same part of it.
func (d Difference) Touches(other Difference) bool {
	a, b := d.node.livePointer()+"/", other.node.livePointer()+"/"
	switch {
	case d.Order || other.Order:
		return d.Order == other.Order && a == b || !other.Order && !other.InGenerated && strings.HasPrefix(a, b)
	case a == b && strings.HasSuffix(a, "/-/"):
		return equal(d.Generated, other.Generated)
	default:
		return strings.HasPrefix(a, b) || strings.HasPrefix(b, a)
	}
}

// differences lists what the first round found, with the verdicts of the later ones.
func differences(rounds []*round) []Difference {
	all := rounds[0].differences()
	for _, later := range rounds[1:] {
		for _, d := range later.differences() {
			if d.Rule != nil {
				continue
			}
			if i := slices.IndexFunc(all, func(first Difference) bool {
				return first.Rule != nil && first.Field == d.Field && equal(first.Generated, d.Generated) && equal(first.Live, d.Live)
			}); i >= 0 {
				all[i].Rule, all[i].By, all[i].Guard = nil, "", "the rule no longer selects it once the other fields are reverted"
			}
		}
	}
	return all
}

func (r *round) differences() []Difference {
	var all []Difference
	r.root.each(func(n *node) {
		if n.parent == nil || len(n.children) > 0 && !n.revertedAlone() {
			return
		}
		field := n
		if n.list != nil {
			field = n.list
		} else if n.element != nil {
			field = n.parent
		}
		managers := r.settersOf(n)
		if n.list != nil { // owning a list says nothing about who set a field in it
			managers = slices.DeleteFunc(slices.Clone(managers), func(m string) bool { return m == globalignore.OwnManager })
		}
		all = append(all, Difference{
			Path: n.pointer(), Field: field.pointer(), Order: n.isOrder(),
			Generated: n.generated, Live: n.live, InGenerated: n.inGenerated, InLive: n.inLive,
			Rule: n.kept.rule, By: n.kept.by, Guard: n.guard, Managers: managers, node: n,
		})
	})
	return all
}

// revertedAlone reports whether the node is an automated that comes back empty, its fields' removal
// being kept. No other map means anything when it is empty.
func (n *node) revertedAlone() bool {
	return n.is("spec", "syncPolicy", "automated") && !n.inLive && !n.isKept() && !slices.ContainsFunc(n.children, (*node).present)
}

// Compare lists the differences between two Applications, as if the second were the live one and
// there were no rules.
func Compare(generated, live *v1alpha1.Application) ([]Difference, error) {
	want, have := liveParts(generated), liveParts(live)
	if want.equal(have) {
		return nil, nil
	}
	j := &job{}
	if err := j.plant(want, have); err != nil {
		return nil, err
	}
	return j.newRound(have, j.liveTree, nil).differences(), nil
}
