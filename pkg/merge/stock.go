package merge

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/common"
	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	argodiff "github.com/argoproj/argo-cd/v3/util/argo/diff"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/tree"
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
		j.rules, j.skipped = append(j.rules, &rule{Rule: rules[0]}), append(j.skipped, faults...)
	}
	return nil
}

// IgnoresOwners reports whether the set's stock rules hide the difference between an Application's
// owner references and those that the reconciler wants. Argo CD's controller then leaves them alone.
func (k *Keeper) IgnoresOwners(ctx context.Context, generated *v1alpha1.Application, live Live, wanted []metav1.OwnerReference) bool {
	j, err := k.newJob(generated, live)
	if err != nil || !k.hasStock {
		return false
	}
	var left [2]any
	for i, owners := range [][]metav1.OwnerReference{live.OwnerReferences, wanted} {
		app := *live.Application
		app.OwnerReferences = owners
		document, err := tree.From(&app)
		if err == nil {
			document, _, err = j.withoutStockIgnored(ctx, document)
		}
		if err != nil {
			return false
		}
		left[i], _ = tree.Lookup(pruned(document), "metadata", "ownerReferences")
	}
	return tree.Equal(left[0], left[1])
}

// withoutStockIgnored deletes from an Application what stock rules select, as Argo CD's controller
// does before it compares. It also returns the items that deleted something.
func (j *job) withoutStockIgnored(ctx context.Context, document tree.Map) (tree.Map, []reach, error) {
	var hits []reach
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
				document, hits = rest.(tree.Map), append(hits, reach{rule: rule, selector: selector})
			}
		}
	}
	return document, hits, ctx.Err()
}

// keepWhatStockIgnores keeps every difference if Argo CD's own controller would see none. That
// controller compares lists by position, so its rules can hide what identity shows to be another
// element, and swapping controllers must not revert that.
func (r *round) keepWhatStockIgnores(ctx context.Context) error {
	if !r.hasStock || !r.revertsOnlyInLists() {
		return nil
	}
	if err := r.loadRest(); err != nil {
		return err
	}
	generated, hits, err := r.withoutStockIgnored(ctx, r.document(r.template))
	if err != nil {
		return err
	}
	live, liveHits, err := r.withoutStockIgnored(ctx, r.document(r.candidate))
	if hits = append(liveHits, hits...); err != nil || len(hits) == 0 || !tree.Equal(pruned(generated), pruned(live)) {
		return err
	}
	for n := range r.root.All {
		if v := r.verdict(n); !v.kept() {
			i := slices.IndexFunc(hits, func(hit reach) bool { return leadsInto(hit.selector, cmp.Or(n.List, n)) })
			v.rule, v.item, v.anyValue, v.stranded = hits[max(0, i)].rule, hits[max(0, i)].selector.Text, true, false
		}
	}
	return nil
}

func leadsInto(selector *globalignore.Selector, list *tree.Node) bool {
	paths, _ := globalignore.CompilePointers("", []string{list.Pointer()})
	return len(paths) > 0 && slices.ContainsFunc(selector.Reach(), paths[0].Overlaps)
}

// revertsOnlyInLists reports whether something is reverted, all of it live and in lists, and none by a
// guard or a release. Outside lists, the two controllers see the same differences.
func (r *round) revertsOnlyInLists() (some bool) {
	for n := range r.root.All {
		if v := r.verdict(n); n.IsLeaf() && !v.kept() {
			if v.guard != "" || v.end == Released || v.edit.Restored || n.List == nil && n.Element == nil {
				return false
			}
			some = true
		}
	}
	return some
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
	case tree.Map:
		object := tree.Map{}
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
	case tree.Map:
		object := maps.Clone(v)
		for key, child := range v {
			if key == "valuesObject" || key == "automated" {
				continue
			}
			if object[key] = pruned(child); tree.Equal(object[key], tree.Map{}) || tree.Equal(object[key], []any{}) {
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
