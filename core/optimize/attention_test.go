package optimize_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

const lowest = -math.MaxFloat32

var (
	keys     = graphtest.Free{Name: "keys", Size: 3}
	minusInf = float32(math.Inf(-1))
)

// product returns Q·Kᵀ, of shape [batch, 4, length, keys].
func product(b *builder) string {
	return b.Op("MatMul", b.Input(batch, 4, length, 6), b.Transpose(b.Input(batch, 4, keys, 6), 0, 1, 3, 2))
}

func weigh(b *builder, weights string) string {
	return b.Op("MatMul", weights, b.Input(batch, 4, keys, 2))
}

func attend(b *builder, scores string) string { return weigh(b, b.Op("Softmax", scores)) }

func guard(b *builder, weights string, fill float32) string {
	return b.Op("Where", b.Op("IsNaN", weights), b.Number(fill), weights)
}

// visible returns a mask for product that hides the last key, and all from the last query.
func visible(b *builder) string {
	mask := b.Feed(tensor.Narrow(tensor.Bool, tensor.Shape{5, 3}, []int64{1, 0, 0, 1, 1, 0, 1, 1, 0, 0, 1, 0, 0, 0, 0}))
	axes := b.Def.Inputs[len(b.Def.Inputs)-1].Axes
	axes[0].Size, axes[0].Name, axes[1].Size, axes[1].Name = -1, length.Name, -1, keys.Name
	return mask
}

func TestAttentionIsRecognized(t *testing.T) {
	const fused = string(ops.OpAttention)
	masked := func(fill float32) func(b *builder) string {
		return func(b *builder) string {
			return attend(b, b.Op("Where", visible(b), b.Op("Mul", product(b), b.Number(50)), b.Number(fill)))
		}
	}
	rewrites(t, []rewrite{
		{"scaled scores with a mask", func(b *builder) string {
			return attend(b, b.Op("Add", b.Input(batch, 1, 1, keys), b.Op("Div", product(b), b.Number(3))))
		}, fused},
		{"roots of the scale on Q and K, whose Transposes merge", func(b *builder) string {
			q, k := b.Input(batch, 4, length, 6), b.Transpose(b.Input(batch, keys, 4, 6), 0, 2, 3, 1)
			return attend(b, b.Op("MatMul", b.Op("Mul", q, b.Number(0.6)), b.Op("Mul", b.Number(0.6), k)))
		}, "Transpose " + fused},
		{"a scale that only a run tells moves to Q", func(b *builder) string { return attend(b, b.Op("Div", product(b), b.Input(1))) }, "Div " + fused},
		{"K transposed between Reshapes", func(b *builder) string {
			k := b.Input(batch, 4, keys, 6)
			folded := b.Transpose(b.Op("Reshape", k, concat(b, b.Ints(-1), size(b, k, 2), b.Ints(6))), 0, 2, 1)
			return attend(b, b.Op("MatMul", b.Input(batch, 4, length, 6), b.Op("Reshape", folded, concat(b, size(b, k, 0), b.Ints(4, 6), size(b, k, 2)))))
		}, fused},
		{"capped scores", func(b *builder) string {
			return attend(b, b.Op("Add", b.Op("Mul", b.Op("Tanh", b.Op("Div", product(b), b.Number(3))), b.Number(2)), b.Input(keys)))
		}, fused},
		{"two masks", func(b *builder) string {
			return attend(b, b.Op("Add", b.Op("Add", product(b), b.Input(4, length, keys)), b.Input(batch, 1, 1, keys)))
		}, "Add " + fused},

		{"a Where of -inf, with a row of NaN", masked(minusInf), "Where " + fused},
		{"a Where of the lowest number, with an even row", masked(lowest), "Where " + fused},
		{"a Where of a number that scores may fall below", masked(-100), "Where " + fused},
		{"a Where that hides NaN", func(b *builder) string {
			scores := product(b)
			tensor.Elements[float32](b.Feeds[1])[2*6] = float32(math.NaN())
			return attend(b, b.Op("Where", b.Op("Not", visible(b)), b.Number(lowest), scores))
		}, "Not Where " + fused},
		{"a Where between addends", func(b *builder) string {
			biased := b.Op("Add", product(b), b.Input(length, keys))
			return attend(b, b.Op("Add", b.Op("Where", visible(b), biased, b.Number(lowest)), b.Input(keys)))
		}, "Where Add " + fused},
		{"a Where whose condition is expanded to the scores", func(b *builder) string {
			scores := product(b)
			return attend(b, b.Op("Where", b.Op("Expand", visible(b), b.Op("Shape", scores)), scores, b.Number(lowest)))
		}, "Where " + fused},
		{"a guard against rows of NaN", func(b *builder) string {
			return weigh(b, guard(b, b.Op("Softmax", b.Op("Add", product(b), b.Op("Where", visible(b), b.Number(0), b.Number(minusInf)))), 0))
		}, "Where " + fused},

		{"a mask that may stretch the queries", func(b *builder) string {
			q, k := b.Input(graphtest.Free{Name: "one", Size: 1}, 4, 1, 6), b.Input(1, 4, 6, keys)
			return attend(b, b.Op("Add", b.Op("MatMul", q, k), b.Input(batch, 1, length, keys)))
		}, "Transpose Shape Concat Expand " + fused},
		{"a mask that may stretch the keys", func(b *builder) string {
			return attend(b, b.Op("Add", b.Op("MatMul", b.Input(batch, 4, length, 6), b.Input(batch, 4, 6, graphtest.Free{Name: "one", Size: 1})), b.Input(keys)))
		}, "Transpose Shape Concat Expand " + fused},
		{"no keys", func(b *builder) string {
			none := graphtest.Free{Name: "none"}
			return b.Op("MatMul", b.Op("Softmax", b.Op("MatMul", b.Input(1, 2, 3, 4), b.Input(1, 2, 4, none))), b.Input(1, 2, none, 4))
		}, "Transpose " + fused},
		{"no queries", func(b *builder) string {
			return attend(b, b.Op("MatMul", b.Input(batch, 4, 0, 6), b.Input(batch, 4, 6, keys)))
		}, "Transpose " + fused},
	})
}

