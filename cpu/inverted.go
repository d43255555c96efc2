package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// opInverted is a depthwise convolution with the pointwise one that expands its input, the one that
// projects its output, or both, as in an inverted residual block. It goes down the image a few rows
// at a time, so that the wide values between them stay in the cache.
const opInverted graph.Op = "cpu.InvertedResidual"

const stagesAttr = "stages"

// stages has the attributes of the private convolutions, or nil for one that is not there.
type stages [3]graph.Attrs

const (
	expansion = iota
	filtering
	projection
)

// The inputs are the image, the weights and the bias of each stage, and the projection's residual.
func weightsOf(stage int) int { return 1 + 2*stage }
func biasOf(stage int) int    { return 2 + 2*stage }

const invertedResidual = 1 + 2*len(stages{})

var invertedOp = ops.Op{
	Name: opInverted, T: ops.Float32s, Inputs: []ops.Input{{Name: "operand", Optional: true, Variadic: true}},
	Build: func(n *ops.Node) ops.Operator {
		var rules [len(stages{})]ops.ShapeRule
		for stage, attrs := range graph.ReadAttr(n.AttrReader, stagesAttr, "convolutions", stages{}) {
			if inner := *n; attrs != nil {
				inner.AttrReader = attrs.Reader()
				rules[stage] = lower.Fused(opConv, "Conv").Build(&inner).Shape
			}
		}
		return ops.Operator{Shape: func(in []*graph.Fact) (out []graph.Shape, err error) {
			in = append(slices.Clone(in), make([]*graph.Fact, invertedResidual+1-len(in))...)
			for stage, rule := range rules {
				operands := []*graph.Fact{in[0], in[weightsOf(stage)], in[biasOf(stage)], nil}
				if stage == projection {
					operands[inResidual] = in[invertedResidual]
				}
				if rule == nil {
					continue
				}
				if out, err = rule(operands); err != nil {
					return nil, err
				}
				in[0] = &graph.Fact{Ranked: true, Shape: out[0]}
			}
			return out, nil
		}}
	},
}

const (
	// bandFloats is how many elements of a wide value are under way at a time.
	bandFloats = blockFloats * 3 / 4
	// cachedFloats is how large a value can be and still be found in the second-level cache.
	cachedFloats = 2 * blockFloats
)

// fuseInverted joins a depthwise convolution to a pointwise one before or after it, if nothing else
// reads what is between them, that is too large for the cache, and the weights are not.
func (t *tuned) fuseInverted(p *graph.Patch, n *graph.Node) []*graph.Value {
	between := n.Input(inLeft)
	if n.Op != opDepthwise && n.Op != opConv || between.Producer == nil || !between.UsedOnce() || len(between.Shape) != 4 {
		return nil
	}
	if sizes, known := between.Shape[1:].Sizes(); known && sizes.Count() <= cachedFloats {
		return nil
	}
	var all stages
	var inputs [invertedResidual + 1]*graph.Value
	take := func(stage int, n *graph.Node) {
		all[stage], inputs[0], inputs[weightsOf(stage)], inputs[biasOf(stage)] = n.Attrs, n.Inputs[inLeft], n.Inputs[inRight], n.Input(inBias)
	}
	switch before := between.Producer; {
	case isFilter(n) && isPointwise(before) && before.Input(inResidual) == nil && t.affordsHalos(n):
		take(filtering, n)
		take(expansion, before)
	case isPointwise(n) && isFilter(before):
		take(projection, n)
		take(filtering, before)
	case isPointwise(n) && before.Op == opInverted && before.Attrs[stagesAttr].(stages)[projection] == nil:
		all = before.Attrs[stagesAttr].(stages)
		take(projection, n)
		copy(inputs[:], before.Inputs)
	default:
		return nil
	}
	inputs[invertedResidual] = n.Input(inResidual)
	return []*graph.Value{p.Add(opInverted, graph.Attrs{stagesAttr: all}, inputs[:]...)}
}

func isFilter(n *graph.Node) bool { return n.Op == opDepthwise && n.Inputs[inRight].Const != nil }

func isPointwise(n *graph.Node) bool {
	if n.Op != opConv || n.Inputs[inRight].Const == nil {
		return false
	}
	attrs, weights := n.Attrs.Reader(), n.Inputs[inRight].Const.Shape
	window := ops.ReadWindow(attrs)
	return attrs.Int("group", 1) == 1 && weights[2:].Count() == 1 && weights.Count() > 0 && weights.Count() <= bandFloats &&
		!slices.ContainsFunc(window.Strides, func(n int) bool { return n != 1 }) && !slices.ContainsFunc(window.Pads, func(n int) bool { return n != 0 })
}

// affordsHalos reports whether the rows that two threads would both have to expand are few.
func (t *tuned) affordsHalos(depthwise *graph.Node) bool {
	rows, known := depthwise.Inputs[inLeft].Shape[1].Value()
	window := ops.ReadWindow(depthwise.Attrs.Reader())
	if !known {
		rows = 4 * usualSide
	}
	span := window.Spans(tensor.Shape{rows, rows}, depthwise.Inputs[inRight].Const.Shape[2:])[0]
	return (t.threads-1)*halo(span)*8 <= rows
}

// halo returns how many rows of the input neighbouring rows of the output have in common.
func halo(s ops.Span) int { return max(0, (s.Kernel-1)*s.Dilation+1-s.Stride) }
