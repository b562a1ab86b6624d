package globalignore

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/itchyny/gojq"
	"k8s.io/utils/lru"
)

// compiledJQ holds recent compilations: many ApplicationSets have the same expressions pasted in,
// and each pass asks for its own again.
var compiledJQ = lru.New(2 * MaxItems)

type jqKey struct {
	text  string
	stock bool
}

type jqResult struct {
	selector *Selector
	fault    *Fault
}

func compileJQ(text string) (*Selector, *Fault) { return jqKey{text: text}.cached() }

func compileStockJQ(text string) (*Selector, *Fault) { return jqKey{text: text, stock: true}.cached() }

func (k jqKey) cached() (*Selector, *Fault) {
	if found, ok := compiledJQ.Get(k); ok {
		return found.(jqResult).selector, found.(jqResult).fault
	}
	selector, fault := k.compile()
	compiledJQ.Add(k, jqResult{selector, fault})
	return selector, fault
}

func (k jqKey) compile() (*Selector, *Fault) {
	text := k.text
	if !k.stock {
		text = quoteBareKeys(text)
	}
	if fault := checkText(text); fault != nil {
		return nil, fault
	}
	query, err := gojq.Parse(text)
	if err != nil {
		return nil, k.syntaxFault(text, err)
	}

	tracer := tracer{stock: k.stock}
	selector := &Selector{Text: k.text, reach: tracer.trace(query)}
	readsAll := !confined(query)
	if !k.stock {
		tolerate(query)
	}
	if fault := bound(query); fault != nil {
		return nil, fault
	}
	program, err := newProgram(query, readsAll)
	if err != nil {
		return nil, k.syntaxFault(text, err)
	}
	if tracer.dynamic {
		selector.program = program
	}

	switch fault := tracer.fault; {
	case fault != nil && k.stock:
		fault.Problem, fault.Warning = "skipped: "+fault.Problem, true
		return selector, fault
	case fault != nil:
		return nil, fault
	case len(selector.reach) == 1 && k.stock:
		return selector, checkStockReach(selector.reach[0])
	case len(selector.reach) == 1:
		return selector, checkReach(selector.reach[0])
	default:
		return selector, nil
	}
}

var dottedLabelKey = regexp.MustCompile(`(?i)(labels|annotations)\.(\w+[-./][-\w./]*)`)

func (k jqKey) syntaxFault(text string, err error) *Fault {
	fault := &Fault{Problem: "not valid jq: " + strings.ToValidUTF8(err.Error(), "?"), Fix: "try it with jq 'path(...)' on an Application"}
	if parseErr, ok := errors.AsType[*gojq.ParseError](err); ok {
		fault.Problem += fmt.Sprintf(" at character %d", parseErr.Offset)
	}
	switch key := dottedLabelKey.FindStringSubmatch(text); {
	case strings.HasPrefix(text, "/"):
		fault.Fix = "this is a pointer: move it to jsonPointers"
	case key != nil:
		fault.Fix = fmt.Sprintf("write the key as %s[%q]", key[1], key[2])
	case quoteBareKeys(text) != text:
		fault.Fix = "quote the key: " + Quote(quoteBareKeys(text))
	case strings.ContainsAny(text, "'‘’“”"):
		fault.Fix = `jq's strings take plain double quotes: "like this"`
	case strings.Contains(text, "[*]"):
		fault.Fix = "write [] for every element"
	case !strings.HasPrefix(text, ".") && !strings.Contains(text, "("):
		fault.Fix = "a jq path starts with a dot, as in .spec.syncPolicy"
	}
	return fault
}

// tolerate rewrites a query for mixed fleets: iterating over null yields nothing, and a select
// whose condition fails passes over that input.
func tolerate(query *gojq.Query) {
	walk(query, func(t *gojq.Term) {
		if isSelect(t) {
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
