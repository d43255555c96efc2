package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(transpose, expand, tile) }

var transpose = Op{
	Name: "Transpose", Since: 1, T: Any | Strings, Inputs: []Input{{Name: "data"}}, Form: Movement, AnyRank: true,
	Build: func(n *Node) Operator {
		perm := n.Ints("perm")
		if !slices.Equal(slices.Sorted(slices.Values(perm)), tensor.FirstAxes(len(perm))) {
			n.Failf(`attribute "perm" is %s, expected each of 0 to %d once`, tensor.List(perm), len(perm)-1)
		}
		return copying(
			func(in []*graph.Fact) ([]graph.Shape, error) {
				switch data := in[0]; {
				case !data.Ranked && perm == nil:
					return nil, ErrUnranked
				case !data.Ranked:
					return one(graph.UnknownShape(len(perm)))
				case perm != nil && len(perm) != len(data.Shape):
					return nil, fmt.Errorf("cannot transpose %v by %s", data.Shape, tensor.List(perm))
				}
				return one(transposed(in[0].Shape, perm))
			},
			func(in []*tensor.Tensor, out tensor.Shape) Source {
				return Source{Shape: out, Strides: transposed(in[0].Shape.Strides(), perm)}
			})
	},
}

// transposed returns what each axis has, in the order of perm, or in reverse if perm is nil.
func transposed[T any](byAxis []T, perm []int) []T {
	moved := slices.Clone(byAxis)
	slices.Reverse(moved)
	for i, axis := range perm {
		moved[i] = byAxis[axis]
	}
	return moved
}

var expand = Op{
	Name: "Expand", Since: 8, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "input"}, {Name: "shape", Types: Int64s, Shapes: true}},
	Build: func(*Node) Operator {
		return copying(
			func(in []*graph.Fact) ([]graph.Shape, error) {
				target, err := listedSizes("shape", in[1])
				if err != nil {
					return nil, err
				}
				shape, err := Broadcast(in[0].Shape, target)
				return []graph.Shape{shape}, err
			},
			func(in []*tensor.Tensor, out tensor.Shape) Source {
				return Source{Shape: out, Strides: BroadcastStrides(out, in[0].Shape)}
			})
	},
}

var tile = Op{
	Name: "Tile", Since: 6, T: Any | Strings, Form: Movement, AnyRank: true,
	Inputs: []Input{{Name: "input"}, {Name: "repeats", Types: Int64s, Shapes: true}},
	Build:  func(*Node) Operator { return copying(tiledShape, tiledSource) },
}

func tiledShape(in []*graph.Fact) ([]graph.Shape, error) {
	input := in[0]
	repeats, err := listedSizes("repeats", in[1])
	switch {
	case errors.Is(err, ErrUnranked) && input.Ranked:
		return one(graph.UnknownShape(len(input.Shape)))
	case err != nil:
		return nil, err
	case !input.Ranked:
		return one(graph.UnknownShape(len(repeats)))
	case len(repeats) != len(input.Shape):
		return nil, fmt.Errorf("repeats is %v, expected one for each axis of %v", repeats, input.Shape)
	}
	shape := make(graph.Shape, len(repeats))
	for axis := range shape {
		shape[axis] = input.Shape[axis].Mul(repeats[axis])
	}
	return one(shape)
}

// tiledSource sees each axis of the output as two: which copy, and where in it.
func tiledSource(in []*tensor.Tensor, out tensor.Shape) (s Source) {
	for axis, stride := range in[0].Shape.Strides() {
		size := in[0].Shape[axis]
		s.Shape, s.Strides = append(s.Shape, out[axis]/size, size), append(s.Strides, 0, stride)
	}
	return s
}
