package globalignore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

// gojq can be stopped between two steps, but not within one, and one step can build a huge value.
// So a query is rewritten to charge every value that it builds to the run's budget, and the few
// builtins whose result can dwarf their charged inputs are refused or limited.
var (
	// passive builtins yield parts of their input, or small values.
	passive = []string{
		"select", "values", "recurse", "first", "last", "nth", "limit", "empty", "error", "not", "any", "all",
		"isempty", "path", "getpath", "objects", "arrays", "strings", "numbers", "booleans", "nulls", "scalars",
		"iterables", "type", "length",
	}
	refused = []string{"setpath", "pick", "fromstream", "transpose", "combinations", "jn", "yn"}
	// matching builtins allocate for every match and group.
	matching = []string{"match", "capture", "scan", "splits", "sub", "gsub"}

	assignments = []gojq.Operator{
		gojq.OpAssign, gojq.OpModify, gojq.OpUpdateAdd, gojq.OpUpdateSub, gojq.OpUpdateMul,
		gojq.OpUpdateDiv, gojq.OpUpdateMod, gojq.OpUpdateAlt,
	}
)

// The budget's functions have names that no query can spell.
const (
	budgetVariable = "$_appset_ext_budget"
	chargeFunc     = "charge!"
	matchableFunc  = "matchable!"
	multiplyFunc   = "multiply!"
)

// bound rewrites a query so that a budget can limit it, or says why it cannot.
func bound(query *gojq.Query) *Fault {
	var b bounder
	walk(query, b.term)
	walk(query, b.query)
	walk(query, chargeInterpolations)
	return b.fault
}

type bounder struct{ fault *Fault }

func charge() *gojq.Query { return call(chargeFunc, call(budgetVariable)) }

func (b *bounder) query(q *gojq.Query) {
	definitions := q.FuncDefs
	switch {
	case len(q.Imports) > 0 || q.Meta != nil:
		b.fault = &Fault{Problem: "there are no modules here", Fix: "define functions with def"}
	case slices.Contains(assignments, q.Op):
		b.fault = &Fault{Problem: q.Op.String() + " assigns, but a rule only selects", Fix: "to compare, write =="}
	case q.Op == gojq.OpMul:
		*q = *call(multiplyFunc, q.Left, q.Right)
	case q.Op == gojq.OpAdd || q.Op == gojq.OpSub || q.Op == gojq.OpDiv:
		*q = *pipe(&gojq.Query{Left: q.Left, Op: q.Op, Right: q.Right}, charge())
	}
	q.FuncDefs = definitions
}

func (b *bounder) term(t *gojq.Term) {
	switch t.Type {
	case gojq.TermTypeFunc:
		b.function(t)
	case gojq.TermTypeString, gojq.TermTypeFormat:
		if t.Type == gojq.TermTypeFormat || t.Str.Queries != nil {
			pipeInto(t, 0, charge())
		}
	case gojq.TermTypeObject, gojq.TermTypeArray:
		pipeInto(t, 0, charge())
	default:
	}
}

func chargeInterpolations(s *gojq.String) {
	for _, part := range s.Queries {
		if part.Term.Type == gojq.TermTypeQuery {
			pipeInto(part.Term, 0, charge())
		}
	}
}

func (b *bounder) function(t *gojq.Term) {
	const longestSeparator = 256
	f := t.Func
	name := f.Name
	switch {
	case name == "input" || name == "inputs":
		f.Name = "empty"
		return
	case strings.HasPrefix(name, "$") || slices.Contains(passive, name):
		return
	case strings.HasPrefix(name, "_") || slices.Contains(refused, name):
		b.fault = &Fault{Problem: name + " is not available in rules, because its cost has no bound", Fix: "select paths without it"}
		return
	}

	matches := slices.Contains(matching, name) && len(f.Args) > 0 || name == "split" && len(f.Args) == 2
	var literal string
	if matches || (name == "test" || name == "join") && len(f.Args) > 0 {
		var ok bool
		if literal, ok = literalString(f.Args[0]); !ok || name == "join" && len(literal) > longestSeparator {
			b.fault = &Fault{Problem: "the first argument of " + name + " must be a short literal string", Fix: "write it out, or use startswith, endswith or contains"}
		}
	}
	for i, arg := range f.Args {
		f.Args[i] = pipe(arg, charge())
	}
	pipeInto(t, 0, charge())
	if matches {
		groups := &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeNumber, Number: strconv.Itoa(1 + strings.Count(literal, "("))}}
		t.Query = pipe(call(matchableFunc, call(budgetVariable), groups), t.Query)
	}
}
