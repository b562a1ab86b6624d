package pass

import (
	"cmp"
	"slices"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
)

// HoldReason is the reason of the ErrorOccurred condition of a set whose updates are held.
const HoldReason = "UpdatesHeld"

// A problem is something wrong that the reconciler does not learn of, as it would then stop short
// of the rest of its work. It is laid over the conditions that the reconciler writes.
type problem struct {
	reason string
	// prefix starts the message, and so tells it from the reconciler's own.
	prefix string
	cause  func(*Pass) error
}

var problems = []problem{
	{HoldReason, "updates are held: ", func(p *Pass) error { return p.Hold }},
	{"UnknownGenerator", "no Application is deleted: ", func(p *Pass) error { return p.NoDeletes }},
	{"UnreadableApplication", "an Application is left alone: ", func(p *Pass) error { return p.unreadable }},
	{v1alpha1.ApplicationSetReasonUpdateApplicationError, "an update is put off: ", (*Pass).contention},
}

// HoldMessage words a pass's Hold, which must not be nil, for conditions and events.
func (p *Pass) HoldMessage() string { return problems[0].prefix + p.Hold.Error() }

// showProblems puts the pass's problems in a status, after the reconciler's error if it has one.
// Stored is the status that the cluster has.
func (p *Pass) showProblems(status, stored *v1alpha1.ApplicationSetStatus) {
	var reason string
	var messages []string
	for _, problem := range problems {
		if err := problem.cause(p); err != nil {
			reason, messages = cmp.Or(reason, problem.reason), append(messages, problem.prefix+err.Error())
		}
	}
	if messages == nil {
		return
	}
	for _, condition := range status.Conditions {
		if condition.Type == v1alpha1.ApplicationSetConditionErrorOccurred && condition.Status == v1alpha1.ApplicationSetConditionStatusTrue {
			if own := withoutProblems(condition.Message); own != "" {
				reason, messages = condition.Reason, slices.Insert(messages, 0, own)
			}
		}
	}

	message := strings.Join(messages, "; ")
	setConditions(status, stored, v1alpha1.ApplicationSetCondition{
		Type: v1alpha1.ApplicationSetConditionErrorOccurred, Status: v1alpha1.ApplicationSetConditionStatusTrue, Reason: reason, Message: message,
	}, v1alpha1.ApplicationSetCondition{
		Type: v1alpha1.ApplicationSetConditionResourcesUpToDate, Status: v1alpha1.ApplicationSetConditionStatusFalse,
		Reason: v1alpha1.ApplicationSetReasonErrorOccurred, Message: message,
	})
}

// withoutProblems returns the reconciler's own part of a message.
func withoutProblems(message string) string {
	message = "; " + message
	for _, problem := range problems {
		message, _, _ = strings.Cut(message, "; "+problem.prefix)
	}
	return strings.TrimPrefix(message, "; ")
}

// setConditions leaves the time of a condition as it is stored while its message stays the same.
func setConditions(status, stored *v1alpha1.ApplicationSetStatus, conditions ...v1alpha1.ApplicationSetCondition) {
	evaluated := map[v1alpha1.ApplicationSetConditionType]bool{}
	for i := range conditions {
		evaluated[conditions[i].Type] = true
		for _, old := range stored.Conditions {
			if old.Type == conditions[i].Type && old.Message == conditions[i].Message {
				conditions[i].LastTransitionTime = old.LastTransitionTime
			}
		}
	}
	status.SetConditions(conditions, evaluated)
}
