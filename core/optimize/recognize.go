package optimize

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

var (
	x       = anything.as(theInput)
	half    = number(0.5)
	one     = number(1)
	epsilon = where(func(v *graph.Value) bool { _, ok := v.Scalar(); return ok }).as(theEpsilon)
)

var activations = []struct {
	op      graph.Op
	attrs   graph.Attrs
	formula pattern
}{
	{"Gelu", nil, product(x, half, add(one, call("Erf", over(x, math.Sqrt2))))},
	{"Gelu", graph.Attrs{"approximate": "tanh"},
		product(x, half, add(one, call("Tanh", mul(number(math.Sqrt(2/math.Pi)), add(x, mul(number(0.044715), cube(x)))))))},
	{"Swish", nil, mul(x, call("Sigmoid", x))},
	{"Mish", nil, mul(x, call("Tanh", call("Softplus", x)))},
	{"HardSwish", nil, anyOf(mul(x, anyOf(sixthsOf(x), over(ramp, 6))), over(mul(x, ramp), 6))},
}

var ramp = call("Clip", add(x, number(3)), number(0), number(6))

// sixthsOf matches the HardSigmoid that rises from -3 to 3.
func sixthsOf(v pattern) pattern {
	return func(m *match, y *graph.Value, rest func() bool) bool {
		return call("HardSigmoid", v)(m, y, func() bool {
			attrs := y.Producer.Attrs.Reader()
			return attrs.Float("alpha", 0.2) == 1.0/6 && attrs.Float("beta", 0.5) == 0.5 && rest()
		})
	}
}

// recognizeActivation puts one operator in the place of its formula.
func recognizeActivation(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Mul" && n.Op != "Div" {
		return nil
	}
	for _, activation := range activations {
		if m := activation.formula.match(n); m != nil && keepsForm(n, m[theInput]) {
			return only(p.Add(activation.op, activation.attrs, m[theInput]))
		}
	}
	return nil
}

// keepsForm reports whether a formula's result is of floats, and of the shape of its input.
// A number of a higher rank than the input would have raised the rank of the result.
func keepsForm(n *graph.Node, input *graph.Value) bool {
	return (ops.Floats | ops.Halves).Has(input.Type) && input.SameShape(&n.Outputs[0].Fact)
}

// normalized matches v / √(mean(v²) + ε).
func normalized(v pattern) pattern {
	return div(v, call("Sqrt", add(call("ReduceMean", square(v)).as(theMeanSquare), epsilon)))
}

var normalizations = []struct {
	op      graph.Op
	formula pattern
}{
	{"LayerNormalization", normalized(sub(x, call("ReduceMean", x).as(theMean)))},
	{"RMSNormalization", normalized(x)},
}

// maxNormalized bounds the scale of ones that a recognized normalization starts with.
const maxNormalized = 1 << 20

// recognizeNormalization puts one operator in the place of its formula, if all the means in that
// are over the same last axes, of fixed sizes, and keep them. The operator computes in float32.
func recognizeNormalization(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Div" && n.Op != "Mul" || n.Outputs[0].Type != tensor.Float32 {
		return nil
	}
	for _, normalization := range normalizations {
		m := normalization.formula.match(n)
		if m == nil || !keepsForm(n, m[theInput]) {
			continue
		}
		input, axes := m[theInput], lastAxes(m[theMeanSquare].Producer)
		if axes == 0 || axes > len(input.Shape) || m[theMean] != nil && lastAxes(m[theMean].Producer) != axes {
			continue
		}
		sizes, fixed := input.Shape[len(input.Shape)-axes:].Sizes()
		if !fixed || sizes.Count() > maxNormalized {
			continue
		}
		epsilon, _ := m[theEpsilon].Scalar()
		ones := graph.Constant(tensor.Of(sizes, slices.Repeat([]float32{1}, sizes.Count())))
		return only(p.Add(normalization.op, graph.Attrs{"axis": int64(-axes), "epsilon": float32(epsilon)}, input, ones))
	}
	return nil
}

// lastAxes returns over how many of the last axes a reduction runs, or 0 if it runs over others or
// does not keep them.
func lastAxes(reduction *graph.Node) int {
	reduced, ok := ReducedAxes(reduction)
	first := slices.Index(reduced, true)
	if !ok || slices.Contains(reduced[first:], false) || len(reduction.Outputs[0].Shape) != len(reduced) {
		return 0
	}
	return len(reduced) - first
}

// ReducedAxes marks the axes that a reduction lists, and reports false unless it is known to list some.
func ReducedAxes(reduction *graph.Node) ([]bool, bool) {
	if reduction.Input(1) == nil || !reduction.Inputs[0].Ranked {
		return nil, false
	}
	axes, known := reduction.Inputs[1].Ints()
	reduced, err := ops.AxisSet(axes, len(reduction.Inputs[0].Shape))
	return reduced, known && err == nil && len(axes) > 0
}

// absorbIntoNormalization takes a constant factor or addend into the normalization that it follows,
// if it has the shape of that one's scale, and nothing else reads the normalization.
func absorbIntoNormalization(p *graph.Patch, n *graph.Node) []*graph.Value {
	for y, operand := range Operands(n, "Mul", "Add") {
		norm := y.From("LayerNormalization", "RMSNormalization")
		if norm == nil || !y.UsedOnce() || len(norm.Outputs) > 1 || norm.Input(2) != nil {
			continue
		}
		input, scale := norm.Inputs[0], norm.Inputs[1]
		if scale.Const == nil || operand.Const == nil || operand.Type != scale.Type || !operand.SameShape(&scale.Fact) {
			continue
		}
		if n.Op == "Mul" {
			return p.Copy(norm, norm.Attrs, input, p.Add("Mul", nil, scale, operand))
		}
		if norm.Op == "LayerNormalization" {
			return p.Copy(norm, norm.Attrs, input, scale, operand)
		}
	}
	return nil
}
