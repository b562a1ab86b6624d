package merge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"reflect"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argodiff "github.com/argoproj/argo-cd/v3/util/argo/diff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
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

// IgnoresOwners reports whether the set's stock rules hide the difference between an Application's
// owner references and those that the reconciler wants. Argo CD's controller then leaves them alone.
func (k *Keeper) IgnoresOwners(ctx context.Context, generated *v1alpha1.Application, live Live, wanted []metav1.OwnerReference) bool {
	if reflect.DeepEqual(live.OwnerReferences, wanted) {
		return false
	}
	j, err := k.newJob(generated, live)
	if err != nil {
		return false
	}
	var left [2]any
	for i, owners := range [][]metav1.OwnerReference{live.OwnerReferences, wanted} {
		app := *live.Application
		app.OwnerReferences = owners
		document, err := toTree(&app)
		if err == nil {
			document, _, err = j.withoutStockIgnored(ctx, document)
		}
		if err != nil {
			return false
		}
		left[i], _ = lookup(pruned(document), "metadata", "ownerReferences")
	}
	return equal(left[0], left[1])
}

// withoutStockIgnored deletes from an Application what stock rules select, as Argo CD's controller
// does before it compares. It also returns the items that deleted something.
func (j *job) withoutStockIgnored(ctx context.Context, document tree) (tree, []verdict, error) {
	var hits []verdict
	for _, rule := range j.rules {
		if !rule.Stock {
			continue
		}
		for _, selector := range rule.Selectors {
			paths, err := selector.SelectIn(ctx, document)
			if run, ok := errors.AsType[*globalignore.RunError](err); ok && run.OverLimit {
				return nil, nil, j.fail(rule, selector, run)
			}
			if rest, found := without(document, paths); found {
				document, hits = rest.(tree), append(hits, verdict{rule.Rule, selector.Text})
			}
		}
	}
	return document, hits, ctx.Err()
}

// keepWhatStockIgnores keeps every difference if Argo CD's own controller would see none. That
// controller compares lists by position, so its rules can hide what identity shows to be another
// element, and swapping controllers must not revert that.
func (r *round) keepWhatStockIgnores(ctx context.Context) (bool, error) {
	if !slices.ContainsFunc(r.rules, func(r rule) bool { return r.Stock }) || !r.revertsOnlyInLists() {
		return false, nil
	}
	if err := r.loadEnvelope(); err != nil {
		return false, err
	}
	generated, hits, err := r.withoutStockIgnored(ctx, r.document(r.generatedTree))
	if err != nil {
		return false, err
	}
	live, liveHits, err := r.withoutStockIgnored(ctx, r.document(r.tree))
	if hits = append(liveHits, hits...); err != nil || len(hits) == 0 || !equal(pruned(generated), pruned(live)) {
		return false, err
	}
	r.root.each(func(n *node) {
		if !n.isKept() {
			n.kept = hits[max(0, slices.IndexFunc(hits, n.isReachedBy))]
		}
	})
	return true, nil
}

// isReachedBy reports whether a stock rule's item leads into the node's list.
func (n *node) isReachedBy(v verdict) bool {
	paths, _ := globalignore.CompilePointers("", []string{cmp.Or(n.list, n).pointer()})
	i := slices.IndexFunc(v.rule.Selectors, func(s *globalignore.Selector) bool { return s.Text == v.by })
	return len(paths) > 0 && slices.ContainsFunc(v.rule.Selectors[i].Reach(), paths[0].Overlaps)
}

// revertsOnlyInLists reports whether all that is reverted lies in lists, and none of it by a guard.
// Elsewhere, the two controllers see the same differences.
func (r *round) revertsOnlyInLists() bool {
	only := true
	r.root.each(func(n *node) {
		only = only && (len(n.children) > 0 || n.isKept() || n.guard == "" && (n.list != nil || n.element != nil))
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
