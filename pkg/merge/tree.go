package merge

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// A tree is a JSON object. Its numbers are int or float64, which gojq takes and which hold every
// number that the API server stores.
type tree = map[string]any

func toTree[T any](object *T) (tree, error) {
	t, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("converting an Application to JSON: %w", err)
	}
	narrow(t)
	return t, nil
}

func parseTree(text []byte) (tree, error) {
	var t tree
	err := kjson.Unmarshal(text, &t)
	narrow(t)
	return t, err
}

// narrow replaces int64 with int, in place.
func narrow(v any) any {
	switch v := v.(type) {
	case int64:
		return int(v)
	case tree:
		for key, child := range v {
			if n, ok := child.(int64); ok {
				v[key] = int(n)
			} else {
				narrow(child)
			}
		}
	case []any:
		for i, child := range v {
			v[i] = narrow(child)
		}
	}
	return v
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case tree:
		b, ok := b.(tree)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	default:
		return a == b
	}
}

// lookup returns the value at a path of keys.
func lookup(v any, keys ...string) (any, bool) {
	for _, key := range keys {
		object, _ := v.(tree)
		var ok bool
		if v, ok = object[key]; !ok {
			return nil, false
		}
	}
	return v, true
}

func appendNew(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
