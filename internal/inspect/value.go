package inspect

import (
	"encoding/json"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/merge"
)

// A Value is a field's value as JSON. It is nil if the field is absent.
type Value = json.RawMessage

func valueOf(tree any, present bool) Value {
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

// showPair shortens two values for a table, so that what remains includes where they differ.
func showPair(a, b Value) (string, string) {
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

// A Rule names the item of a rule that keeps a field.
type Rule struct {
	ID     string `json:"id"`
	Source string `json:"source"`
	// Item is the pointer, expression or manager.
	Item string `json:"item"`

	name string
}

func ruleOf(d merge.Difference) *Rule {
	if d.Rule == nil {
		return nil
	}
	return &Rule{d.Rule.ID, d.Rule.Source, d.By, d.Rule.String()}
}

func (r *Rule) String() string { return r.Item + " in " + r.name }

func pathOf(d merge.Difference) string {
	if d.Order {
		return d.Path + " (order)"
	}
	return d.Path
}
