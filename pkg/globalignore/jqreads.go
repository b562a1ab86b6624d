package globalignore

import (
	"slices"

	"github.com/itchyny/gojq"

	"github.com/appset-ext/appset-ext/internal/jq"
)

// confined reports whether a query over an Application surely reads no more than its name,
// namespace, labels, annotations, finalizers and spec. It errs towards false.
func confined(q *gojq.Query) bool {
	switch {
	case len(q.FuncDefs) > 0 || len(q.Patterns) > 0:
		return false
	case q.Term != nil:
		return confinedTerm(q.Term)
	case q.Op != gojq.OpPipe:
		return q.Left != nil && confined(q.Left) && confined(q.Right)
	case q.Left.Term != nil && jq.IsSelect(q.Left.Term) && q.Left.Term.SuffixList == nil:
		return confined(q.Left.Term.Func.Args[0]) && confined(q.Right)
	default:
		return confined(q.Left) // the right side sees only what the left one yields
	}
}

func confinedTerm(t *gojq.Term) bool {
	var keys []string
	for _, index := range indexes(t) {
		if index == nil { // an iteration, a ?, or a term that is no index
			keys = append(keys, "")
			continue
		}
		step, constant := constantIndex(index)
		if !constant { // computed from the term's own input
			return false
		}
		keys = append(keys, step.key)
	}

	switch t.Type {
	case gojq.TermTypeNull, gojq.TermTypeTrue, gojq.TermTypeFalse, gojq.TermTypeNumber:
		return true
	case gojq.TermTypeString:
		return t.Str.Queries == nil
	case gojq.TermTypeQuery:
		return confined(t.Query)
	case gojq.TermTypeFunc:
		return jq.IsSelect(t) && len(keys) > 1 && confined(t.Func.Args[0]) && confinedKeys(keys[1:])
	case gojq.TermTypeIndex:
		return confinedKeys(keys)
	default:
		return false
	}
}

func confinedKeys(keys []string) bool {
	return keys[0] == "spec" || keys[0] == "metadata" && len(keys) > 1 &&
		slices.Contains([]string{"name", "namespace", "labels", "annotations", "finalizers"}, keys[1])
}

// indexes returns a term's own index and those of its suffixes, with nil where there is none.
func indexes(t *gojq.Term) []*gojq.Index {
	all := []*gojq.Index{t.Index}
	for _, suffix := range t.SuffixList {
		all = append(all, suffix.Index)
	}
	return all
}
