// Package suggest finds the word that a misspelt one was meant to be.
package suggest

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Closest returns the known word nearest to typed, ignoring letter case, or "" if none is near.
func Closest(typed string, known []string) string {
	const longestWord = 256
	if len(typed) > longestWord {
		return ""
	}
	best, bestDistance := "", max(2, len(typed)/3)+1
	for _, word := range known {
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(word)); d < bestDistance {
			best, bestDistance = word, d
		}
	}
	return best
}

// Fix words the advice for a word that is not among the known ones.
func Fix(typed string, known []string) string {
	if word := Closest(typed, known); word != "" {
		return "did you mean " + word + "?"
	}
	return "use one of " + strings.Join(known, ", ")
}
