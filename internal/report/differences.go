package report

import (
	"cmp"
	"fmt"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	corev1 "k8s.io/api/core/v1"

	"github.com/appset-ext/appset-ext/internal/metrics"
	"github.com/appset-ext/appset-ext/internal/pass"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
	"github.com/appset-ext/appset-ext/pkg/merge"
)

// news is what became of the differences of some Applications.
type news struct {
	reverted, released, expired, ended findings
	heldBack, stranded, badReleases    findings
	reverts                            []revert
}

func (r *Reporter) reportDifferences(set *v1alpha1.ApplicationSet, items []*pass.Item) {
	var n news
	for _, item := range items {
		// What was not written is told of when it is.
		if item.Held != nil || item.Result.Changed && !item.Updated {
			continue
		}
		if err := item.Result.BadRelease; err != nil {
			n.badReleases.add(err.Error(), item.Generated.Name, "")
		}
		for _, d := range item.Result.Differences {
			if d.Entry != nil {
				n.addKept(item.Generated.Name, d)
			} else {
				n.addGone(item.Generated.Name, d)
			}
		}
	}

	r.emit(set, corev1.EventTypeNormal, reasonReverted, n.reverted.message("reverted an edit by manager %s to %s in %s"))
	r.emit(set, corev1.EventTypeNormal, reasonReleased, n.released.message("%sreleased %s in %s"))
	r.emit(set, corev1.EventTypeWarning, reasonBadRelease, n.badReleases.message("released nothing in %[3]s: %[1]s"))
	r.emit(set, corev1.EventTypeNormal, reasonExpired, n.expired.message("an edit by manager %s to %s in %s has expired"))
	r.emit(set, corev1.EventTypeNormal, reasonEnded, n.ended.message("a kept edit to %[2]s in %[3]s has ended: %[1]s"))
	r.emit(set, corev1.EventTypeNormal, reasonHeldBack, n.heldBack.message("%s keeps %s from following the template in %s"))
	if message := n.stranded.message("rule %s is gone or has changed, and its edits to %s in %s are stranded"); message != "" {
		r.emit(set, corev1.EventTypeWarning, reasonStranded,
			fmt.Sprintf("%s; they stay until a rule keeps them again, or: appset-ext release -n %s --appset %s --stranded", message, set.Namespace, set.Name))
	}
	r.reportFights(set, n.reverts)
}

// addKept notes a difference that has only now become stranded, or held back.
func (n *news) addKept(name string, d merge.Difference) {
	before := cmp.Or(d.Edit.Entry, &ledger.Entry{})
	switch {
	case d.Entry.Stranded && !before.Stranded:
		n.stranded.add(globalignore.Quote(d.Entry.Rule), name, d.Pointer())
	case d.Rule != nil && d.Entry.HeldBack && (d.Edit.Entry == nil && d.Entry.By == ledger.Template || d.Edit.Entry != nil && before.Template != d.Edit.At.BaseDigest()):
		n.heldBack.add(fmt.Sprintf("%s (%s)", d.Rule, globalignore.Quote(d.Item)), name, d.Pointer())
	}
}

// addGone notes a difference that was not kept, unless it was only the template that changed.
func (n *news) addGone(name string, d merge.Difference) {
	switch {
	case d.End == merge.Released && (d.Edit.By != "" || d.Ends):
		n.released.add("", name, d.Pointer())
	case d.End == merge.Expired:
		n.expired.add(globalignore.Quote(d.Edit.By), name, d.Pointer())
	case d.Ends && (d.Guard != "" || d.End == merge.TemplateChanged || !d.IsEdit()):
		n.ended.add(cmp.Or(d.Guard, string(d.End), "what it was in has left the template"), name, d.Pointer())
	case d.IsEdit() && d.End == merge.NotEnded && !d.Edit.Stale:
		if n.reverted.add(globalignore.Quote(d.Edit.By), name, d.Pointer()) {
			metrics.Reverts.WithLabelValues(metrics.ManagerLabel(d.Edit.By)).Inc()
		}
		if d.Guard == "" {
			n.reverts = append(n.reverts, revert{name, d.Edit.By, selectorOf(d.Node)})
		}
	}
}
