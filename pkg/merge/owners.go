package merge

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// owners answers from an Application's managedFields, which it parses only when asked.
type owners struct {
	entries []metav1.ManagedFieldsEntry
	sets    []*fieldpath.Set
}

// fields returns what entry i owns. One that cannot be parsed owns nothing, as for the API server.
func (o *owners) fields(i int) *fieldpath.Set {
	if o.sets == nil {
		o.sets = make([]*fieldpath.Set, len(o.entries))
	}
	if o.sets[i] == nil {
		o.sets[i] = &fieldpath.Set{}
		if raw := o.entries[i].FieldsV1; raw != nil && o.sets[i].FromJSON(raw.GetRawReader()) != nil {
			o.sets[i] = &fieldpath.Set{}
		}
	}
	return o.sets[i]
}

// of returns the managers that own a field itself, not just something beneath it.
func (o *owners) of(path fieldpath.Path) []string {
	var managers []string
	for i, entry := range o.entries {
		if o.fields(i).Has(path) {
			managers = appendNew(managers, entry.Manager)
		}
	}
	return managers
}

// fieldPath addresses a node that is in no list, or is a finalizer.
func (n *node) fieldPath() fieldpath.Path {
	if n.parent == nil {
		return make(fieldpath.Path, 0, 8)
	}
	if n.element != nil {
		return append(n.parent.fieldPath(), fieldpath.ValueElement(value.NewValueInterface(n.live)))
	}
	return append(n.parent.fieldPath(), fieldpath.FieldNameElement(n.key))
}
