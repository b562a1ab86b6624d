package inspect

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/internal/suggest"
)

// findings are the things that a plan can be told to fail on.
var findings = map[string]func(*Plan) bool{
	"changes": func(plan *Plan) bool {
		return len(plan.Pruned) > 0 || slices.ContainsFunc(plan.Writes, func(w Write) bool { return !w.LedgerOnly })
	},
	"deletes": func(plan *Plan) bool {
		return len(plan.Pruned) > 0 || slices.ContainsFunc(plan.Writes, func(w Write) bool { return w.Action == actionDelete })
	},
	"lost":      func(plan *Plan) bool { return len(plan.Lost) > 0 },
	"held-back": func(plan *Plan) bool { return len(plan.HeldBack) > 0 },
	"stranded":  func(plan *Plan) bool { return len(plan.Stranded) > 0 },
}

// FindingNames returns the words that a Gate knows.
func FindingNames() []string { return slices.Sorted(maps.Keys(findings)) }

// A Gate is the value of --fail-on. The zero value fails on changes.
type Gate []string

// Set adds a list of findings.
func (g *Gate) Set(list string) error {
	words := strings.FieldsFunc(strings.ToLower(list), func(r rune) bool { return r == ',' || r == ' ' })
	if len(words) == 0 {
		return fmt.Errorf("name some of %s", strings.Join(FindingNames(), ", "))
	}
	for _, word := range words {
		if findings[word] == nil {
			return fmt.Errorf("%q is unknown: %s", word, suggest.Fix(word, FindingNames()))
		}
	}
	*g = append(*g, words...)
	return nil
}

func (g *Gate) String() string { return strings.Join(*g, ",") }

// Type is for the flag's help.
func (*Gate) Type() string { return "list" }

// Fails reports whether a plan has any of the findings.
func (g *Gate) Fails(plan *Plan) bool {
	if len(*g) == 0 {
		return findings["changes"](plan)
	}
	return slices.ContainsFunc(*g, func(word string) bool { return findings[word](plan) })
}
