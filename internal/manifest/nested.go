package manifest

import (
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Objects gives visit the document, if it is an object, and each object that it holds or stands for.
//
// Tools wrap objects in many ways: in a patch, in a chart's values, in a string of YAML, or in all of
// these at once. So no tool is known here by name. Every part of the document is searched, and what
// has the shape of one of our objects is given the kind that it lacks.
func (d Document) Objects(visit func(Document)) {
	s := search{visit: func(object Node) { visit(Document{d.File, object, object != d.Node}) }}
	if d.Get("kind").Text() != "" {
		s.object(d.Node)
	} else {
		s.look("", d.Node, true)
	}
}

type search struct {
	visit func(Node)
	depth int // of strings within strings
}

// look searches the value of a key. Loose is true in a part that has no schema, such as a chart's
// values. Only there does a shape tell what something is.
func (s search) look(key string, n Node, loose bool) {
	switch {
	case n.Is(yaml.ScalarNode):
		s.text(n)
	case n.Is(yaml.SequenceNode):
		if data := settingsIn(n); len(data.Content) > 0 {
			s.visit(configMapOf(data))
		}
		for _, item := range n.Content {
			s.look("", Node{item}, loose)
		}
	case !n.Is(yaml.MappingNode): // an alias is searched where its anchor is
	case n.Get("kind").Text() != "" && (!n.Get("apiVersion").Absent() || !n.Get("metadata").Absent()):
		s.object(n)
	case n.Get("op").Text() != "" && !n.own("value").Absent():
		s.look("", patchOf(n), true)
	default:
		if loose {
			if object, found := objectOf(key, n); found {
				s.visit(object)
				loose = false
			}
		}
		s.fields(n, loose)
	}
}

func (s search) object(n Node) {
	s.visit(n)
	s.fields(n, false, "metadata", "status") // those hold copies of the spec
}

func (s search) fields(n Node, loose bool, except ...string) {
	for pair := range slices.Chunk(n.Content, 2) {
		if key := pair[0].Value; !slices.Contains(except, key) {
			s.look(key, Node{pair[1]}, loose || strings.HasPrefix(key, "values"))
		}
	}
}

var mentionsRules = regexp.MustCompile(`(?i)ignore(Application)?Diff|appset-ext/`)

// text searches a string that is YAML itself. One that does not parse is some other text.
func (s search) text(outer Node) {
	const deepest = 4
	if s.depth++; s.depth > deepest || !mentionsRules.MatchString(outer.Value) {
		return
	}
	for decoder := yaml.NewDecoder(strings.NewReader(outer.Value)); ; {
		var root yaml.Node
		if decoder.Decode(&root) != nil {
			return
		}
		if inner := (Node{root.Content[0]}); inner.Kind != yaml.ScalarNode && !inner.HasPlaceholder() {
			inner.placeIn(outer)
			s.look("", inner, true)
		}
	}
}

// placeIn gives the nodes that were parsed from a string their lines in the file. Only a | block keeps
// its line ends, so all that is in any other string is on its first line.
func (n Node) placeIn(outer Node) {
	if outer.Style&yaml.LiteralStyle != 0 {
		n.Line += outer.Line
	} else {
		n.Line, n.Style = outer.Line, n.Style&^yaml.LiteralStyle
	}
	for _, child := range n.Content {
		Node{child}.placeIn(outer)
	}
}
