// Package report tells people what passes did: events on the ApplicationSet, logs and metrics.
// It names paths and managers, never the values of fields.
package report

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// The reasons of events on an ApplicationSet.
const (
	reasonRuleWarning = "IgnoreRuleWarning"
	reasonReverted    = "EditReverted"
	reasonFight       = "EditFight"
	reasonHeldBack    = "TemplateChangeHeldBack"
)

// A Reporter reports on one ApplicationSet, and remembers enough not to repeat itself.
type Reporter struct {
	recorder record.EventRecorder
	key      types.NamespacedName

	// Only a pass touches these, and a set has one at a time.
	said       map[string]string                // the last message of each standing reason
	previous   map[string]*v1alpha1.Application // what each live Application was last brought in line with
	reverts    map[edit]history
	generation int64

	mu   sync.Mutex
	kept map[string][]string // rule labels, by Application
}

// New returns the reporter of an ApplicationSet.
func New(recorder record.EventRecorder, key types.NamespacedName) *Reporter {
	return &Reporter{recorder: recorder, key: key, said: map[string]string{}, reverts: map[edit]history{}, kept: map[string][]string{}}
}

// Close takes a deleted ApplicationSet out of the metrics.
func (r *Reporter) Close() {
	r.forgetKept(func(string) bool { return true })
	metrics.Held.DeleteLabelValues(r.key.Namespace, r.key.Name)
}

// Decided counts the kept fields that a pass has found.
func (r *Reporter) Decided(p *pass.Pass, global globalignore.Policy) {
	r.forgetKept(func(name string) bool { return p.Item(name) == nil })
	for _, item := range p.Items {
		if item.Held == nil {
			r.Kept(item.Generated.Name, item.Result, global)
		}
	}
}

// Kept counts the kept fields of one Application. It may be called at any time.
func (r *Reporter) Kept(name string, result merge.Result, global globalignore.Policy) {
	var labels []string
	for _, d := range result.Differences {
		if d.Rule != nil {
			if label := metrics.RuleLabel(d.Rule, slices.Contains(global.Rules, d.Rule)); !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.setKept(name, labels)
}

func (r *Reporter) setKept(name string, labels []string) {
	if slices.Equal(labels, r.kept[name]) {
		return
	}
	for _, label := range r.kept[name] {
		metrics.Kept.WithLabelValues(label).Dec()
	}
	for _, label := range labels {
		metrics.Kept.WithLabelValues(label).Inc()
	}
	if r.kept[name] = labels; labels == nil {
		delete(r.kept, name)
	}
}

func (r *Reporter) forgetKept(gone func(name string) bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for name := range r.kept {
		if gone(name) {
			r.setKept(name, nil)
		}
	}
}

// Finished reports on a pass that has run.
func (r *Reporter) Finished(p *pass.Pass) {
	warnings, held := p.Faults.Warnings(), 0
	for _, item := range p.Items {
		for _, fault := range item.Result.Skipped {
			if !slices.Contains(warnings, fault) {
				warnings = append(warnings, fault)
			}
		}
		if item.Held != nil {
			held++
		}
	}
	r.standing(p, reasonRuleWarning, warnings.Error())
	if p.Hold == nil {
		r.standing(p, pass.HoldReason, "")
		metrics.Held.DeleteLabelValues(r.key.Namespace, r.key.Name)
	} else {
		r.standing(p, pass.HoldReason, p.HoldMessage())
		metrics.Held.WithLabelValues(r.key.Namespace, r.key.Name).Set(float64(held))
	}
	if p.GenerationError == nil {
		r.reportDifferences(p)
	}
}

// standing warns of a state once, when it begins or changes. An empty message ends it.
func (r *Reporter) standing(p *pass.Pass, reason, message string) {
	if r.isNew(reason, message) {
		r.emit(p, corev1.EventTypeWarning, reason, message)
	}
}

func (r *Reporter) isNew(reason, message string) bool {
	last := r.said[reason]
	r.said[reason] = message
	return message != "" && message != last
}

func (r *Reporter) emit(p *pass.Pass, eventType, reason, message string) {
	r.recorder.Event(p.Set, eventType, reason, message)
	level := log.InfoLevel
	if eventType == corev1.EventTypeWarning {
		level = log.WarnLevel
	}
	log.WithFields(log.Fields{"applicationset": r.key, "reason": reason}).Log(level, message)
}

// some names the first few of many things, and counts the rest.
func some(names []string, separator string) string {
	const most = 5
	text := strings.Join(names[:min(len(names), most)], separator)
	if len(names) > most {
		text += fmt.Sprintf(" and %d more", len(names)-most)
	}
	return text
}
