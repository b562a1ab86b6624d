// Package report tells people what the controller did: events and a condition on the ApplicationSet,
// logs and metrics. It names paths and managers, never the values of fields.
package report

import (
	"slices"
	"sync"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	log "github.com/sirupsen/logrus"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/tools/record"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// The reasons of events on an ApplicationSet.
const (
	reasonRuleWarning = "IgnoreRuleWarning"
	reasonReverted    = "EditReverted"
	reasonFight       = "EditFight"
	reasonExpired     = "EditExpired"
	reasonEnded       = "EditEnded"
	reasonReleased    = "EditReleased"
	reasonBadRelease  = "InvalidRelease"
	reasonStranded    = "EditsStranded"
	reasonHeldBack    = "TemplateChangeHeldBack"
)

// A Reporter reports on one ApplicationSet, and remembers enough not to repeat itself.
// It is safe for concurrent use.
type Reporter struct {
	recorder record.EventRecorder
	key      types.NamespacedName

	mu       sync.Mutex
	warnings globalignore.Faults // those that stand
	hold     string
	reverts  map[revert]history
	swept    time.Time // when old reverts were last dropped
}

// New returns the reporter of an ApplicationSet.
func New(recorder record.EventRecorder, key types.NamespacedName) *Reporter {
	return &Reporter{recorder: recorder, key: key, reverts: map[revert]history{}}
}

// Close takes a deleted ApplicationSet out of the metrics.
func (r *Reporter) Close() { metrics.Held.DeleteLabelValues(r.key.Namespace, r.key.Name) }

// Pass reports on a pass that has run.
func (r *Reporter) Pass(p *pass.Pass) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warn(p.Set, p.Faults.Warnings(), p.Items)

	if p.Hold == nil {
		r.hold = ""
		metrics.Held.DeleteLabelValues(r.key.Namespace, r.key.Name)
	} else {
		if p.HoldMessage() != r.hold {
			r.hold = p.HoldMessage()
			r.emit(p.Set, corev1.EventTypeWarning, pass.HoldReason, r.hold)
		}
		held := slices.DeleteFunc(slices.Clone(p.Items), func(item *pass.Item) bool { return item.Held == nil })
		metrics.Held.WithLabelValues(r.key.Namespace, r.key.Name).Set(float64(len(held)))
	}
	r.reportDifferences(p.Set, p.Items)
}

// Application reports on one that was kept between passes.
func (r *Reporter) Application(set *v1alpha1.ApplicationSet, item *pass.Item) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.warn(set, slices.Clip(r.warnings), []*pass.Item{item})
	r.reportDifferences(set, []*pass.Item{item})
}

// warn adds the rules that were skipped for some Applications to the warnings, and tells of them all if they have changed.
func (r *Reporter) warn(set *v1alpha1.ApplicationSet, warnings globalignore.Faults, items []*pass.Item) {
	for _, item := range items {
		for _, fault := range item.Result.Skipped {
			if !slices.Contains(warnings, fault) {
				warnings = append(warnings, fault)
			}
		}
	}
	if !slices.Equal(warnings, r.warnings) {
		r.warnings = warnings
		r.emit(set, corev1.EventTypeWarning, reasonRuleWarning, warnings.Error())
	}
}

// emit makes an event and a line in the log, unless the message is empty.
func (r *Reporter) emit(set *v1alpha1.ApplicationSet, eventType, reason, message string) {
	if message == "" {
		return
	}
	r.recorder.Event(set, eventType, reason, message)
	level := log.InfoLevel
	if eventType == corev1.EventTypeWarning {
		level = log.WarnLevel
	}
	log.WithFields(log.Fields{"applicationset": r.key, "reason": reason}).Log(level, message)
}
