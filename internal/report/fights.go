package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	corev1 "k8s.io/api/core/v1"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// An edit is a fight once it has been reverted this often, with no longer pause than fightPause.
const (
	fightReverts = 3
	fightPause   = 15 * time.Minute
)

// A revert names its field by the pointer or jq expression that would keep it.
type revert struct{ application, manager, selector string }

type history struct {
	reverts        int
	last, reported time.Time
}

// reportFights warns of reverted edits that keep coming back.
func (r *Reporter) reportFights(set *v1alpha1.ApplicationSet, reverts []revert) {
	now := time.Now()
	if now.Sub(r.swept) > fightPause {
		maps.DeleteFunc(r.reverts, func(_ revert, h history) bool { return now.Sub(h.last) > fightPause })
		r.swept = now
	}
	var fights findings
	due := map[string]bool{}
	for _, e := range reverts {
		h := r.reverts[e]
		if h.last.Equal(now) {
			continue // another field that the same selector keeps
		} else if now.Sub(h.last) > fightPause {
			h = history{}
		}
		if h.reverts, h.last = h.reverts+1, now; h.reverts >= fightReverts {
			if fights.add(e.manager, e.application, e.selector) {
				metrics.Fights.WithLabelValues(metrics.ManagerLabel(e.manager)).Inc()
			}
			if now.Sub(h.reported) > fightPause {
				due[e.manager], h.reported = true, now
			}
		}
		r.reverts[e] = h
	}

	var messages []string
	for _, manager := range slices.Sorted(maps.Keys(due)) {
		paths, applications := fights[manager].words()
		messages = append(messages, fmt.Sprintf("manager %s keeps editing %s in %s, and is reverted each time; to keep its edits, add to the annotation %s: %s",
			globalignore.Quote(manager), paths, applications, envconfig.RulesAnnotation, ruleFor(manager, fights[manager].paths)))
	}
	r.emit(set, corev1.EventTypeWarning, reasonFight, some(messages, "; "))
}

// selectorOf returns the narrowest pointer that keeps a field however its lists change. Where that
// takes an element's name, it returns a jq expression.
func selectorOf(field *tree.Node) string {
	var pointer, jq strings.Builder
	named := false
	for depth := 1; depth <= field.Depth && !field.Ancestor(depth).IsOrder(); depth++ {
		switch n := field.Ancestor(depth); {
		case n.Element == nil:
			pointer.WriteString("/" + globalignore.EscapeKey(n.Key))
			if strings.Trim(n.Key, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" && n.Key != "" {
				jq.WriteString("." + n.Key)
			} else {
				jq.WriteString("[" + asJSON(n.Key) + "]")
			}
		case n.IsNamed() && n.Identity().IsString:
			named = true
			jq.WriteString("[] | select(startswith(" + asJSON(n.Identity().Text) + "))")
		case n.IsNamed():
			named = true
			jq.WriteString("[] | select(.name == " + asJSON(n.Identity().Text) + ")")
		case n.IsSource() || n.Identity().IsString: // a plain string is a value, which events leave out
			pointer.WriteString("/*")
			jq.WriteString("[]")
		default:
			pointer.WriteString("/" + strconv.Itoa(n.Identity().Occurrence))
			jq.WriteString("[" + strconv.Itoa(n.Identity().Occurrence) + "]")
		}
	}
	if named {
		return jq.String()
	}
	return pointer.String()
}

// ruleFor returns the rule that keeps a manager's edits to some fields, as JSON, which is YAML too.
func ruleFor(manager string, selectors []string) string {
	const mostFields = 50
	var rule struct {
		JSONPointers      []string `json:"jsonPointers,omitempty"`
		JQPathExpressions []string `json:"jqPathExpressions,omitempty"`
		OnlyWhenSetBy     []string `json:"onlyWhenSetBy,omitempty"`
		OnlyEdits         bool     `json:"onlyEdits,omitempty"`
	}
	for _, selector := range selectors[:min(len(selectors), mostFields)] {
		if strings.HasPrefix(selector, "/") {
			rule.JSONPointers = append(rule.JSONPointers, selector)
		} else {
			rule.JQPathExpressions = append(rule.JQPathExpressions, selector)
		}
	}
	if rule.OnlyEdits = manager == ledger.Unknown; !rule.OnlyEdits {
		rule.OnlyWhenSetBy = []string{glob.QuoteMeta(manager)}
	}
	return "[" + asJSON(rule) + "]"
}

func asJSON[T any](value T) string {
	text, _ := json.Marshal(value) // of strings
	return string(text)
}
