package envconfig

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"

	"github.com/appset-ext/appset-ext/internal/jqscan"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A listKind is what a list holds, which decides what a space in it means.
type listKind uint8

const (
	pointerList listKind = iota
	jqList
	managerList
)

var (
	leadingComments = regexp.MustCompile(`^(?:\s*(?:#.*|---\s*)\n)*\s*`)
	blockItem       = regexp.MustCompile(`^-(\s|$)`)
)

func (r *reader) list(text string, kind listKind) []string {
	body := text[len(leadingComments.FindString(text)):]
	code := strings.TrimRightFunc(jqscan.Code(body), unicode.IsSpace)
	switch {
	case blockItem.MatchString(body):
		node := r.parseYAML(text)
		if node == nil {
			return nil
		}
		return r.sequence(node, kind)
	case strings.HasPrefix(code, "[") && strings.HasSuffix(code, "]"):
		return r.bracketed(body[:len(code)], kind)
	default:
		return r.split(text, kind)
	}
}

// bracketed reads a JSON list, a YAML flow list, or the [a b] that Helm makes of a list.
func (r *reader) bracketed(text string, kind listKind) []string {
	var document yaml.Node
	if yaml.Unmarshal([]byte(text), &document) == nil && document.Content[0].Kind == yaml.SequenceNode {
		if list := document.Content[0]; len(list.Content) != 1 || list.Content[0].Style != 0 && list.Content[0].Kind == yaml.ScalarNode {
			return r.sequence(list, kind)
		}
	}
	var items []string
	for _, item := range splitItems(text[1:len(text)-1], kind) {
		switch words := strings.Fields(item); {
		case kind != jqList:
			items = append(items, words...)
		case len(words) > 1:
			r.fault(text, "this is how the Helm chart writes a list, and where one jq expression ends cannot be told",
				"give one string, with an expression on each line, or quote each item")
			return nil
		default:
			items = append(items, item)
		}
	}
	return items
}

// sequence reads the items of a YAML list. A quoted manager's name is taken whole, spaces and all.
func (r *reader) sequence(list *yaml.Node, kind listKind) []string {
	var items []string
	for _, item := range list.Content {
		switch item = resolve(item); {
		case item.Kind != yaml.ScalarNode:
			r.at(item).fault("", "an item of the list is not a string", "put it in single quotes")
		case item.Tag == "!!null":
		case item.Style != 0 && kind == jqList, item.Style != 0 && kind == managerList && !strings.Contains(item.Value, ","):
			if text := strings.TrimSpace(item.Value); text != "" {
				items = append(items, text)
			}
		case kind == jqList:
			items = append(items, strings.TrimRight(item.Value, ", "))
		default:
			items = append(items, r.split(item.Value, kind)...)
		}
	}
	return items
}

var spaceBeforePointer = regexp.MustCompile(`[\s\p{Zs}]+/`)

// split reads items that are separated by commas or line ends.
func (r *reader) split(text string, kind listKind) []string {
	var items []string
	for _, item := range splitItems(text, kind) {
		switch bare := unquote(item); {
		case bare != item && (kind != managerList || strings.Contains(bare, ",")):
			items = append(items, r.split(bare, kind)...)
		case bare != item:
			items = append(items, bare)
		case kind == pointerList: // a folded YAML scalar joins its lines with spaces
			items = append(items, strings.Split(spaceBeforePointer.ReplaceAllString(item, "\n/"), "\n")...)
		case kind == managerList && strings.ContainsFunc(item, unicode.IsSpace):
			r.fault(item, "this may be one name or several", "separate names with commas, or quote a name that has a space")
		default:
			items = append(items, item)
		}
	}
	return slices.DeleteFunc(items, func(item string) bool { return item == "" })
}

// splitItems cuts text at the commas and line ends that stand outside strings and brackets, and
// drops comments. In jq, a | at the end or start of a line joins it to its neighbour.
func splitItems(text string, kind listKind) []string {
	code := jqscan.Code(text)
	var items []string
	var item []byte
	flush := func() {
		next := strings.TrimSpace(string(item))
		item = item[:0]
		switch last := len(items) - 1; {
		case next == "":
		case kind == jqList && last >= 0 && len(items[last]) <= globalignore.MaxLength && (next[0] == '|' || strings.HasSuffix(items[last], "|")):
			items[last] += " " + next
		default:
			items = append(items, next)
		}
	}
	singleQuoted := false
	for i, depth := range jqscan.Depths(code) {
		switch c := code[i]; {
		case c == jqscan.Comment:
		case depth == 0 && (c == '\n' || c == ',' && !singleQuoted):
			singleQuoted = false
			flush()
		default:
			singleQuoted = singleQuoted != (c == '\'')
			item = append(item, text[i])
		}
	}
	flush()
	return items
}

// unquote removes one pair of quotes around a whole item.
func unquote(item string) string {
	if len(item) >= 2 && item[0] == '\'' && strings.IndexByte(item[1:], '\'') == len(item)-2 {
		return item[1 : len(item)-1]
	}
	if bare, err := strconv.Unquote(item); err == nil && item[0] == '"' {
		return bare
	}
	return item
}
