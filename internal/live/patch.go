package live

import (
	"bytes"
	"encoding/json"
	"maps"
	"regexp"
	"slices"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"github.com/argoproj/argo-cd/v3/util/argo"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/appset-ext/appset-ext/pkg/globalignore"
	"github.com/appset-ext/appset-ext/pkg/ledger"
)

// An Operation is one step of a JSON patch. Unlike a merge patch, that can write a null, which in
// a valuesObject removes a chart's default.
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

type object = map[string]json.RawMessage

// writable are the parts of an Application that the controller writes.
type writable struct {
	Metadata struct {
		Labels          map[string]string       `json:"labels,omitempty"`
		Annotations     map[string]string       `json:"annotations,omitempty"`
		Finalizers      []string                `json:"finalizers,omitempty"`
		OwnerReferences []metav1.OwnerReference `json:"ownerReferences,omitempty"`
	} `json:"metadata"`
	Spec      *v1alpha1.ApplicationSpec `json:"spec"`
	Operation *v1alpha1.Operation       `json:"operation,omitempty"`
}

func marshalWritable(app *v1alpha1.Application) ([]byte, error) {
	w := writable{Spec: argo.NormalizeApplicationSpec(&app.Spec), Operation: app.Operation}
	w.Metadata.Labels, w.Metadata.Annotations = app.Labels, app.Annotations
	w.Metadata.Finalizers, w.Metadata.OwnerReferences = app.Finalizers, app.OwnerReferences
	return json.Marshal(&w)
}

// Changes returns the patch from one Application's writable parts to another's.
func Changes(from, to *v1alpha1.Application) ([]Operation, error) {
	before, err := marshalWritable(from)
	if err != nil {
		return nil, err
	}
	after, err := marshalWritable(to)
	if err != nil {
		return nil, err
	}
	return appendChanges(nil, "", "", before, after), nil
}

// mostKeysPatched keeps a patch below the API server's limit of 10,000 operations. Only maps of
// labels and the like have so many keys, and an Application has few of those.
const mostKeysPatched = 200

// appendChanges goes into maps, so that fields of a newer CRD stay. Anything else is written whole.
func appendChanges(patch []Operation, path, key string, before, after json.RawMessage) []Operation {
	var old, updated object
	switch {
	case bytes.Equal(before, after):
		return patch
	case after == nil:
		return append(patch, Operation{Op: "remove", Path: path})
	case after[0] != '{' || key == "valuesObject" || path == "/operation" ||
		json.Unmarshal(before, &old) != nil || json.Unmarshal(after, &updated) != nil:
		return append(patch, Operation{Op: "add", Path: path, Value: after})
	}
	keys := slices.Sorted(maps.Keys(updated))
	for key := range old {
		if updated[key] == nil {
			keys = append(keys, key)
		}
	}
	keys = slices.DeleteFunc(keys, func(key string) bool { return bytes.Equal(old[key], updated[key]) })
	if len(keys) > mostKeysPatched {
		return append(patch, Operation{Op: "add", Path: path, Value: after})
	}
	slices.Sort(keys)
	for _, key := range keys {
		patch = appendChanges(patch, path+"/"+globalignore.EscapeKey(key), key, old[key], updated[key])
	}
	return patch
}

// trackManagersAgain is for an Application whose managedFields were dropped. The API server names no
// manager for any later edit until they have an entry again.
var trackManagersAgain = Operation{Op: "add", Path: "/metadata/managedFields", Value: json.RawMessage(`[{"manager":"` + ledger.Controller +
	`","operation":"Update","apiVersion":"argoproj.io/v1alpha1","fieldsType":"FieldsV1","fieldsV1":{"f:spec":{"f:project":{}}}}]`)}

// sameVersion returns the operation that passes only while nothing has changed since a.
func (a *Application) sameVersion() []Operation {
	version, _ := json.Marshal(a.ResourceVersion) // a string
	return []Operation{{Op: "replace", Path: "/metadata/resourceVersion", Value: version}}
}

// nullElement is what the API server's test operation panics on.
var nullElement = regexp.MustCompile(`[\[,]null[,\]]`)

// sameButStatus returns the operations that pass only while all that a plan depends on is as in a.
func (a *Application) sameButStatus() ([]Operation, error) {
	var stored struct {
		Metadata        object
		Spec, Operation json.RawMessage
	}
	text, err := a.JSON()
	if err == nil {
		err = json.Unmarshal(text, &stored)
	}
	if nullElement.Match(stored.Spec) || nullElement.Match(stored.Operation) {
		return a.sameVersion(), nil
	}
	test := func(path string, value json.RawMessage) Operation {
		if value == nil {
			value = json.RawMessage("null") // the API server takes that for "absent"
		}
		return Operation{Op: "test", Path: path, Value: value}
	}
	tests := []Operation{test("/spec", stored.Spec), test("/operation", stored.Operation)}
	for _, key := range []string{"uid", "labels", "annotations", "finalizers", "ownerReferences", "deletionTimestamp"} {
		tests = append(tests, test("/metadata/"+key, stored.Metadata[key]))
	}
	return tests, err
}

func samePlannable(a, b *Application) bool {
	changes, err := Changes(&a.Application, &b.Application)
	return err == nil && len(changes) == 0
}
