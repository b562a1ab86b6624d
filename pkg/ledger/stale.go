package ledger

import (
	"slices"
	"strings"
	"time"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A tool such as Image Updater reads an Application, works for a while, and sends back the whole
// spec that it read, with its own change on top. That undoes any update that the controller made in
// between. To tell the undoing from the change, the record has the specs that recent updates replaced.
const (
	staleWindow = 15 * time.Minute
	mostUpdates = 8
)

type update struct {
	at       time.Time
	replaced v1alpha1.ApplicationSpec
}

func unexpired(updates []update, now time.Time) []update {
	i := slices.IndexFunc(updates, func(u update) bool { return now.Sub(u.at) < staleWindow })
	switch {
	case i < 0:
		return nil
	case i > 0:
		return slices.Clone(updates[i:]) // so that the others can be freed
	default:
		return updates
	}
}

// withUpdate returns the recent updates with one more. An Application with no ledger needs none, as
// no rule of its own tells edits apart.
func (r *Record) withUpdate(previous, stored *v1alpha1.Application, now time.Time) []update {
	updates := unexpired(r.updates, now)
	if stored.Annotations[tree.LedgerAnnotation] == "" {
		return nil
	} else if tree.SameSpec(&previous.Spec, &stored.Spec) {
		return updates
	}
	return slices.Concat(updates[max(0, len(updates)-mostUpdates+1):], []update{{now, previous.Spec}})
}

// isPerson reports whether a manager's writes are people's, which are taken as meant.
func isPerson(manager string) bool {
	return manager == "argocd-server" || strings.HasPrefix(manager, "kubectl")
}

// staleAddresses returns the changes of a write that only bring back a spec from before our recent updates.
func (r *Record) staleAddresses(write *tree.Node, previous *v1alpha1.Application, owners *owners) map[string]bool {
	if len(r.updates) == 0 || isPerson(owners.writerOf(write).By) {
		return nil
	}
	changes := map[string]*tree.Node{}
	values := 0
	for n := range write.All {
		if changes[n.Address()] = n; n.IsValue() {
			values++
		}
	}

	var stale map[string]bool
	most, edited := 0, r.editedAddresses()
	for _, u := range r.updates {
		read := *previous
		read.Spec = u.replaced
		since, _ := tree.Compare(previous, &read) // with the same base as the write, so that the two can be compared
		if since == nil {
			continue
		}
		since.NumberSources(r.sources)
		if undone, count := undoneBy(changes, since, edited); count > most {
			stale, most = undone, count
		}
	}
	if most == values {
		return nil // going back, and nothing else, is a rollback that someone means
	}
	return stale
}

// undoneBy returns where a write brings an earlier spec back, and how many values that is. It returns
// nothing if the write leaves any part of our updates standing. Where there are edits, the
// difference from the earlier spec may be other people's work.
func undoneBy(write map[string]*tree.Node, earlier *tree.Node, edited map[string]bool) (undone map[string]bool, values int) {
	undone = map[string]bool{}
	ours := false
	for n := range earlier.All {
		change := write[n.Address()]
		if change != nil && change.InLive == n.InLive && change.LiveDigest() == n.LiveDigest() {
			if undone[n.Address()] = true; n.IsValue() && change.IsValue() {
				values, ours = values+1, ours || !edited[n.Address()]
			}
		} else if n.IsValue() && change == nil && !edited[n.Address()] && !replacedWhole(write, n) {
			return nil, 0
		}
	}
	if !ours {
		return nil, 0
	}
	return undone, values
}

// replacedWhole reports whether a write has added or removed the element that a node is in.
func replacedWhole(write map[string]*tree.Node, n *tree.Node) bool {
	for above := range n.Lineage {
		if change := write[above.Address()]; change != nil {
			return change.IsLeaf()
		}
	}
	return false
}
