package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(oneHot, hardmax, eyeLike) }

var oneHot = Op{
	Name: "OneHot", Since: 9, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "indices", Types: Numbers}, {Name: "depth", Types: Numbers, Shapes: true}, {Name: "values"}},
	Build: func(n *Node) Operator {
		axis, fromEnd := n.Int("axis", -1), n.Version >= 11
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return oneHotShape(in, axis) },
			Run:   byWide(n.Inputs[0], markIndices[float64], markIndices[int64], markIndices[uint64])(axis, fromEnd),
		}
	},
}

func oneHotShape(in []*graph.Fact, axis int) ([]graph.Shape, error) {
	axis, err := Axis(axis, len(in[0].Shape)+1)
	if err != nil {
		return nil, err
	}
	if err := holdOneElement(in[1:], "depth"); err != nil {
		return nil, err
	}
	if in[2].Shape.Count().Differs(graph.Fixed(2)) {
		return nil, fmt.Errorf("values has shape %v, expected two elements", in[2].Shape)
	}
	depth := graph.UnknownSize()
	if number, known := in[1].Scalar(); known {
		if math.IsNaN(number) || number < 0 || number > beyondAnySize {
			return nil, fmt.Errorf("depth is %v, expected the size of an axis", number)
		}
		depth = graph.Fixed(int(number))
	} else if in[1].Elems != nil && in[1].Elems[0].NonNegative() {
		depth = in[1].Elems[0]
	}
	return one(slices.Insert(slices.Clone(in[0].Shape), axis, depth))
}

// markIndices leaves a row all off where its index is out of range.
func markIndices[W tensor.Wide](axis int, fromEnd bool) Run {
	return func(c *kernel.Context) error {
		indices, values, output := c.Inputs[0], c.Inputs[2], c.Outputs[0]
		outer, depth, inner := Around(output.Shape, axis)
		copyLattice(output.Shape, dense(output), repeating(values, len(output.Shape)))
		size, lowest := values.Type.Size(), -float64(depth)*truth[float64](fromEnd)
		var buffer [chunk]W
		for first := 0; first < outer*inner; first += chunk {
			loaded := buffer[:min(chunk, outer*inner-first)]
			tensor.Load(loaded, indices, first, 1)
			for i, index := range loaded {
				if whole := math.Trunc(float64(index)); whole >= lowest && whole < float64(depth) {
					row, column := (first+i)/inner*depth+position(int(whole), depth), (first+i)%inner
					copy(output.Data[(row*inner+column)*size:], values.Data[size:])
				}
			}
		}
		return nil
	}
}

var hardmax = Op{
	Name: "Hardmax", Since: 1, T: Floats, Inputs: []Input{{Name: "input"}},
	Build: func(n *Node) Operator {
		rows := ReadSoftmax(n.AttrReader, n.Version)
		return Operator{Shape: rows.shape, Run: byFloat(n.T, eachRow(rows, markPeak[float32]), eachRow(rows, markPeak[float64]))}
	},
}

func markPeak[T tensor.Float](y, x []T, step int) {
	peak := 0
	for i := 0; i < len(x); i += step {
		if y[i] = 0; beats(float64(x[i]), float64(x[peak]), true) {
			peak = i
		}
	}
	y[peak] = 1
}

var eyeLike = Op{
	Name: "EyeLike", Since: 9, T: Any, Inputs: []Input{{Name: "input"}}, AnyRank: true,
	Build: func(n *Node) Operator {
		diagonal := n.Int("k", 0)
		return Operator{
			Types: []tensor.Type{readDtype(n, n.T, Numbers|Bools|Halves)},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape := shapeOrUnknown(in[0], 2)
				if len(shape) != 2 {
					return nil, fmt.Errorf("input has shape %v, expected 2 axes", shape)
				}
				return one(shape)
			},
			Run: func(c *kernel.Context) error {
				output := c.Outputs[0]
				rows, columns := output.Shape[0], output.Shape[1]
				clear(output.Data)
				for k, row := min(max(diagonal, -rows), columns), 0; row < min(rows, columns-k); row++ {
					if row+k >= 0 {
						tensor.Store(output, row*columns+row+k, []int64{1})
					}
				}
				return nil
			},
		}
	},
}
