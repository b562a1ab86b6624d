package globalignore

import (
	"fmt"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
)

// CompileStock compiles rules of the kind that Argo CD's own controller reads. What that
// controller would silently skip is a warning here, and selects nothing.
func CompileStock(source string, ignores v1alpha1.ApplicationSetIgnoreDifferences) ([]*Rule, Faults) {
	specs := make([]Spec, len(ignores))
	for i, ignore := range ignores {
		specs[i] = Spec{
			ID: fmt.Sprintf("#%d", i+1), Source: source, Name: ignore.Name,
			JSONPointers: ignore.JSONPointers, JQPathExpressions: ignore.JQPathExpressions,
		}
	}
	// One entry per Application is a common way to write these, so only their items are counted.
	all := Spec{Source: source}
	for _, spec := range specs {
		all.Except = append(append(all.Except, spec.JSONPointers...), spec.JQPathExpressions...)
	}
	if faults := checkCounts([]Spec{all}); faults != nil {
		return nil, faults
	}

	var c compiler
	rules := make([]*Rule, len(specs))
	for i, spec := range specs {
		c.spec = spec
		rules[i] = &Rule{
			ID: spec.ID, Source: source, Stock: true, exactName: spec.Name, terms: spec.Name,
			Selectors: append(c.selectors(spec.JSONPointers, compileStockPointer), c.selectors(spec.JQPathExpressions, compileStockJQ)...),
		}
		if glob.QuoteMeta(spec.Name) != spec.Name {
			c.report(spec.Name, &Fault{Problem: "skipped: name is exact here, not a glob", Fix: moveToAnnotation, Warning: true})
		}
	}
	return rules, c.faults
}

const moveToAnnotation = "move the rule to the annotation appset-ext/ignore-rules, which reads it as typed"

// compileStockPointer reads a pointer as Argo CD's JSON patch library does, which passes over
// whatever stands before the first slash.
func compileStockPointer(text string) (*Selector, *Fault) {
	var path Path
	for _, segment := range strings.Split(text, "/")[1:] {
		step := literalStep(unescape.Replace(segment))
		step.side = bothSides
		path = append(path, step)
	}
	if len(path) > 0 && applicationShape().has(path) {
		return &Selector{Text: text, reach: []Path{path}}, checkStockReach(path)
	}

	meant, fault := parsePointer(text)
	switch {
	case fault != nil:
	case strings.Contains(text, "*"):
		fault = &Fault{Problem: "there are no wildcards here", Fix: moveToAnnotation}
	default:
		fault = &Fault{Problem: "no Application has this path", Fix: "write " + meant[0].String()}
	}
	fault.Problem, fault.Warning = "skipped: "+fault.Problem, true
	return nil, fault
}
