package cuda

import (
	"fmt"
	"math"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simcuda"
)

// inEachPrecision runs a test on each path that the GPU has.
func inEachPrecision(t *testing.T, test func(t *testing.T, target *target)) {
	t.Helper()
	for _, precision := range []backend.Precision{backend.Strict, backend.TF32, backend.Half} {
		if target := newBackend(testGPU(t), precision); target.precision == precision {
			t.Run(paths[precision].name, func(t *testing.T) { test(t, target) })
		}
	}
}

// inEachTile does so with each side of tile as the only one, and as if there were so many multiprocessors.
func inEachTile(t *testing.T, processors int, test func(t *testing.T, target *target, side int)) {
	t.Helper()
	g, sides := testGPU(t), tileSides
	defer func(actual int) { g.Multiprocessors, tileSides = actual, sides }(g.Multiprocessors)
	for _, side := range sides {
		g.Multiprocessors, tileSides = processors, []int{side}
		t.Run(fmt.Sprint("side ", side), func(t *testing.T) {
			inEachPrecision(t, func(t *testing.T, target *target) { test(t, target, side) })
		})
	}
}

// smallIntegers returns an operand whose products and sums are exact in any precision and order.
func smallIntegers(b *builder, constant bool, shape ...int) string {
	elements := make([]float32, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = float32(b.Rand.IntN(17) - 8)
	}
	return constOrFeed(b, constant, tensor.Of(shape, elements))
}

func constOrFeed(b *builder, constant bool, t *tensor.Tensor) string {
	if constant {
		return b.Const(t)
	}
	return b.Feed(t)
}

// exactLayer requires that a product with all of an epilogue is one node, and exact.
func exactLayer(t *testing.T, target *target, constant bool, rows, depth, cols int) {
	t.Helper()
	t.Run(fmt.Sprintf("%dx%dx%d constant %t", rows, depth, cols, constant), func(t *testing.T) {
		lowered := agreeOn(t, target, 0, func(b *builder) string {
			y := b.Op("Mul", b.Op("MatMul", smallIntegers(b, false, rows, depth), smallIntegers(b, constant, depth, cols)), b.Number(0.5))
			y = b.Op("Add", b.Op("Add", y, smallIntegers(b, true, cols)), smallIntegers(b, false, rows, cols))
			return b.With("LeakyRelu", attrs{"alpha": float32(0.25)}, y)
		})
		assert.Equal(t, string(opMatMul), lowered)
	})
}

func TestTilesAreExactAcrossTheirEdges(t *testing.T) {
	inEachTile(t, 1, func(t *testing.T, target *target, side int) {
		stage := largestTile / side * blockSide
		for i, size := range [][3]int{
			{5, 20, 9}, {side, stage, side}, {side - 1, stage - 1, side - 1}, {side + 1, stage + 4, side + 4},
			{2*side + 17, 33, side/2 + 1}, {9, 2 * stage, 2*side + 36}, {19, 3*stage + 1, 40}, {side/2 + 1, 4*stage + 36, side/2 + 8}, {6, 300, 1},
		} {
			exactLayer(t, target, i%2 == 0, size[0], size[1], size[2])
		}
	})
}

func TestSplitsOfTheDepthAreExact(t *testing.T) {
	inEachTile(t, 20, func(t *testing.T, target *target, side int) {
		for i, size := range [][3]int{{7, 2501, 10}, {6, 1604, side + 4}} {
			p := product{target: target, right: matrices(lower.StackOf(size[1:], nil)), count: 1, rows: size[0]}
			require.Less(t, p.tiling().slabs(), p.right.slabs(), "the depth is not split")
			exactLayer(t, target, i == 0, size[0], size[1], size[2])
		}
	})
}

func TestFewRowsAreExactAcrossTheirEdges(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		for i, size := range [][3]int{{1, 20, 9}, {2, 128, 8}, {3, 132, 33}, {4, 768, 15}, {1, 772, 40}, {2, 1540, 7}, {4, 3100, 1}, {1, 131, 20}} {
			exactLayer(t, target, i%3 != 0, size[0], size[1], size[2])
		}
	})
}

func TestThinProductsAreExact(t *testing.T) {
	for i, size := range [][3]int{{1, 1, 1}, {3, 0, 5}, {130, 1, 70}, {2, 4, 200}, {40, 11, 11}, {129, 256, 7}, {0, 40, 40}, {40, 40, 0}} {
		exactLayer(t, newBackend(testGPU(t), backend.TF32), i%2 == 0, size[0], size[1], size[2])
	}
}

func TestProductsAreAsCloseAsTheirPrecision(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		share := 0x1p-10 // Each operand keeps 11 bits, and errors add up no faster than terms.
		if target.precision == backend.Strict {
			share = tolerance
		}
		for _, rows := range []int{2, 40} {
			for _, constant := range []bool{false, true} {
				agreeOn(t, target, share, func(b *builder) string {
					return b.Op("MatMul", b.Input(rows, 200), constOrFeed(b, constant, b.Random(200, 50)))
				})
			}
		}
	})
}

