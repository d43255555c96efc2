package main

import (
	"fmt"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// form is a value without its elements.
type form struct {
	Name  name   `json:"name"`
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
}

func formOf(n string, t *tensor.Tensor) form { return form{name(n), t.Type.String(), listed(t.Shape)} }

func (f form) columns() string {
	return fmt.Sprintf("%s\t%s\t%s", f.Name, f.Type, tensor.List(f.Shape))
}

// contents is all that a value holds, for JSON.
type contents struct {
	Elements any    `json:"elements,omitempty"` // a flat list
	Items    []item `json:"items,omitzero"`
	Keys     any    `json:"keys,omitempty"`
	Values   any    `json:"values,omitempty"`
}

type item struct {
	Type  string `json:"type"`
	Shape []int  `json:"shape"`
	contents
}

func contentsOf(t *tensor.Tensor) contents {
	switch {
	case t.Type.IsMap():
		return contents{Keys: elementsOf(tensor.Item(t, 0)), Values: elementsOf(tensor.Item(t, 1))}
	case t.Type.IsContainer():
		return contents{Items: each(tensor.Items(t), func(t *tensor.Tensor) item {
			return item{t.Type.String(), listed(t.Shape), contentsOf(t)}
		})}
	}
	return contents{Elements: elementsOf(t)}
}

func elementsOf(t *tensor.Tensor) any {
	switch {
	case t.Type == tensor.String:
		texts := make([]string, t.Shape.Count())
		for i := range texts {
			texts[i] = string(tensor.Text(t, i))
		}
		return texts
	case t.Type == tensor.Bool:
		return each(widened[int64](t), func(w int64) bool { return w != 0 })
	case t.Type == tensor.Float64:
		return each(widened[float64](t), func(w float64) double { return double(w) })
	case ops.AllFloats.Has(t.Type):
		return each(widened[float64](t), func(w float64) single { return single(w) })
	case t.Type == tensor.Uint64:
		return widened[uint64](t)
	}
	return widened[int64](t)
}

func widened[W tensor.Wide](t *tensor.Tensor) []W {
	elements := make([]W, t.Shape.Count())
	tensor.Load(elements, t, 0, 1)
	return elements
}
