package inspect

import (
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Rule names the item of a rule that keeps a field. Of a rule that has gone, only the ID is known.
type Rule struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	// Item is the pointer, expression or manager.
	Item string `json:"item"`

	name string
}

func itemOf(rule *globalignore.Rule, item string) *Rule {
	return &Rule{rule.ID, rule.Source, item, item + " in " + rule.String()}
}

// ruleOf returns nil for a difference that is not kept.
func ruleOf(d merge.Difference) *Rule {
	switch {
	case d.Rule != nil:
		return itemOf(d.Rule, d.Item)
	case d.Entry != nil:
		return &Rule{ID: d.Entry.Rule, name: "rule " + d.Entry.Rule + ", which is gone or has changed"}
	default:
		return nil
	}
}

func (r *Rule) String() string { return r.name }

func pathOf(n *tree.Node) string {
	if n.IsOrder() {
		return n.Pointer() + " (order)"
	}
	return n.Pointer()
}

// managersOf returns who made a difference, if anyone is known to have.
func managersOf(d merge.Difference) []string {
	switch {
	case d.Entry != nil:
		return []string{d.Entry.By}
	case d.IsEdit():
		return []string{d.Edit.By}
	default:
		return nil
	}
}
