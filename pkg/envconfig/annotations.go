package envconfig

import (
	"maps"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// The annotations of an ApplicationSet.
const (
	// RulesAnnotation adds scoped rules.
	RulesAnnotation = "appset-ext/ignore-rules"
	// ExceptAnnotation lists pointers where global rules do not apply, or is * for everywhere.
	ExceptAnnotation = "appset-ext/except-global"
)

// Overrides is what an ApplicationSet's annotations say, read but not yet compiled.
type Overrides struct {
	Specs []globalignore.Spec
	// Except holds pointers. The pointer * stands for everything.
	Except []string
	// Faults holds what could not be read.
	Faults globalignore.Faults
}

// AnnotationSource is how rules and faults name an annotation of an ApplicationSet.
func AnnotationSource(key string) string { return "annotation " + key }

// IsOurAnnotation reports whether an ApplicationSet's annotation is one of ours, or a misspelling of one.
func IsOurAnnotation(key string) bool {
	key = strings.ToLower(key)
	return strings.HasPrefix(key, "appset-ext/") ||
		strings.HasPrefix(key, "app") && (strings.HasSuffix(key, "/ignore-rules") || strings.HasSuffix(key, "/except-global"))
}

// FromAnnotations reads the annotations of an ApplicationSet. Keys may be in any letter case.
func FromAnnotations(annotations map[string]string) Overrides {
	var o Overrides
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		r := reader{source: AnnotationSource(key)}
		switch {
		case strings.EqualFold(key, RulesAnnotation):
			var specs []globalignore.Spec
			specs, r.faults = parseRules(r.source, annotations[key])
			o.Specs = append(o.Specs, specs...)
			for _, spec := range specs {
				if r.rule, r.line = spec.ID, spec.Line; spec.Enforced {
					r.fault("enforced", "only a global rule can be enforced", "remove the field")
				}
			}
		case strings.EqualFold(key, ExceptAnnotation):
			o.Except = append(o.Except, r.list(r.clean(annotations[key]), pointerList)...)
		case IsOurAnnotation(key):
			r.fault("", "unknown annotation", suggest.Fix(key, []string{RulesAnnotation, ExceptAnnotation}))
		}
		o.Faults = append(o.Faults, r.faults...)
	}
	return o
}
