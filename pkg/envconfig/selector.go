package envconfig

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// selector reads a label selector, given as a string or as matchLabels and matchExpressions, and
// returns it as a string.
func (r *reader) selector(node *yaml.Node) string {
	if node.Kind != yaml.MappingNode {
		return r.scope(node)
	}
	selector := metav1.LabelSelector{MatchLabels: map[string]string{}}
	for field, value := range r.fields(node, []string{"matchLabels", "matchExpressions"}) {
		switch {
		case field == "matchLabels" && value.Kind == yaml.MappingNode:
			for pair := range slices.Chunk(value.Content, 2) {
				selector.MatchLabels[pair[0].Value] = r.scalar(resolve(pair[1]))
			}
		case field == "matchExpressions" && value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				selector.MatchExpressions = append(selector.MatchExpressions, r.requirement(resolve(item)))
			}
		default:
			r.fault(field, "not a label selector", "matchLabels is a map, and matchExpressions a list")
		}
	}
	compiled, err := metav1.LabelSelectorAsSelector(&selector)
	if err != nil {
		r.at(node).fault("", "not a label selector: "+err.Error(), "the operators are In, NotIn, Exists and DoesNotExist")
		return ""
	}
	return compiled.String()
}

var operators = []metav1.LabelSelectorOperator{
	metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn, metav1.LabelSelectorOpExists, metav1.LabelSelectorOpDoesNotExist,
}

func (r *reader) requirement(node *yaml.Node) (requirement metav1.LabelSelectorRequirement) {
	for field, value := range r.fields(node, []string{"key", "operator", "values"}) {
		switch {
		case field == "key":
			requirement.Key = r.scalar(value)
		case field == "operator":
			requirement.Operator = metav1.LabelSelectorOperator(r.scalar(value))
			for _, known := range operators {
				if strings.EqualFold(string(known), string(requirement.Operator)) {
					requirement.Operator = known
				}
			}
		case value.Kind == yaml.SequenceNode:
			for _, item := range value.Content {
				requirement.Values = append(requirement.Values, r.scalar(resolve(item)))
			}
		default:
			requirement.Values = r.items(value, managerList)
		}
	}
	return requirement
}
