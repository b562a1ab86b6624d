package report

import (
	"maps"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
)

// HeldBackCondition is the type of the condition that a set has while changes of its template are held back.
const HeldBackCondition v1alpha1.ApplicationSetConditionType = "TemplateChangesHeldBack"

// HeldBackMessage words that condition, from the records of a set's Applications. It is "" if nothing is held back.
func HeldBackMessage(records map[string]*ledger.Record) string {
	var all findings
	for _, name := range slices.Sorted(maps.Keys(records)) {
		for _, e := range records[name].Entries() {
			if e.HeldBack {
				all.add(globalignore.Quote(e.Rule), name, e.Address)
			}
		}
	}
	return all.message("rule %s keeps %s from following the template in %s")
}

// ShownHeldBack returns the message that a set has.
func ShownHeldBack(set *v1alpha1.ApplicationSet) string {
	for _, condition := range set.Status.Conditions {
		if condition.Type == HeldBackCondition {
			return condition.Message
		}
	}
	return ""
}

// ShowHeldBack gives a set the condition, or with "" takes it away, and reports whether that is a change.
func ShowHeldBack(set *v1alpha1.ApplicationSet, message string) bool {
	if message == ShownHeldBack(set) {
		return false
	}
	var conditions []v1alpha1.ApplicationSetCondition
	if message != "" {
		conditions = append(conditions, v1alpha1.ApplicationSetCondition{
			Type: HeldBackCondition, Status: v1alpha1.ApplicationSetConditionStatusTrue, Reason: reasonHeldBack, Message: message,
		})
	}
	set.Status.SetConditions(conditions, map[v1alpha1.ApplicationSetConditionType]bool{HeldBackCondition: true})
	return true
}

// ChangesHeldBack reports whether keeping an Application may have changed its set's message.
func ChangesHeldBack(item *pass.Item) bool {
	heldBack := func(entries []ledger.Entry) (fields []string) {
		for _, e := range entries {
			if e.HeldBack {
				fields = append(fields, e.Address, e.Rule)
			}
		}
		return fields
	}
	return !slices.Equal(heldBack(item.Entries), heldBack(item.Result.Record.Entries()))
}
