package manifest

import (
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	sigsyaml "sigs.k8s.io/yaml"
)

// A Node is part of a document. The zero value is an absent part, on which every method works.
type Node struct{ *yaml.Node }

func resolved(node *yaml.Node) Node {
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	return Node{node}
}

// A Field is one entry of a mapping.
type Field struct{ Key, Value Node }

// Absent reports whether there is no such part, or it is null.
func (n Node) Absent() bool { return n.Node == nil || n.Tag == "!!null" }

// Is reports whether the node is of a kind.
func (n Node) Is(kind yaml.Kind) bool { return !n.Absent() && n.Kind == kind }

// Text returns a scalar's text, or "".
func (n Node) Text() string {
	if !n.Is(yaml.ScalarNode) {
		return ""
	}
	return n.Value
}

// Items returns a sequence's items.
func (n Node) Items() []Node {
	var items []Node
	if n.Is(yaml.SequenceNode) {
		for _, item := range n.Content {
			items = append(items, resolved(item))
		}
	}
	return items
}

// Fields returns a mapping's entries, with those that it merges in by << first.
func (n Node) Fields() []Field {
	const deepestMerge = 4
	return n.fields(deepestMerge)
}

func (n Node) fields(merges int) []Field {
	var merged, own []Field
	if !n.Is(yaml.MappingNode) {
		return nil
	}
	for pair := range slices.Chunk(n.Content, 2) {
		if field := (Field{Node{pair[0]}, resolved(pair[1])}); pair[0].Tag != "!!merge" {
			own = append(own, field)
		} else if merges > 0 && merged == nil {
			sources := append(field.Value.Items(), field.Value)
			for _, source := range sources[:min(len(sources), 8)] {
				merged = append(merged, source.fields(merges-1)...)
			}
		}
	}
	merged = slices.DeleteFunc(merged, func(m Field) bool {
		return slices.ContainsFunc(own, func(f Field) bool { return f.Key.Value == m.Key.Value })
	})
	return append(merged, own...)
}

// Get follows keys.
func (n Node) Get(keys ...string) Node {
	for _, key := range keys {
		fields := n.Fields()
		n = Node{}
		for _, field := range fields {
			if field.Key.Value == key {
				n = field.Value
			}
		}
	}
	return n
}

// own returns a mapping's field as it is written. It follows no alias or merge, so it cannot lead in a circle.
func (n Node) own(key string) Node {
	for pair := range slices.Chunk(n.Content, 2) {
		if pair[0].Value == key {
			return Node{pair[1]}
		}
	}
	return Node{}
}

// HasPlaceholder reports whether a template's {{ name }} stands unquoted anywhere beneath the node.
// YAML reads that as a map whose key is a map.
func (n Node) HasPlaceholder() bool {
	return n.Is(yaml.MappingNode) && len(n.Content) > 0 && n.Content[0].Kind == yaml.MappingNode ||
		slices.ContainsFunc(n.Content, func(child *yaml.Node) bool { return Node{child}.HasPlaceholder() })
}

// LineOf returns the line of the node's item that holds some text, looking from a line of the
// node's own text on. It falls back on the nearest line known.
func (n Node) LineOf(text string, from int) int {
	if n.Is(yaml.ScalarNode) && n.Style&yaml.LiteralStyle != 0 {
		lines := strings.Split(n.Value, "\n")
		from = min(max(from, 1), len(lines))
		text, _, _ = strings.Cut(text, "\n")
		found := slices.IndexFunc(lines[from-1:], func(line string) bool {
			return strings.Contains(line, text) && (text == "" || !strings.HasPrefix(strings.TrimSpace(line), "#"))
		})
		return n.Line + from + max(found, 0)
	}
	if line := n.find(text); line > 0 {
		return line
	}
	return n.Line
}

func (n Node) find(text string) int {
	if text != "" && n.Text() == text {
		return n.Line
	}
	for _, child := range n.Content {
		if line := (Node{child}).find(text); line > 0 {
			return line
		}
	}
	return 0
}

// Into decodes the node into one of Kubernetes' types as kubectl would, for which yes is true.
func (n Node) Into(object any) error {
	if err := n.Decode(new(any)); err != nil { // refuses aliases that loop, or multiply without end
		return err
	}
	text, err := yaml.Marshal(withoutAliases(n.Node))
	if err != nil {
		return err
	}
	return sigsyaml.UnmarshalStrict(text, object)
}

// withoutAliases writes aliases out, as they may point outside the node.
func withoutAliases(node *yaml.Node) *yaml.Node {
	copied := *resolved(node).Node
	copied.Anchor, copied.Content = "", slices.Clone(copied.Content)
	for i, child := range copied.Content {
		copied.Content[i] = withoutAliases(child)
	}
	return &copied
}
