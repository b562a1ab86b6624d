package jq

import (
	"reflect"
	"slices"

	"github.com/itchyny/gojq"
)

// IsSelect reports whether a term is a call of select.
func IsSelect(term *gojq.Term) bool {
	return term.Type == gojq.TermTypeFunc && term.Func.Name == "select" && len(term.Func.Args) == 1
}

// dropInputs makes input and inputs yield nothing: there is only the one document.
func dropInputs(query *gojq.Query) {
	walk(query, func(f *gojq.Func) {
		if f.Name == "input" || f.Name == "inputs" {
			f.Name = "empty"
		}
	})
}

// tolerate rewrites a query for mixed fleets: iterating over null yields nothing, and a select
// whose condition fails passes over that input.
func tolerate(query *gojq.Query) {
	walk(query, func(t *gojq.Term) {
		if IsSelect(t) {
			t.Func.Args[0] = &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeTry, Try: &gojq.Try{Body: t.Func.Args[0]}}}
		}
		for i := 0; i < len(t.SuffixList); i++ {
			if t.SuffixList[i].Iter {
				pipeInto(t, i, call("values"))
				i = 0
			}
		}
	})
}

// pipeInto puts a filter between a term, with its first n suffixes, and the rest of them.
func pipeInto(t *gojq.Term, n int, filter *gojq.Query) {
	head := *t
	head.SuffixList = slices.Clip(t.SuffixList[:n])
	*t = gojq.Term{Type: gojq.TermTypeQuery, Query: pipe(&gojq.Query{Term: &head}, filter), SuffixList: t.SuffixList[n:]}
}

func pipe(left, right *gojq.Query) *gojq.Query {
	return &gojq.Query{Left: left, Op: gojq.OpPipe, Right: right}
}

func call(name string, args ...*gojq.Query) *gojq.Query {
	return &gojq.Query{Term: &gojq.Term{Type: gojq.TermTypeFunc, Func: &gojq.Func{Name: name, Args: args}}}
}

// walk visits every node of type T in a syntax tree, children first, so a visitor may wrap its node.
func walk[T any](root *gojq.Query, visitor func(*T)) {
	var visit func(v reflect.Value)
	visit = func(v reflect.Value) {
		switch v.Kind() {
		case reflect.Slice:
			for i := range v.Len() {
				visit(v.Index(i))
			}
		case reflect.Pointer:
			if v.IsNil() {
				return
			}
			for _, field := range v.Elem().Fields() {
				visit(field)
			}
			if node, ok := reflect.TypeAssert[*T](v); ok {
				visitor(node)
			}
		default:
		}
	}
	visit(reflect.ValueOf(root))
}
