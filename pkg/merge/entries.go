package merge

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// entries returns one for each difference that the round keeps, and the numbers of the sources in
// their addresses. Those are the sources' positions, so that people can read them.
func (r *round) entries() ([]ledger.Entry, tree.Sources) {
	var nodes []*tree.Node
	var entries []ledger.Entry
	var collect func(n *tree.Node)
	collect = func(n *tree.Node) {
		// A map that someone removed is one entry, whatever the template has in it.
		removed := !n.InLive && !r.present(n) && (n.IsValue() || r.verdict(n).isEdit())
		if r.verdict(n).kept() && (removed || n.IsValue() && n.InLive) {
			if nodes, entries = append(nodes, n), append(entries, r.entry(n)); removed {
				return
			}
		}
		for _, child := range n.Children {
			collect(child)
		}
	}
	collect(r.root)

	sources := r.root.NumberSources(nil)
	for i, n := range nodes {
		entries[i].Address = n.Address()
	}
	return entries, sources
}

// entry describes a kept node, but for its address.
func (r *round) entry(n *tree.Node) ledger.Entry {
	v := r.verdict(n)
	e := ledger.Entry{Live: n.LiveDigest(), Template: n.BaseDigest(), Began: n.BaseDigest()}
	earlier, at := v.edit.Entry, v.edit.At
	if v.stranded {
		e.Terms = earlier.Terms
		e.Stranded, e.Subtree, e.AnyValue = true, false, false
	} else {
		e.Rule, e.RuleHash, e.OwnRule, e.Until = v.rule.ID, v.rule.Hash(v.item), !v.rule.global, v.until
		// A webhook may stamp a new value on each write, that of the ledger too.
		e.AnyValue = v.anyValue || v.edit.By == ledger.Unknown && !v.edit.Presumed
		e.Notice = v.isEdit() && slices.ContainsFunc(v.reaches, func(other reach) bool {
			return other.rule.Notice && (other.selector != nil && !other.rule.OnlyEdits || other.trusts(v.edit) != "")
		})
	}
	e.By, e.Since, e.Presumed = v.edit.By, v.edit.Since, v.edit.Presumed
	if e.By == "" {
		e.By, e.Since = ledger.Template, r.live.Now
	}

	// An entry that is not written again for a new value goes on from the one that is stored.
	if stored := r.live.Record.Entry(n.Address()); earlier == nil && stored != nil && stored.By == e.By && e.AnyValue {
		earlier, at = stored, n
	}
	if earlier != nil && !earlier.Subtree && earlier.Began != at.BaseDigest() {
		e.Began = earlier.Began
	}
	e.HeldBack = e.By == ledger.Template || e.Began != e.Template
	return e
}

// notice words the entries that ask for it, for Argo CD's UI. It names no values.
func notice(entries []ledger.Entry) string {
	const shown, minutes = 500, "2006-01-02 15:04 UTC" // the UI cuts off the rest
	var lines []string
	for _, e := range entries {
		if e.Notice {
			layout := minutes
			if e.AnyValue && e.Live != tree.Absent { // its time moves on with edits that must cost no write
				layout = time.DateOnly
			}
			line := fmt.Sprintf("%s, by %s since %s", e.Address, e.By, e.Since.UTC().Format(layout))
			if !e.Until.IsZero() {
				line += ", until " + e.Until.UTC().Format(minutes)
			}
			lines = append(lines, line)
		}
	}
	if lines == nil {
		return ""
	}
	slices.Sort(lines)
	text := tree.NoticePrefix + lines[0]
	for i := 1; i < len(lines); i++ {
		if len(text)+len(lines[i])+len("; ; and 9999 more") > shown {
			return fmt.Sprintf("%s; and %d more", text, len(lines)-i)
		}
		text += "; " + lines[i]
	}
	return strings.ToValidUTF8(text[:min(len(text), shown)], "")
}
