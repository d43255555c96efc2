package optimize

import (
	"math"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// matrixProduct is a MatMul or a Gemm: alpha·a·b + beta·c, with a and b as the node has them.
type matrixProduct struct {
	a, b, c        *graph.Value // c may be nil
	transA, transB bool
	alpha, beta    float32
}

// matrixProductBy returns that of a node, or nil. The operators that replace a Gemm check less than
// it does, so its shapes must be known to fit.
func matrixProductBy(n *graph.Node) *matrixProduct {
	if n.Op != "MatMul" && n.Op != "Gemm" {
		return nil
	}
	r := n.Attrs.Reader()
	m := &matrixProduct{n.Inputs[0], n.Inputs[1], n.Input(2), r.Bool("transA", false), r.Bool("transB", false), r.Float("alpha", 1), r.Float("beta", 1)}
	fits := n.Op == "MatMul" || m.a.Ranked && (m.c == nil || m.c.Ranked && m.c.Shape.Within(n.Outputs[0].Shape))
	if !fits || len(m.b.Shape) < 2 {
		return nil
	}
	if m.beta == 0 {
		m.c = nil
	}
	return m
}

// matrixAxes returns the two axes of an operand's matrices, in the order in which it is multiplied.
func matrixAxes(v *graph.Value, transposed bool) (rows, columns int) {
	if transposed {
		return 1, 0
	}
	return len(v.Shape) - 2, len(v.Shape) - 1
}

func oriented(p *graph.Patch, v *graph.Value, transposed bool) *graph.Value {
	if transposed {
		return p.Transpose(v, tensor.Perm{1, 0})
	}
	return v
}

// finish returns the node's result, given a·b.
func (m *matrixProduct) finish(p *graph.Patch, y *graph.Value) []*graph.Value {
	times := func(v *graph.Value, factor float32) *graph.Value {
		if factor == 1 {
			return v
		}
		return p.Add("Mul", nil, v, graph.Number(v.Type, factor))
	}
	if y = times(y, m.alpha); m.c != nil {
		y = p.Add("Add", nil, y, times(m.c, m.beta))
	}
	return only(y)
}

// integerOperand returns the quantization of an operand that an integer product can take: 8-bit codes
// with finite float32 scales, of which there is one, or one for each place along the given axis.
// A scale that is not constant must be that of a DynamicQuantizeLinear.
func integerOperand(v *graph.Value, axis int) *quantization {
	q := dequantized(v)
	if q == nil || !ops.Bytes.Has(q.codes.Type) || !q.inFloat32() || !q.perTensor() && !q.perAxis(axis) {
		return nil
	}
	// The bound keeps the product of two scales finite.
	if !q.scalesWithin(0, 0x1p63) && q.scale.From("DynamicQuantizeLinear") == nil {
		return nil
	}
	return q
}

// headroom returns how much can be added to any sum of that many products of codes, without
// overflow of 32 bits. It is negative if the sum itself may overflow.
func headroom(depth graph.Dim) float64 {
	terms, known := depth.Value()
	if !known {
		return -1
	}
	return math.MaxInt32 - float64(terms)*math.MaxUint8*math.MaxUint8
}

// integerBias returns the int32 constants of a bias, if they can be added to the sums of a product:
// they have no zero point, fit in the headroom, and their scale is the product of those of the
// operands, but for its rounding. Any other bias is added as floats.
func integerBias(bias *graph.Value, x, w *quantization, channels graph.Dim, room float64) *graph.Value {
	q := dequantized(bias)
	xScale, known := x.scale.Scalar()
	if q == nil || !known || q.codes.Type != tensor.Int32 || q.codes.Const == nil || !q.codes.Shape.Equal(graph.Shape{channels}) ||
		q.scale.Const == nil || w.scale.Const == nil || !q.centered() || !q.perTensor() && !q.perAxis(0) {
		return nil
	}
	scales, wScales := tensor.Widen[float64](q.scale.Const), tensor.Widen[float64](w.scale.Const)
	for i, code := range tensor.Widen[float64](q.codes.Const) {
		scale, want := scales[i%len(scales)], xScale*wScales[i%len(wScales)]
		if agrees := math.Abs(scale-want) <= 0x1p-22*math.Abs(want); !agrees || math.Abs(code) > room {
			return nil
		}
	}
	return q.codes
}

// multiplyCodes makes an integer product of a MatMul or a Gemm of two integerOperands, one of them
// constant, whose scales do not vary along the depth, and whose sums cannot overflow.
func multiplyCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	m := matrixProductBy(n)
	if m == nil {
		return nil
	}
	rows, aDepth := matrixAxes(m.a, m.transA)
	bDepth, columns := matrixAxes(m.b, m.transB)
	a, b := integerOperand(m.a, rows), integerOperand(m.b, columns)
	var room float64
	switch {
	case a == nil || b == nil:
		return nil
	case b.codes.Const != nil:
		room = headroom(m.b.Shape[bDepth])
	case a.codes.Const != nil:
		room = headroom(m.a.Shape[aDepth])
	default:
		return nil
	}
	if room < 0 {
		return nil
	}
	var bias *graph.Value
	if m.alpha == 1 && m.beta == 1 {
		if bias = integerBias(m.c, a, b, m.b.Shape[columns], room); bias != nil {
			m.c = nil
		}
	}
	sums := p.Add("MatMulInteger", nil, oriented(p, a.codes, m.transA), oriented(p, b.codes, m.transB), a.zero, b.zero)
	return m.finish(p, expand.Rescale(p, sums, bias, expand.Leading(p, a.scale, 2), expand.Leading(p, b.scale, 1)))
}

// convolveCodes is multiplyCodes for a Conv. Its input must have one scale, and its weights be
// constants with one scale, or one for each filter.
func convolveCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Conv" {
		return nil
	}
	x, w, bias := integerOperand(n.Inputs[0], -1), integerOperand(n.Inputs[1], 0), n.Input(2)
	if x == nil || w == nil || w.codes.Const == nil {
		return nil
	}
	shape := w.codes.Shape
	room, rank := headroom(shape[1:].Count()), len(shape)-1
	if room < 0 || bias != nil && !bias.Shape.Equal(shape[:1]) {
		return nil
	}
	whole := integerBias(bias, x, w, shape[0], room)
	sums := p.Add("ConvInteger", n.Attrs, x.codes, w.codes, x.zero, w.zero)
	y := expand.Rescale(p, sums, expand.Leading(p, whole, rank), expand.Leading(p, x.scale, rank), expand.Leading(p, w.scale, rank))
	if bias != nil && whole == nil {
		y = p.Add("Add", nil, y, expand.Leading(p, bias, rank))
	}
	return only(y)
}
