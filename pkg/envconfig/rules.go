package envconfig

import (
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

var ruleFields = []string{
	"id", "name", "applicationSet", "project", "selector",
	pointersKey, jqKey, managersKey, "onlyWhenSetBy", "except", "enforced",
	"onlyEdits", "expiresAfter", "untilTemplateChanges", "notice",
}

// parseRules strictly reads one scoped rule, or a list of them, from YAML or JSON. Field names
// may be in any letter case. A rule without an id is named by its position, as #1.
func parseRules(source, value string) ([]globalignore.Spec, globalignore.Faults) {
	r := reader{source: source}
	text := r.clean(value)
	if strings.HasPrefix(strings.TrimPrefix(text, "["), "map[") {
		r.fault("", "this is how the Helm chart writes a list or map, and it cannot be read back", "give the rules as one string, with | after the key")
		return nil, r.faults
	}
	root := r.parseYAML(text)
	if root == nil || root.Tag == "!!null" {
		return nil, r.faults
	}
	nodes := []*yaml.Node{root}
	if root.Kind == yaml.SequenceNode {
		nodes = root.Content
	}

	var specs []globalignore.Spec
	for i, node := range nodes[:min(len(nodes), globalignore.MaxRules+1)] {
		r.rule = fmt.Sprintf("#%d", i+1)
		spec, whole := r.spec(resolve(node))
		if slices.ContainsFunc(specs, func(s globalignore.Spec) bool { return s.ID == spec.ID }) {
			r.at(node).fault("", "an earlier rule has this id", "give each rule its own")
		}
		if whole || len(spec.JSONPointers)+len(spec.JQPathExpressions)+len(spec.ManagedFieldsManagers) > 0 {
			specs = append(specs, spec) // so that the compiler reports its faults too
		}
	}
	return specs, r.faults
}

// spec reads one rule, and reports whether it did so without a fault.
func (r *reader) spec(node *yaml.Node) (spec globalignore.Spec, whole bool) {
	before := len(r.faults)
	spec = globalignore.Spec{Source: r.source, Line: node.Line}
	wholePaths := false // onlyEdits is spelt out as false
	for field, value := range r.fields(node, ruleFields) {
		switch field {
		case "id":
			r.id(value)
		case "name":
			spec.Name = r.scope(value)
		case "applicationSet":
			spec.ApplicationSet = r.scope(value)
		case "project":
			spec.Project = r.scope(value)
		case "selector":
			spec.Selector = r.selector(value)
		case "enforced":
			spec.Enforced = r.flag(value)
		case "onlyEdits":
			spec.OnlyEdits = r.flag(value)
			wholePaths = !spec.OnlyEdits && value.Tag != "!!null"
		case "expiresAfter":
			spec.ExpiresAfter = r.duration(value)
		case "untilTemplateChanges":
			spec.UntilTemplateChanges = r.flag(value)
		case "notice":
			spec.Notice = r.flag(value)
		default:
			list, kind := listField(&spec, field)
			*list = r.items(value, kind)
		}
	}
	if wholePaths && (spec.ExpiresAfter != 0 || spec.UntilTemplateChanges) {
		r.at(node).fault("onlyEdits", "it is false, but expiresAfter and untilTemplateChanges end edits, and so imply it", "remove the field")
	}
	spec.ID = r.rule
	for i := range r.faults[before:] {
		r.faults[before+i].Rule = r.rule
	}
	return spec, len(r.faults) == before
}

func listField(spec *globalignore.Spec, name string) (*[]string, listKind) {
	switch name {
	case pointersKey:
		return &spec.JSONPointers, pointerList
	case jqKey:
		return &spec.JQPathExpressions, jqList
	case managersKey:
		return &spec.ManagedFieldsManagers, managerList
	case "onlyWhenSetBy":
		return &spec.OnlyWhenSetBy, managerList
	default:
		return &spec.Except, pointerList
	}
}

func (r *reader) id(node *yaml.Node) {
	const longest = 63
	switch id := r.scalar(node); {
	case len(id) > longest || strings.ContainsFunc(id, func(c rune) bool { return !unicode.IsPrint(c) }):
		r.fault(id, fmt.Sprintf("an id is at most %d printable characters", longest), "shorten it")
	case id != "":
		r.rule = id
	}
}

// scope reads a field that narrows a rule. Left blank, it would silently widen the rule to all.
func (r *reader) scope(node *yaml.Node) string {
	if node.Tag == "!!null" {
		r.fault("", "a field that narrows the rule has no value", "give it one, or remove the field")
	}
	return r.scalar(node)
}

func (r *reader) flag(node *yaml.Node) bool { return node.Tag != "!!null" && r.boolean(r.scalar(node)) }

// duration reads expiresAfter. Left blank, it would silently keep edits for ever.
func (r *reader) duration(node *yaml.Node) time.Duration {
	text := r.scalar(node)
	d, err := ParseDuration(text)
	if err != nil {
		r.fault(text, "expiresAfter is "+err.Error(), "write it as 90m, 4h or 7d, or remove the field")
	}
	return d
}

func (r *reader) scalar(node *yaml.Node) string {
	if node.Kind != yaml.ScalarNode {
		r.at(node).fault("", "expected one string here", `put it in quotes; for several names, write a glob such as "{shop,cart}"`)
	}
	if node.Tag == "!!null" {
		return ""
	}
	return strings.TrimSpace(node.Value)
}

// items reads a list that is given as YAML's own, or as one string.
func (r *reader) items(node *yaml.Node, kind listKind) []string {
	if node.Kind == yaml.SequenceNode {
		return r.sequence(node, kind)
	}
	line, before := r.line, len(r.faults)
	items := r.list(r.scalar(node), kind)
	for i := range r.faults[before:] {
		r.faults[before+i].Line = line
	}
	return items
}
