package tflite

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// In a deep network one code that is rounded the other way grows into another result. So the common
// operators compute in steps of their output's scale, with the factors that LiteRT's default kernels have.

// tieBreaker is a share of a step that lifts a tie above the errors of float32, so that it rounds up.
const tieBreaker = 0x1p-14

// scaled returns the codes of a value under other scales.
func (b *builder) scaled(v *value, scale func(old float32) float32) *value {
	w, q := *v, *v.quantization
	b.Spend(q.scale.Size())
	scales := slices.Clone(tensor.Elements[float32](q.scale))
	for i := range scales {
		scales[i] = scale(scales[i])
	}
	q.scale, w.quantization = tensor.Of(q.scale.Shape, scales), &q
	return &w
}

// countSteps makes the real numbers of the first output count steps of its scale, which it returns.
// It does so only for an output of one scale, and an activation that does no more than clip.
func (n *node) countSteps(activation int) (step float32, ok bool) {
	if step, _, ok = n.out[0].quantization.single(); !ok || !(step > 0) || activation > fusedRelu6 {
		return 0, false
	}
	n.out[0], n.step = &n.scaled(&value{declaration: *n.out[0]}, func(float32) float32 { return 1 }).declaration, step
	return step, true
}

// factors returns the operands of a product, with all three scales joined in that of the weights.
func (n *node) factors(x, w, bias *value, activation int) (_, _ *value) {
	w = n.weights(w, x)
	xScale, _, single := x.quantization.single()
	if !single || w.quantization == nil || w.quantization.block > 0 || bias != nil && !isInteger(bias.elem) {
		return x, w
	}
	step, ok := n.countSteps(activation)
	if !ok {
		return x, w
	}
	return n.scaled(x, func(float32) float32 { return 1 }), n.scaled(w, func(scale float32) float32 { return xScale * scale / step })
}

// terms returns the real numbers of a sum or a difference, whose second term has the given sign.
// For 8-bit codes LiteRT multiplies in fixed point, with 20 bits after the greater factor's first.
func (n *node) terms(sign float64, activation int) (a, b *value) {
	a, b = n.in[0], n.in[1]
	aScale, _, aSingle := a.quantization.single()
	bScale, _, bSingle := b.quantization.single()
	if !aSingle || !bSingle || a.elem.Bits() != 8 {
		return n.real(a), n.real(b)
	}
	step, ok := n.countSteps(activation)
	if !ok {
		return n.real(a), n.real(b)
	}
	_, exponent := math.Frexp(float64(max(aScale, bScale) / step))
	fixed := func(scale float32) float32 {
		return float32(math.Ldexp(math.RoundToEven(math.Ldexp(float64(scale/step), 21-exponent)), exponent-21))
	}
	a, b = n.real(n.scaled(a, fixed)), n.real(n.scaled(b, fixed))
	// A constant, such as the middle of a range, may make a tie of every element.
	if n.in[0].data != nil {
		a = n.add("Add", nil, a, n.number(tensor.Float32, tieBreaker))
	} else if n.in[1].data != nil {
		b = n.add("Add", nil, b, n.number(tensor.Float32, sign*tieBreaker))
	}
	return a, b
}

// roundFromZero makes an average of the first input's codes round its ties away from the code 0.
func (n *node) roundFromZero(activation int) {
	if x, y := *n.in[0], *n.out[0]; x.sameCodes(&y) && activation == fusedNone {
		zero := tensor.Narrow(y.elem, tensor.Shape{}, []int64{0})
		x.quantization = &quantization{scale: tensor.Scalar[float32](1), zero: zero}
		y.quantization = &quantization{scale: tensor.Scalar[float32](1 - 0x1p-21), zero: zero}
		n.in[0], n.out[0] = &x, &y
	}
}

// blend gives what an operator makes of the first input by weighted means, which often are ties.
func (n *node) blend(apply func(x *value) *value) {
	if _, _, single := n.in[0].quantization.single(); single {
		if step, ok := n.countSteps(fusedNone); ok {
			x := n.real(n.scaled(n.in[0], func(scale float32) float32 { return scale / step }))
			n.giveReal(n.add("Add", nil, apply(x), n.number(tensor.Float32, tieBreaker)))
			return
		}
	}
	n.giveReal(apply(n.real(n.in[0])))
}
