package ledger

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/appset-ext/appset-ext/pkg/tree"
)

// Version 1 stored only hashes of addresses, so its edits can be named only beside the template. It is
// therefore read as evidence, and the first Settle turns what is kept into entries.

// version1 holds the fields that only that version has.
type version1 struct {
	// Seen is a baseline of the spec's lists alone.
	Seen digests `json:"seen,omitempty"`
	// Kept has each trusted manager's edits inside lists. KeptDepth, unless zero, is the depth at
	// which one stands for all that is beneath.
	Kept      map[string]digests `json:"kept,omitempty"`
	KeptDepth int                `json:"keptDepth,omitempty"`
	// Released has the fields outside lists that a manager owns, but had set to the template's value.
	Released digests `json:"released,omitempty"`
}

func (v version1) all() []digests {
	return append(slices.Collect(maps.Values(v.Kept)), v.Seen, v.Released)
}

type version1Index struct {
	kept      map[hash]version1Edit
	keptDepth int
	released  map[hash]tree.Digest
}

type version1Edit struct {
	by     string
	digest tree.Digest
}

func (v version1) index() *version1Index {
	x := &version1Index{map[hash]version1Edit{}, v.KeptDepth, maps.Collect(v.Released.all)}
	for _, manager := range slices.Sorted(maps.Keys(v.Kept)) {
		for h, digest := range v.Kept[manager].all {
			x.kept[h] = version1Edit{manager, digest}
		}
	}
	return x
}

func (s *stored) baselineOfVersion1() *baseline {
	return cmp.Or(newBaseline(s.Seen, s.Depth), &baseline{fields: func() map[hash]baselineField { return nil }})
}

// sources finds the fingerprints of the sources in a baseline.
func (b *baseline) sources() tree.Sources {
	var all []tree.Fingerprint
	list := hash{}.key("spec").key("sources")
	for {
		source := list.element(tree.Identity{Occurrence: len(all)})
		if _, ok := b.fields()[source]; !ok {
			return tree.Numbered(all)
		}
		var fingerprint tree.Fingerprint
		for i, name := range tree.SourceFields {
			fingerprint[i] = b.fields()[source.key(name)].digest
		}
		if fingerprint == (tree.Fingerprint{}) {
			return nil // it is too coarse, so they go by position
		}
		all = append(all, fingerprint)
	}
}

// editInVersion1 is editAt for what a ledger of version 1 knows.
func (e *evidence) editInVersion1(n *tree.Node) (edit Edit, found, known bool) {
	v := e.version1
	if n.List == nil {
		digest, released := v.released[hashOf(n)]
		return Edit{}, false, released && digest == shallowDigest(n)
	}
	if !n.IsValue() {
		return Edit{}, false, true
	}
	if by, ok := e.keptInVersion1(n); ok {
		// It was written down, so it is stranded if no rule keeps it now. Which one did is not known.
		entry := &Entry{By: by, Since: e.owners.lastWriteBy(by), Rule: Unknown, Presumed: by == Unknown, Subtree: true}
		return Edit{By: by, Since: entry.Since, At: n, Entry: entry, Presumed: entry.Presumed}, true, true
	}
	if e.baseline.changed(n) {
		return Edit{}, false, false
	}
	// What only a path rule kept was not written down, and looks like a change of the template.
	return Edit{By: Unknown, Since: e.owners.now, At: n, Unsure: true}, true, true
}

func (e *evidence) keptInVersion1(n *tree.Node) (by string, ok bool) {
	v := e.version1
	if v.keptDepth > 0 && n.Depth >= v.keptDepth {
		kept, ok := v.kept[hashInVersion1(n.Ancestor(v.keptDepth))]
		return kept.by, ok
	}
	if kept, ok := v.kept[hashInVersion1(n)]; ok {
		return kept.by, n.IsOrder() && !e.baseline.changed(n) || kept.digest == n.LiveDigest()
	}
	// A manager may have added a whole element, which the template has gained since.
	for above := n.Parent; n.InLive && above.List != nil && !e.baseline.changed(n); above = above.Parent {
		if kept, ok := v.kept[hashOf(above)]; ok && kept.digest != tree.Exists && kept.digest != tree.Absent {
			return kept.by, true
		}
	}
	return "", false
}

// hashInVersion1 differs from hashOf for a removed source, which went by its strongest identity.
func hashInVersion1(n *tree.Node) hash {
	if n.InLive || !n.IsSource() || n.Element == nil {
		return hashOf(n)
	}
	field := func(name string) string {
		value, _ := tree.Lookup(n.Base, name)
		text, _ := value.(string)
		return text
	}
	identity := "repo " + strconv.Itoa(len(field("repoURL"))) + " " + field("repoURL") + field("chart") + " " + field("path")
	if field("name") != "" {
		identity = "name " + field("name")
	} else if field("ref") != "" {
		identity = "ref " + field("ref")
	}
	return hashOf(n.Parent).to('r', identity)
}
