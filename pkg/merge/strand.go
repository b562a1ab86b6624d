package merge

import (
	"slices"
	"sync"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// stranding returns the test for an entry whose rule has gone. A rule that is still there as it was,
// and merely no longer applies, strands nothing.
func stranding(global globalignore.Policy, own []*globalignore.Rule, options Options) func(*ledger.Entry) bool {
	hashes := sync.OnceValue(func() map[string]bool {
		all := map[string]bool{}
		for _, rule := range slices.Concat(global.Rules, own) {
			for _, item := range rule.Items() {
				all[rule.Hash(item)] = true
			}
		}
		return all
	})
	return func(entry *ledger.Entry) bool {
		if entry.OwnRule && !options.GlobalRulesOutdated || !entry.OwnRule && global.RevertOnRuleRemoval {
			return false
		}
		return entry.Stranded || !hashes()[entry.RuleHash]
	}
}

// strand keeps an edit that no rule keeps, if that is because its rule has gone.
func (r *round) strand(n *tree.Node) {
	v := r.verdict(n)
	entry := v.edit.Entry
	if entry == nil || r.foreign || r.strands == nil || !r.strands(entry) || r.isExcepted(n) {
		return
	}
	switch v.guard = r.forbids(n, reach{}); {
	case v.guard != "":
	case r.isPast(entry.Until):
		v.end = Expired
	case !entry.Subtree && entry.Template != v.edit.At.BaseDigest():
		v.end = TemplateChanged
	default:
		v.stranded, v.until = true, entry.Until
	}
}

func (r *round) isExcepted(n *tree.Node) (excepted bool) {
	for _, path := range r.except {
		visit(r.root, path, func(above *tree.Node) { excepted = excepted || n.Ancestor(above.Depth) == above })
	}
	return excepted
}
