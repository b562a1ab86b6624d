package report

import (
	"iter"
	"strings"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"

	"github.com/appset-ext/appset-ext/pkg/merge"
)

// templateChanges tells how a generated Application differs from the one of an earlier pass.
type templateChanges struct {
	now, before *v1alpha1.Application

	// at has the changed paths, above their ancestors, and reordered the lists in a new order.
	at, above, reordered map[string]bool
}

func (t *templateChanges) compare() {
	t.at, t.above, t.reordered = map[string]bool{}, map[string]bool{}, map[string]bool{}
	changes, _ := merge.Compare(t.now, t.before) // Keep has converted both before
	for _, change := range changes {
		if change.Order {
			t.reordered[change.Path] = true
			continue
		}
		t.at[change.Path] = true
		for path := range lineage(change.Path) {
			t.above[path] = true
		}
	}
}

// lineage yields a pointer and its ancestors.
func lineage(pointer string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for pointer != "" && yield(pointer) {
			pointer = pointer[:strings.LastIndexByte(pointer, '/')]
		}
	}
}

// touch reports whether the template is known to have changed at a difference.
func (t *templateChanges) touch(d merge.Difference) bool {
	if t.before == nil {
		return false
	}
	if t.at == nil {
		t.compare()
	}
	for path := range lineage(d.Path) {
		if t.at[path] {
			return true
		}
	}
	return d.Order && t.reordered[d.Path] || !d.Order && t.above[d.Path]
}

// isEdit tells a reverted edit from a change of the template. Outside lists the owner of a field
// says which it is. A removal has no owner, and a list has one for all its fields.
func (t *templateChanges) isEdit(d merge.Difference) bool {
	if len(d.Managers) > 0 {
		return d.Path == d.Field && !d.Order || !t.touch(d)
	}
	return t.before != nil && !t.touch(d)
}
