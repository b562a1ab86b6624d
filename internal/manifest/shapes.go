package manifest

import (
	"regexp"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"
	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
)

// objectOf returns the object that the value of a key is a part of, going by its fields.
func objectOf(key string, n Node) (object Node, found bool) {
	has := func(keys ...string) bool {
		return slices.ContainsFunc(keys, func(key string) bool { return !n.Get(key).Absent() })
	}
	switch {
	case n.Get("ignoreApplicationDifferences").Is(yaml.SequenceNode), n.Get("generators").Is(yaml.SequenceNode) && has("template"):
		metadata := n.mapping("name", n.scalar(key)).with("namespace", n.Get("namespace")).with("annotations", n.Get("additionalAnnotations"))
		return argoObject("ApplicationSet", n).with("metadata", metadata), true
	case key == "annotations" && has(envconfig.RulesAnnotation, envconfig.ExceptAnnotation):
		return argoObject("ApplicationSet", n.emptyMapping()).with("metadata", n.mapping("annotations", n)), true
	case n.Get("ignoreDifferences").Is(yaml.SequenceNode) && (key == "spec" || has("project", "destination", "source", "sources")):
		return argoObject("Application", n), true
	case key == "configs" && n.Get("params").Is(yaml.MappingNode): // Argo CD's chart, which has its own way with values
		return n.mapping("configs", n), true
	case slices.ContainsFunc(n.Fields(), func(f Field) bool { return isSetting(f.Key.Text()) }):
		return configMapOf(n), true
	default:
		return Node{}, false
	}
}

// isSetting reports whether some text is one of our keys in the ConfigMap, or a misspelling of one.
func isSetting(text string) bool {
	return strings.Contains(text, ".") && !strings.ContainsAny(text, " \n") && envconfig.IsOurKey(text)
}

func argoObject(kind string, spec Node) Node {
	return spec.mapping("spec", spec).with("apiVersion", spec.scalar("argoproj.io/v1alpha1")).with("kind", spec.scalar(kind))
}

func configMapOf(data Node) Node {
	return data.mapping("data", data).with("kind", data.scalar("ConfigMap")).with("metadata", data.mapping("name", data.scalar(envconfig.ConfigMapName)))
}

// settingsIn returns our keys in a list as a mapping. An item is KEY=VALUE, as in a kustomization's
// literals, or has a name and a value, as an Application's Helm parameters do.
func settingsIn(list Node) Node {
	data := list.emptyMapping()
	for _, item := range list.Items() {
		key, value := "", item.Get("value")
		if name, text, ok := strings.Cut(item.Text(), "="); ok {
			key, value = name, Node{new(*item.Node)}
			value.Value = quoted.ReplaceAllString(text, "$1$2")
		} else if _, name, ok := strings.Cut(item.Get("name").Text(), "configs.params."); ok {
			key = strings.ReplaceAll(name, `\.`, ".")
		}
		if isSetting(key) {
			data = data.with(key, value)
		}
	}
	return data
}

var quoted = regexp.MustCompile(`(?s)^(?:"(.*)"|'(.*)')$`)

// patchOf writes an operation of a JSON patch as a merge patch: the path /spec/info/- and the value V
// give {spec: {info: [V]}}. It stops short of a list element that the operation sets only a part of.
func patchOf(operation Node) Node {
	patch := operation.own("value")
	pointer, _ := jsonpointer.New(operation.Get("path").Text()) // a bad one has no tokens
	tokens := pointer.DecodedTokens()
	for i, token := range slices.Backward(tokens) {
		switch isIndex := strings.Trim(token, "-0123456789") == ""; {
		case !isIndex:
			patch = operation.Get("path").mapping(token, patch)
		case i == len(tokens)-1:
			patch = Node{&yaml.Node{Kind: yaml.SequenceNode, Line: patch.Line, Content: []*yaml.Node{patch.Node}}}
		default:
			return patch
		}
	}
	return patch
}

// scalar returns a new string, and mapping a new mapping with one field. Both are on the node's line.
func (n Node) scalar(text string) Node {
	return Node{&yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text, Line: n.Line}}
}

func (n Node) mapping(key string, value Node) Node { return n.emptyMapping().with(key, value) }

func (n Node) emptyMapping() Node { return Node{&yaml.Node{Kind: yaml.MappingNode, Line: n.Line}} }

// with adds a field to a new mapping, unless the value is absent.
func (n Node) with(key string, value Node) Node {
	if !value.Absent() {
		n.Content = append(n.Content, value.scalar(key).Node, value.Node)
	}
	return n
}