func TestNearMissesOfAttentionAreLeft(t *testing.T) {
	rewrites(t, []rewrite{
		{"a Softmax over the queries", func(b *builder) string {
			return weigh(b, b.With("Softmax", attrs{"axis": 2}, product(b)))
		}, "Transpose MatMul Softmax MatMul"},
		{"an old Softmax, which flattens", func(b *builder) string { b.Version = 11; return attend(b, product(b)) }, "Transpose MatMul Softmax MatMul"},
		{"scores that are an output", func(b *builder) string {
			scores := product(b)
			b.Output(scores)
			return attend(b, scores)
		}, "Transpose MatMul Softmax MatMul"},
		{"guarded weights with a second reader", func(b *builder) string {
			weights := b.Op("Softmax", product(b))
			b.Output(b.Op("Neg", weights))
			return weigh(b, guard(b, weights, 0))
		}, "Transpose MatMul Softmax Neg IsNaN Where MatMul"},
		{"a guard of another number", func(b *builder) string {
			return weigh(b, guard(b, b.Op("Softmax", product(b)), 1))
		}, "Transpose MatMul Softmax IsNaN Where MatMul"},
		{"a mask of a higher rank", func(b *builder) string {
			return attend(b, b.Op("Add", product(b), b.Input(2, 1, 1, 1, keys)))
		}, "Transpose MatMul Add Softmax MatMul"},
		{"a scale after the mask", func(b *builder) string {
			return attend(b, b.Op("Mul", b.Op("Add", product(b), b.Input(keys)), b.Number(2)))
		}, "Transpose MatMul Add Mul Softmax MatMul"},
		{"a scale for each key", func(b *builder) string { return attend(b, b.Op("Mul", product(b), b.Input(keys))) }, "Transpose MatMul Mul Softmax MatMul"},
		{"a division by the scores", func(b *builder) string { return attend(b, b.Op("Div", b.Number(2), product(b))) }, "Transpose MatMul Div Softmax MatMul"},
		{"a scale that may overflow", func(b *builder) string { return attend(b, b.Op("Mul", product(b), b.Number(1e38))) }, "Transpose MatMul Mul Softmax MatMul"},
		{"a Where of 0", func(b *builder) string {
			return attend(b, b.Op("Where", visible(b), product(b), b.Number(0)))
		}, "Transpose MatMul Where Softmax MatMul"},
		{"a Where that does not swallow an addend", func(b *builder) string {
			return attend(b, b.Op("Add", b.Op("Where", visible(b), product(b), b.Number(-2)), b.Input(keys)))
		}, "Transpose MatMul Where Add Softmax MatMul"},
		{"one head of queries for all the keys", func(b *builder) string {
			return attend(b, b.Op("MatMul", b.Input(batch, 1, length, 6), b.Input(batch, 4, 6, keys)))
		}, "MatMul Softmax MatMul"},
		{"a Reshape that swaps queries and keys", func(b *builder) string {
			scores := b.Op("Reshape", b.Op("MatMul", b.Input(2, 3, 6), b.Input(2, 6, 5)), b.Ints(2, 5, 3))
			return b.Op("MatMul", b.Op("Softmax", scores), b.Input(2, 3, 2))
		}, "MatMul Reshape Softmax MatMul"},
	})
}

