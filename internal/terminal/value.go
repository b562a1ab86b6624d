package terminal

import (
	"encoding/json"
	"strings"
)

// A Value is a field's value as JSON. It is nil if the field is absent.
type Value = json.RawMessage

// ValueOf encodes a JSON tree.
func ValueOf(tree any, present bool) Value {
	if !present {
		return nil
	}
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(tree) // it came from JSON
	return Value(strings.TrimSpace(text.String()))
}

func show(v Value) string {
	if v == nil {
		return "(absent)"
	}
	return string(v)
}

// ShowPair shortens two values for a table, so that what remains includes where they differ.
func ShowPair(a, b Value) (string, string) {
	const widest, context = 40, 12
	x, y := []rune(show(a)), []rune(show(b))
	same := 0
	for same < min(len(x), len(y)) && x[same] == y[same] {
		same++
	}
	shorten := func(text []rune) string {
		if same > widest-context && max(len(x), len(y)) > widest {
			text = append([]rune("..."), text[same-context:]...)
		}
		if len(text) > widest {
			return string(text[:widest-3]) + "..."
		}
		return string(text)
	}
	return shorten(x), shorten(y)
}
