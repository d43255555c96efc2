package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(identity, reshape, flatten, squeeze, unsqueeze) }

var identity = Op{
	Name: "Identity", Since: 1, T: Values, Inputs: []Input{{Name: "input"}}, Form: View,
	Build: func(*Node) Operator { return Operator{Shape: sameShape} },
}

var reshape = Op{
	Name: "Reshape", Since: 5, T: Tensors, Form: View, AnyRank: true,
	Inputs: []Input{{Name: "data"}, {Name: "shape", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		allowZero := n.Bool("allowzero", false)
		return Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			target, ok := in[1].Dims()
			if !ok {
				return nil, ErrUnranked
			}
			shape, ok := reshaped(in[0], target, allowZero)
			if !ok {
				return nil, fmt.Errorf("cannot reshape %v to %v", in[0].Shape, graph.Shape(target))
			}
			return one(shape)
		}}
	},
}

// reshaped resolves a target in which 0 copies a size, unless allowZero, and -1 takes what is left.
func reshaped(data *graph.Fact, target []graph.Dim, allowZero bool) (graph.Shape, bool) {
	count := data.Shape.Count()
	if !data.Ranked {
		count = graph.UnknownSize()
	}
	shape, rest := slices.Clone(graph.Shape(target)), -1
	for axis, dim := range target {
		_, known := dim.Value()
		switch copies := dim.Is(0) && !allowZero; {
		case copies && axis < len(data.Shape):
			shape[axis] = data.Shape[axis]
		case copies && data.Ranked:
			return nil, false
		case dim.Is(-1) && rest < 0:
			shape[axis], rest = graph.Fixed(1), axis
		case known && !dim.NonNegative():
			return nil, false
		case copies || !known && !standsForItself(dim, data, axis, allowZero):
			shape[axis] = graph.UnknownSize()
		}
	}
	given := shape.Count()
	if rest < 0 {
		return shape, !given.Differs(count)
	}
	var exact bool
	if shape[rest], exact = count.Quotient(given); exact {
		return shape, true
	}
	shape[rest] = graph.UnknownSize()
	_, numbers := graph.Shape{count, given}.Sizes()
	return shape, !numbers
}

// standsForItself reports whether a symbolic size of a target can be taken at its word: it is not -1,
// and it is not a 0 that copies another size, unless the tensor is then empty.
func standsForItself(dim graph.Dim, data *graph.Fact, axis int, allowZero bool) bool {
	if slices.ContainsFunc(data.Shape, dim.Equal) || dim.Sub(graph.Fixed(1)).NonNegative() {
		return true
	}
	_, divides := data.Shape.Count().Quotient(dim)
	return dim.NonNegative() && (allowZero || data.Ranked && (divides || axis >= len(data.Shape)))
}

var flatten = Op{
	Name: "Flatten", Since: 1, T: Tensors, Inputs: []Input{{Name: "input"}}, Form: View, AnyRank: true,
	Build: func(n *Node) Operator {
		axis := n.Int("axis", 1)
		return Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			shape := in[0].Shape
			if !in[0].Ranked {
				return one(graph.UnknownShape(2))
			}
			if _, err := Axis(axis, len(shape)); err != nil && axis != len(shape) {
				return nil, err
			}
			split := position(axis, len(shape))
			return one(graph.Shape{shape[:split].Count(), shape[split:].Count()})
		}}
	},
}

var squeeze = Op{
	Name: "Squeeze", Since: 1, T: Tensors, Form: View,
	Inputs: []Input{{Name: "data"}, {Name: "axes", Types: Int64s, Optional: true, Shapes: true, AttrBefore: 13}},
	Build: func(*Node) Operator {
		return Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			shape, axes := in[0].Shape, optional(in, 1)
			if axes == nil || axes.Shape.Count().Is(0) {
				if _, known := shape.Sizes(); !known {
					return nil, ErrUnranked
				}
				return one(slices.DeleteFunc(slices.Clone(shape), func(dim graph.Dim) bool { return dim.Is(1) }))
			}
			listed, known := axes.Ints()
			if !known {
				return nil, ErrUnranked
			}
			dropped, err := AxisSet(listed, len(shape))
			if err != nil {
				return nil, err
			}
			var kept graph.Shape
			for axis, dim := range shape {
				if !dropped[axis] {
					kept = append(kept, dim)
				} else if dim.Differs(graph.Fixed(1)) {
					return nil, fmt.Errorf("cannot squeeze axes %s of %v", tensor.List(listed), shape)
				}
			}
			return one(kept)
		}}
	},
}

var unsqueeze = Op{
	Name: "Unsqueeze", Since: 1, T: Tensors, Form: View,
	Inputs: []Input{{Name: "data"}, {Name: "axes", Types: Int64s, Shapes: true, AttrBefore: 13}},
	Build: func(*Node) Operator {
		return Operator{Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			axes, known := in[1].Ints()
			if !known {
				return nil, ErrUnranked
			}
			added, err := AxisSet(axes, len(in[0].Shape)+len(axes))
			if err != nil {
				return nil, err
			}
			shape := slices.Clone(in[0].Shape)
			for axis, isAdded := range added {
				if isAdded {
					shape = slices.Insert(shape, axis, graph.Fixed(1))
				}
			}
			return one(shape)
		}}
	},
}
