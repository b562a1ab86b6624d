package merge

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argodiff "github.com/argoproj/argo-cd/v3/util/argo/diff"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// addAnnotatedRules adds the pointers in a generated Application's ignore-differences annotation.
func (j *job) addAnnotatedRules(generated *v1alpha1.Application) error {
	var object unstructured.Unstructured
	object.SetAnnotations(generated.Annotations)
	for _, ignore := range argodiff.ExtractIgnoreDifferencesFromAnnotations([]*unstructured.Unstructured{&object}) {
		rules, faults := globalignore.CompileStock(envconfig.AnnotationSource(common.AnnotationKeyIgnoreDifferences),
			v1alpha1.ApplicationSetIgnoreDifferences{{JSONPointers: ignore.JSONPointers}})
		if err := faults.Err(); err != nil {
			return err
		}
		j.rules, j.skipped = append(j.rules, rule{Rule: rules[0]}), append(j.skipped, faults...)
	}
	return nil
}

// keepWhatStockIgnores keeps every difference if Argo CD's own controller would see none. That
// controller compares lists by position, so its rules can hide what identity shows to be another
// element, and swapping controllers must not revert that.
func (r *round) keepWhatStockIgnores(ctx context.Context) (bool, error) {
	stock := slices.DeleteFunc(slices.Clone(r.rules), func(r rule) bool { return !r.Stock || len(r.Selectors) == 0 })
	if len(stock) == 0 || !r.revertsOnlyInLists() {
		return false, nil
	}
	if err := r.loadEnvelope(); err != nil {
		return false, err
	}
	sides := [2]tree{r.document(r.generatedTree), r.document(r.tree)}
	for _, rule := range stock {
		for _, selector := range rule.Selectors {
			for i, side := range sides {
				paths, err := selector.SelectIn(ctx, side)
				if run, ok := errors.AsType[*globalignore.RunError](err); ok && run.OverLimit {
					return false, r.fail(rule, selector, run)
				}
				rest, _ := without(side, paths)
				sides[i], _ = rest.(tree)
			}
		}
	}
	if ctx.Err() != nil || !equal(pruned(sides[0]), pruned(sides[1])) {
		return false, ctx.Err()
	}
	r.root.each(func(n *node) {
		if !n.isKept() {
			n.kept = verdict{stock[0].Rule, stock[0].Selectors[0].Text}
		}
	})
	return true, nil
}

// revertsOnlyInLists reports whether all that is reverted lies in lists. Elsewhere, the two
// controllers see the same differences.
func (r *round) revertsOnlyInLists() bool {
	only := true
	r.root.each(func(n *node) {
		only = only && (len(n.children) > 0 || n.isKept() || n.list != nil || n.element != nil)
	})
	return only
}

// without returns a copy of a value that lacks what the paths select, and whether they select anything.
func without(v any, paths []globalignore.Path) (rest any, found bool) {
	// visit returns false if the child goes.
	visit := func(child any, matches func(globalignore.Step) bool) (any, bool) {
		var deeper []globalignore.Path
		for _, path := range paths {
			if len(path) > 0 && matches(path[0]) {
				if len(path) == 1 {
					found = true
					return nil, false
				}
				deeper = append(deeper, path[1:])
			}
		}
		child, foundDeeper := without(child, deeper)
		found = found || foundDeeper
		return child, true
	}
	if len(paths) == 0 {
		return v, false
	}
	switch v := v.(type) {
	case tree:
		object := tree{}
		for key, child := range v {
			if child, ok := visit(child, func(s globalignore.Step) bool { return s.MatchesKey(key) }); ok {
				object[key] = child
			}
		}
		return object, found
	case []any:
		list := []any{}
		for i, child := range v {
			at := globalignore.Element{Generated: i, Live: i, GeneratedLen: len(v), LiveLen: len(v)}
			if child, ok := visit(child, func(s globalignore.Step) bool { return s.MatchesElement(at) }); ok {
				list = append(list, child)
			}
		}
		return list, found
	default:
		return v, false
	}
}

// pruned drops empty maps and lists from maps, as decoding and normalizing an Application does.
func pruned(v any) any {
	switch v := v.(type) {
	case tree:
		object := maps.Clone(v)
		for key, child := range v {
			if key == "valuesObject" || key == "automated" {
				continue
			}
			if object[key] = pruned(child); equal(object[key], tree{}) || equal(object[key], []any{}) {
				delete(object, key)
			}
		}
		return object
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = pruned(v[i])
		}
		return list
	default:
		return v
	}
}
