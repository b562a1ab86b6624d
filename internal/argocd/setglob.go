package argocd

import (
	"errors"
	"strings"

	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/types"
)

// A SetGlob is the value of --appset: globs of ApplicationSets' names, or of namespace/name. With none,
// it matches every set.
type SetGlob []*glob.Pattern

// Matches reports whether a set is among those meant.
func (g SetGlob) Matches(set types.NamespacedName) bool {
	for _, pattern := range g {
		if set.Name != "" && (pattern.Match(set.Name) || strings.Contains(pattern.String(), "/") && pattern.Match(set.String())) {
			return true
		}
	}
	return len(g) == 0
}

// Set adds a glob.
func (g *SetGlob) Set(text string) error {
	pattern, err := glob.Compile(strings.TrimSpace(text))
	if err != nil || strings.TrimSpace(text) == "" || strings.Contains(text, ",") && !strings.Contains(text, "{") {
		return errors.New("write one glob, such as shop-*, team-a/* or {shop,cart}")
	}
	*g = append(*g, pattern)
	return nil
}

func (g *SetGlob) String() string {
	var texts []string
	for _, pattern := range *g {
		texts = append(texts, pattern.String())
	}
	return strings.Join(texts, " ")
}

// Type is for the flag's help.
func (*SetGlob) Type() string { return "glob" }
