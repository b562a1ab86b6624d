package merge

import (
	"context"
	"slices"
	"time"

	"github.com/gobwas/glob"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// An End is why a difference is not kept, although a rule may reach it.
type End string

// The ways in which an edit ends. A guard is another.
const (
	NotEnded        End = ""
	Released        End = "it is released"
	Expired         End = "it has expired"
	TemplateChanged End = "the template has changed the field"
	Unset           End = "the edit was unset"
	SpeltOutDefault End = "it only spells out a default"
)

// A verdict is what a round has found of one node.
type verdict struct {
	reaches []reach
	edit    ledger.Edit
	pinned  bool // a rule selects the element by its live position, so moving it would lose it

	// A node is kept by a rule's item, or because it is stranded.
	rule     *rule
	item     string
	anyValue bool // the item keeps whatever is live
	stranded bool
	until    time.Time

	// Why it is not.
	guard string
	end   End
}

func (v *verdict) kept() bool { return v.rule != nil || v.stranded }

func (v *verdict) isEdit() bool { return v.edit.By != "" && v.edit.By != ledger.Template }

func (r *round) decide(ctx context.Context) error {
	if r.root.IsLeaf() {
		return nil
	}
	if err := r.findReaches(ctx); err != nil {
		return err
	}
	if r.record != nil {
		r.markReleased()
	}
	for n := range r.root.All {
		r.judge(n)
	}
	r.applyGuards()
	return r.keepWhatStockIgnores(ctx)
}

// judge gives a node the rule that keeps it longest.
func (r *round) judge(n *tree.Node) {
	v := r.verdict(n)
	if v.edit = r.editAt(n); v.end == Released {
		return
	}
	notAnEdit := v.whyNotAnEdit(n)
	keepable := v.isEdit() && !v.edit.Stale && !v.edit.Unsets && notAnEdit == NotEnded
	v.end = notAnEdit
	// A plain path rule keeps what is live. An overwritten value is that only if another rule brings it back.
	isLive := !v.edit.Restored || keepable && slices.ContainsFunc(v.reaches, func(r reach) bool { return r.trusts(v.edit) != "" })

	for _, reach := range v.reaches {
		item, anyValue := "", reach.selector != nil && !reach.rule.OnlyEdits && isLive
		if anyValue {
			item = reach.selector.Text
		} else if keepable {
			item = reach.trusts(v.edit)
		}
		if item == "" {
			continue
		}
		var until time.Time
		if reach.rule.ExpiresAfter > 0 {
			until = v.edit.Since.Add(reach.rule.ExpiresAfter).Truncate(time.Second)
		}
		switch guard := r.forbids(n, reach); {
		case guard != "":
			v.guard = guard
		case r.isPast(until):
			v.end = Expired
		case reach.rule.UntilTemplateChanges && templateMovedOn(v.edit):
			v.end = TemplateChanged
		case v.rule == nil || !v.until.IsZero() && (until.IsZero() || until.After(v.until)):
			v.rule, v.item, v.anyValue, v.until = reach.rule, item, anyValue, until
		}
	}
	if v.rule != nil {
		v.guard, v.end = "", NotEnded
	} else if keepable && v.end == NotEnded && v.guard == "" {
		r.strand(n)
	}
}

func (j *job) isPast(deadline time.Time) bool {
	return !deadline.IsZero() && !j.live.Now.Before(deadline)
}

// templateMovedOn reports whether the template has changed a field since its edit.
func templateMovedOn(edit ledger.Edit) bool {
	return edit.Entry != nil && !edit.Entry.Subtree && edit.Entry.Began != edit.At.BaseDigest()
}

// whyNotAnEdit finds the changes that only give a field back to the template.
func (v *verdict) whyNotAnEdit(n *tree.Node) End {
	// Argo CD's UI writes enabled: true when auto-sync is resumed.
	if !n.InBase && n.Parent != nil && n.Parent.IsAutomated() && n.Live == (n.Key == "enabled") {
		return SpeltOutDefault
	}
	if by := v.edit.UnsetBy; by != "" && (by == ledger.Unknown || by == v.edit.By && v.edit.Entry != nil ||
		slices.ContainsFunc(v.reaches, func(r reach) bool { return r.trusts(ledger.Edit{By: by}) != "" })) {
		return Unset
	}
	return NotEnded
}

// trusts returns the rule's item that keeps an edit for who made it, or "".
func (r reach) trusts(edit ledger.Edit) string {
	match := func(managers globalignore.Managers) int {
		return slices.IndexFunc(managers, func(p *glob.Pattern) bool { return edit.Presumed || edit.By != ledger.Unknown && p.Match(edit.By) })
	}
	switch i := match(r.rule.Managers); {
	case len(r.rule.OnlyWhenSetBy) > 0 && match(r.rule.OnlyWhenSetBy) < 0:
		return ""
	case r.selector != nil && r.rule.OnlyEdits:
		return r.selector.Text
	case i >= 0:
		return r.rule.Managers[i].String()
	default:
		return ""
	}
}
