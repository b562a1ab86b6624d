package merge

import (
	"slices"
	"strings"
)

// A pair is one element's position in two lists, or -1 in a list that lacks it.
type pair struct{ generated, live int }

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

// An identity tells an element from the others in its list.
type identity struct {
	text       string
	isString   bool
	occurrence int // among elements with the same text
}

func (k listKind) identities(list []any) []identity {
	identities := make([]identity, len(list))
	earlier := make(map[identity]int, len(list))
	for i, element := range list {
		var id identity
		id.text, id.isString = element.(string)
		switch k {
		case namedList:
			id.text = field(element, "name")
		case imageList:
			id.text = imageName(id.text)
		case optionList:
			id.text, _, _ = strings.Cut(id.text, "=")
		case plainList, sourceList:
		}
		identities[i] = identity{id.text, id.isString, earlier[id]}
		earlier[id]++
	}
	return identities
}

func field(element any, name string) string {
	value, _ := lookup(element, name)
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

// pair returns the generated elements in order, then those that only the live list has.
func (k listKind) pair(generated, live []any) []pair {
	if k == sourceList {
		return pairSources(sourcesOf(generated, field), sourcesOf(live, field))
	}
	positions := make(map[identity]int, len(live))
	for i, id := range k.identities(live) {
		positions[id] = i + 1
	}
	partners := make([]int, len(generated))
	for i, id := range k.identities(generated) {
		partners[i] = positions[id] - 1
	}
	return pairsOf(partners, len(live))
}

func pairsOf(partners []int, liveLen int) []pair {
	pairs := make([]pair, len(partners))
	taken := make([]bool, liveLen)
	for i, partner := range partners {
		if pairs[i] = (pair{i, partner}); partner >= 0 {
			taken[partner] = true
		}
	}
	for i := range taken {
		if !taken[i] {
			pairs = append(pairs, pair{-1, i})
		}
	}
	return pairs
}

// A source holds the fields that identify one, or their digests.
type source struct{ name, ref, repoURL, chart, path string }

func sourcesOf[T any](list []T, get func(element T, field string) string) []source {
	sources := make([]source, len(list))
	for i, e := range list {
		sources[i] = source{get(e, "name"), get(e, "ref"), get(e, "repoURL"), get(e, "chart"), get(e, "path")}
	}
	return sources
}

// sameSource holds the ways in which two sources can be the same one, strongest first.
var sameSource = []func(a, b source) bool{
	func(a, b source) bool { return a.name != "" && a.name == b.name },
	func(a, b source) bool { return a.ref != "" && a.ref == b.ref },
	func(a, b source) bool { return a.repoURL == b.repoURL && a.chart == b.chart && a.path == b.path },
	func(a, b source) bool { return a.chart == b.chart && (a.repoURL == b.repoURL || a.path == b.path) },
}

func pairSources(generated, live []source) []pair {
	partners := slices.Repeat([]int{-1}, len(generated))
	taken := make([]bool, len(live))
	for tier, same := range sameSource {
		free := func(g, l int) bool { return partners[g] < 0 && !taken[l] && same(generated[g], live[l]) }
		// When one of two twins has changed, order would pair the other with the wrong one.
		for i := range min(len(generated), len(live)) {
			if tier < len(sameSource)-1 && free(i, i) && count(generated, generated[i], same) != count(live, live[i], same) {
				partners[i], taken[i] = i, true
			}
		}
		for g := range generated {
			for l := 0; l < len(live) && partners[g] < 0; l++ {
				if free(g, l) {
					partners[g], taken[l] = l, true
				}
			}
		}
	}
	return pairsOf(partners, len(live))
}

func count(sources []source, like source, same func(a, b source) bool) (n int) {
	for _, s := range sources {
		if same(s, like) {
			n++
		}
	}
	return n
}
