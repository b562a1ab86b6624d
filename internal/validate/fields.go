package validate

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// checkFields reports the fields of a rule that the API server would drop.
func (r *Report) checkFields(file string, place globalignore.Fault, entry manifest.Node, known []string) (clean bool) {
	before := r.Errors
	if !entry.Is(yaml.MappingNode) {
		place.Text, place.Problem, place.Fix = entry.Text(), "expected a rule here", "write it as fields, from "+strings.Join(known, ", ")
		r.add(file, entry.Line, place)
	}
	for _, field := range entry.Fields() {
		if key := field.Key.Text(); !slices.Contains(known, key) {
			place.Text, place.Problem, place.Fix = key, "unknown field, which the API server drops or refuses", suggest.Fix(key, known)
			if place.Source == merge.StockSource && suggest.Closest(key, []string{"managedFieldsManagers", "selector", "onlyWhenSetBy"}) != "" {
				place.Fix = "the CRD has no room for it: move the rule to the annotation " + envconfig.RulesAnnotation
			}
			r.add(file, field.Key.Line, place)
		}
	}
	return r.Errors == before
}

func (r *Report) list(file, source string, node manifest.Node) []manifest.Node {
	if !node.Absent() && !node.Is(yaml.SequenceNode) {
		r.add(file, node.Line, globalignore.Fault{Source: source, Text: node.Text(), Problem: "expected a list here", Fix: "start each item with a dash"})
	}
	return node.Items()
}

func (r *Report) texts(file, source string, node manifest.Node) []string {
	var texts []string
	for _, item := range r.list(file, source, node) {
		if text := r.text(file, source, item); item.Tag == "!!str" {
			texts = append(texts, text)
		}
	}
	return texts
}

func (r *Report) text(file, source string, node manifest.Node) string {
	if !node.Absent() && node.Tag != "!!str" {
		r.add(file, node.Line, globalignore.Fault{
			Source: source, Problem: "the value is not a string, so the API server would refuse it", Fix: "put it in quotes, or write | before it",
		})
	}
	return node.Text()
}
