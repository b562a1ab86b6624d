package jq

import (
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
)

var (
	// safeFunctions, by name/arity, take no longer than it takes to read their input, and yield parts of
	// it or something no larger.
	safeFunctions = strings.Fields(`select/1 not/0 empty/0 values/0 recurse/0 first/0 first/1 last/0 any/0 any/1 any/2 all/0 all/1 all/2 IN/1
		length/0 type/0 has/1 keys/0 startswith/1 endswith/1 ltrimstr/1 rtrimstr/1 ascii_downcase/0 ascii_upcase/0
		objects/0 arrays/0 strings/0 numbers/0 booleans/0 nulls/0 scalars/0 iterables/0`)
	// searches take the product of two lengths, so they are safe only with a short literal.
	searches = []string{"test/1", "contains/1"}

	safeOperators = []gojq.Operator{
		gojq.OpPipe, gojq.OpComma, gojq.OpAlt, gojq.OpAnd, gojq.OpOr,
		gojq.OpEq, gojq.OpNe, gojq.OpGt, gojq.OpLt, gojq.OpGe, gojq.OpLe,
	}
	safeTerms = []gojq.TermType{
		gojq.TermTypeIdentity, gojq.TermTypeRecurse, gojq.TermTypeIndex, gojq.TermTypeQuery, gojq.TermTypeIf, gojq.TermTypeUnary,
		gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber, gojq.TermTypeString,
	}
)

// isSafe reports whether no step of a query can take long, or build a value that outgrows the document.
// That holds for paths, iteration and select with plain tests. Such a query may still take very many
// steps, but it can be stopped between them.
func isSafe(query *gojq.Query) bool {
	safe := true
	walk(query, func(q *gojq.Query) {
		safe = safe && len(q.FuncDefs) == 0 && len(q.Patterns) == 0 && (q.Term != nil || slices.Contains(safeOperators, q.Op))
	})
	walk(query, func(s *gojq.String) { safe = safe && s.Queries == nil })
	walk(query, func(t *gojq.Term) {
		safe = safe && (slices.Contains(safeTerms, t.Type) || t.Type == gojq.TermTypeFunc && isSafeCall(t.Func))
	})
	return safe
}

func isSafeCall(f *gojq.Func) bool {
	const longestPattern = 128
	name := f.Name + "/" + strconv.Itoa(len(f.Args))
	if !slices.Contains(searches, name) {
		return slices.Contains(safeFunctions, name)
	}
	pattern, ok := LiteralString(f.Args[0])
	return ok && len(pattern) <= longestPattern && !strings.Contains(pattern, "{") // a{999} is a long pattern
}

// LiteralString returns the text of a query that is nothing but a string.
func LiteralString(q *gojq.Query) (string, bool) {
	if t := q.Term; t != nil && q.FuncDefs == nil && t.Type == gojq.TermTypeString && t.Str.Queries == nil && t.SuffixList == nil {
		return t.Str.Str, true
	}
	return "", false
}
