package tflite

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		unary("ABS", "Abs"), unary("NEG", "Neg"), unary("SIGN", "Sign"), unary("EXP", "Exp"), unary("LOG", "Log"),
		unary("SIN", "Sin"), unary("COS", "Cos"), unary("FLOOR", "Floor"), unary("CEIL", "Ceil"), unary("ROUND", "Round"),
		unary("ELU", "Elu"), unary("LOG_SOFTMAX", "LogSoftmax"),
		binary("POW", "Pow"), binary("MAXIMUM", "Max"), binary("MINIMUM", "Min"), binary("BITWISE_XOR", "BitwiseXor"),
		formula("RSQRT", 1, func(n *node, x []*value) *value { return n.add("Reciprocal", nil, n.add("Sqrt", nil, x[0])) }),
		formula("SQUARE", 1, func(n *node, x []*value) *value { return n.square(x[0]) }),
		formula("SQUARED_DIFFERENCE", 2, func(n *node, x []*value) *value { return n.square(n.add("Sub", nil, x[0], x[1])) }),
		formula("RELU_0_TO_1", 1, func(n *node, x []*value) *value { return n.clip(x[0], 0, 1) }),
		formula("ADD_N", 1, func(n *node, x []*value) *value { return n.add("Sum", nil, x...) }),
		formula("GELU", 1, func(n *node, x []*value) *value {
			return n.add("Gelu", graph.Attrs{"approximate": map[bool]string{false: "none", true: "tanh"}[n.options.flag(0)]}, x[0])
		}),
		formula("FLOOR_MOD", 2, floorMod), formula("ATAN2", 2, atan2), formula("RIGHT_SHIFT", 2, rightShift),
		formula("FAKE_QUANT", 1, fakeQuant), formula("BUCKETIZE", 1, bucketize),
	)
}

// formula defines an operator of one output by what it makes of the real numbers of its inputs.
func formula(name string, inputs int, of func(n *node, x []*value) *value) lowering {
	return lowering{name, inputs, 1, func(n *node) {
		x := make([]*value, len(n.in))
		for i, v := range n.in {
			x[i] = n.real(v)
		}
		n.giveReal(of(n, x))
	}}
}

func (b *builder) square(x *value) *value { return b.add("Mul", nil, x, x) }

func (n *node) negative(x *value) *value { return n.add("Less", nil, x, n.realNumber(0)) }

// floorMod has the sign of the divisor.
func floorMod(n *node, x []*value) *value {
	if !isFloat(x[0].elem) {
		return n.add("Mod", nil, x[0], x[1])
	}
	rest := n.add("Mod", graph.Attrs{"fmod": int64(1)}, x[0], x[1])
	opposed := n.negative(n.add("Mul", nil, rest, n.add("Sign", nil, x[1])))
	return n.add("Where", nil, opposed, n.add("Add", nil, rest, x[1]), rest)
}

func atan2(n *node, in []*value) *value {
	y, x := in[0], in[1]
	// The reciprocal tells the sign of a zero.
	signed := func(v *value) *value { return n.add("Or", nil, n.negative(v), n.negative(n.add("Reciprocal", nil, v))) }
	ratio := n.add("Where", nil, n.add("Equal", nil, y, n.realNumber(0)), y, n.add("Div", nil, y, x))
	angle, turn := n.add("Atan", nil, ratio), n.add("Where", nil, signed(y), n.realNumber(-math.Pi), n.realNumber(math.Pi))
	return n.add("Where", nil, signed(x), n.add("Add", nil, angle, turn), angle)
}

// rightShift works on 64 bits, in whose upper half a signed number has its sign to shift in.
func rightShift(n *node, x []*value) *value {
	wide := func(v *value) *value { return n.cast(n.cast(v, tensor.Int64), tensor.Uint64) }
	count := n.add("Clip", nil, x[1], n.realNumber(0), n.realNumber(float64(x[0].elem.Bits()-1)))
	return n.cast(n.add("BitShift", graph.Attrs{"direction": "RIGHT"}, wide(x[0]), wide(count)), x[0].elem)
}

// fakeQuant rounds to a grid, which is first moved so that 0 lies on it.
func fakeQuant(n *node, x []*value) *value {
	const least, most, bits, narrow = 0, 1, 2, 3
	if n.options.flag(narrow) {
		n.lacks("with a narrow range")
	}
	steps := float32(math.Exp2(float64(n.options.integer(bits))) - 1)
	scale := (n.options.float(most) - n.options.float(least)) / steps
	zero := float32(math.Round(float64(min(max(-n.options.float(least)/scale, 0), steps))))
	low := float64(-zero * scale)
	above := n.add("Sub", nil, n.clip(x[0], low, float64((steps-zero)*scale)), n.realNumber(low))
	code := n.add("Floor", nil, n.add("Add", nil, n.add("Div", nil, above, n.realNumber(float64(scale))), n.realNumber(0.5)))
	return n.add("Add", nil, n.add("Mul", nil, code, n.realNumber(float64(scale))), n.realNumber(low))
}

// bucketize counts the boundaries that a number is not below.
func bucketize(n *node, x []*value) *value {
	boundaries := n.cast(n.constant(tensor.Vector(listField[float32](n.options, 0)...)), tensor.Float64)
	below := n.add("Less", nil, n.add("Unsqueeze", nil, n.cast(x[0], tensor.Float64), n.ints(-1)), boundaries)
	return n.add("ReduceSum", graph.Attrs{"keepdims": int64(0)}, n.cast(n.add("Not", nil, below), tensor.Int32), n.ints(-1))
}
