package tree

import (
	"fmt"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
	kjson "k8s.io/apimachinery/pkg/util/json"
)

// A Map is a JSON object. Its numbers are int or float64, which gojq takes and which hold every
// number that the API server stores.
type Map = map[string]any

// From converts one of Kubernetes' types.
func From[T any](object *T) (Map, error) {
	t, err := runtime.DefaultUnstructuredConverter.ToUnstructured(object)
	if err != nil {
		return nil, fmt.Errorf("converting an Application to JSON: %w", err)
	}
	narrow(t)
	return t, nil
}

// Parse decodes a JSON object.
func Parse(text []byte) (Map, error) {
	var t Map
	err := kjson.Unmarshal(text, &t)
	narrow(t)
	return t, err
}

// narrow replaces int64 with int, in place.
func narrow(v any) any {
	switch v := v.(type) {
	case int64:
		return int(v)
	case Map:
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

// Equal compares two JSON values.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case Map:
		b, ok := b.(Map)
		return ok && maps.EqualFunc(a, b, Equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	default:
		return a == b
	}
}

// Lookup returns the value at a path of keys.
func Lookup(v any, keys ...string) (any, bool) {
	for _, key := range keys {
		object, _ := v.(Map)
		var ok bool
		if v, ok = object[key]; !ok {
			return nil, false
		}
	}
	return v, true
}
