package envconfig

import (
	"encoding/json"
	"strings"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
)

// FromRelease reads the value of an Application's annotation that asks for a release: a list of
// pointers, or *. A JSON list is taken item for item, so that a key in it may hold any character.
func FromRelease(source, value string) ([]string, globalignore.Faults) {
	r := reader{source: source}
	text := r.clean(value)
	var items []string
	if !strings.HasPrefix(text, `["/`) || json.Unmarshal([]byte(text), &items) != nil {
		items = r.list(text, pointerList)
	}
	if len(items) == 0 && r.faults == nil {
		r.fault("", "names no field", "write a pointer such as /spec/source/targetRevision, or * for all")
	}
	return items, r.faults
}
