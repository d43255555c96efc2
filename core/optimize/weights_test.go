package optimize_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func inBlocks(axis, block int) attrs { return attrs{"axis": axis, "block_size": block} }

func TestFloatsAreMultipliedByCodes(t *testing.T) {
	const nBits, depth, columns = string(ops.MatMulNBits), 40, 19
	by := func(t tensor.Type, a attrs, parameters ...int) func(b *builder) string {
		return func(b *builder) string {
			return b.Op("MatMul", b.Input(batch, 3, depth), stored(b, t, a, []int{depth, columns}, parameters))
		}
	}
	withoutZeros := func(t tensor.Type) func(b *builder) string {
		return func(b *builder) string {
			return b.Op("MatMul", b.Input(depth), b.With(dq, inBlocks(0, 16), b.Const(randomCodes(b, t, depth, columns)), b.Weights(3, columns)))
		}
	}
	inHalves := func(op graph.Op) func(b *builder) string {
		return func(b *builder) string {
			halves := func(x ...float64) *tensor.Tensor { return tensor.Narrow(tensor.Float16, tensor.Shape{len(x)}, x) }
			return b.Op(op, b.Feed(halves(0.3, -7)), b.Op("com.microsoft."+dq, b.Const(randomCodes(b, tensor.Int4, 2, 2)), b.Const(halves(0.5, 3))))
		}
	}
	rewrites(t, []rewrite{
		{"int4 in blocks", by(tensor.Int4, inBlocks(0, 16), 3, columns), nBits},
		{"uint2 in blocks", by(tensor.Uint2, inBlocks(-2, 8), 5, columns), nBits},
		{"uint8 in a block beyond the depth", by(tensor.Uint8, inBlocks(0, 1<<40), 1, columns), nBits},
		{"uint4 per column", by(tensor.Uint4, nil, columns), nBits},
		{"int8 per tensor", by(tensor.Int8, nil), nBits},
		{"int4 without zero points", withoutZeros(tensor.Int4), nBits},
		{"uint4 without zero points", withoutZeros(tensor.Uint4), nBits},
		{"int4 through a Transpose", func(b *builder) string {
			return b.Op("MatMul", b.Input(depth), b.Transpose(stored(b, tensor.Int4, inBlocks(1, 16), []int{columns, depth}, []int{columns, 3}), 1, 0))
		}, nBits},
		{"in float16", inHalves("MatMul"), "Cast " + nBits + " Cast"},
		{"in a Gemm", func(b *builder) string {
			w := stored(b, tensor.Int4, inBlocks(1, 16), []int{columns, depth}, []int{columns, 3})
			return b.With("Gemm", attrs{"transB": 1}, b.Input(batch, depth), w, b.Weights(columns))
		}, nBits + " Add"},

		{"not in a sum of float16, whose weights fold", inHalves("Add"), "Cast Add Cast"},
		{"not with scales along the depth", by(tensor.Int8, attrs{"axis": 0}, depth), "MatMul"},
		{"not in blocks across the columns", by(tensor.Int4, inBlocks(1, 16), depth, 2), "MatMul"},
		{"not in blocks that split a byte", by(tensor.Int4, inBlocks(0, 5), 8, columns), "MatMul"},
		{"not of 16 bits", by(tensor.Int16, nil), "MatMul"},
		{"not of no depth", func(b *builder) string { return b.Op("MatMul", b.Input(2, 0), perLine(b, 1, 0, 3)) }, "MatMul"},
		{"not a batch of weights", func(b *builder) string { return b.Op("MatMul", b.Input(2, 4), perLine(b, 2, 2, 4, 3)) }, "MatMul"},
	})
}

func TestCodesAreGathered(t *testing.T) {
	const gathers = string(ops.GatherBlockQuantized)
	from := func(axis int, table func(b *builder) string) func(b *builder) string {
		return func(b *builder) string {
			return b.With("Gather", attrs{"axis": axis}, table(b), b.Feed(tensor.Of(tensor.Shape{2, 1}, []int64{3, -4})))
		}
	}
	perRow := func(b *builder) string { return perLine(b, 0, 5, 6) }
	rewrites(t, []rewrite{
		{"with one scale", from(0, func(b *builder) string { return stored(b, tensor.Int8, nil, []int{5, 6}, nil) }), "Gather DequantizeLinear"},
		{"with a scale for each row", from(0, perRow), gathers},
		{"across the scales", from(-1, perRow), gathers},
		{"in blocks of 4 bits", from(0, func(b *builder) string { return stored(b, tensor.Int4, inBlocks(1, 4), []int{5, 7}, []int{5, 2}) }), gathers},
		{"of uint8 without zero points", from(0, func(b *builder) string { return b.Op(dq, b.Const(randomCodes(b, tensor.Uint8, 5, 6)), b.Weights(6)) }), gathers},
		{"from a table that a product shares", func(b *builder) string {
			table := perRow(b)
			return b.Op("MatMul", b.Op("Gather", table, b.Feed(tensor.Vector[int64](1))), b.Transpose(table, 1, 0))
		}, gathers + " " + string(ops.MatMulNBits)},

		{"not into another type than the scale's", from(0, func(b *builder) string {
			return stored(b, tensor.Int8, attrs{"output_dtype": int(tensor.Float16)}, []int{5, 6}, []int{6})
		}), "Gather"},
	})
}

func TestWeightsAreWidenedOnce(t *testing.T) {
	b := graphtest.New(1)
	w := perLine(b, 0, 4, 4)
	b.Output(b.Op("Add", b.Input(4), w), b.Op("Sub", b.Input(4), w))
	g, err := optimized(t, b)
	require.NoError(t, err)
	require.Equal(t, "Add Sub", graphtest.Ops(g))
	assert.Same(t, g.Nodes[0].Inputs[1].Const, g.Nodes[1].Inputs[1].Const)
}
