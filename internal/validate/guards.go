package validate

import (
	"path"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

var syncPolicy, automated = pointer("/spec/syncPolicy"), pointer("/spec/syncPolicy/automated")

// defeatedByRollingSync warns of the rules that are there to let someone pause auto-sync.
func defeatedByRollingSync(rules []*globalignore.Rule) (faults globalignore.Faults) {
	for _, rule := range rules {
		for _, selector := range rule.Selectors {
			if slices.ContainsFunc(selector.Reach(), func(reach globalignore.Path) bool { return syncPolicy.Covers(reach) && automated.Overlaps(reach) }) {
				faults = append(faults, warning(rule, selector.Text, "cannot keep automated in this ApplicationSet, as RollingSync starts the syncs itself",
					"to pause an Application, keep a label that takes it out of the steps"))
			}
		}
	}
	return faults
}

// defeatedByTemplate warns of the rules that the guards let keep nothing under the template of a set's spec.
// The guards give way if any of all the set's rules keeps the parent of what they guard.
func defeatedByTemplate(rules, all []*globalignore.Rule, spec manifest.Node) (faults globalignore.Faults) {
	if len(rules) == 0 { // as in most sets, which spares decoding the template
		return nil
	}
	template := wholeTemplate(spec)
	if template == nil {
		return nil
	}
	reachesOnly := func(rule *globalignore.Rule, field string) bool {
		within := pointer(field)
		return len(rule.Managers) == 0 && len(rule.Selectors) > 0 && !slices.ContainsFunc(rule.Selectors, func(s *globalignore.Selector) bool {
			return slices.ContainsFunc(s.Reach(), func(reach globalignore.Path) bool { return !within.Covers(reach) })
		})
	}
	keptWhole := func(field string) bool {
		whole := pointer(field)
		return slices.ContainsFunc(all, func(rule *globalignore.Rule) bool {
			return slices.ContainsFunc(rule.Selectors, func(s *globalignore.Selector) bool {
				return slices.ContainsFunc(s.Reach(), func(reach globalignore.Path) bool { return reach.Covers(whole) })
			})
		})
	}
	excluded, policy := merge.ExcludedBy(template), template.Spec.SyncPolicy
	for _, rule := range rules {
		if i := slices.IndexFunc(excluded, func(field string) bool { return reachesOnly(rule, field) && !keptWhole(path.Dir(field)) }); i >= 0 {
			faults = append(faults, warning(rule, rule.Selectors[0].Text, "keeps nothing, as the template has a field that excludes "+excluded[i],
				"name the field that the template uses"))
		} else if (policy == nil || policy.Automated == nil) && reachesOnly(rule, automated.String()+"/*") && !keptWhole(automated.String()) {
			faults = append(faults, warning(rule, rule.Selectors[0].Text, "keeps nothing, as the template has no automated",
				"to let people turn auto-sync on, keep /spec/syncPolicy/automated"))
		}
	}
	return faults
}

// wholeTemplate returns nil if a set's template is only a part, or a patch or a generator may add to it.
func wholeTemplate(spec manifest.Node) *v1alpha1.Application {
	node, template := spec.Get("template", "spec"), &v1alpha1.Application{}
	if node.Get("destination").Absent() || !spec.Get("templatePatch").Absent() || len(templatesOf(spec, 0)) > 1 || node.Into(&template.Spec) != nil {
		return nil
	}
	return template
}
