package globalignore

import (
	"crypto/sha256"
	"encoding/hex"
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/gobwas/glob"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/appset-ext/appset-ext/pkg/ledger"
)

// OwnManager is the field manager that the controller writes as. No rule matches it.
const OwnManager = ledger.Controller

// A Policy is the global configuration. The zero value has no rules and allows overrides.
type Policy struct {
	Rules []*Rule
	// ForbidOverride is true when some source sets allowOverride to false.
	ForbidOverride bool
	// RevertOnRuleRemoval is true when some source sets onRuleRemoval to revert.
	RevertOnRuleRemoval bool
}

// A Rule is a compiled [Spec]. It is immutable and safe for concurrent use.
type Rule struct {
	ID       string
	Source   string
	Enforced bool
	// Stock marks a rule from spec.ignoreApplicationDifferences.
	Stock bool

	Selectors     []*Selector
	Managers      Managers
	OnlyWhenSetBy Managers
	Except        []Path

	// OnlyEdits is true if the Selectors keep only edits, for whichever of the spec's reasons.
	OnlyEdits            bool
	ExpiresAfter         time.Duration
	UntilTemplateChanges bool
	Notice               bool

	name, applicationSet, project *glob.Pattern
	labels                        labels.Selector
	line                          int
	exactName, terms              string
}

func (r *Rule) String() string {
	if isWholeSource(r.ID) {
		return r.Source
	}
	return "rule " + r.ID + " of " + r.Source
}

// Fault returns a fault about one of the rule's items.
func (r *Rule) Fault(text, problem, fix string) Fault {
	return locate(Fault{Problem: problem, Fix: fix}, r.Source, r.ID, r.line, text)
}

// Hash identifies one of the rule's pointers, expressions or managers, together with the rule's scope
// and options. It stays the same when the rule is renamed, is moved, or gains other items.
func (r *Rule) Hash(item string) string {
	sum := sha256.Sum256([]byte(r.terms + " " + item))
	return hex.EncodeToString(sum[:4])
}

// Items returns the rule's pointers, expressions and managers, as typed.
func (r *Rule) Items() []string {
	var items []string
	for _, selector := range r.Selectors {
		items = append(items, selector.Text)
	}
	for _, manager := range r.Managers {
		items = append(items, manager.String())
	}
	return items
}

// AppliesToSet reports whether the rule's scope includes an ApplicationSet.
func (r *Rule) AppliesToSet(set *v1alpha1.ApplicationSet, controllerNamespace string) bool {
	switch {
	case r.applicationSet == nil:
		return true
	case strings.Contains(r.applicationSet.String(), "/"):
		return r.applicationSet.Match(set.Namespace + "/" + set.Name)
	default:
		return set.Namespace == controllerNamespace && r.applicationSet.Match(set.Name)
	}
}

// AppliesTo reports whether the rule's scope includes an Application. Give it the generated one:
// whoever can edit the live one could otherwise choose its rules.
func (r *Rule) AppliesTo(generated *v1alpha1.Application) bool {
	return (r.exactName == "" || r.exactName == generated.Name) &&
		(r.name == nil || r.name.Match(generated.Name)) &&
		(r.project == nil || r.project.Match(generated.Spec.GetProject())) &&
		(r.labels == nil || r.labels.Matches(labels.Set(generated.Labels)))
}

// Managers is a list of field managers' names or globs.
type Managers []*glob.Pattern

// Match reports whether a manager is listed.
func (m Managers) Match(manager string) bool {
	return manager != OwnManager && slices.ContainsFunc(m, func(p *glob.Pattern) bool { return p.Match(manager) })
}
