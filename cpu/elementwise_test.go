package cpu_test

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

var (
	inf = float32(math.Inf(1))
	nan = float32(math.NaN())
)

// lengths crosses the edges of a vector, of each unrolled loop, and of a task.
var lengths = []int{1, 7, 8, 9, 16, 23, 24, 31, 32, 33, 41, 70, 50_003}

func functions() map[string]func(b *builder, x string) string {
	all := map[string]func(b *builder, x string) string{
		"Clip":      func(b *builder, x string) string { return b.Op("Clip", x, b.Number(-0.5), b.Number(6)) },
		"Clip high": func(b *builder, x string) string { return b.Op("Clip", x, "", b.Number(0.5)) },
		"Gelu tanh": func(b *builder, x string) string { return b.With("Gelu", attrs{"approximate": "tanh"}, x) },
		"QuickGelu": func(b *builder, x string) string { return b.With("Swish", attrs{"alpha": float32(1.702)}, x) },
		"Pow 3":     func(b *builder, x string) string { return b.Op("Pow", x, b.Number(3)) },
		"Pow 0.3":   func(b *builder, x string) string { return b.Op("Pow", x, b.Number(0.3)) },
		"Pow 2":     func(b *builder, x string) string { return b.Op("Pow", x, b.Number(2)) },
	}
	for _, op := range []graph.Op{
		"Relu", "LeakyRelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish", "Tanh", "Gelu", "Exp", "Sqrt", "Reciprocal", "Neg", "Abs",
		"Erf", "Log", "Sin", "Cos", "Elu", "Selu", "Softplus", "Mish", "Floor", "Ceil", "Round",
	} {
		all[string(op)] = func(b *builder, x string) string { return b.Op(op, x) }
	}
	return all
}

func TestFunctionsAcrossVectorEdges(t *testing.T) {
	for name, apply := range functions() {
		for _, length := range lengths {
			t.Run(fmt.Sprint(name, length), func(t *testing.T) {
				agree(t, func(b *builder) string { return apply(b, b.Input(length)) })
			})
		}
	}
}

// Each element is held to its own size here, and not to the largest.
func TestFunctionsAreAccurateEverywhere(t *testing.T) {
	xs := []float32{0, inf, -inf, nan, math.MaxFloat32, -math.MaxFloat32, 1e-40}
	for x := 1e-30; x < 1e12; x *= 1.003 {
		xs = append(xs, float32(x), float32(-x))
	}
	for name, apply := range functions() {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(1)
			b.Output(apply(b, b.Feed(tensor.Vector(xs...))))
			got := graphtest.On(cpu.New(1), 1).Runner(t, b.Graph(t)).Results(t, b.Feeds...)
			gots := tensor.Widen[float64](&got[0])
			for i, want := range tensor.Widen[float64](&b.Want(t)[0]) {
				allowed := 5e-7*math.Abs(want) + 2e-38
				if name != "Exp" && name != "Tanh" && name != "Sigmoid" && math.Abs(float64(xs[i])) > 0.1 {
					allowed += 3e-7 // Where these approach 0, their formulas cancel.
				}
				if size := math.Abs(want); name == "Pow 0.3" && size > 0 {
					allowed += 2e-7 * size * math.Abs(math.Log(size)) // It is the exponential of a rounded logarithm.
				}
				if agrees := want == gots[i] || math.IsNaN(want) && math.IsNaN(gots[i]) || math.Abs(want-gots[i]) <= allowed; !agrees {
					require.Failf(t, "inaccurate", "at %v: got %v, expected %v", xs[i], gots[i], want)
				}
			}
		})
	}
}

