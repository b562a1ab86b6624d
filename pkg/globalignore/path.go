package globalignore

import (
	"slices"
	"strconv"
	"strings"

	"github.com/gobwas/glob"
)

// A Path selects a field, or with wildcards several, and everything beneath.
type Path []Step

// A Step leads from a map or list to some of its children.
type Step struct {
	key     string
	pattern *glob.Pattern // set when key is a glob
	every   bool

	isIndex bool
	index   int // from the end, if negative
	more    int // how many elements after that one it leads to as well
	side    side
}

// A side says in which of two paired lists an index counts.
type side uint8

const (
	generatedFirst side = iota
	bothSides
	generatedSide
	liveSide
)

var (
	everyStep = Step{key: "*", every: true}
	escape    = strings.NewReplacer("~", "~0", "/", "~1")
	unescape  = strings.NewReplacer("~1", "/", "~0", "~")
)

// EscapeKey writes a map key as one segment of a pointer.
func EscapeKey(key string) string { return escape.Replace(key) }

// literalStep is a key, and an index too if it reads as one: only the document can tell which.
func literalStep(text string) Step {
	index, err := strconv.Atoi(text)
	return Step{key: text, index: index, isIndex: err == nil}
}

func indexStep(index int, side side) Step {
	return Step{key: strconv.Itoa(index), index: index, isIndex: true, side: side}
}

func rangeStep(first, count int, side side) Step {
	step := indexStep(first, side)
	if step.more = count - 1; count > 1 {
		step.key += ":" + strconv.Itoa(first+count)
	}
	return step
}

// MatchesKey reports whether the step leads to a key of a map.
func (s Step) MatchesKey(key string) bool {
	return s.every || s.key == key || s.pattern != nil && s.pattern.Match(key)
}

// An Element is where a list element stands in the generated list and in the live one.
type Element struct {
	// Generated and Live are its positions, or -1 in a list that lacks it.
	Generated, Live       int
	GeneratedLen, LiveLen int
	// Plain is true for a string.
	Plain bool
}

// MatchesElement reports whether the step leads to an element of a list.
func (s Step) MatchesElement(e Element) bool {
	if !s.isIndex {
		return s.every
	}
	at := func(position, length int) bool {
		return position >= 0 && (s.index >= 0 && position >= s.index && position <= s.index+s.more || position == length+s.index && s.index < 0)
	}
	generated, live := at(e.Generated, e.GeneratedLen), at(e.Live, e.LiveLen)
	switch {
	case s.side == generatedSide, s.side == generatedFirst && !e.Plain && s.index < e.GeneratedLen:
		return generated
	case s.side == liveSide:
		return live
	default:
		return generated || live
	}
}

// String writes the path as a pointer.
func (p Path) String() string {
	var b strings.Builder
	for _, step := range p {
		b.WriteString("/" + EscapeKey(step.key))
	}
	return b.String()
}

// Overlaps reports whether some field may lie at or beneath both paths.
func (p Path) Overlaps(other Path) bool {
	for i := range min(len(p), len(other)) {
		if !p[i].MatchesKey(other[i].key) && !other[i].MatchesKey(p[i].key) {
			return false
		}
	}
	return true
}

// Covers reports whether all that another path selects lies at or beneath this one.
func (p Path) Covers(other Path) bool {
	return len(p) <= len(other) && slices.EqualFunc(p, other[:len(p)], func(mine, theirs Step) bool {
		return mine.every || !theirs.every && mine.MatchesKey(theirs.key)
	})
}

func (p Path) with(step Step) Path { return append(slices.Clip(p), step) }

// reachable are the parts of an Application that rules can keep.
var reachable = []Path{
	{{key: "spec"}},
	{{key: "metadata"}, {key: "labels"}},
	{{key: "metadata"}, {key: "annotations"}},
	{{key: "metadata"}, {key: "finalizers"}},
}

// checkReach warns of a path that an Application has, but that is never kept.
func checkReach(path Path) *Fault {
	if slices.ContainsFunc(reachable, path.Overlaps) {
		return nil
	}
	return &Fault{Problem: "has no effect: rules reach only labels, annotations, finalizers and spec", Fix: "remove it", Warning: true}
}

// checkStockReach lets through owner references too, which a stock rule keeps from being rewritten.
func checkStockReach(path Path) *Fault {
	if path.Overlaps(Path{{key: "metadata"}, {key: "ownerReferences"}}) {
		return nil
	}
	return checkReach(path)
}

// EndsInIndex reports whether the path may lead to one element of a list, by its position.
func (p Path) EndsInIndex() bool { return len(p) > 0 && p[len(p)-1].isIndex }