func TestHeadsOfAttention(t *testing.T) {
	const fused = string(ops.OpAttention)
	// repeat doubles two heads: each in a row if the axis is 2, and else the pair.
	repeat := func(b *builder, axis int64) string {
		x := b.Input(batch, 2, keys, 6)
		twice := b.Op("Expand", b.Op("Unsqueeze", x, b.Ints(axis)), b.Ints(2, 2, 1, 1))
		return b.Op("Reshape", twice, concat(b, size(b, x, 0), b.Ints(4), size(b, x, 2), b.Ints(6)))
	}
	grouped := func(b *builder, k, v string) string {
		return b.Op("MatMul", b.Op("Softmax", b.Op("MatMul", b.Input(batch, 4, length, 6), b.Transpose(k, 0, 1, 3, 2))), v)
	}
	const repeated = "Unsqueeze Expand Shape Gather Unsqueeze Shape Gather Unsqueeze Concat Reshape "
	rewrites(t, []rewrite{
		{"repeated keys and values are shared", func(b *builder) string { return grouped(b, repeat(b, 2), repeat(b, 2)) }, fused},
		{"also for the operator, and if they are measured", func(b *builder) string {
			k := repeat(b, 2)
			b.Output(b.With("Shape", attrs{"start": 1, "end": 3}, k))
			return b.With(ops.OpAttention, attrs{"scale": float32(1)}, b.Input(batch, 4, length, 6), k, repeat(b, 2))
		}, "Unsqueeze Shape Concat " + fused},
		{"not keys alone", func(b *builder) string { return grouped(b, repeat(b, 2), b.Input(batch, 4, keys, 6)) }, repeated + fused},
		{"not heads that are tiled", func(b *builder) string { return grouped(b, repeat(b, 1), repeat(b, 1)) }, repeated + repeated + fused},

		{"heads in the batch", func(b *builder) string {
			scores := b.Op("Add", b.Op("MatMul", b.Input(8, length, 6), b.Transpose(b.Input(8, keys, 6), 0, 2, 1)), b.Input(8, 1, keys))
			return b.Op("MatMul", b.Op("Softmax", scores), b.Input(8, keys, 2))
		}, "Unsqueeze Unsqueeze Unsqueeze Unsqueeze " + fused + " Squeeze"},
		{"heads that leave the batch for the mask", func(b *builder) string {
			fold := func(x string, rows, columns int64) string { return b.Op("Reshape", x, b.Ints(-1, rows, columns)) }
			scores := b.Op("MatMul", fold(b.Input(batch, 4, 5, 6), 5, 6), b.Transpose(fold(b.Input(batch, 4, 3, 6), 3, 6), 0, 2, 1))
			scores = b.Op("Add", b.Op("Reshape", scores, b.Ints(-1, 4, 5, 3)), b.Input(batch, 1, 5, 3))
			return b.Op("Reshape", b.Op("MatMul", b.Op("Softmax", fold(scores, 5, 3)), fold(b.Input(batch, 4, 3, 2), 3, 2)), b.Ints(-1, 4, 5, 2))
		}, fused},
		{"not Reshapes around a Transpose that give other sizes", func(b *builder) string {
			return b.Op("Reshape", b.Transpose(b.Op("Reshape", b.Input(2, 3, 4, 5), b.Ints(6, 4, 5)), 0, 2, 1), b.Ints(3, 2, 5, 4))
		}, "Reshape Transpose Reshape"},
	})
}
