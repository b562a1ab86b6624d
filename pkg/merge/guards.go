package merge

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// guardedField returns the path that a selector must spell out to keep the node's guarded part.
func (r *round) guardedField(n *node) []string {
	switch {
	case n.is("spec", "project"):
		return []string{"spec", "project"}
	case n.ancestor(2).is("metadata", "finalizers"):
		return []string{"metadata", "finalizers"}
	case r.isStepLabel(n):
		return []string{"metadata", "labels", n.key}
	default:
		return nil
	}
}

func (r *round) isStepLabel(n *node) bool {
	return n.depth == 3 && n.parent.is("metadata", "labels") && slices.Contains(r.stepLabels, n.key)
}

// forbids returns why a rule that reaches a node may still not keep it, or "".
func (r *round) forbids(n *node, rule rule, named bool) string {
	switch {
	case r.rolling && n.ancestor(3).is("spec", "syncPolicy", "automated"):
		return "RollingSync needs it to follow the template"
	case named:
		return ""
	case r.isStepLabel(n):
		return "a RollingSync step goes by this label, so only a path rule that names it keeps it"
	case rule.Stock:
		return ""
	case n.is("spec", "project"):
		return "only a path rule that names the project keeps it"
	case n.ancestor(2).is("metadata", "finalizers") && (isResourcesFinalizer(n.generated) || isResourcesFinalizer(n.live)):
		return "only a path rule that names the finalizers keeps it"
	default:
		return ""
	}
}

func isResourcesFinalizer(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(text, v1alpha1.ResourcesFinalizerName)
}

// applyGuards undoes verdicts that are wrong in the light of their neighbours'.
func (r *round) applyGuards() {
	r.root.each(func(n *node) {
		if n.is("spec", "syncPolicy", "automated") && !n.inGenerated && !n.isKept() {
			n.undo("the template has no automated")
		}
		if choices := n.choices(); choices != nil && !n.oneSided() {
			r.guardChoice(n, choices)
		}
	})
}

// choices returns the keys of the node's map that exclude each other.
func (n *node) choices() []string {
	switch {
	case n.is("spec"):
		return []string{"source", "sources", "sourceHydrator"}
	case n.is("spec", "destination"):
		return []string{"name", "server"}
	case n.is("spec", "source"), n.is("spec", "sourceHydrator", "drySource"), n.depth == 3 && n.parent.is("spec", "sources"):
		return []string{"helm", "kustomize", "directory", "plugin"}
	default:
		return nil
	}
}

// guardChoice lets the template's choice win, unless rules keep the live choice as a whole.
func (r *round) guardChoice(n *node, choices []string) {
	var dropped, added []*node // the template's choices that live lacks, and the reverse
	chosen, shared := false, false
	for _, key := range choices {
		_, inGenerated := lookup(n.generated, key)
		_, inLive := lookup(n.live, key)
		chosen, shared = chosen || inGenerated, shared || inGenerated && inLive
		if inGenerated && !inLive {
			dropped = append(dropped, n.child(key))
		} else if inLive && !inGenerated {
			added = append(added, n.child(key))
		}
	}
	if !chosen || len(added) == 0 {
		return
	}
	asLive := !slices.ContainsFunc(dropped, (*node).present) && !slices.ContainsFunc(added, func(c *node) bool { return !c.isKept() })
	// What we wrote ourselves is no edit: there it is the template that has moved on.
	edited := !slices.ContainsFunc(added, func(c *node) bool {
		return c.list == nil && slices.Contains(r.settersOf(c), globalignore.OwnManager)
	})
	if asLive && (n.isKept() || !shared && edited) {
		return
	}
	for _, c := range slices.Concat(dropped, added) {
		c.undo("the template chose another of " + strings.Join(choices, ", "))
	}
}

// undo gives a node and all beneath it back to the template.
func (n *node) undo(reason string) {
	n.each(func(c *node) {
		if c.isKept() {
			c.kept, c.guard = verdict{}, reason
		}
	})
}
