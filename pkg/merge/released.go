package merge

import (
	"slices"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// trustedFields goes through what trusted managers own. It returns the released fields, and
// whether they own a list.
func (r *round) trustedFields() (released entries, ownsList bool) {
	if r.trusted == nil {
		r.trusted = &trusted{}
		for i, entry := range r.owners.entries {
			if r.trusts(entry.Manager) {
				r.owners.fields(i).Iterate(r.inspectTrusted)
			}
		}
		r.trusted.released = r.trusted.released.sorted()
	}
	return r.trusted.released, r.trusted.ownsList
}

type trusted struct {
	released entries
	ownsList bool
}

func (r *round) inspectTrusted(path fieldpath.Path) {
	var keys []string
	var a address
	var finalizer any
	for _, step := range path {
		switch {
		case step.FieldName != nil:
			keys, a = append(keys, *step.FieldName), a.key(*step.FieldName)
		case step.Value != nil && (*step.Value).IsString():
			finalizer = (*step.Value).AsString()
			a = a.element(identity{text: (*step.Value).AsString(), isString: true})
		default:
			return
		}
	}
	if keys[0] != "spec" && (len(path) != 3 || r.preserves(keys)) {
		return
	}
	get := func(t tree) (any, bool) {
		value, ok := lookup(t, keys...)
		if list, _ := value.([]any); finalizer != nil {
			return finalizer, slices.Contains(list, finalizer)
		}
		return value, ok
	}
	value, ok := get(r.tree)
	same := func(t tree) bool {
		other, ok := get(t)
		return ok && digestOf(other, false) == digestOf(value, false)
	}
	// Our write leaves a field with its owner only if it leaves it as it was. An empty map, which
	// normalizing hides, stays theirs when we fill it, and so does a field that goes between null and a filled map.
	was, wasVisible := get(r.liveTree)
	_, isMap := value.(tree)
	staysTheirs := same(r.liveTree) || isMap && !wasVisible || wasVisible && (isFilledMap(was) && value == nil || was == nil && isFilledMap(value))
	if _, isList := value.([]any); isList {
		r.trusted.ownsList = true
	} else if ok && staysTheirs && (same(r.generatedTree) || r.wasReleased(a, value)) {
		r.trusted.released = r.trusted.released.add(a, digestOf(value, false))
	}
}

func isFilledMap(v any) bool {
	object, _ := v.(tree)
	return len(object) > 0
}

func (k *Keeper) preserves(keys []string) bool {
	return len(keys) == 3 && (keys[1] == "labels" && slices.Contains(k.preservedLabels, keys[2]) ||
		keys[1] == "annotations" && slices.Contains(k.preservedAnnotations, keys[2]))
}
