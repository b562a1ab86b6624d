package envconfig

import (
	"errors"
	"io"
	"iter"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/internal/suggest"
)

// fields yields a mapping's values under the known spelling of their keys, and reports the rest.
func (r *reader) fields(node *yaml.Node, known []string) iter.Seq2[string, *yaml.Node] {
	return func(yield func(string, *yaml.Node) bool) {
		if node.Kind != yaml.MappingNode {
			r.at(node).fault(node.Value, "expected fields here", "write them as key: value, from "+strings.Join(known, ", "))
			return
		}
		var seen []string
		for pair := range slices.Chunk(node.Content, 2) {
			key := pair[0].Value
			r.at(pair[0])
			switch i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(name, key) }); {
			case i < 0:
				r.fault(key, "unknown field", suggest.Fix(key, known))
			case slices.Contains(seen, known[i]):
				r.fault(key, "this field is given twice", "start each rule with a dash, or join the two")
			default:
				if seen = append(seen, known[i]); !yield(known[i], resolve(pair[1])) {
					return
				}
			}
		}
	}
}

// parseYAML returns the root of one YAML document, or nil if there is none or it has a fault.
func (r *reader) parseYAML(text string) *yaml.Node {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	var root *yaml.Node
	for {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			r.fault("", "not valid YAML: "+strings.TrimPrefix(err.Error(), "yaml: "),
				"check the indentation, and put items with *, [, { or : in single quotes")
			return nil
		case document.Content[0].Tag == "!!null":
		case root != nil:
			r.at(&document).fault("", "a second YAML document starts here", "write one list, without ---")
			return nil
		case expandedSize(&document, 0) > maxExpandedSize:
			r.fault("", "with its aliases written out, it is past the limit on size", "use fewer aliases")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

const maxExpandedSize = 4 * MaxBytes

// expandedSize adds to size that of a node with its aliases written out, and stops past the limit.
func expandedSize(node *yaml.Node, size int) int {
	const perNode = 8
	node = resolve(node)
	size += perNode + len(node.Value)
	for i := 0; i < len(node.Content) && size <= maxExpandedSize; i++ {
		size = expandedSize(node.Content[i], size)
	}
	return size
}

func resolve(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// at places the faults that follow on a node's line.
func (r *reader) at(node *yaml.Node) *reader {
	r.line = node.Line
	return r
}
