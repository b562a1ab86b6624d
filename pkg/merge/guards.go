package merge

import (
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// guardedField returns the path that a selector must spell out to keep the node's guarded part.
func (r *round) guardedField(n *tree.Node) []string {
	switch {
	case n.Is("spec", "project"):
		return []string{"spec", "project"}
	case n.Ancestor(2).Is("metadata", "finalizers"):
		return []string{"metadata", "finalizers"}
	case r.isStepLabel(n):
		return []string{"metadata", "labels", n.Key}
	default:
		return nil
	}
}

func (r *round) isStepLabel(n *tree.Node) bool {
	return n.Depth == 3 && n.Parent.Is("metadata", "labels") && slices.Contains(r.stepLabels, n.Key)
}

// forbids returns why a rule that reaches a node may still not keep it, or "".
func (r *round) forbids(n *tree.Node, by reach) string {
	switch {
	case r.rolling && n.Ancestor(3).IsAutomated():
		return "RollingSync needs it to follow the template"
	case by.named:
		return ""
	case r.isStepLabel(n):
		return "a RollingSync step goes by this label, so only a path rule that names it keeps it"
	case by.rule != nil && by.rule.Stock:
		return ""
	case n.Is("spec", "project"):
		return "only a path rule that names the project keeps it"
	case n.Ancestor(2).Is("metadata", "finalizers") && (isResourcesFinalizer(n.Base) || isResourcesFinalizer(n.Live)):
		return "only a path rule that names the finalizers keeps it"
	default:
		return ""
	}
}

func isResourcesFinalizer(value any) bool {
	text, _ := value.(string)
	return strings.HasPrefix(text, v1alpha1.ResourcesFinalizerName)
}

// applyGuards overturns verdicts that are wrong in the light of their neighbours'.
func (r *round) applyGuards() {
	for n := range r.root.All {
		if n.IsAutomated() && !n.InBase && !r.verdict(n).kept() {
			r.overturn(n, "the template has no automated")
		}
		if choices := choicesIn(n); choices != nil && !n.OneSided() {
			r.guardChoice(n, choices)
		}
	}
}

// ExcludedBy returns the pointers of the fields that a template's own choices exclude, such as
// /spec/source/kustomize where it has helm. A rule that reaches only such fields keeps nothing.
func ExcludedBy(template *v1alpha1.Application) (pointers []string) {
	fields, err := tree.PartsOf(template).Map()
	if err != nil {
		return nil
	}
	for n := range tree.Expand(fields).All {
		choices := choicesIn(n)
		if others := slices.DeleteFunc(slices.Clone(choices), func(key string) bool { return n.Child(key) != nil }); len(others) < len(choices) {
			for _, key := range others {
				pointers = append(pointers, n.Pointer()+"/"+key)
			}
		}
	}
	return pointers
}

// choicesIn returns the keys of a map that exclude each other.
func choicesIn(n *tree.Node) []string {
	switch {
	case n.Is("spec"):
		return []string{"source", "sources", "sourceHydrator"}
	case n.Is("spec", "destination"):
		return []string{"name", "server"}
	case n.IsSource(), n.Is("spec", "sourceHydrator", "drySource"):
		return []string{"helm", "kustomize", "directory", "plugin"}
	default:
		return nil
	}
}

// guardChoice lets the template's choice win, unless rules keep the live choice as a whole.
func (r *round) guardChoice(n *tree.Node, choices []string) {
	var dropped, added []*tree.Node // the template's choices that live lacks, and the reverse
	chosen, shared := false, false
	for _, key := range choices {
		_, inGenerated := tree.Lookup(n.Base, key)
		_, inLive := tree.Lookup(n.Live, key)
		chosen, shared = chosen || inGenerated, shared || inGenerated && inLive
		if inGenerated && !inLive {
			dropped = append(dropped, n.Child(key))
		} else if inLive && !inGenerated {
			added = append(added, n.Child(key))
		}
	}
	if !chosen || len(added) == 0 {
		return
	}
	// The live choice stays if rules keep their parent, or keep the removal of the template's choice
	// and the new one. Unless someone made the new one, it is the template that has moved on.
	swapped := r.allValues(dropped, func(v *verdict) bool { return v.isEdit() && !v.edit.Unsure }) && r.allValues(added, (*verdict).kept)
	asLive := !slices.ContainsFunc(dropped, r.present) &&
		(swapped || !slices.ContainsFunc(added, func(c *tree.Node) bool { return !r.verdict(c).kept() }))
	if asLive && (r.verdict(n).kept() || !shared && r.allValues(added, (*verdict).isEdit)) {
		return
	}
	for _, c := range slices.Concat(dropped, added) {
		r.overturn(c, "the template chose another of "+strings.Join(choices, ", "))
	}
}

func (r *round) allValues(beneath []*tree.Node, test func(*verdict) bool) bool {
	for _, top := range beneath {
		for n := range top.All {
			if n.IsValue() && !test(r.verdict(n)) {
				return false
			}
		}
	}
	return true
}

// overturn gives a node and all beneath it back to the template.
func (r *round) overturn(top *tree.Node, reason string) {
	for n := range top.All {
		if v := r.verdict(n); v.kept() {
			v.rule, v.stranded, v.guard = nil, false, reason
		}
	}
}
