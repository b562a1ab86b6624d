// Package kept lists kept edits and hands them back, from the Applications' ledgers alone. It needs no
// rules, no generators and no Secrets.
package kept

import (
	"strings"
	"time"

	"github.com/go-openapi/jsonpointer"
	"github.com/gobwas/glob"

	"github.com/appset-ext/appset-ext/internal/argocd"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// A Filter picks entries. One must pass all that is set. The zero value picks all in one namespace.
type Filter struct {
	// Applications holds names, each with or without its namespace.
	Applications  []string
	AllNamespaces bool
	// Selector is a label selector of Applications.
	Selector string
	Set      argocd.SetGlob

	Rule    string
	Manager *glob.Pattern
	// Paths picks the entries at, beneath or above any of them.
	Paths              []globalignore.Path
	OlderThan          time.Duration
	Stranded, HeldBack bool
}

func (f Filter) picks(row Row, now time.Time) bool {
	return (f.Rule == "" || f.Rule == row.Rule) && (f.Manager == nil || f.Manager.Match(row.Manager)) &&
		(f.OlderThan == 0 || now.Sub(row.Since) > f.OlderThan) && (!f.Stranded || row.Stranded) && (!f.HeldBack || row.HeldBack) &&
		(f.Paths == nil || f.reaches(row.Path))
}

func (f Filter) reaches(pointer string) bool {
	segments := strings.Split(pointer, "/")[1:]
	for _, path := range f.Paths {
		i := 0
		for i < min(len(path), len(segments)) && path[i].MatchesKey(jsonpointer.Unescape(segments[i])) {
			i++
		}
		if i == min(len(path), len(segments)) {
			return true
		}
	}
	return false
}
