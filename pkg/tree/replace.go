package tree

import (
	"maps"
	"slices"
)

// A Value is the state of a field: what it holds, if it is there. For an order, it is a list in that order.
type Value struct {
	Value   any
	Present bool
}

// Replace returns the live side of a root with other values at some of its nodes.
func (n *Node) Replace(values map[*Node]Value) Map { return n.replace(values).Value.(Map) }

func (n *Node) replace(values map[*Node]Value) Value {
	if value, ok := values[n]; ok {
		return value
	}
	switch {
	case n.IsLeaf():
		return Value{n.Live, n.InLive}
	case n.Pairs != nil:
		list := n.replaceElements(values)
		return Value{list, n.InLive || len(list) > 0}
	}
	object := Map{}
	live, _ := n.Live.(Map)
	maps.Copy(object, live)
	for _, child := range n.Children {
		if value := child.replace(values); value.Present {
			object[child.Key] = value.Value
		} else {
			delete(object, child.Key)
		}
	}
	return Value{object, n.InLive || len(object) > 0}
}

func (n *Node) replaceElements(values map[*Node]Value) []any {
	live, _ := n.Live.([]any)
	replaced := map[int]Value{}
	for _, child := range n.Children {
		if child.InLive && !child.IsOrder() {
			replaced[child.Element.Live] = child.replace(values)
		}
	}
	list := []any{}
	for i, element := range live {
		if value, ok := replaced[i]; !ok {
			list = append(list, element)
		} else if value.Present {
			list = append(list, value.Value)
		}
	}
	for _, child := range n.Children {
		switch value := values[child]; {
		case !value.Present:
		case child.IsOrder():
			list = n.kind.orderedAs(value.Value.([]any), list)
		case !child.InLive:
			list = slices.Insert(list, min(child.Element.Base, len(list)), value.Value)
		}
	}
	return list
}

// orderedAs sorts the elements that a model has too into the model's order. The others stay in place.
func (k listKind) orderedAs(model, list []any) []any {
	var from []int
	for _, p := range k.pair(model, list) {
		if p.Base >= 0 && p.Live >= 0 {
			from = append(from, p.Live)
		}
	}
	ordered := slices.Clone(list)
	for i, to := range slices.Sorted(slices.Values(from)) {
		ordered[to] = list[from[i]]
	}
	return ordered
}
