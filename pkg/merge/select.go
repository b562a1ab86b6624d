package merge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A RuleError says that a rule could not be run, so the Application must be held.
type RuleError struct {
	Rule *globalignore.Rule
	// Text is the expression.
	Text string
	Err  error
}

func (e *RuleError) Error() string {
	return e.Rule.String() + ": " + globalignore.Quote(e.Text) + ": " + e.Err.Error()
}

func (e *RuleError) Unwrap() error { return e.Err }

// A reach is a rule that may keep a node. Without a selector, it reaches it by its managers alone.
type reach struct {
	rule     *rule
	selector *globalignore.Selector
	named    bool // the selector spells out the guarded field that the node is in
	excepted bool
}

// findReaches gives each node the rules that reach it.
func (r *round) findReaches(ctx context.Context) error {
	marks := map[*tree.Node]reach{}
	for _, rule := range r.rules {
		clear(marks)
		for _, selector := range rule.Selectors {
			paths, err := r.selectPaths(ctx, rule, selector)
			if err != nil {
				return err
			}
			for _, path := range paths {
				visit(r.root, path, func(n *tree.Node) { marks[n] = r.selected(n, marks[n], selector, path) })
			}
		}
		if len(marks) == 0 && len(rule.Managers) == 0 {
			continue
		}
		for _, path := range slices.Concat(rule.Except, rule.setExcept) {
			visit(r.root, path, func(n *tree.Node) { marks[n] = reach{excepted: true} })
		}
		r.passDown(r.root, reach{rule: rule}, marks)
	}
	return nil
}

// selected returns a node's mark once a selector has led to it.
func (r *round) selected(n *tree.Node, mark reach, selector *globalignore.Selector, path globalignore.Path) reach {
	if field := r.guardedField(n); field != nil && selector.Names(field...) {
		mark.selector, mark.named = selector, true
	} else if mark.selector == nil {
		mark.selector = selector
	}
	if n.Element != nil && selector.Static() && path.EndsInIndex() && (elementOf(n).Plain || !n.InBase) &&
		path[len(path)-1].MatchesElement(globalignore.Element{Generated: -1, Live: n.Element.Live}) {
		r.verdict(n).pinned = true
	}
	return mark
}

// passDown lets a rule reach all that is beneath the nodes that it has marked.
func (r *round) passDown(n *tree.Node, above reach, marks map[*tree.Node]reach) {
	mark := marks[n]
	if mark.excepted {
		return
	}
	if mark.selector != nil {
		above.selector, above.named = mark.selector, above.named || mark.named
	}
	if v := r.verdict(n); above.selector != nil || len(above.rule.Managers) > 0 {
		v.reaches = append(v.reaches, above)
	}
	for _, child := range n.Children {
		r.passDown(child, above, marks)
	}
}

// visit calls f on the nodes that a path leads to.
func visit(n *tree.Node, path globalignore.Path, f func(*tree.Node)) {
	if len(path) == 0 {
		f(n)
		return
	}
	for _, c := range n.Children {
		if c.Element == nil && path[0].MatchesKey(c.Key) || c.Element != nil && path[0].MatchesElement(elementOf(c)) {
			visit(c, path[1:], f)
		}
	}
}

func elementOf(n *tree.Node) globalignore.Element {
	generated, live, _ := tree.Both[[]any](n.Parent)
	_, _, plain := tree.Both[string](n)
	return globalignore.Element{Generated: n.Element.Base, Live: n.Element.Live, GeneratedLen: len(generated), LiveLen: len(live), Plain: plain}
}

// selectPaths runs a selector on both sides.
func (r *round) selectPaths(ctx context.Context, rule *rule, selector *globalignore.Selector) ([]globalignore.Path, error) {
	if selector.Static() {
		return selector.Reach(), nil
	}
	// An expression cannot keep what it does not reach. Stock rules, and those that compute, are run all
	// the same: they often fail, and that should show before there is a value to lose.
	if !rule.Stock && selector.InProcess() && !r.differsAt(selector.Reach()) {
		return nil, nil
	}
	if err, ok := r.overLimit.Load(selector); ok {
		return nil, err.(error)
	}
	if err := r.loadRest(); err != nil {
		return nil, err
	}
	paths, err := selector.Select(ctx, r.document(r.template), r.document(r.candidate))
	run, failed := errors.AsType[*globalignore.RunError](err)
	if !failed {
		return paths, err
	}
	if rule.Stock && !run.OverLimit {
		r.skip(rule.Fault(selector.Text, "skipped: "+run.Error(), ""))
		return paths, nil
	}
	return nil, r.fail(rule, selector, run)
}

// differsAt reports whether the two sides differ at or beneath any of the paths.
func (r *round) differsAt(paths []globalignore.Path) (differs bool) {
	for _, path := range paths {
		visit(r.root, path, func(*tree.Node) { differs = true })
	}
	return differs
}

// fail returns the error of a selector's run, and remembers it if the run went over its limits.
func (k *Keeper) fail(rule *rule, selector *globalignore.Selector, run *globalignore.RunError) error {
	err := &RuleError{rule.Rule, selector.Text, run}
	if run.OverLimit {
		k.overLimit.Store(selector, err)
	}
	return err
}

func (j *job) skip(fault globalignore.Fault) {
	if fault.Warning = true; !slices.Contains(j.skipped, fault) {
		j.skipped = append(j.skipped, fault)
	}
}

// loadRest reads as much of the live Application as jq may need around the parts.
func (j *job) loadRest() (err error) {
	switch {
	case j.rest != nil:
		return nil
	case !slices.ContainsFunc(j.rules, (*rule).readsAll):
		j.rest = tree.Map{"metadata": tree.Map{"name": j.live.Name, "namespace": j.live.Namespace}}
	case j.live.JSON == nil:
		j.rest, err = tree.From(j.live.Application)
	default:
		var text []byte
		if text, err = j.live.JSON(); err == nil {
			j.rest, err = tree.Parse(text)
		}
	}
	if err != nil {
		return fmt.Errorf("reading the live Application: %w", err)
	}
	j.rest["apiVersion"], j.rest["kind"] = v1alpha1.ApplicationSchemaGroupVersionKind.ToAPIVersionAndKind()
	for _, part := range []string{"labels", "annotations", "finalizers"} {
		delete(j.rest["metadata"].(tree.Map), part)
	}
	return nil
}

// document is one side as jq sees it. Both sides have the live status, as in Argo CD's controller.
func (j *job) document(side tree.Map) tree.Map {
	document, metadata := maps.Clone(j.rest), maps.Clone(j.rest["metadata"].(tree.Map))
	maps.Copy(metadata, side["metadata"].(tree.Map))
	document["metadata"], document["spec"] = metadata, side["spec"]
	return document
}
