package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(deformedTaps) }

// OpDeformedTaps samples what the taps of a DeformConv read, and leaves the sums to a pointwise Conv.
// It has the attributes of a DeformConv but "group", and the sizes of the kernel for its weights.
// The output has a channel for each tap of each channel of the input.
const OpDeformedTaps graph.Op = "plait.DeformedTaps"

var deformedTaps = Op{
	Name: OpDeformedTaps, Since: 1, T: Floats,
	Inputs: []Input{{Name: "X"}, {Name: "kernel", Types: Int64s, Shapes: true}, {Name: "offset"}, {Name: "mask", Optional: true}},
	Build: func(n *Node) Operator {
		d := deformAttrs{ReadWindow(n.AttrReader), readPositive(n, "offset_group", 1)}
		return Operator{Shape: d.shape, Run: byFloat(n.T, runDeformedTaps[float32], runDeformedTaps[float64])(d)}
	},
}

type deformAttrs struct {
	window Window
	groups int // of channels that share their offsets
}

func (d deformAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	x := in[0].Shape
	if err := checkSpatial(x); err != nil {
		return nil, err
	}
	if !mayDivide(d.groups, x[1]) {
		return nil, fmt.Errorf("the input %v has %v channels, expected a multiple of offset_group = %d", x, x[1], d.groups)
	}
	sizes, err := listedSizes("the kernel", in[1])
	if err != nil {
		return nil, err
	}
	out, err := d.window.OutShape(x[2:], sizes)
	if err != nil {
		return nil, err
	}
	each := func(count graph.Dim) graph.Shape {
		return slices.Concat(graph.Shape{x[0], count.Mul(sizes.Count())}, out)
	}
	if want := each(graph.Fixed(d.groups * len(out))); in[2].Shape.Differs(want) {
		return nil, fmt.Errorf("offset has shape %v, expected %v", in[2].Shape, want)
	}
	if mask, want := optional(in, 3), each(graph.Fixed(d.groups)); mask != nil && mask.Shape.Differs(want) {
		return nil, fmt.Errorf("mask has shape %v, expected %v", mask.Shape, want)
	}
	return one(each(x[1]))
}

func runDeformedTaps[T tensor.Float](d deformAttrs) Run {
	return func(c *kernel.Context) error {
		x, y, offsets := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0]), tensor.Elements[T](c.Inputs[2])
		shape, sizes, out := c.Inputs[0].Shape, tensor.Shape(ints(c.Inputs[1])), c.Outputs[0].Shape[2:]
		plane, area, channels, taps, points := shape[2:], shape[2:].Count(), shape[1]/d.groups, sizes.Count(), out.Count()
		spans, tapStrides, pointStrides := d.window.Spans(plane, sizes), sizes.Strides(), out.Strides()
		// A field is the offsets of one tap of one group, and groups count on through the batch.
		inPoints(c, shape[0]*d.groups*taps, points, 4*channels, func(field, first, end int) {
			group, tap := field/taps, field%taps
			sampleAll(first, end, func(s *stencils, point int) {
				weight := 1.0
				if mask := c.Input(3); mask != nil {
					weight = float64(tensor.Elements[T](mask)[field*points+point])
				}
				s.add(plane, weight, func(shares []share, axis int) []share {
					span := &spans[axis]
					at := span.Start(point/pointStrides[axis]%span.Out) + tap/tapStrides[axis]%span.Kernel*span.Dilation
					return linearShares(shares, float64(at)+float64(offsets[(field*len(plane)+axis)*points+point]), span.In)
				})
			}, func(s *stencils, first int) {
				for channel := group * channels; channel < (group+1)*channels; channel++ {
					applyStencils(y[(channel*taps+tap)*points+first:], x[channel*area:], s)
				}
			})
		})
		return nil
	}
}
