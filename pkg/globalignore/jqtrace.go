package globalignore

import (
	"slices"
	"strconv"

	"github.com/itchyny/gojq"

	"github.com/appset-ext/appset-ext/internal/jq"
)

// A tracer follows a query through the Application type, as far as that is possible without
// running it. A query that it follows to the end needs no interpreter.
type tracer struct {
	stock bool
	// room is how many more steps it takes. Commas multiply paths, which must not outgrow the text.
	room int

	dynamic bool   // the paths depend on the document
	piped   bool   // the plain path that the query starts with has ended
	fault   *Fault // the first mistake, such as a step that no Application has
}

// A place is where a query may have got to. With a nil shape, it is anywhere beneath the path.
type place struct {
	path  Path
	shape *shape
}

func (t *tracer) trace(query *gojq.Query) []Path {
	var paths []Path
	for _, p := range t.query(query, []place{{shape: applicationShape()}}) {
		paths = append(paths, p.path)
	}
	return paths
}

// lose gives up on following the query further.
func (t *tracer) lose(from []place) []place {
	t.dynamic = true
	lost := make([]place, len(from))
	for i, p := range from {
		lost[i].path = p.path
	}
	return lost
}

func (t *tracer) query(q *gojq.Query, from []place) []place {
	const mostPlaces = 64
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		return t.lose(from)
	case q.Term != nil:
		return t.term(q.Term, from)
	case q.Op == gojq.OpPipe:
		from = t.query(q.Left, from)
		t.piped = true
		return t.query(q.Right, from)
	case q.Op == gojq.OpComma:
		if both := slices.Concat(t.query(q.Left, from), t.query(q.Right, from)); len(both) <= mostPlaces {
			return both
		}
	}
	return t.lose(from)
}

func (t *tracer) term(term *gojq.Term, at []place) []place {
	switch {
	case term.Type == gojq.TermTypeIdentity:
	case term.Type == gojq.TermTypeIndex:
		at = t.index(term.Index, at)
	case term.Type == gojq.TermTypeQuery:
		at = t.query(term.Query, at)
	case jq.IsSelect(term):
		t.dynamic = true
		if term.Func.Args[0].Op == gojq.OpAssign && !t.stock && t.fault == nil {
			t.fault = &Fault{Problem: "= assigns, so this select passes everything", Fix: "to compare, write =="}
		}
	default:
		return t.lose(at)
	}
	for i, suffix := range term.SuffixList {
		switch {
		case suffix.Index != nil:
			at = t.index(suffix.Index, at)
		case suffix.Iter:
			optional := i+1 < len(term.SuffixList) && term.SuffixList[i+1].Optional
			t.dynamic = t.dynamic || t.stock && !optional // there it fails on an absent list
			at = t.step(everyStep, at)
		}
	}
	return at
}

func (t *tracer) index(index *gojq.Index, from []place) []place {
	if step, ok := constantIndex(index); ok {
		return t.step(step, from)
	}
	return t.lose(from)
}

func (t *tracer) step(step Step, from []place) []place {
	const longestPath = 32
	if t.room -= len(from); t.room < 0 || len(from) > 0 && len(from[0].path) >= longestPath {
		return t.lose(from)
	}
	var to []place
	var fault *Fault
	for _, p := range from {
		if p.shape == nil {
			to = append(to, p)
			continue
		}
		child, wrong := p.shape.follow(p.path, step)
		switch {
		case wrong == nil:
			to = append(to, place{p.path.with(step), child})
		case t.piped && p.shape.kind != objectShape && p.shape.kind != labelsShape:
			to = append(to, t.lose([]place{p})...) // a run-time error, or nothing
		case p.shape.kind == scalarShape && len(p.path) > 1 && isLabelsField(p.path[len(p.path)-2].key):
			fault = &Fault{Problem: wrong.Problem, Fix: `write a key with dots in brackets, as in labels["example.com/team"]`}
		default:
			fault = wrong
		}
	}
	if len(to) == 0 && fault != nil {
		t.dynamic = true
		if t.fault == nil {
			t.fault = fault
		}
	}
	return to
}

func constantIndex(index *gojq.Index) (Step, bool) {
	if index.Name != "" {
		return Step{key: index.Name}, true
	}
	if index.Str != nil {
		return Step{key: index.Str.Str}, index.Str.Queries == nil
	}
	if index.IsSlice {
		return Step{}, false
	}
	if key, ok := jq.LiteralString(index.Start); ok {
		return Step{key: key}, true
	}
	if term := index.Start.Term; term != nil && term.Type == gojq.TermTypeNumber && term.SuffixList == nil {
		n, err := strconv.Atoi(term.Number)
		return indexStep(n, bothSides), err == nil
	}
	return Step{}, false
}
