package merge

import (
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A round compares the template with one candidate for the desired Application: first the live one,
// then the result of the round before.
type round struct {
	*job
	parts     tree.Parts
	candidate tree.Map // the same, as JSON
	root      *tree.Node
	sources   tree.Sources
	verdicts  []verdict // by the index of a node

	// record says who made the candidate's edits, as long as that is a version that was once live.
	// After that it is nil, and before is the round whose verdicts the candidate was built from.
	record *ledger.Record
	before *keptEdits
	// built is true if the next candidate was built from this round's verdicts, and not by undoing edits.
	built bool
}

func (j *job) newRound(parts tree.Parts, candidate tree.Map, record *ledger.Record, sources tree.Sources) *round {
	r := &round{job: j, parts: parts, candidate: candidate, root: tree.Align(j.template, candidate), record: record}
	r.root.NumberSources(sources)
	r.sources, r.verdicts = sources.Follow(candidate), make([]verdict, r.root.Size())
	return r
}

func (r *round) verdict(n *tree.Node) *verdict { return &r.verdicts[n.Index] }

// next returns the following round, or nil if this one keeps its candidate as it is.
func (r *round) next(template tree.Parts) (*round, error) {
	if earlier := r.overwrittenValues(); len(earlier) > 0 {
		parts, candidate, err := tree.Normalize(r.root.Replace(earlier))
		if err != nil {
			return nil, err
		}
		return r.newRound(parts, candidate, r.record.Undo(earlier), r.sources), nil
	}

	r.built = true
	value, _ := r.build(r.root)
	parts, candidate := template, value.(tree.Map)
	if !tree.Equal(candidate, r.candidate) && !tree.Equal(candidate, r.template) {
		var err error
		if parts, candidate, err = tree.Normalize(candidate); err != nil {
			return nil, err
		}
	}
	if tree.Equal(candidate, r.candidate) {
		return nil, nil
	}
	next := r.newRound(parts, candidate, nil, r.sources)
	next.before = r.keptEdits()
	return next, nil
}

// overwrittenValues returns what the rejected edits replaced. It may be a kept edit, which then comes
// back: the template's value could be a bootstrap tag from a year ago.
func (r *round) overwrittenValues() map[*tree.Node]tree.Value {
	if r.record == nil || !r.record.MayHideEdits() {
		return nil
	}
	fields, elements := map[*tree.Node]tree.Value{}, map[*tree.Node]tree.Value{}
	for n := range r.root.All {
		switch v := r.verdict(n); {
		case !n.IsLeaf() || v.kept() || v.end != NotEnded || v.guard != "" || v.edit.Was == nil:
		case v.edit.At == n:
			fields[n] = *v.edit.Was
		case v.edit.At.IsUnit() && !r.keepsAnyOf(v.edit.At):
			elements[v.edit.At] = *v.edit.Was
		}
	}
	if len(fields) > 0 {
		return fields // they are newer than the elements that they are in
	}
	return elements
}

func (r *round) keepsAnyOf(top *tree.Node) bool {
	for n := range top.All {
		if r.verdict(n).kept() {
			return true
		}
	}
	return false
}

// keptEdits are those that one round passes to the next. In a list without identities, a kept edit
// moves when the template adds an element, so each list also has one edit that stands in for the rest.
type keptEdits struct{ byAddress, byList map[string]ledger.Edit }

func (r *round) keptEdits() *keptEdits {
	kept := &keptEdits{map[string]ledger.Edit{}, map[string]ledger.Edit{}}
	for n := range r.root.All {
		if v := r.verdict(n); v.kept() {
			if kept.byAddress[n.Address()] = v.edit; n.List != nil && v.isEdit() {
				kept.byList[n.List.Address()] = v.edit
			}
		}
	}
	return kept
}

// editAt returns the edit that a difference is due to. It is zero if there is none.
func (r *round) editAt(n *tree.Node) ledger.Edit {
	if r.record != nil {
		edit, _ := r.record.EditAt(n)
		return edit
	}
	if edit, ok := r.before.byAddress[n.Address()]; ok || n.List == nil || !n.IsLeaf() {
		return edit
	}
	return r.before.byList[n.List.Address()]
}
