package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/gobwas/glob"
	corev1 "k8s.io/api/core/v1"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// An edit is a fight once it has been reverted this often, with no longer pause than fightPause.
const (
	fightReverts = 3
	fightPause   = 15 * time.Minute
)

type edit struct{ application, manager, field string }

type history struct {
	reverts        int
	last, reported time.Time
}

// reportFights warns of reverted edits that keep coming back.
func (r *Reporter) reportFights(p *pass.Pass, edits []edit) {
	now := time.Now()
	maps.DeleteFunc(r.reverts, func(_ edit, h history) bool { return now.Sub(h.last) > fightPause })
	fights := findings{}
	fields, due := map[string][]string{}, map[string]bool{}
	for _, e := range edits {
		h := r.reverts[e]
		if h.reverts, h.last = h.reverts+1, now; h.reverts >= fightReverts {
			if fights.add(e.manager, e.application, e.field) {
				metrics.Fights.WithLabelValues(metrics.ManagerLabel(e.manager)).Inc()
			}
			if !slices.Contains(fields[e.manager], e.field) {
				fields[e.manager] = append(fields[e.manager], e.field)
			}
			if now.Sub(h.reported) > fightPause {
				due[e.manager], h.reported = true, now
			}
		}
		r.reverts[e] = h
	}

	var messages []string
	for _, manager := range slices.Sorted(maps.Keys(due)) {
		messages = append(messages, fmt.Sprintf("manager %s keeps editing %s in %s, and is reverted each time; to keep its edits, add to the annotation %s: %s",
			globalignore.Quote(manager), some(fights[manager].paths, ", "), some(fights[manager].applications, ", "),
			envconfig.RulesAnnotation, ruleFor(manager, fields[manager])))
	}
	if messages != nil {
		r.emit(p, corev1.EventTypeWarning, reasonFight, some(messages, "; "))
	}
}

// ruleFor returns the rule that keeps a manager's edits to some fields, as JSON, which is YAML too.
func ruleFor(manager string, fields []string) string {
	const mostFields = 50
	rule := struct {
		JSONPointers  []string `json:"jsonPointers"`
		OnlyWhenSetBy []string `json:"onlyWhenSetBy,omitempty"`
	}{JSONPointers: fields[:min(len(fields), mostFields)]}
	if manager != merge.UnknownManager {
		rule.OnlyWhenSetBy = []string{glob.QuoteMeta(manager)}
	}
	text, _ := json.Marshal(rule) // strings
	return "[" + string(text) + "]"
}
