package ledger

import (
	"encoding/base64"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// An Outcome is what has been decided of an Application.
type Outcome struct {
	// Desired is what it is to be, and Changed is false if it is that already.
	Desired tree.Parts
	Changed bool
	// Entries has the kept differences of Desired, and Sources the numbers in their addresses.
	Entries []Entry
	Sources tree.Sources
	// NeedsBaseline is true if some rule keeps only edits. To tell those from changes of the template
	// after a restart, there must be a ledger even while nothing is kept.
	NeedsBaseline bool
	// Stored is the live Application's ledger, or "". Reserved is the size of other annotations that will be added.
	Stored   string
	Reserved int
	Now      time.Time
}

// Settle returns the record of the desired Application, and its ledger, or "" if it is to have none.
// The ledger is the stored one as long as that says the same.
func (r *Record) Settle(o Outcome) (next *Record, annotation string, err error) {
	for i := range o.Entries {
		o.Entries[i].Since, o.Entries[i].Until = toSeconds(o.Entries[i].Since), toSeconds(o.Entries[i].Until)
	}
	sortByAddress(o.Entries)
	next = &Record{entries: o.Entries, updates: unexpired(r.updates, o.Now)}
	switch {
	case len(o.Entries) == 0 && !o.NeedsBaseline:
		next.updates = nil
		return next, "", nil
	case !o.Changed && o.Stored != "" && o.Stored == r.annotation && slices.EqualFunc(o.Entries, r.entries, Entry.saysTheSame):
		next.annotation, next.sources = o.Stored, o.Sources
		return next, o.Stored, nil
	}

	desired, err := o.Desired.Map()
	if err != nil {
		return nil, "", err
	}
	if next.sources = o.Sources; o.Sources == nil {
		next.sources = o.Sources.Follow(desired)
	}
	next.annotation = encodeWithin(o.room(), o.Entries, next.sources, desired)
	if next.annotation != "" && next.annotation == o.Stored && r.annotation != o.Stored {
		next.annotation += " " // only a write that changes an annotation makes it ours
	}
	return next, next.annotation, nil
}

// room returns how large the ledger may be. It leaves some for the annotations that Argo CD and people add.
func (o Outcome) room() int {
	const spare = 512
	room := validation.TotalAnnotationSizeLimitB - spare - o.Reserved - len(tree.LedgerAnnotation)
	for key, value := range o.Desired.Metadata.Annotations {
		room -= len(key) + len(value)
	}
	return min(room, MaxBytes-len(" "))
}

// encodeWithin makes a ledger as exact as fits: the entries come first, and the baseline gets what is
// left. It returns "" if there is no room at all.
func encodeWithin(room int, entries []Entry, sources tree.Sources, desired tree.Map) string {
	s := &stored{Version: version}
	s.setSources(sources)
	for entries := range coarserAndCoarser(entries) {
		s.Groups = groupsOf(entries)
		if left := room - len(s.encode()); left >= 0 {
			left = max(0, left-len(`,"depth":999,"baseline":""`))
			s.Baseline, s.Depth = makeBaseline(tree.Expand(desired), base64.StdEncoding.DecodedLen(left)/pairSize)
			return s.encode()
		}
	}
	return ""
}

// coarserAndCoarser yields the entries, and then ever fewer that stand for them. Crowded subtrees go
// first, so that a thousand edits in a valuesObject leave the entry of an image tag exact.
func coarserAndCoarser(entries []Entry) func(yield func([]Entry) bool) {
	const deepest = 12
	return func(yield func([]Entry) bool) {
		if !yield(entries) {
			return
		}
		for _, crowd := range []int{32, 4, 0} {
			for depth := deepest; depth > 0; depth-- {
				var joined bool
				if entries, joined = joinCrowds(entries, depth, crowd); joined && !yield(entries) {
					return
				}
			}
		}
	}
}

// joinCrowds replaces the entries beneath each node of a depth with one, where they are more than a crowd.
func joinCrowds(entries []Entry, depth, crowd int) (fewer []Entry, joined bool) {
	beneath := map[string][]Entry{}
	for _, e := range entries {
		segments := strings.SplitN(e.Address, "/", depth+2)
		ancestor := strings.Join(segments[:min(len(segments), depth+1)], "/")
		beneath[ancestor] = append(beneath[ancestor], e)
	}
	for ancestor, all := range beneath {
		if len(all) <= crowd || len(all) == 1 && all[0].Address == ancestor {
			fewer = append(fewer, all...)
		} else {
			fewer, joined = append(fewer, join(ancestor, all)), true
		}
	}
	sortByAddress(fewer)
	return fewer, joined
}

// join makes one entry that keeps all that several did, and for no less time.
func join(address string, all []Entry) Entry {
	joined := Entry{Address: address, Terms: all[0].Terms}
	for _, e := range all[1:] {
		switch {
		case e.By == Template:
		case joined.By == Template:
			joined.Terms = e.Terms
		default:
			if e.By != joined.By || e.Presumed {
				joined.By, joined.Presumed = Unknown, true
			}
			if joined.OwnRule && !e.OwnRule { // only a global rule strands
				joined.Rule, joined.RuleHash, joined.OwnRule = e.Rule, e.RuleHash, false
			}
			if e.Since.After(joined.Since) {
				joined.Since = e.Since
			}
			if e.Until.IsZero() || !joined.Until.IsZero() && e.Until.After(joined.Until) {
				joined.Until = e.Until
			}
		}
	}
	joined.Subtree = true
	joined.HeldBack = slices.ContainsFunc(all, func(e Entry) bool { return e.HeldBack })
	joined.Stranded = slices.ContainsFunc(all, func(e Entry) bool { return e.Stranded })
	return joined
}
