package cuda

import (
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

var edgeFloats = []float64{math.NaN(), math.Inf(-1), -2.5, -1, math.Copysign(0, -1), 0, 0.5, 1, 3, math.Inf(1)}

// eachPair adds a column and a row of the given elements, which broadcast to all their pairs.
func eachPair[W tensor.Wide](b *builder, t tensor.Type, column, row []W) (string, string) {
	return b.Feed(tensor.Narrow(t, tensor.Shape{len(column), 1}, column)), feedVector(b, t, row...)
}

func TestOperandsBroadcast(t *testing.T) {
	for _, shapes := range [][2][]int{
		{{}, {}}, {{3}, {3}}, {{1023}, {}}, {{1}, {1024}}, {{1025}, {1025}}, {{5, 212}, {212}}, {{5, 211}, {211}}, {{7, 1}, {7, 152}},
		{{2, 3, 6, 6}, {3, 1, 1}}, {{2, 3, 5, 5}, {3, 1, 1}}, {{6, 1}, {1, 8}}, {{2, 1, 3, 1, 2, 1, 3, 1}, {2, 1, 3, 1, 2, 1, 4}},
		{{0, 3}, {3}}, {{4, 0}, {4, 1}},
	} {
		t.Run(fmt.Sprint(shapes), func(t *testing.T) {
			agreeExactly(t, func(b *builder) string {
				x, y := b.Feed(b.Random(shapes[0]...)), b.Feed(b.Random(shapes[1]...))
				b.Output(b.Op("Add", x, y), b.Op("Less", x, y), b.Op("Mul", b.Op("Sub", x, y), y))
				for _, kind := range []tensor.Type{tensor.Int8, tensor.Uint16, tensor.Int32, tensor.Int64} {
					b.Output(b.Op("Sub", feedBits(b, kind, shapes[0]...), feedBits(b, kind, shapes[1]...)))
				}
				for _, kind := range typeOfEachSize {
					b.Output(b.Op("Where", feedBits(b, tensor.Bool, shapes[0]...), feedBits(b, kind, shapes[1]...), feedBits(b, kind, shapes[0]...)))
				}
				return x
			})
		})
	}
}

func TestFloatArithmeticKeepsNaNInfinitiesAndZeros(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		x, y := eachPair(b, tensor.Float32, edgeFloats, edgeFloats)
		for _, op := range []graph.Op{"Add", "Sub", "Mul", "Div", "Max", "Min", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"} {
			b.Output(b.Op(op, x, y))
		}
		b.Output(b.With("Mod", attrs{"fmod": 1}, x, y), b.Op("PRelu", b.Op("Expand", x, b.Ints(10, 10)), y), b.Op("IsNaN", y))
		b.Output(b.With("IsInf", attrs{"detect_negative": 0}, y), b.With("IsInf", attrs{"detect_positive": 0}, y))
		return b.Op("IsInf", y)
	})
}

func TestPowTakesAnyExponent(t *testing.T) {
	agree(t, func(b *builder) string {
		x, y := eachPair(b, tensor.Float32, edgeFloats, edgeFloats)
		b.Output(b.Op("Pow", x, b.Number(5)), b.Op("Pow", x, b.Number(1.5)), b.Op("Pow", y, b.Const(tensor.Of(tensor.Shape{1, 1}, []int64{-3}))))
		return b.Op("Pow", x, y)
	})
	agreeExactly(t, func(b *builder) string {
		return b.Op("Pow", feedBetween(b, tensor.Int64, -7, 7, 40, 1), feedVector[int64](b, tensor.Int32, -2, -1, 0, 1, 21, 70))
	})
}