func TestOperandsAreRoundedToNearest(t *testing.T) {
	const n, unit = 16, 0x1p-10
	infinity, nan := float32(math.Inf(1)), math.Float32frombits(0x7fffffff)
	given := []float32{1 + unit/4, 1 + unit*3/4, 1 + unit/2, -1 - unit/2, 1 + unit*3/2, 0x1p20, infinity, nan}
	rounded := map[backend.Precision][]float32{
		backend.Strict: given,
		backend.TF32:   {1, 1 + unit, 1 + unit, -1 - unit, 1 + 2*unit, 0x1p20, infinity, nan},
		backend.Half:   {1, 1 + unit, 1, -1, 1 + 2*unit, infinity, infinity, nan},
	}
	// A product of a diagonal and ones repeats the diagonal's elements.
	diagonal := func(elements []float32) *tensor.Tensor {
		all := make([]float32, n*n)
		for i, x := range elements {
			all[i*n+i] = x
		}
		return tensor.Of(tensor.Shape{n, n}, all)
	}
	ones := tensor.Of(tensor.Shape{n, n}, slices.Repeat([]float32{1}, n*n))
	inEachPrecision(t, func(t *testing.T, target *target) {
		for name, operands := range map[string]func(b *builder, x *tensor.Tensor) []string{
			"left":           func(b *builder, x *tensor.Tensor) []string { return []string{b.Feed(x), b.Const(ones)} },
			"constant right": func(b *builder, x *tensor.Tensor) []string { return []string{b.Feed(ones), b.Const(x)} },
			"computed right": func(b *builder, x *tensor.Tensor) []string { return []string{b.Feed(ones), b.Feed(x)} },
		} {
			t.Run(name, func(t *testing.T) {
				b, want := graphtest.New(1), graphtest.New(1)
				b.Output(b.Op("MatMul", operands(b, diagonal(given))...))
				want.Output(want.Op("MatMul", operands(want, diagonal(rounded[target.precision]))...))
				graphtest.RequireClose(t, want.Want(t), on(target).Runner(t, b.Graph(t)).Results(t, b.Feeds...), 0)
			})
		}
	})
}

func TestInfinityStaysInItsRowAndItsColumn(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		for _, size := range [][2]int{{3, 36}, {9, 36}, {9, 35}} {
			agreeOn(t, target, 0x1p-10, func(b *builder) string {
				left, right := b.Random(size[0], size[1]), b.Random(size[1], 10)
				tensor.Elements[float32](left)[size[1]], tensor.Elements[float32](right)[0] = float32(math.Inf(1)), float32(math.Inf(-1))
				return b.Op("MatMul", b.Feed(left), b.Feed(right))
			})
		}
	})
}

func TestEveryActivationEndsAProduct(t *testing.T) {
	plain := func(op graph.Op, a attrs) func(*builder, string) string {
		return func(b *builder, y string) string { return b.With(op, a, y) }
	}
	cases := map[graph.Op]func(b *builder, y string) string{
		"Clip":         func(b *builder, y string) string { return b.Op("Clip", y, b.Number(-1), b.Number(2)) },
		"Pow":          func(b *builder, y string) string { return b.Op("Pow", y, b.Number(1.5)) },
		"Swish":        plain("Swish", attrs{"alpha": float32(1.7)}),
		lower.GeluTanh: plain("Gelu", attrs{"approximate": "tanh"}),
	}
	for _, op := range slices.Concat(functions[1:], []graph.Op{"Relu", "Selu"}) {
		if cases[op] == nil {
			cases[op] = plain(op, nil)
		}
		t.Run(string(op), func(t *testing.T) {
			// Every sum is 0, so the function meets the residual. The first row of that is special.
			infinity := float32(math.Inf(1))
			for _, depth := range []int{1, 20} {
				assert.Equal(t, string(opMatMul), agree(t, func(b *builder) string {
					x := b.Random(6, 8)
					copy(tensor.Elements[float32](x), []float32{float32(math.NaN()), infinity, -infinity, 0, 2.5, -0.5, 6, -6})
					zeros := b.Feed(tensor.Of(tensor.Shape{6, depth}, make([]float32, 6*depth)))
					return cases[op](b, b.Op("Add", b.Op("MatMul", zeros, b.Weights(depth, 8)), b.Feed(x)))
				}))
			}
		})
	}
}

func TestTuringMultipliesInFloat32AtAnyPrecision(t *testing.T) {
	if os.Getenv("PLAIT_TEST_GPU") != "" {
		t.Skip("a real GPU has one capability")
	}
	turing := simcuda.New(t)
	turing.SetCapability(75)
	g, err := open(turing.Path, 0)
	require.NoError(t, err)
	defer func(sides []int) { tileSides = sides }(tileSides)
	for _, side := range tileSides {
		tileSides = []int{side}
		for _, rows := range []int{1, 20} {
			agreeOn(t, newBackend(g, backend.Half), tolerance, func(b *builder) string { return b.Op("MatMul", b.Input(rows, 600), b.Input(600, 20)) })
		}
	}
}

func TestTilingFollowsTheSizes(t *testing.T) {
	g := testGPU(t)
	defer func(actual int) { g.Multiprocessors = actual }(g.Multiprocessors)
	g.Multiprocessors = 108
	for _, c := range []struct {
		name                    string
		rows, depth, cols, side int
		split                   bool
	}{
		{"a large product takes the largest tile", 4096, 1024, 1024, 128, false},
		{"a narrow one does not", 100000, 576, 64, 64, false},
		{"a small one takes the smallest, in one launch", 128, 384, 384, 32, false},
		{"a small and deep one is split", 20, 9000, 256, 32, true},
	} {
		t.Run(c.name, func(t *testing.T) {
			p := product{target: &target{g, backend.TF32}, right: matrices(lower.StackOf(tensor.Shape{c.depth, c.cols}, nil)), count: 1, rows: c.rows}
			assert.Equal(t, c.side, p.tiling().side)
			assert.Equal(t, c.split, p.tiling().slabs() < p.right.slabs())
		})
	}
}
