package ops_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestArithmetic(t *testing.T) {
	check(t, []example{
		{name: "Add broadcasts both ways", op: "Add", in: tensors{ramp(2, 1), ramp(3)}, want: tensors{f32(shape{2, 3}, 0, 1, 2, 1, 2, 3)}},
		{name: "Add of an empty tensor is empty", op: "Add", in: tensors{ramp(0, 3), ramp(1, 3)}, want: tensors{ramp(0, 3)}},
		{name: "Add wraps around", op: "Add", in: tensors{tensor.Vector[uint8](200), tensor.Vector[uint8](100)}, want: tensors{tensor.Vector[uint8](44)}},
		{name: "Sub keeps every bit of an int64", op: "Sub", in: tensors{list(math.MaxInt64), list(1)}, want: tensors{list(math.MaxInt64 - 1)}},
		{name: "Mul runs past one chunk", op: "Mul", in: tensors{ramp(3, 700), tensor.Scalar[float32](1)}, want: tensors{ramp(3, 700)}},
		{name: "Div of integers truncates", op: "Div", in: tensors{list(-7, 7), list(2)}, want: tensors{list(-3, 3)}},
		{name: "Div of floats by zero is infinite", op: "Div", in: tensors{f32(shape{2}, 1, 0), ramp(1)}, want: tensors{f32(shape{2}, inf, nan)}},
		{name: "Max passes NaN on", op: "Max", in: tensors{f32(shape{2}, nan, 5), ramp(2), ramp(1)}, want: tensors{f32(shape{2}, nan, 5)}},
		{name: "Min of one input copies it", op: "Min", in: tensors{ramp(3)}, want: tensors{ramp(3)}},
		{name: "Sum adds any number", op: "Sum", in: tensors{ramp(2), ramp(2), ramp(2)}, want: tensors{f32(shape{2}, 0, 3)}},
		{name: "Pow takes an integer exponent", op: "Pow", in: tensors{f32(shape{2}, -2, 3), list(3)}, want: tensors{f32(shape{2}, -8, 27)}},
		{name: "Pow of integers is exact", op: "Pow", in: tensors{list(3, 2, -1), list(39, -1, -3)}, want: tensors{list(4052555153018976267, 0, -1)}},
		{name: "Mean broadcasts", op: "Mean", in: tensors{ramp(2), floatList(3), floatList(0, 5)}, want: tensors{floatList(1, 3)}},
		{name: "Mod has the sign of the divisor", op: "Mod", in: tensors{list(-7, 7, 6, math.MinInt64), list(3, -3, -3, -1)}, want: tensors{list(2, -2, 0, 0)}},
		{name: "Mod with fmod has the sign of the dividend", op: "Mod", attrs: attrs{"fmod": int64(1)}, in: tensors{list(-7, 7), list(3, -3)}, want: tensors{list(-1, 1)}},
		{name: "Mod of floats", op: "Mod", attrs: attrs{"fmod": int64(1)}, in: tensors{floatList(-7.5, 1), floatList(2, 0)}, want: tensors{floatList(-1.5, nan)}},
		{name: "Mod of floats needs fmod", op: "Mod", in: tensors{ramp(1), ramp(1)}, err: `"fmod" is 0, expected 1`},
		{name: "Mod refuses an integer 0", op: "Mod", in: tensors{list(1), list(0)}, err: `integer division by zero`},

		{name: "Div of integers by zero fails", op: "Div", in: tensors{list(1), list(0)}, err: "integer division by zero"},
		{name: "shapes must broadcast", op: "Add", in: tensors{ramp(2, 3), ramp(2)}, err: "cannot broadcast [2, 3] with [2]"},
		{name: "types must agree", op: "Add", in: tensors{ramp(1), list(1)}, err: "input 1 (B) is int64, expected float32"},
		{name: "an input must not be missing", op: "Add", in: tensors{ramp(1)}, err: "input 1 (B) is missing"},
		{name: "an unread attribute is refused", op: "Add", attrs: attrs{"broadcast": int64(1)}, in: tensors{ramp(1), ramp(1)}, err: `attribute "broadcast" is not supported`},
		{name: "an older meaning is refused", op: "Add", version: 1, in: tensors{ramp(1), ramp(1)}, err: "from opset 7 on"},
	})
}

func TestArithmeticFollowsSizes(t *testing.T) {
	two := graph.FactOf(list(2))
	assert.Equal(t, "[2*n, 6]", graph.Shape(infer(t, "Mul", nil, sizesFact("n", 3), two).Elems).String())
	assert.Equal(t, "[⌊(n)/2⌋, 1]", graph.Shape(infer(t, "Div", nil, sizesFact("n", 3), two).Elems).String())
	assert.Equal(t, "[n]", graph.Shape(infer(t, "Max", nil, sizesFact("n"), sizesFact("n")).Elems).String())
}
