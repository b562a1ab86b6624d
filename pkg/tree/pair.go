package tree

import (
	"strings"
)

// A Pair is one element's position in two lists, or -1 in a list that lacks it.
type Pair struct{ Base, Live int }

// A listKind says what identifies the elements of a list.
type listKind uint8

const (
	plainList  listKind = iota // strings by themselves, anything else in order
	namedList                  // by the field name
	imageList                  // by the image's name
	optionList                 // by the text before =
	sourceList
)

// kindOfList tells a list's kind from its key. Keys inside a valuesObject mean nothing.
func kindOfList(key string, inValues bool) listKind {
	if inValues {
		return plainList
	}
	switch key {
	case "parameters", "fileParameters", "env", "extVars", "tlas", "replicas", "info":
		return namedList
	case "images":
		return imageList
	case "syncOptions":
		return optionList
	case "sources":
		return sourceList
	default:
		return plainList
	}
}

// An Identity tells an element from the others in its list.
type Identity struct {
	// Text is a name, a plain string itself, or "" for an element that has only its position.
	Text string
	// IsString is true for an element that is a string.
	IsString bool
	// Occurrence counts the earlier elements with the same text. For a source, it is its number.
	Occurrence int
}

func (k listKind) identities(list []any) []Identity {
	identities := make([]Identity, len(list))
	earlier := make(map[Identity]int, len(list))
	for i, element := range list {
		var id Identity
		id.Text, id.IsString = element.(string)
		switch k {
		case namedList:
			id.Text = field(element, "name")
		case imageList:
			id.Text = imageName(id.Text)
		case optionList:
			id.Text, _, _ = strings.Cut(id.Text, "=")
		case plainList, sourceList:
		}
		identities[i] = Identity{id.Text, id.IsString, earlier[id]}
		earlier[id]++
	}
	return identities
}

func field(element any, name string) string {
	value, _ := Lookup(element, name)
	text, _ := value.(string)
	return text
}

// imageName reads [name=]image[:tag][@digest], where the image's registry may have a port.
func imageName(image string) string {
	if name, _, ok := strings.Cut(image, "="); ok {
		return name
	}
	image, _, _ = strings.Cut(image, "@")
	if colon := strings.LastIndex(image, ":"); colon > strings.LastIndex(image, "/") {
		return image[:colon]
	}
	return image
}

// pair returns the base elements in order, then those that only the live list has.
func (k listKind) pair(base, live []any) []Pair {
	if k == sourceList {
		return pairSources(fingerprints(base), fingerprints(live))
	}
	positions := make(map[Identity]int, len(live))
	for i, id := range k.identities(live) {
		positions[id] = i + 1
	}
	partners := make([]int, len(base))
	for i, id := range k.identities(base) {
		partners[i] = positions[id] - 1
	}
	return pairsOf(partners, len(live))
}

func pairsOf(partners []int, liveLen int) []Pair {
	pairs := make([]Pair, len(partners))
	taken := make([]bool, liveLen)
	for i, partner := range partners {
		if pairs[i] = (Pair{i, partner}); partner >= 0 {
			taken[partner] = true
		}
	}
	for i := range taken {
		if !taken[i] {
			pairs = append(pairs, Pair{-1, i})
		}
	}
	return pairs
}
