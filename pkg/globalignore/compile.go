package globalignore

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/labels"
)

// Compile checks and compiles rules, and reports all their faults at once.
// The rules may be used only if Faults.Err is nil.
func Compile(specs []Spec) ([]*Rule, Faults) {
	if faults := checkCounts(specs); faults != nil {
		return nil, faults
	}
	var c compiler
	rules := make([]*Rule, len(specs))
	for i, spec := range specs {
		c.spec = spec
		rules[i] = c.rule()
	}
	return rules, c.faults
}

// CompilePointers checks and compiles pointers that stand alone, outside any rule.
func CompilePointers(source string, pointers []string) ([]Path, Faults) {
	c := compiler{spec: Spec{Source: source, Except: pointers}}
	if faults := checkCounts([]Spec{c.spec}); faults != nil {
		return nil, faults
	}
	return c.except(), c.faults
}

func checkCounts(specs []Spec) Faults {
	items := 0
	for i, spec := range specs {
		if items += spec.items(); i >= MaxRules || items > MaxItems {
			return Faults{{
				Source:  spec.Source,
				Problem: fmt.Sprintf("past the limit of %d rules with %d items in all", MaxRules, MaxItems),
				Fix:     "combine rules with globs and wildcards",
			}}
		}
	}
	return nil
}

// A compiler collects the faults of the specs that it is given in turn.
type compiler struct {
	spec   Spec
	faults Faults
}

// report completes and records a fault about text, if there is one.
func (c *compiler) report(text string, f *Fault) {
	if f != nil {
		c.faults = append(c.faults, locate(*f, c.spec.Source, c.spec.ID, c.spec.Line, text))
	}
}

func locate(f Fault, source, id string, line int, text string) Fault {
	if f.Source, f.Line, f.Text = source, line, text; !isWholeSource(id) {
		f.Rule = id
	}
	return f
}

// isWholeSource reports whether an id is that of a plain list, which its source names well enough.
func isWholeSource(id string) bool {
	return id == "jsonPointers" || id == "jqPathExpressions" || id == "managedFieldsManagers"
}

func (c *compiler) short(text string) bool {
	if len(text) > MaxLength {
		c.report(text, &Fault{Problem: fmt.Sprintf("longer than the limit of %d bytes", MaxLength), Fix: "split it into several items"})
	}
	return len(text) <= MaxLength
}

func (c *compiler) rule() *Rule {
	s := c.spec
	if len(s.JSONPointers)+len(s.JQPathExpressions)+len(s.ManagedFieldsManagers) == 0 {
		c.report("", &Fault{Problem: "selects nothing", Fix: "give it jsonPointers, jqPathExpressions or managedFieldsManagers"})
	}
	if s.ExpiresAfter < 0 {
		c.report(s.ExpiresAfter.String(), &Fault{Problem: "expiresAfter is negative", Fix: "write a duration such as 4h"})
	}
	return &Rule{
		ID: s.ID, Source: s.Source, Enforced: s.Enforced, line: s.Line,
		name: c.scope(s.Name, 0), applicationSet: c.scope(s.ApplicationSet, 1), project: c.scope(s.Project, 0),
		labels:        c.labelSelector(s.Selector),
		Selectors:     append(c.selectors(s.JSONPointers, compilePointer), c.selectors(s.JQPathExpressions, compileJQ)...),
		Managers:      c.managers(s.ManagedFieldsManagers),
		OnlyWhenSetBy: c.managers(s.OnlyWhenSetBy),
		Except:        c.except(),

		OnlyEdits:    s.OnlyEdits || s.ExpiresAfter != 0 || s.UntilTemplateChanges || len(s.OnlyWhenSetBy) > 0,
		ExpiresAfter: s.ExpiresAfter, UntilTemplateChanges: s.UntilTemplateChanges, Notice: s.Notice,
		terms: s.terms(),
	}
}

func (c *compiler) selectors(texts []string, compile func(string) (*Selector, *Fault)) []*Selector {
	var selectors []*Selector
	for _, text := range texts {
		if !c.short(text) {
			continue
		}
		selector, fault := compile(text)
		c.report(text, fault)
		if selector != nil {
			selectors = append(selectors, selector)
		}
	}
	return selectors
}

func (c *compiler) except() []Path {
	var paths []Path
	for _, selector := range c.selectors(c.spec.Except, compilePointer) {
		paths = append(paths, selector.reach...)
	}
	return paths
}

func (c *compiler) managers(names []string) Managers {
	var managers Managers
	for _, name := range names {
		switch {
		case name == OwnManager:
			c.report(name, &Fault{Problem: "this is the controller's own name, which never matches", Fix: "remove it", Warning: true})
		case strings.HasPrefix(name, "/") || strings.HasPrefix(name, "."):
			c.report(name, &Fault{Problem: "this is a path, not a manager's name", Fix: "move it to jsonPointers or jqPathExpressions"})
		case strings.ContainsFunc(name, func(r rune) bool { return !unicode.IsPrint(r) || unicode.Is(unicode.Quotation_Mark, r) || r == ';' }):
			c.report(name, &Fault{Problem: "a manager's name has no quotes, semicolons or unprintable characters", Fix: "separate names with commas"})
		}
		if pattern := c.glob(name); pattern != nil {
			managers = append(managers, pattern)
		}
	}
	return managers
}

// scope compiles a glob of object names, of which the first may be a namespace.
func (c *compiler) scope(text string, slashes int) *glob.Pattern {
	if text == "" {
		return nil
	}
	alternatives := strings.Contains(text, "{")
	if strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsUpper(r) || r == '^' || r == '$' || r == '|' }) ||
		!alternatives && (strings.Contains(text, ",") || strings.Count(text, "/") > slashes) {
		c.report(text, &Fault{Problem: "no name can match this", Fix: "write one lower-case glob, such as shop-* or {shop,cart}"})
	}
	return c.glob(text)
}

func (c *compiler) glob(text string) *glob.Pattern {
	const longest, mostGroups = 512, 4 // alternatives are matched by backtracking
	if len(text) > longest || strings.Count(text, "{") > mostGroups {
		c.report(text, &Fault{Problem: fmt.Sprintf("past the limit for a glob of %d bytes and %d {} groups", longest, mostGroups), Fix: "use several rules"})
		return nil
	}
	pattern, err := glob.Compile(text)
	if err != nil {
		c.report(text, &Fault{Problem: "not a glob: " + err.Error(), Fix: `escape a literal *, ?, [ or { with \`})
		return nil
	}
	return pattern
}

func (c *compiler) labelSelector(text string) labels.Selector {
	if text == "" || !c.short(text) {
		return nil
	}
	selector, err := labels.Parse(text)
	if err != nil {
		c.report(text, &Fault{Problem: "not a label selector: " + err.Error(), Fix: "write it as for kubectl -l, such as env notin (prod)"})
	}
	return selector
}
