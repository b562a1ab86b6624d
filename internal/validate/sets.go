package validate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/manifest"
	"github.com/appset-ext/appset-ext/internal/suggest"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A set is as much of an ApplicationSet as its rules need. The rest may hold anything that a
// templating tool has yet to fill in.
type set struct {
	v1alpha1.ApplicationSet
	file  string
	line  int
	mixed bool                     // it may generate several sources
	nodes map[string]manifest.Node // by the source and rule of a fault
	spec  manifest.Node
}

const (
	ignoreField         = "ignoreApplicationDifferences"
	templateAnnotations = "spec.template.metadata.annotations"
)

func (r *Report) readSet(d manifest.Document) set {
	spec := d.Get("spec")
	s := set{
		file: d.File, line: d.Line, spec: spec, nodes: map[string]manifest.Node{templateAnnotations: spec.Get("template", "metadata", "annotations")},
		mixed: !spec.Get("template", "spec", "sources").Absent(),
	}
	s.Name, s.Namespace = d.Get("metadata", "name").Text(), d.Get("metadata", "namespace").Text()
	s.Annotations, s.Spec.Template.Annotations = map[string]string{}, map[string]string{}
	for _, field := range s.nodes[templateAnnotations].Fields() {
		s.Spec.Template.Annotations[field.Key.Text()] = ""
	}
	for _, field := range d.Get("metadata", "annotations").Fields() {
		if key := field.Key.Text(); envconfig.IsOurAnnotation(key) {
			source := envconfig.AnnotationSource(key)
			s.nodes[source], s.Annotations[key] = field.Value, r.text(d.File, source, field.Value)
		}
	}

	r.checkPlacement(d)
	for i, entry := range r.list(d.File, merge.StockSource, spec.Get(ignoreField)) {
		place := globalignore.Fault{Source: merge.StockSource, Rule: fmt.Sprintf("#%d", i+1)}
		s.nodes[place.Source+place.Rule] = entry
		r.checkFields(d.File, place, entry, []string{"name", "jsonPointers", "jqPathExpressions"})
		s.Spec.IgnoreApplicationDifferences = append(s.Spec.IgnoreApplicationDifferences, v1alpha1.ApplicationSetResourceIgnoreDifferences{
			Name:              entry.Get("name").Text(),
			JSONPointers:      r.texts(d.File, place.Source, entry.Get("jsonPointers")),
			JQPathExpressions: r.texts(d.File, place.Source, entry.Get("jqPathExpressions")),
		})
	}
	for _, template := range templatesOf(spec, 0) {
		r.checkIgnoreDifferences(d.File, "template.spec.ignoreDifferences", template.Get("spec", "ignoreDifferences"))
	}
	return s
}

// checkPlacement finds rules in a field that the API server would drop.
func (r *Report) checkPlacement(d manifest.Document) {
	for _, parent := range [][]string{{}, {"spec"}, {"spec", "syncPolicy"}, {"spec", "template"}, {"spec", "template", "spec"}} {
		for _, field := range d.Get(parent...).Fields() {
			key := field.Key.Text()
			path := strings.Join(append(slices.Clip(parent), key), ".")
			if path != merge.StockSource && !strings.HasPrefix(path, "spec.template.spec.ignoreDiff") && suggest.Closest(key, []string{ignoreField, "ignoreDifferences"}) != "" {
				r.add(d.File, field.Key.Line, globalignore.Fault{
					Text: path, Problem: "an ApplicationSet has no such field",
					Fix: "write " + merge.StockSource + ", or for deployed resources spec.template.spec.ignoreDifferences",
				})
			}
		}
	}
}

// templatesOf returns the template of a set's spec, and those of its generators.
func templatesOf(parent manifest.Node, depth int) (templates []manifest.Node) {
	const deepestGenerator = 3
	if template := parent.Get("template"); !template.Absent() {
		templates = append(templates, template)
	}
	for _, generator := range parent.Get("generators").Items() {
		if fields := generator.Fields(); depth < deepestGenerator && len(fields) <= 2 { // a generator and its selector
			for _, field := range fields {
				templates = append(templates, templatesOf(field.Value, depth+1)...)
			}
		}
	}
	return templates
}

func (r *Report) checkSet(s set, g global) {
	s.Namespace = cmp.Or(s.Namespace, g.namespace)
	keeper, faults := merge.New(g.policy, &s.ApplicationSet, merge.Options{Namespace: cmp.Or(g.namespace, s.Namespace)})
	for i := range faults {
		// The controller skips these so that a swap blocks nobody, but they do not work.
		faults[i].Warning = faults[i].Warning && faults[i].Source != merge.StockSource
	}
	if keeper != nil {
		own := slices.DeleteFunc(keeper.Rules(), func(rule *globalignore.Rule) bool { return slices.Contains(g.policy.Rules, rule) })
		faults = slices.Concat(faults, risks(own, s.mixed), defeatedByTemplate(own, keeper.Rules(), s.spec))
		if s.spec.Get("strategy", "type").Text() == "RollingSync" {
			faults = append(faults, defeatedByRollingSync(keeper.Rules())...)
		}
	}
	for _, fault := range faults {
		if node := cmp.Or(s.nodes[fault.Source+fault.Rule], s.nodes[fault.Source]); node.Node != nil {
			r.addIn(s.file, node, fault)
		} else {
			r.add(s.file, s.line, fault)
		}
	}
}
