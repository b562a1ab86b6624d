package ledger

import (
	"time"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// Names that stand where a manager's would.
const (
	// Controller is the field manager that the controller writes as.
	Controller = "argocd-applicationset-controller"
	// Unknown made an edit that Kubernetes names no manager for: a removed key, or a webhook's mutation.
	Unknown = "(unknown)"
	// Template marks a kept difference that nobody made: the template has moved on.
	Template = "(template)"
)

// An Entry is one kept difference between an Application and its template.
type Entry struct {
	// Address is the field, as package tree writes it.
	Address string
	Terms
	// Live and Template are the digests of the field's two values. Began is the template's at the
	// time of the edit.
	Live, Template, Began tree.Digest
}

// Terms say who made an edit and what keeps it. The fields of one write mostly share them.
type Terms struct {
	By    string    `json:"by"`
	Since time.Time `json:"since"`
	// Until is when the edit expires, unless it is zero.
	Until time.Time `json:"until,omitzero"`

	// Rule is the id of the rule that keeps the field, or last kept it. RuleHash tells whether that
	// rule is still as it was, and OwnRule that it is the ApplicationSet's and not a global one.
	Rule     string `json:"rule"`
	RuleHash string `json:"ruleHash"`
	OwnRule  bool   `json:"ownRule,omitempty"`

	// HeldBack is true if the template has changed the field since the edit.
	HeldBack bool `json:"heldBack,omitempty"`
	// Stranded is true if the rule is gone.
	Stranded bool `json:"stranded,omitempty"`
	// Notice is true if the edit is shown in Argo CD's UI.
	Notice bool `json:"notice,omitempty"`
	// AnyValue is true if the entry is not written again for each new value, so Live may be out of date.
	AnyValue bool `json:"anyValue,omitempty"`
	// Presumed is true if the author's name was lost with a ledger. Every manager rule trusts such an edit.
	Presumed bool `json:"presumed,omitempty"`
	// Subtree is true if the entry stands for all that differs beneath it, as there was no room for more.
	Subtree bool `json:"subtree,omitempty"`
}

// saysTheSame reports whether an entry need not be written in place of a stored one.
func (e Entry) saysTheSame(stored Entry) bool {
	if e.AnyValue && e.Live != tree.Absent && stored.Live != tree.Absent {
		stored.Live, stored.Since, stored.Until = e.Live, e.Since, e.Until
	}
	return e == stored
}

// An Edit is a change to a field that the controller did not ask for.
type Edit struct {
	// By is a manager, Unknown, or for a difference that has an entry but is no edit, Template.
	By    string
	Since time.Time
	// At is the node that was edited. It may lie above the one that was asked about.
	At *tree.Node
	// Entry is nil for an edit that has yet to be written down.
	Entry *Entry

	// Presumed is as in [Terms].
	Presumed bool
	// Unsure is true if there was no baseline, so that it may be the template that changed.
	Unsure bool
	// Stale is true if a tool only wrote back what it had read before the controller's update.
	Stale bool
	// Unsets is true if the edit removed an earlier one, and nothing else.
	Unsets bool

	// Was is what the edit replaced, or nil if that was not seen. See [Record.Undo].
	Was *tree.Value
	// Restored is true if a later edit was undone to get back to this one, and UnsetBy is the later
	// one's manager if it was one that Unsets.
	Restored bool
	UnsetBy  string
}

// toSeconds is the precision of managedFields, and of the ledger.
func toSeconds(t time.Time) time.Time { return t.UTC().Truncate(time.Second) }
