package merge

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A verdict says why a node is kept. The zero value means that it is not.
type verdict struct {
	rule *globalignore.Rule
	// by is the pointer, the expression, or the manager's name.
	by string
}

func (n *node) isKept() bool { return n.kept.rule != nil }

// A selection is how the rule at hand reaches a node.
type selection struct {
	selector *globalignore.Selector
	named    bool // the selector spells out the guarded field that the node is in
	excepted bool
}

// decide gives each node the first rule that keeps it, and then applies the guards.
func (r *round) decide(ctx context.Context) error {
	if len(r.root.children) == 0 || len(r.rules) == 0 {
		return nil
	}
	for _, rule := range r.rules {
		for _, path := range slices.Concat(rule.Except, rule.setExcept) {
			r.root.visit(path, func(n *node) { n.scratch.excepted = true })
		}
		for _, selector := range rule.Selectors {
			paths, err := r.selectPaths(ctx, rule, selector)
			if err != nil {
				return err
			}
			for _, path := range paths {
				r.root.visit(path, func(n *node) { r.selectBy(n, selector, path) })
			}
		}
		r.judge(r.root, rule, selection{})
	}
	r.applyGuards()
	return nil
}

func (r *round) selectBy(n *node, selector *globalignore.Selector, path globalignore.Path) {
	if field := r.guardedField(n); field != nil && selector.Names(field...) {
		n.scratch.selector, n.scratch.named = selector, true
	} else if n.scratch.selector == nil {
		n.scratch.selector = selector
	}
	if e := n.element; e != nil && selector.Static() && path.EndsInIndex() && (e.Plain || !n.inGenerated) {
		n.pinned = n.pinned || path[len(path)-1].MatchesElement(globalignore.Element{Generated: -1, Live: e.Live})
	}
}

// judge passes a rule's selections down the tree, and clears them for the next rule.
func (r *round) judge(n *node, rule rule, s selection) {
	if n.scratch.selector != nil {
		s.selector = n.scratch.selector
	}
	s.named, s.excepted = s.named || n.scratch.named, s.excepted || n.scratch.excepted
	n.scratch = selection{}

	if !n.isKept() && !s.excepted {
		if by, ok := r.keeps(n, rule, s.selector); ok {
			if n.guard = r.forbids(n, rule, s.named); n.guard == "" {
				n.kept = verdict{rule.Rule, by}
			}
		}
	}
	for _, child := range n.children {
		r.judge(child, rule, s)
	}
}

// keeps reports whether a rule keeps a node, and by which of its items.
func (r *round) keeps(n *node, rule rule, selector *globalignore.Selector) (by string, ok bool) {
	if selector != nil && len(rule.OnlyWhenSetBy) == 0 {
		return selector.Text, true
	}
	if selector == nil && len(rule.Managers) == 0 || len(n.children) > 0 && !n.oneSided() {
		return "", false
	}
	for _, manager := range r.settersOf(n) {
		switch {
		case len(rule.OnlyWhenSetBy) > 0 && !listed(rule.OnlyWhenSetBy, manager):
		case selector != nil:
			return selector.Text, true
		case listed(rule.Managers, manager):
			return manager, true
		}
	}
	return "", false
}

// selectPaths runs a selector on both sides.
func (r *round) selectPaths(ctx context.Context, rule rule, selector *globalignore.Selector) ([]globalignore.Path, error) {
	if selector.Static() {
		return selector.Reach(), nil
	}
	if err, ok := r.overLimit.Load(selector); ok {
		return nil, err.(error)
	}
	if err := r.loadEnvelope(); err != nil {
		return nil, err
	}
	paths, err := selector.Select(ctx, r.document(r.generatedTree), r.document(r.tree))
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

// fail returns the error of a selector's run, and remembers it if the run went over its limits.
func (k *Keeper) fail(rule rule, selector *globalignore.Selector, run *globalignore.RunError) error {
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

// loadEnvelope reads as much of the live Application as jq may need around the parts.
func (j *job) loadEnvelope() (err error) {
	switch {
	case j.envelope != nil:
		return nil
	case !slices.ContainsFunc(j.rules, rule.readsAll):
		j.envelope = tree{"metadata": tree{"name": j.live.Name, "namespace": j.live.Namespace}}
	case j.live.JSON == nil:
		j.envelope, err = toTree(j.live.Application)
	default:
		var text []byte
		if text, err = j.live.JSON(); err == nil {
			j.envelope, err = parseTree(text)
		}
	}
	if err != nil {
		return fmt.Errorf("reading the live Application: %w", err)
	}
	j.envelope["apiVersion"], j.envelope["kind"] = v1alpha1.ApplicationSchemaGroupVersionKind.ToAPIVersionAndKind()
	for _, part := range []string{"labels", "annotations", "finalizers"} {
		delete(j.envelope["metadata"].(tree), part)
	}
	return nil
}

// document is one side as jq sees it. Both sides have the live status, as in Argo CD's controller.
func (j *job) document(side tree) tree {
	document, metadata := maps.Clone(j.envelope), maps.Clone(j.envelope["metadata"].(tree))
	maps.Copy(metadata, side["metadata"].(tree))
	document["metadata"], document["spec"] = metadata, side["spec"]
	return document
}
