package inspect

import (
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/internal/terminal"
	"github.com/appset-ext/appset-ext/pkg/merge"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A Kept is a live value that differs from the template, and that a rule keeps or kept.
type Kept struct {
	Application string         `json:"application"`
	Path        string         `json:"path"`
	Live        terminal.Value `json:"live,omitempty"`
	Template    terminal.Value `json:"template,omitempty"`
	Rule        *Rule          `json:"rule"`
	Managers    []string       `json:"managers,omitempty"`
}

func keptOf(item *pass.Item, d merge.Difference) Kept {
	return Kept{
		item.Live.Key().String(), pathOf(d.Node), terminal.ValueOf(d.Live, d.InLive), terminal.ValueOf(d.Base, d.InBase), ruleOf(d), managersOf(d),
	}
}

// noteKept adds the changes of the template that a pass holds back, and the edits that it leaves stranded.
func (plan *Plan) noteKept(p *pass.Pass) {
	for _, item := range p.Items {
		for _, d := range item.Result.Differences {
			if d.Entry != nil && d.Entry.HeldBack {
				plan.HeldBack = append(plan.HeldBack, keptOf(item, d))
			}
			if d.Entry != nil && d.Entry.Stranded {
				plan.Stranded = append(plan.Stranded, keptOf(item, d))
			}
		}
	}
}

// noteLost adds what is kept in a pass over things as they are, and what the planned writes replace.
func (plan *Plan) noteLost(now *pass.Pass) {
	for _, w := range plan.Writes {
		item := now.Item(w.name)
		if item == nil || len(item.Result.Differences) == 0 {
			continue
		}
		// With sources numbered by their live positions in both trees, one field has one address.
		item.Result.Differences[0].Ancestor(0).NumberSources(nil)
		written, above := map[string]bool{}, map[string]bool{}
		for _, n := range w.changed {
			written[n.Address()] = true
			for address := range tree.Lineage(n.Address()) {
				above[address] = true
			}
		}
		for _, d := range item.Result.Differences {
			replaced := w.Action == actionDelete || above[d.Node.Address()]
			for address := range tree.Lineage(d.Node.Address()) {
				replaced = replaced || written[address]
			}
			if d.Entry != nil && replaced {
				plan.Lost = append(plan.Lost, keptOf(item, d))
			}
		}
	}
}