func TestIntegerArithmeticWraps(t *testing.T) {
	for _, kind := range []tensor.Type{tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16, tensor.Int32, tensor.Uint32, tensor.Int64} {
		t.Run(kind.String(), func(t *testing.T) {
			agreeExactly(t, func(b *builder) string {
				top := int64(1) << (kind.Bits() - 1)
				divisors := []int64{top, top - 1, -7, -1, 1, 2, 5, 64}
				x, y := eachPair(b, kind, append(divisors, 0, 14, -14), divisors)
				for _, op := range []graph.Op{
					"Add", "Sub", "Mul", "Div", "Mod", "Max", "Min", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual",
					"BitwiseAnd", "BitwiseOr", "BitwiseXor",
				} {
					b.Output(b.Op(op, x, y))
				}
				b.Output(b.Op("Abs", x), b.Op("Sign", x), b.Op("Relu", x), b.Op("BitwiseNot", x), b.Op("PRelu", x, feedVector[int64](b, kind, 3)))
				if signed := tensor.Widen[int64](b.Feeds[0])[0] < 0; signed {
					b.Output(b.Op("Neg", x))
				} else {
					b.Output(b.With("BitShift", attrs{"direction": "LEFT"}, x, y), b.With("BitShift", attrs{"direction": "RIGHT"}, x, y))
				}
				return b.With("Mod", attrs{"fmod": 1}, x, y)
			})
		})
	}
}

func TestLogicOfBools(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		x, y := feedBits(b, tensor.Bool, 9, 12), feedBits(b, tensor.Bool, 12)
		b.Output(b.Op("And", x, y), b.Op("Or", x, y), b.Op("Xor", x, y), b.Op("Equal", x, y))
		return b.Op("Not", x)
	})
}

func TestVariadicOperatorsFoldAllTheirInputs(t *testing.T) {
	agree(t, func(b *builder) string {
		inputs := []string{b.Input(3, 1), b.Input(5), b.Input(2, 1, 1), b.Input(2, 3, 5)}
		for _, op := range []graph.Op{"Sum", "Mean", "Max", "Min"} {
			for count := range inputs {
				b.Output(b.Op(op, inputs[:count+1]...))
			}
		}
		twice := b.Op("Neg", inputs[3])
		return b.Op("Abs", b.Op("Sum", twice, inputs[1], twice))
	})
}

func TestClipReadsItsBoundsOnTheDevice(t *testing.T) {
	for _, kind := range []tensor.Type{tensor.Float32, tensor.Int64} {
		agreeExactly(t, func(b *builder) string {
			x, low, high := feedBits(b, kind, 70), feedVector[int64](b, kind, -3), feedVector[int64](b, kind, 1000)
			b.Output(b.Op("Clip", x, low), b.Op("Clip", x, "", high), b.Op("Clip", x, high, low), b.Op("Clip", feedBits(b, kind), low, high))
			return b.Op("Clip", x, low, high)
		})
	}
}

func TestIntegerDivisionByZeroFailsTheRun(t *testing.T) {
	for _, op := range []graph.Op{"Div", "Mod"} {
		err := fails(t, func(b *builder) string {
			return b.Op(op, feedVector[int64](b, tensor.Int32, 4, 5, 6), feedVector[int64](b, tensor.Int32, 1, 0, 2))
		})
		assert.ErrorContains(t, err, "integer division by zero")
	}
}

func TestNodesWithoutAKernelAreLeftToTheHost(t *testing.T) {
	for name, build := range map[string]func(b *builder) string{
		"arithmetic of float64": func(b *builder) string { return b.Op("Abs", feedBits(b, tensor.Float64, 3)) },
		"order of uint64":       func(b *builder) string { return b.Op("Max", feedBits(b, tensor.Uint64, 3)) },
		"Erf of integers":       func(b *builder) string { return b.Op("Erf", feedBits(b, tensor.Int32, 3)) },
		"ReduceL2 of integers":  func(b *builder) string { return b.Op("ReduceL2", feedBits(b, tensor.Int32, 3)) },
		"Pow of mixed types":    func(b *builder) string { return b.Op("Pow", b.Input(3), feedBits(b, tensor.Int64, 3)) },
		"Cast to 8-bit floats":  func(b *builder) string { return b.With("Cast", attrs{"to": int(tensor.Float8E5M2)}, b.Input(3)) },
		"Tile of 10 axes":       func(b *builder) string { return b.Op("Tile", b.Input(2, 2, 2, 2, 2), b.Ints(2, 2, 2, 2, 2)) },
		"interpolated integers": func(b *builder) string {
			return b.With("Resize", attrs{"mode": "linear"}, feedBits(b, tensor.Uint8, 3), "", "", b.Ints(6))
		},
	} {
		b := graphtest.New(1)
		b.Output(build(b))
		assert.False(t, newBackend(testGPU(t), backend.Strict).Supports(b.Graph(t).Nodes[0]), name)
	}
}
