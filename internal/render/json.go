package render

import (
	"bytes"
	"encoding/json"
	"encoding/json/jsontext"
	"fmt"
	"maps"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
)

// planJSON plans a valuesObject as literal JSON with holes for its variable strings.
// Argo CD decodes and encodes one, which rounds large numbers and drops null fields; so does this, once.
func (p *planner) planJSON(raw []byte) filler {
	var object map[string]any
	if json.Unmarshal(raw, &object) != nil || object == nil {
		p.uncovered = true
		return nil
	}
	dropNullFields(object)
	text, _ := json.Marshal(object) // it came from JSON

	var literals [][]byte
	var holes []textFunc
	done := 0
	for decoder := jsontext.NewDecoder(bytes.NewBuffer(text)); bytes.Contains(text[done:], []byte("{{")); {
		start, end, value := nextVariable(decoder)
		if start < 0 {
			p.uncovered = true // a variable key changes the order of keys
			return nil
		}
		literals, holes, done = append(literals, text[done:start]), append(holes, p.syntax.compile(value)), end
	}

	return func(copied reflect.Value, params map[string]any) error {
		out := text
		if holes != nil {
			out = make([]byte, 0, len(text)+32*len(holes))
			for i, hole := range holes {
				value, err := hole(params)
				if err != nil {
					return fmt.Errorf("failed to deeply replace JSON field contents: %w", err) // as Argo CD words it
				}
				quoted, _ := json.Marshal(value) // a string
				out = append(append(out, literals[i]...), quoted...)
			}
			out = append(out, text[done:]...)
		}
		copied.Set(reflect.ValueOf(runtime.RawExtension{Raw: out}))
		return nil
	}
}

// nextVariable finds the next variable string. If that is a key, start is -1.
func nextVariable(decoder *jsontext.Decoder) (start, end int, value string) {
	for {
		if decoder.PeekKind() != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return -1, 0, ""
			}
			continue
		}
		quoted, _ := decoder.ReadValue()
		if !bytes.Contains(quoted, []byte("{{")) || json.Unmarshal(quoted, &value) != nil {
			continue
		}
		if kind, length := decoder.StackIndex(decoder.StackDepth()); kind == '{' && length%2 == 1 {
			return -1, 0, ""
		}
		end = int(decoder.InputOffset())
		return end - len(quoted), end, value
	}
}

func dropNullFields(v any) {
	switch v := v.(type) {
	case map[string]any:
		maps.DeleteFunc(v, func(_ string, child any) bool { return child == nil })
		for _, child := range v {
			dropNullFields(child)
		}
	case []any:
		for _, child := range v {
			dropNullFields(child)
		}
	}
}