func TestArithmeticBroadcasts(t *testing.T) {
	pairs := [][2][]int{
		{{}, {}}, {{3, 1}, {1, 37}}, {{2, 3, 4, 9}, {2, 1, 1, 9}}, {{2, 3, 4, 9}, {3, 1, 1}}, {{2, 1, 4, 1}, {3, 1, 9}},
		{{5, 700, 33}, {5, 1, 33}}, {{3, 20_001}, {3, 1}}, {{0, 3}, {3}},
	}
	for _, length := range lengths {
		pairs = append(pairs, [2][]int{{length}, {length}}, [2][]int{{length}, {}})
	}
	for _, op := range []graph.Op{"Add", "Sub", "Mul", "Div"} {
		for _, pair := range pairs {
			for first := range 2 {
				t.Run(fmt.Sprint(op, pair[first], pair[1-first]), func(t *testing.T) {
					agree(t, func(b *builder) string {
						// Operands that are computed, and a result that is not an output, allow work in place.
						x, y := b.Op("Neg", b.Feed(b.Random(pair[first]...))), b.Op("Neg", b.Feed(b.Random(pair[1-first]...)))
						return b.Op("Neg", b.Op(op, x, y))
					})
				})
			}
		}
	}
}

func TestRowsAcrossVectorEdges(t *testing.T) {
	for _, length := range lengths {
		for name, apply := range map[string]func(b *builder, x string) string{
			"Softmax": func(b *builder, x string) string { return b.Op("Softmax", x) },
			"LayerNorm": func(b *builder, x string) string {
				return b.Op("LayerNormalization", x, b.Weights(length), b.Weights(length))
			},
			"RMSNorm": func(b *builder, x string) string { return b.Op("RMSNormalization", x, b.Weights(length)) },
			"LayerNorm of two axes": func(b *builder, x string) string {
				return b.With("LayerNormalization", attrs{"axis": 1}, x, b.Weights(3, length))
			},
			"LayerNorm with a broadcast scale": func(b *builder, x string) string {
				return b.Op("LayerNormalization", x, b.Weights(3, 1))
			},
			"Softmax down columns":    func(b *builder, x string) string { return b.With("Softmax", attrs{"axis": 1}, x) },
			"LogSoftmax":              func(b *builder, x string) string { return b.Op("LogSoftmax", x) },
			"LogSoftmax down columns": func(b *builder, x string) string { return b.With("LogSoftmax", attrs{"axis": 0}, x) },
			"Softmax of opset 11": func(b *builder, x string) string {
				b.Version = 11
				return b.Op("Softmax", x)
			},
		} {
			t.Run(fmt.Sprint(name, length), func(t *testing.T) {
				agree(t, func(b *builder) string { return b.Op("Neg", apply(b, b.Op("Neg", b.Input(2, 3, length)))) })
			})
		}
	}
}

func TestRowsWithExtremeElements(t *testing.T) {
	rows := slices.Concat(
		[]float32{1, -inf, 2}, []float32{-inf, -inf, -inf}, []float32{1, nan, 2}, []float32{1, inf, 2},
		[]float32{-math.MaxFloat32, 0, -math.MaxFloat32}, []float32{1000, 1001, 999})
	for _, op := range []graph.Op{"Softmax", "LogSoftmax"} {
		for axis := range 2 {
			agree(t, func(b *builder) string {
				return b.With(op, attrs{"axis": axis}, b.Feed(tensor.Of(tensor.Shape{6, 3}, rows)))
			})
		}
	}
	agree(t, func(b *builder) string {
		return b.Op("LayerNormalization", b.Feed(tensor.Of(tensor.Shape{2, 3}, []float32{10000, 10001, 10002, 1, nan, 2})), b.Weights(3))
	})
}

func TestTransposes(t *testing.T) {
	for _, shape := range [][]int{{1, 3, 70, 71}, {2, 8, 1, 16}, {3, 17, 9, 25}, {2, 130, 5, 67}, {2, 0, 3, 4}, {1, 5, 1, 1}, {2, 2, 5, 7}, {1, 7, 4, 4}} {
		for _, perm := range [][]int{{0, 2, 3, 1}, {0, 3, 1, 2}, {0, 2, 1, 3}, {3, 2, 1, 0}, {0, 1, 3, 2}, {2, 3, 0, 1}} {
			t.Run(fmt.Sprint(shape, perm), func(t *testing.T) {
				agree(t, func(b *builder) string { return b.Transpose(b.Feed(b.Random(shape...)), perm...) })
			})
		}
	}
}
