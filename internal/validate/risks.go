package validate

import (
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// risks warns of rules that are valid, but likely to do more or less than was meant. Mixed says
// that they may meet Applications with several sources.
func risks(rules []*globalignore.Rule, mixed bool) globalignore.Faults {
	var reach []globalignore.Path // of all that could be the twin of a path beneath /spec/source
	for _, rule := range rules {
		for _, selector := range rule.Selectors {
			reach = append(reach, slices.DeleteFunc(slices.Clone(selector.Reach()), func(p globalignore.Path) bool { return len(p) < len(sources) || !p.Overlaps(sources) })...)
		}
	}

	var faults globalignore.Faults
	for _, rule := range rules {
		warn := func(text, problem, fix string) {
			faults = append(faults, warning(rule, text, problem, fix))
		}
		for _, selector := range rule.Selectors {
			if problem, fix := riskOf(rule, selector, reach, mixed); problem != "" {
				warn(selector.Text, problem, fix)
			}
		}
		for _, manager := range rule.Managers {
			if strings.Trim(manager.String(), "*") == "" && len(rule.OnlyWhenSetBy) == 0 {
				warn(manager.String(), "trusts everyone, so no edit is ever reverted", "name the managers")
			}
		}
	}
	return faults
}

func warning(rule *globalignore.Rule, text, problem, fix string) globalignore.Fault {
	fault := rule.Fault(text, problem, fix)
	fault.Warning = true
	return fault
}

var sources = pointer("/spec/sources")

// pointer returns nil if text is not the pointer of one path.
func pointer(text string) globalignore.Path {
	if paths, _ := globalignore.CompilePointers("", []string{text}); len(paths) == 1 {
		return paths[0]
	}
	return nil
}

func riskOf(rule *globalignore.Rule, selector *globalignore.Selector, reach []globalignore.Path, mixed bool) (problem, fix string) {
	for _, path := range selector.Reach() {
		text := path.String()
		rest, inSource := strings.CutPrefix(text+"/", "/spec/source/")
		twin := strings.TrimSuffix("/spec/sources/*/"+rest, "/")
		switch {
		case selector.Static() && !rule.OnlyEdits && slices.Contains([]string{"", "/*", "/spec", "/spec/*"}, text):
			return "keeps all of the spec, so the template no longer updates existing Applications",
				"name the fields, add onlyEdits, or use the policy create-only"
		case text == "/spec/project":
			return "lets whoever can edit an Application move it to another project", "remove it, unless that is meant"
		case inSource && mixed && !slices.ContainsFunc(reach, pointer(twin).Overlaps):
			return "does not reach Applications that use spec.sources", "add " + twin
		}
	}
	return "", ""
}
