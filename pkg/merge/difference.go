package merge

import (
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Difference is one field in which the generated and the live Application differ.
type Difference struct {
	// Node has the generated value as its Base. Keep both values out of logs and events.
	*tree.Node
	// Edit is zero if nobody edited the field, and it has no entry.
	Edit ledger.Edit
	// Address is the field's in the live Application's record.
	Address string

	// Entry is nil unless the live value is kept. Its Address is not set.
	Entry *ledger.Entry
	// Rule keeps it, with Item: a pointer, an expression or a manager. It is nil for a stranded edit.
	Rule *globalignore.Rule
	Item string

	// Guard and End say why the live value is not kept, if there is more to it than that no rule does.
	Guard string
	End   End
	// Restored is true if the field goes back to an earlier edit, and not to the template's value.
	Restored bool
	// Ends is true if an edit at or beneath the field had an entry, and goes with it.
	Ends bool
}

// IsEdit reports whether someone is known to have made the difference.
func (d Difference) IsEdit() bool {
	return d.Edit.By != "" && d.Edit.By != ledger.Template && !d.Edit.Unsure
}

// differences lists what the first round found, with the verdicts of the later ones.
func differences(rounds []*round) []Difference {
	first := rounds[0]
	later := map[string]*verdict{} // the last verdict at each address
	restored := map[string]bool{}
	for _, r := range rounds[1:] {
		for n := range r.root.All {
			v := r.verdict(n)
			later[n.Address()] = v
			for above := range n.Lineage {
				restored[above.Address()] = restored[above.Address()] || v.kept() && v.edit.Restored && r == rounds[len(rounds)-1]
			}
		}
	}

	var all []Difference
	for n := range first.root.All {
		// An automated that comes or goes with its fields needs no line of its own.
		if !n.IsValue() || !n.IsLeaf() && first.present(n) == first.present(n.Children[0]) {
			continue
		}
		v := first.verdict(n)
		d := Difference{Node: n, Edit: v.edit, Address: n.Address(), Guard: v.guard, End: v.end, Restored: restored[n.Address()]}
		switch last := later[d.Address]; {
		case v.kept() && last != nil && !last.kept():
			d.Guard = "the rule no longer selects it once the other fields are reverted"
		case v.kept():
			if d.Entry, d.Item = new(first.entry(n)), v.item; v.rule != nil {
				d.Rule = v.rule.Rule
			}
		case v.edit.Unsets && !d.Restored && d.End == NotEnded:
			d.End = Unset
		}
		d.Ends = d.Entry == nil && !d.Restored && (v.isEdit() && v.edit.Entry != nil || v.edit.By == "" && first.hasEditsBeneath(n))
		all = append(all, d)
	}
	return all
}

func (r *round) hasEditsBeneath(n *tree.Node) bool {
	for _, entry := range r.live.Record.EntriesBeneath(n.Address()) {
		if entry.By != ledger.Template {
			return true
		}
	}
	return false
}
