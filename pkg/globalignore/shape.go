package globalignore

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/argoproj/argo-cd/v3/pkg/apis/application/v1alpha1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/appset-ext/appset-ext/internal/suggest"
)

// A shape is the JSON form of one of the Go types that make up an Application.
type shape struct {
	kind   shapeKind
	fields map[string]*shape // of an object
	child  *shape            // of a list or map
}

type shapeKind uint8

const (
	scalarShape shapeKind = iota
	objectShape
	listShape
	mapShape
	labelsShape // a map of labels or annotations
	freeShape   // any JSON
)

var applicationShape = sync.OnceValue(func() *shape { return shapeOf(reflect.TypeFor[v1alpha1.Application](), "") })

func shapeOf(t reflect.Type, name string) *shape {
	switch t {
	case reflect.TypeFor[runtime.RawExtension](), reflect.TypeFor[metav1.FieldsV1](), reflect.TypeFor[json.RawMessage]():
		return &shape{kind: freeShape}
	case reflect.TypeFor[metav1.Time](), reflect.TypeFor[intstr.IntOrString]():
		return &shape{}
	}
	switch t.Kind() {
	case reflect.Pointer:
		return shapeOf(t.Elem(), name)
	case reflect.Slice:
		return &shape{kind: listShape, child: shapeOf(t.Elem(), "")}
	case reflect.Map:
		if isLabelsField(name) {
			return &shape{kind: labelsShape, child: &shape{}}
		}
		return &shape{kind: mapShape, child: shapeOf(t.Elem(), "")}
	case reflect.Struct:
		s := &shape{kind: objectShape, fields: map[string]*shape{}}
		for field := range t.Fields() {
			switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
			case key == "" && field.Anonymous:
				maps.Copy(s.fields, shapeOf(field.Type, "").fields)
			case key != "" && key != "-":
				s.fields[key] = shapeOf(field.Type, key)
			}
		}
		return s
	default:
		return &shape{}
	}
}

func isLabelsField(name string) bool {
	name = strings.ToLower(name)
	return strings.HasSuffix(name, "labels") || strings.HasSuffix(name, "annotations")
}

// follow returns the shape that a step leads to. The fault's words suit pointers and jq alike.
func (s *shape) follow(at Path, step Step) (*shape, *Fault) {
	switch {
	case s.kind == freeShape:
		return s, nil
	case s.kind == scalarShape:
		return nil, &Fault{Problem: at.String() + " is a plain value, with nothing beneath it", Fix: "end the path there, or put a comma before the next one"}
	case s.kind == listShape && !step.every && !step.isIndex:
		return nil, &Fault{Problem: at.String() + " is a list", Fix: "follow it with an index, or with * (in jq, []) for every element"}
	case s.kind == labelsShape && !step.every:
		return s.child, checkLabelKey(step)
	case s.kind != objectShape:
		return s.child, nil
	case step.every:
		return &shape{kind: freeShape}, nil
	case s.fields[step.key] == nil:
		return nil, s.noSuchField(at, step.key)
	default:
		return s.fields[step.key], nil
	}
}

func (s *shape) has(path Path) bool {
	for i, step := range path {
		var fault *Fault
		if s, fault = s.follow(path[:i], step); fault != nil {
			return false
		}
	}
	return true
}

func (s *shape) names() []string { return slices.Sorted(maps.Keys(s.fields)) }

func checkLabelKey(step Step) *Fault {
	key, fix := step.key, "a key is a name with an optional prefix, such as example.com/team"
	switch {
	case step.pattern != nil:
		key = strings.ReplaceAll(key, "*", "x")
	case strings.Contains(key, "*"):
		fix = "only a pointer can have a glob in a key"
	}
	if len(content.IsLabelKey(strings.ToLower(key))) > 0 {
		return &Fault{Problem: "no label or annotation can have the key " + Quote(step.key), Fix: fix}
	}
	return nil
}

func (s *shape) noSuchField(at Path, name string) *Fault {
	fault := &Fault{Problem: fmt.Sprintf("an Application has no field %s in %s", Quote(name), at)}
	if len(at) == 0 {
		fault.Problem = "an Application has no top-level field " + Quote(name)
	}
	var elsewhere []string
	for _, part := range []string{"metadata", "spec"} {
		elsewhere = applicationShape().fields[part].find(name, Path{{key: part}}, elsewhere)
	}
	switch closest := suggest.Closest(name, s.names()); {
	case name == "template" && len(at) == 1:
		fault.Fix = "paths start at the Application, not at the ApplicationSet: drop spec and template"
	case len(elsewhere) > 0 && !strings.EqualFold(closest, name):
		fault.Fix = "did you mean " + strings.Join(elsewhere, " or ") + "?"
	case closest != "":
		fault.Fix = "did you mean " + closest + "?"
	default:
		fault.Fix = "these rules are about the Application itself, whose fields there are " + strings.Join(s.names(), ", ") +
			"; for the resources that it deploys, use its spec.ignoreDifferences"
	}
	return fault
}

// find appends the pointers, beneath at, of the fields called name that rules can reach.
func (s *shape) find(name string, at Path, found []string) []string {
	if s.kind == listShape {
		return s.child.find(name, at.with(everyStep), found)
	}
	for _, field := range s.names() {
		path := at.with(Step{key: field})
		if strings.EqualFold(field, name) && checkReach(path) == nil {
			found = append(found, path.String())
		}
		found = s.fields[field].find(name, path, found)
	}
	return found
}
