package render

import (
	"maps"
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

// A filler renders, in place, a shallow copy of part of a template. It copies whatever it changes
// beneath that. A nil filler stands for a part that is literal.
type filler func(copied reflect.Value, params map[string]any) error

// A planner makes the filler of a template. Fillers run in the order of Argo CD's own walk, so that
// the same error comes first, and a string that changes its parameters affects the same others.
type planner struct {
	syntax    syntax
	uncovered bool
}

func (p *planner) plan(v reflect.Value) filler {
	switch v.Kind() {
	case reflect.String:
		return p.planString(v.String())
	case reflect.Pointer:
		return p.planPointer(v)
	case reflect.Map:
		return p.planMap(v)
	case reflect.Struct:
		if v.Type() == reflect.TypeFor[runtime.RawExtension]() {
			return p.planJSON(v.Interface().(runtime.RawExtension).Raw)
		}
		return p.planChildren(v, v.NumField(), reflect.Value.Field)
	case reflect.Slice:
		fill := p.planChildren(v, v.Len(), reflect.Value.Index)
		if fill == nil {
			return nil
		}
		return func(copied reflect.Value, params map[string]any) error {
			copied.Set(reflect.AppendSlice(reflect.MakeSlice(v.Type(), 0, v.Len()), v))
			return fill(copied, params)
		}
	default:
		return nil
	}
}

func (p *planner) planString(text string) filler {
	if !isVariable(text) {
		return nil
	}
	render := p.syntax.compile(text)
	return func(copied reflect.Value, params map[string]any) error {
		text, err := render(params)
		copied.SetString(text)
		return err
	}
}

func (p *planner) planPointer(v reflect.Value) filler {
	if v.IsNil() {
		return nil
	}
	fill := p.plan(v.Elem())
	if fill == nil {
		return nil
	}
	return func(copied reflect.Value, params map[string]any) error {
		copied.Set(reflect.New(v.Type().Elem()))
		copied.Elem().Set(v.Elem())
		return fill(copied.Elem(), params)
	}
}

func (p *planner) planChildren(v reflect.Value, count int, child func(reflect.Value, int) reflect.Value) filler {
	var indexes []int
	var fills []filler
	for i := range count {
		if fill := p.plan(child(v, i)); fill != nil {
			indexes, fills = append(indexes, i), append(fills, fill)
			p.uncovered = p.uncovered || !child(v, i).CanInterface()
		}
	}
	if fills == nil {
		return nil
	}
	return func(copied reflect.Value, params map[string]any) error {
		for i, fill := range fills {
			if err := fill(child(copied, indexes[i]), params); err != nil {
				return err
			}
		}
		return nil
	}
}

func (p *planner) planMap(v reflect.Value) filler {
	if v.Len() == 0 {
		return nil
	}
	texts, ok := reflect.TypeAssert[map[string]string](v)
	if !ok { // a kustomize patch's options
		p.uncovered = p.uncovered || v.Type().Elem().Kind() != reflect.Bool ||
			slices.ContainsFunc(v.MapKeys(), func(key reflect.Value) bool { return isVariable(key.String()) })
		return nil
	}
	literal := map[string]string{}
	var variable [][2]textFunc
	for _, key := range slices.Sorted(maps.Keys(texts)) {
		if isVariable(key) || isVariable(texts[key]) {
			variable = append(variable, [2]textFunc{p.syntax.compile(key), p.syntax.compile(texts[key])})
		} else {
			literal[key] = texts[key]
		}
	}
	if variable == nil {
		return nil
	}
	return func(copied reflect.Value, params map[string]any) error {
		rendered := maps.Clone(literal)
		for _, entry := range variable {
			value, err := entry[1](params)
			if err != nil {
				return err
			}
			key, err := entry[0](params)
			if err != nil {
				return err
			}
			rendered[key] = value
		}
		copied.Set(reflect.ValueOf(rendered))
		return nil
	}
}
