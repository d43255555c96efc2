package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(conv) }

var conv = Op{
	Name: "Conv", Since: 1, T: Floats, AnyRank: true,
	Inputs: []Input{{Name: "X"}, {Name: "W"}, {Name: "B", Optional: true}},
	Build: func(n *Node) Operator {
		v := readConv(n)
		return Operator{Shape: v.shape, Run: byFloat(n.T, runConv[float32], runConv[float64])(v)}
	},
}

type convAttrs struct {
	window Window
	groups int
}

func readConv(n *Node) convAttrs {
	v := convAttrs{ReadWindow(n.AttrReader), n.Int("group", 1)}
	if v.groups < 1 {
		n.Failf(`attribute "group" is %d, expected 1 or more`, v.groups)
	}
	if v.window.Ceil {
		n.Failf(`attribute "ceil_mode" is only for pools`)
	}
	return v
}

func (v convAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	if !in[0].Ranked && !in[1].Ranked {
		return nil, ErrUnranked
	}
	x, w := shapeOrUnknown(in[0], len(in[1].Shape)), shapeOrUnknown(in[1], len(in[0].Shape))
	if err := checkSpatial(x); err != nil {
		return nil, err
	}
	if len(w) != len(x) {
		return nil, fmt.Errorf("the weights have shape %v, expected rank %d like the input %v", w, len(x), x)
	}
	if channels := w[1].Mul(graph.Fixed(v.groups)); x[1].Differs(channels) {
		return nil, fmt.Errorf("the input %v has %v channels, expected %v for weights %v with group = %d", x, x[1], channels, w, v.groups)
	}
	if filters, known := w[0].Value(); known && filters%v.groups != 0 {
		return nil, fmt.Errorf("the weights %v have %d filters, expected a multiple of group = %d", w, filters, v.groups)
	}
	if bias := optional(in, 2); bias != nil {
		if err := checkPerChannel("the bias", shapeOrUnknown(bias, 1), w[0]); err != nil {
			return nil, err
		}
	}
	out, err := v.window.OutShape(x[2:], w[2:])
	if err != nil {
		return nil, err
	}
	return one(slices.Concat(x[:1], w[:1], out))
}

// checkPerChannel fails unless a shape is a vector with an element for each channel.
func checkPerChannel(name string, shape graph.Shape, channels graph.Dim) error {
	if len(shape) != 1 || shape[0].Differs(channels) {
		return fmt.Errorf("%s has shape %v, expected [%v]: an element for each channel", name, shape, channels)
	}
	return nil
}

// convolution is the sizes of a convolution of the first input by the second.
type convolution struct {
	slide
	groups, filters  int
	channels         int // of one group
	area, kernelArea int // the elements in one channel of the input, and of a filter
}

func (v convAttrs) convolutionOf(c *kernel.Context) convolution {
	x, w := c.Inputs[0].Shape, c.Inputs[1].Shape
	return convolution{v.window.Spans(x[2:], w[2:]), v.groups, w[0], w[1], x[2:].Count(), w[2:].Count()}
}

// products calls visit for each tap that the outputs of a strip have from first up to end. The tap
// is the product of its weights and the channels of the input, which start at the given elements.
func (m convolution) products(plane int, s strip, visit func(first, end, wStart, xStart int)) {
	if m.channels == 0 {
		return // Empty weights may claim any number of taps.
	}
	filter, group := plane%m.filters, plane/(m.filters/m.groups) // Groups count on through the batch.
	m.taps(s, func(tap, first, end, in int) {
		visit(first, end, filter*m.channels*m.kernelArea+tap, group*m.channels*m.area+in)
	})
}

func runConv[T tensor.Float](v convAttrs) Run {
	return func(c *kernel.Context) error {
		x, w, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Inputs[1]), tensor.Elements[T](c.Outputs[0])
		m := v.convolutionOf(c)
		m.strips(c, m.channels, func(plane int, s strip) {
			var sums [chunk]float64
			m.products(plane, s, func(first, end, wStart, xStart int) {
				addProduct(sums[first:end], m.channels, matrix[T]{w, wStart, 0, m.kernelArea}, matrix[T]{x, xStart, m.area, m.step()})
			})
			var bias float64
			if b := c.Input(2); b != nil {
				bias = float64(tensor.Elements[T](b)[plane%m.filters])
			}
			for j, sum := range sums[:s.length] {
				y[s.offset+j] = T(sum + bias)
			}
		})
		return nil
	}
}
