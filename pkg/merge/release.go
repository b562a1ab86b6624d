package merge

import (
	"slices"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/envconfig"
	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/tree"
)

// A release is the fields that someone has asked to hand back to the template.
type release struct {
	paths     []globalignore.Path
	addresses map[string]bool
}

// readRelease reads an Application's annotation. An item is a pointer, or the address of an entry: a
// list element that was removed has no pointer. One bad item spoils them all.
func readRelease(live Live) (release, error) {
	value, ok := live.Annotations[tree.ReleaseAnnotation]
	if !ok {
		return release{}, nil
	}
	source := envconfig.AnnotationSource(tree.ReleaseAnnotation)
	items, faults := envconfig.FromRelease(source, value)
	var pointers []string
	addresses := map[string]bool{}
	for _, item := range items {
		if live.Record.Entry(item) != nil || strings.Contains(item, "/[") && len(live.Record.EntriesBeneath(item)) > 0 {
			addresses[item] = true
		} else {
			pointers = append(pointers, item)
		}
	}
	paths, pointerFaults := globalignore.CompilePointers(source, pointers)
	if faults = append(faults, pointerFaults...); len(faults) > 0 {
		return release{}, faults
	}
	return release{paths, addresses}, nil
}

func (r *round) markReleased() {
	if r.release.addresses == nil {
		return
	}
	for n := range r.root.All {
		if n.Parent != nil && r.verdict(n.Parent).end == Released || r.release.addresses[n.Address()] ||
			slices.ContainsFunc(r.release.paths, func(path globalignore.Path) bool { return leadsTo(path, n) }) {
			r.verdict(n).end = Released
		}
	}
}

// leadsTo reports whether a pointer into the live Application ends at a node, or inside one that is a leaf.
func leadsTo(path globalignore.Path, n *tree.Node) bool {
	if len(path) < n.Depth || len(path) > n.Depth && !n.IsLeaf() {
		return false
	}
	for above := range n.Lineage {
		step := path[above.Depth-1]
		if above.Element == nil && !step.MatchesKey(above.Key) ||
			above.Element != nil && !step.MatchesElement(globalignore.Element{Generated: -1, Live: above.Element.Live}) {
			return false
		}
	}
	return true
}
