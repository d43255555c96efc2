package optimize

import (
	"bytes"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// quantizedRules returns the rules that keep quantized values as codes. They must come after all
// others, since the last gives up on a node's weights.
func (f *folder) quantizedRules() []graph.Rule {
	return []graph.Rule{
		dropImpliedClip, dropRequantization, moveCodes, transposeCodes, gatherCodes,
		multiplyCodes, convolveCodes, f.multiplyByCodes, f.widenWeights,
	}
}

// quantization is a QuantizeLinear or a DequantizeLinear whose codes are integers.
type quantization struct {
	node               *graph.Node
	codes, scale, zero *graph.Value // zero may be nil
	real               *graph.Value
	ops.Granularity    // with Axis counted from the start, where it is in range
}

// quantizationBy returns that of a node, or nil if it has none or its parameters are unranked.
func quantizationBy(n *graph.Node) *quantization {
	if n == nil || n.Untyped() || slices.ContainsFunc(n.Inputs[1:], func(v *graph.Value) bool { return !v.Ranked }) {
		return nil
	}
	q := &quantization{n, n.Inputs[0], n.Inputs[1], n.Input(2), n.Outputs[0], ops.ReadGranularity(n.Attrs.Reader())}
	if n.Op == "QuantizeLinear" {
		q.codes, q.real = q.real, q.codes
	}
	if ops.AllFloats.Has(q.codes.Type) {
		return nil
	}
	if axis, err := ops.Axis(q.Axis, len(q.codes.Shape)); err == nil {
		q.Axis = axis
	}
	return q
}

func dequantized(v *graph.Value) *quantization { return quantizationBy(v.From("DequantizeLinear")) }

func (q *quantization) perTensor() bool {
	return q.scale.Shape.Count().Is(1) && (q.zero == nil || q.zero.Shape.Count().Is(1))
}

// perAxis reports whether the parameters are sure to be vectors along the given axis, and no other.
func (q *quantization) perAxis(axis int) bool {
	return q.Block == 0 && q.Axis == axis && axis >= 0 && axis < len(q.codes.Shape) && q.shaped(q.codes.Shape[axis:axis+1])
}

func (q *quantization) shaped(shape graph.Shape) bool {
	return q.scale.Shape.Equal(shape) && (q.zero == nil || q.zero.Shape.Equal(shape))
}

// inFloat32 reports whether that is the type of the values, of the scale and of the arithmetic.
func (q *quantization) inFloat32() bool {
	precision := tensor.Type(q.node.Attrs.Reader().Int("precision", 0))
	return q.real.Type == tensor.Float32 && q.scale.Type == tensor.Float32 && (precision == 0 || precision == tensor.Float32)
}

// scalesWithin reports whether the scales are constants, of sizes within a range.
func (q *quantization) scalesWithin(least, most float64) bool {
	return q.scale.Const != nil && !slices.ContainsFunc(tensor.Widen[float64](q.scale.Const), func(scale float64) bool {
		return !(math.Abs(scale) >= least && math.Abs(scale) <= most)
	})
}

// centered reports whether the zero points are sure to be 0.
func (q *quantization) centered() bool {
	return q.zero == nil || q.zero.Const != nil && !slices.ContainsFunc(q.zero.Const.Data, func(b byte) bool { return b != 0 })
}

// sameAs reports whether each code is sure to stand for the same number in both.
func (q *quantization) sameAs(r *quantization) bool {
	same := func(a, b *graph.Value) bool {
		return a == b || a != nil && b != nil && a.Const != nil && b.Const != nil && a.Type == b.Type && bytes.Equal(a.Const.Data, b.Const.Data)
	}
	alike := q.perTensor() && r.perTensor() || q.Granularity == r.Granularity && q.scale.SameShape(&r.scale.Fact)
	return alike && q.codes.Type == r.codes.Type && same(q.scale, r.scale) && (same(q.zero, r.zero) || q.centered() && r.centered())
}

// on returns what other codes stand for.
func (q *quantization) on(p *graph.Patch, codes *graph.Value) *graph.Value {
	return p.Copy(q.node, q.node.Attrs, codes, q.scale, q.zero)[0]
}

// dropImpliedClip drops a Relu or a Clip before a QuantizeLinear that saturates at or within its
// bounds. The scale must be one positive constant, so that codes never fall as values rise.
func dropImpliedClip(p *graph.Patch, n *graph.Node) []*graph.Value {
	q := quantizationBy(n.Outputs[0].From("QuantizeLinear"))
	if q == nil || !q.inFloat32() {
		return nil
	}
	clip := q.real.From("Relu", "Clip")
	if clip == nil {
		return nil
	}
	known := true
	constant := func(v *graph.Value, absent float64) float64 {
		if v == nil {
			return absent
		}
		value, ok := v.Scalar()
		known = known && ok
		return value
	}
	low, high := constant(clip.Input(1), math.Inf(-1)), constant(clip.Input(2), math.Inf(1))
	if clip.Op == "Relu" {
		low = 0
	}
	scale, zero := constant(q.scale, 0), constant(q.zero, 0)
	code := func(x float64) float64 { return math.RoundToEven(float64(float32(x/scale))) + zero }
	if lowest, highest := ops.CodeRange(q.codes.Type); known && scale > 0 && code(low) <= lowest && code(high) >= highest {
		return p.Copy(n, n.Attrs, clip.Inputs[0], q.scale, q.zero)
	}
	return nil
}

// dropRequantization drops a QuantizeLinear that undoes a DequantizeLinear. It does so for codes of up
// to 16 bits in float32, unless a scale is 0 or lets a value overflow.
//
// A MaxPool between them runs on 8-bit codes, if their one scale is positive. It must be between
// them: a window that is all padding gives -Inf, and only the QuantizeLinear makes that the lowest code.
func dropRequantization(p *graph.Patch, n *graph.Node) []*graph.Value {
	q := quantizationBy(n.Outputs[0].From("QuantizeLinear"))
	if q == nil || !q.inFloat32() || q.codes.Type.Bits() > 16 {
		return nil
	}
	source, pool := q.real, q.real.From("MaxPool")
	if pool != nil {
		source = pool.Inputs[0]
	}
	d := dequantized(source)
	if d == nil || !d.sameAs(q) || !q.scalesWithin(math.SmallestNonzeroFloat32, math.MaxFloat32/(1<<16)) {
		return nil
	}
	if pool == nil {
		return only(d.codes)
	}
	if scale, _ := q.scale.Scalar(); scale > 0 && ops.Bytes.Has(q.codes.Type) {
		return p.Copy(pool, pool.Attrs, d.codes)[:1]
	}
	return nil
}

// moveCodes lets an operator that only moves elements move their codes, and dequantizes afterwards.
// All that it moves must have the same one scale and zero point.
func moveCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	op, q := ops.Portable[n.Op], dequantized(n.Input(0))
	if q == nil || op == nil || op.Form != ops.Movement && op.Form != ops.View || !op.T.Has(q.codes.Type) || !q.perTensor() {
		return nil
	}
	inputs := slices.Clone(n.Inputs)
	for i, v := range n.Inputs {
		if v == nil || op.Inputs[min(i, len(op.Inputs)-1)].Types != 0 {
			continue
		}
		r := dequantized(v)
		if r == nil || !r.sameAs(q) {
			return nil
		}
		inputs[i] = r.codes
	}
	if inputs[0] != q.codes {
		return nil
	}
	outputs := p.Copy(n, n.Attrs, inputs...)
	for i, codes := range outputs {
		outputs[i] = q.on(p, codes)
	}
	return outputs
}

// transposeCodes is moveCodes for a Transpose, which can take the parameters along at any granularity.
func transposeCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	source, perm := Transposed(n.Outputs[0])
	q := dequantized(source)
	if q == nil || !q.codes.Ranked || q.Axis < 0 || q.Axis >= len(perm) {
		return nil
	}
	inputs := slices.Clone(q.node.Inputs)
	for i, v := range inputs {
		switch {
		case i > 0 && q.Block == 0:
		case len(v.Shape) != len(perm):
			return nil
		default:
			inputs[i] = p.Transpose(v, perm)
		}
	}
	return p.Copy(q.node, q.node.Attrs.With("axis", int64(perm.Inverse()[q.Axis])), inputs...)
}
