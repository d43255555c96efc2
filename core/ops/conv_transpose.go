package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(convTranspose) }

var convTranspose = Op{
	Name: "ConvTranspose", Since: 1, T: Floats, AnyRank: true,
	Inputs: []Input{{Name: "X"}, {Name: "W"}, {Name: "B", Optional: true}},
	Build: func(n *Node) Operator {
		v := convTransposeAttrs{ReadTransposedWindow(n.AttrReader, n.Version), readPositive(n, "group", 1)}
		if v.window.window.Ceil {
			n.Failf(`attribute "ceil_mode" is only for pools`)
		}
		return Operator{Shape: v.shape, Run: byFloat(n.T, runConvTranspose[float32], runConvTranspose[float64])(v)}
	},
}

type convTransposeAttrs struct {
	window TransposedWindow
	groups int
}

func (v convTransposeAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	if !in[0].Ranked && !in[1].Ranked {
		return nil, ErrUnranked
	}
	x, w := shapeOrUnknown(in[0], len(in[1].Shape)), shapeOrUnknown(in[1], len(in[0].Shape))
	if err := checkSpatial(x); err != nil {
		return nil, err
	}
	if len(w) != len(x) || w[0].Differs(x[1]) {
		return nil, fmt.Errorf("the weights have shape %v, expected rank %d and a first axis of %v for the input %v", w, len(x), x[1], x)
	}
	if !mayDivide(v.groups, w[0]) {
		return nil, fmt.Errorf("the weights %v have %v channels, expected a multiple of group = %d", w, w[0], v.groups)
	}
	filters := w[1].Mul(graph.Fixed(v.groups))
	if bias := optional(in, 2); bias != nil {
		if err := checkPerChannel("the bias", shapeOrUnknown(bias, 1), filters); err != nil {
			return nil, err
		}
	}
	out, err := v.window.OutShape(x[2:], w[2:])
	if err != nil {
		return nil, err
	}
	return one(slices.Concat(graph.Shape{x[0], filters}, out))
}

// runConvTranspose gathers the taps of each output, so that no two workers add to the same one.
func runConvTranspose[T tensor.Float](v convTransposeAttrs) Run {
	return func(c *kernel.Context) error {
		x, w, y := c.Inputs[0], c.Inputs[1], tensor.Elements[T](c.Outputs[0])
		channels, filters, taps, area := w.Shape[0]/v.groups, w.Shape[1], w.Shape[2:].Count(), x.Shape[2:].Count() // of a group
		window := spread(v.window.Spans(x.Shape[2:], w.Shape[2:]))
		inPlanes(c, channels*taps, func(plane int, s strip) {
			filter, group := plane%filters, plane/filters // Groups count on through the batch.
			weights := matrix[T]{elements: tensor.Elements[T](w), across: filters * taps}
			inputs := matrix[T]{elements: tensor.Elements[T](x), down: area, across: 1}
			var bias float64
			if b := c.Input(2); b != nil {
				bias = float64(tensor.Elements[T](b)[plane%(filters*v.groups)])
			}
			window.phases(s, func(part strip, step int) {
				var sums [chunk]float64
				if len(x.Data) > 0 {
					window.taps(part, func(tap, first, end, in int) {
						weights.start, inputs.start = (group%v.groups*channels*filters+filter)*taps+tap, group*channels*area+in
						addProduct(sums[first:end], channels, weights, inputs)
					})
				}
				for j, sum := range sums[:part.length] {
					y[part.offset+j*step] = T(sum + bias)
				}
			})
		})
		return nil
	}
}
