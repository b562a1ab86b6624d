package merge

// A round compares the generated Application with one candidate for the desired one: first the
// live Application, then the result of the round before.
type round struct {
	*job
	have parts
	tree tree // of have
	root *node

	// ledger is the record to judge edits inside lists by, or nil if there is none.
	ledger *ledger
	// heirs, after the first round, holds the managers whose edits were kept in each list. What
	// has moved within the list since is still theirs.
	heirs map[string][]string
	// sources maps the positions of live sources to those in the ledger.
	sources []pair
	trusted *trusted
}

func (j *job) newRound(have parts, haveTree tree, ledger *ledger) *round {
	return &round{job: j, have: have, tree: haveTree, root: align(j.generatedTree, haveTree), ledger: ledger}
}

func (r *round) next(have parts, haveTree tree) *round {
	next := r.newRound(have, haveTree, nil)
	next.heirs = map[string][]string{}
	if r.ledgered && len(next.root.children) > 0 {
		next.ledger = r.record()
		for n, manager := range r.keptEdits() {
			next.heirs[n.list.pointer()] = appendNew(next.heirs[n.list.pointer()], manager)
		}
	}
	return next
}

// desired builds the round's result, normalized as the API server will hold it.
func (r *round) desired(want parts) (parts, tree, error) {
	value, _ := r.root.build()
	built := value.(tree)
	switch {
	case equal(built, r.tree):
		return r.have, r.tree, nil
	case equal(built, r.generatedTree):
		return want, r.generatedTree, nil
	}
	desired, err := partsOf(built)
	if err != nil {
		return parts{}, nil, err
	}
	built, err = desired.tree()
	return desired, built, err
}
