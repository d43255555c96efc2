package cpu

import (
	"cmp"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// rawSums is the recoding that leaves the sums of a product as they are.
var rawSums = recoding{result: tensor.Int32, unscaled: true}

// lowerIntegerProduct lowers a MatMulInteger or a ConvInteger by constant weights, whose left
// operand has one zero point.
func (t *tuned) lowerIntegerProduct(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "MatMulInteger" && n.Op != "ConvInteger" || n.Untyped() || !n.Outputs[0].Ranked {
		return nil
	}
	x, right, xZero, zeros := n.Inputs[0], n.Inputs[1], n.Input(2), n.Input(3)
	w := right.Const
	if w == nil || w.Shape.Count() == 0 || xZero != nil && (!xZero.Ranked || !xZero.Shape.Count().Is(1)) || zeros != nil && zeros.Const == nil {
		return nil
	}
	if zeros == nil {
		zeros = graph.Number(w.Type, 0)
	}
	if !slices.ContainsFunc(zeros.Const.Data, func(zero byte) bool { return zero != middleCode(w.Type) }) {
		zeros = nil
	}
	attrs, rank, leftZero := n.Attrs.With(recodingAttr, rawSums), len(w.Shape), cmp.Or(xZero, graph.Number(x.Type, 0))
	center := func(x *graph.Value, layout pairing) *graph.Value {
		return p.Add(opCenter, graph.Attrs{pairingAttr: layout}, x, xZero)
	}
	switch {
	case n.Op == "MatMulInteger" && rank == 2:
		layout := pairing{1, w.Shape[0]}
		return []*graph.Value{p.Add(opIntegerMatMul, attrs.With(pairingAttr, layout), center(x, layout), right, zeros, leftZero)}
	case n.Op == "MatMulInteger" || rank != 3 && rank != 4:
		return nil
	}
	op, layout := opIntegerConv, pairing{n.Attrs.Reader().Int("group", 1), w.Shape[1]}
	if layout.groups > 1 && w.Shape[0] == layout.groups && layout.depth == 1 && w.Shape[2:].Count() <= exactTaps {
		op, layout, leftZero = opIntegerDepthwise, pairing{}, nil
	}
	to := tensor.ChannelsLast(rank)
	attrs = attrs.With(pairingAttr, layout).With(lower.FusionAttr, lower.Fusion{Left: to.Inverse(), Out: to})
	y := center(p.Transpose(x, to), layout)
	if tile := t.levelTileFor(n); tile > 0 && zeros == nil {
		y = recode(p, rawSums, p.Add(op, attrs.With(tileAttr, tile), y, right, nil, leftZero))
	} else {
		y = p.Add(op, attrs, y, right, zeros, leftZero)
	}
	return []*graph.Value{p.Transpose(y, to.Inverse())}
}

// lowerIntegerMaxPool makes a MaxPool of codes channels-last.
func lowerIntegerMaxPool(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "MaxPool" || len(n.Outputs) > 1 || !ops.Bytes.Has(n.Inputs[0].Type) {
		return nil
	}
	x, rank := n.Inputs[0], 2+len(n.Attrs.Reader().Ints("kernel_shape"))
	if rank != 3 && rank != 4 {
		return nil
	}
	r := recoding{to: codingOf(x.Type, 1, 0), result: x.Type}
	return []*graph.Value{lower.InChannelsLast(p, n, opIntegerMaxPool, n.Attrs.With(recodingAttr, r), rank, x)}
}

// constantCoding returns that of a QuantizeLinear or a DequantizeLinear between float32 and 8-bit
// codes, if it has one constant scale and zero point.
func constantCoding(n *graph.Node) (_ isa.Coding, ok bool) {
	if n.Op != "QuantizeLinear" && n.Op != "DequantizeLinear" || n.Untyped() {
		return isa.Coding{}, false
	}
	codes, values := n.Inputs[0].Type, n.Outputs[0].Type
	if n.Op == "QuantizeLinear" {
		codes, values = values, codes
	}
	scale, hasScale := n.Inputs[1].Scalar()
	zero, hasZero := lower.NumberOr(n.Input(2), 0)
	precision := tensor.Type(n.Attrs.Reader().Int("precision", 0))
	if !hasScale || !hasZero || math.IsNaN(scale) || !ops.Bytes.Has(codes) || values != tensor.Float32 ||
		n.Inputs[1].Type != tensor.Float32 || precision != 0 && precision != tensor.Float32 {
		return isa.Coding{}, false
	}
	return codingOf(codes, float32(scale), int32(zero)), true
}

// sinkThroughCoding is optimize.SinkTransposes for quantizing and dequantizing with one scale.
func sinkThroughCoding(p *graph.Patch, n *graph.Node) []*graph.Value {
	if _, ok := constantCoding(n); !ok && n.Op != "DynamicQuantizeLinear" {
		return nil
	}
	source, perm := optimize.Transposed(n.Inputs[0])
	if source == nil || n.Op == "DynamicQuantizeLinear" && !slices.Equal(perm, tensor.ChannelsLast(len(perm)).Inverse()) {
		return nil
	}
	outputs := p.Copy(n, n.Attrs, slices.Concat([]*graph.Value{source}, n.Inputs[1:])...)
	outputs[0] = p.Transpose(outputs[0], perm)
	return outputs
}

func recode(p *graph.Patch, r recoding, x *graph.Value) *graph.Value {
	return p.Add(opRecode, graph.Attrs{recodingAttr: r}, x)
}

// narrowed returns the levels of which v is the codes, and the recoding between them, or else nil.
func narrowed(v *graph.Value) (*graph.Value, recoding) {
	if n := v.From(opRecode); isNarrowing(n) {
		return n.Inputs[0], recodingOf(n)
	}
	return nil, recoding{}
}

// lowerCoding makes a QuantizeLinear give levels, which it then narrows to codes, and a
// DequantizeLinear read those. The narrowing goes once all its readers have passed it by.
func lowerCoding(p *graph.Patch, n *graph.Node) []*graph.Value {
	coding, ok := constantCoding(n)
	if !ok {
		return nil
	}
	x := n.Inputs[0]
	if n.Op == "QuantizeLinear" {
		levels := recode(p, recoding{to: isa.Coding{Scale: coding.Scale, Levels: coding.Levels}, result: tensor.Int16}, x)
		return []*graph.Value{recode(p, recoding{to: coding, result: n.Outputs[0].Type, unscaled: true}, levels)}
	}
	if levels, r := narrowed(x); levels != nil {
		x, coding.Zero = levels, coding.Zero-r.to.Zero
	}
	return []*graph.Value{recode(p, recoding{from: coding, result: tensor.Float32}, x)}
}

// readLevels lets a node read levels in place of their codes, if it centers them again or only picks
// among them.
func readLevels(p *graph.Patch, n *graph.Node) []*graph.Value {
	levels, r := narrowed(n.Input(0))
	if levels == nil {
		return nil
	}
	switch op := ops.Portable[n.Op]; {
	case n.Op == opCenter:
		if zero, known := lower.NumberOr(n.Input(1), 0); !known || int32(zero) != r.to.Zero {
			return nil
		}
		if !n.Attrs[pairingAttr].(pairing).pads() {
			return []*graph.Value{levels}
		}
		return p.Copy(n, n.Attrs, levels)
	case n.Op == opIntegerMaxPool:
		pool := recoding{to: isa.Coding{Scale: 1, Levels: r.to.Levels}, result: tensor.Int16}
		return []*graph.Value{recode(p, r, p.Copy(n, n.Attrs.With(recodingAttr, pool), levels)[0])}
	case n.Op == "Transpose":
		// Only floats have a tuned Transpose. It is for the inputs of a region, where nothing could fuse the encoding.
		if encoding := levels.Producer; isEncoding(encoding) && encoding.Inputs[0].Producer == nil {
			return []*graph.Value{recode(p, r, recode(p, recodingOf(encoding), p.Copy(n, n.Attrs, encoding.Inputs[0])[0]))}
		}
	case op != nil && (op.Form == ops.View || op.Form == ops.Movement) && op.T.Has(tensor.Int16):
		return moveLevels(p, n, op, r)
	}
	return nil
}

// readCodes lets a depthwise convolution center its own input, as it makes floats of that.
func readCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	center := n.Input(inLeft).From(opCenter)
	if n.Op != opIntegerDepthwise || center == nil {
		return nil
	}
	zero, known := lower.NumberOr(center.Input(1), 0)
	if !known {
		return nil
	}
	r := recodingOf(n)
	r.leftZero = int32(zero)
	return p.Copy(n, n.Attrs.With(recodingAttr, r), slices.Concat(center.Inputs[:1], n.Inputs[1:])...)
}

// moveLevels is readLevels for an operator that moves elements, all of which have the same zero point.
func moveLevels(p *graph.Patch, n *graph.Node, op *ops.Op, r recoding) []*graph.Value {
	inputs := slices.Clone(n.Inputs)
	for i, v := range n.Inputs {
		if v == nil || op.Inputs[min(i, len(op.Inputs)-1)].Types != 0 {
			continue
		}
		levels, own := narrowed(v)
		if levels == nil || own.to.Zero != r.to.Zero {
			return nil
		}
		inputs[i] = levels
	}
	if inputs[0] == n.Inputs[0] {
		return nil
	}
	outputs := p.Copy(n, n.Attrs, inputs...)
	for i, levels := range outputs {
		outputs[i] = recode(p, r, levels)
	}
	return outputs
}
