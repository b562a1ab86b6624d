package globalignore

import (
	"fmt"
	"time"
)

// A Spec is a rule as someone typed it. It needs at least one of the three lists, which add up.
// An empty scope field matches every Application.
type Spec struct {
	// ID names the rule in events, metrics and reports.
	ID string
	// Source names the key, flag, variable or annotation that holds the rule.
	Source string
	// Line is where the rule starts within its source, from 1. Zero means unknown.
	Line int

	// Name is a glob of Application names.
	Name string
	// ApplicationSet is a glob of namespace/name. A bare name is in the controller's namespace.
	ApplicationSet string
	// Project is a glob of project names.
	Project string
	// Selector is a label selector in kubectl's syntax.
	Selector string

	JSONPointers      []string
	JQPathExpressions []string
	// ManagedFieldsManagers holds names or globs of field managers whose edits are kept.
	ManagedFieldsManagers []string

	// OnlyWhenSetBy, unless empty, keeps a selected field only while one of these managers set it.
	OnlyWhenSetBy []string
	// Except holds pointers that the rule does not reach.
	Except []string
	// Enforced keeps an ApplicationSet from excepting the rule.
	Enforced bool

	// OnlyEdits makes pointers and expressions keep edits, removals too, and not whatever is live: a
	// field that nobody has edited follows the template. The next two fields imply it.
	OnlyEdits bool
	// ExpiresAfter, unless zero, ends an edit this long after the latest one to its field.
	ExpiresAfter time.Duration
	// UntilTemplateChanges ends an edit when the template changes its field.
	UntilTemplateChanges bool
	// Notice shows the edit on the Application in Argo CD's UI.
	Notice bool
}

// Limits on configuration. They hold for the global rules together, and for each ApplicationSet's.
const (
	// MaxRules is the most scoped rules.
	MaxRules = 500
	// MaxItems is the most pointers, expressions and manager names, over all rules.
	MaxItems = 5000
	// MaxLength is the longest pointer, expression or selector, in bytes.
	MaxLength = 4096
	// MaxNesting is the deepest nesting of brackets in an expression.
	MaxNesting = 32
)

func (s Spec) items() int {
	return len(s.JSONPointers) + len(s.JQPathExpressions) + len(s.ManagedFieldsManagers) + len(s.OnlyWhenSetBy) + len(s.Except)
}

// terms words all that decides where and how long the rule's items keep something. Ledgers store its
// hash, so a change to the wording makes every rule look new for one pass.
func (s Spec) terms() string {
	return fmt.Sprintf("%q %q %q %t %d %t", []string{s.Name, s.ApplicationSet, s.Project, s.Selector}, s.OnlyWhenSetBy, s.Except,
		s.OnlyEdits, s.ExpiresAfter, s.UntilTemplateChanges)
}
