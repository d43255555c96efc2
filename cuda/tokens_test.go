package cuda

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestCachesTakeTokensWhereEachOfTheBatchSays(t *testing.T) {
	for _, width := range []int{3, 16} {
		moves(t, fmt.Sprint(width), func(b *builder, kind tensor.Type) string {
			cache, update := feedBits(b, kind, 2, 3, 6, width), feedBits(b, kind, 2, 3, 2, width)
			starts := func(first, second int64) string { return feedVector(b, tensor.Int64, first, second) }
			b.Output(
				b.Op(ops.OpAppend, cache, update, starts(1, 4), b.Ints(0)),
				b.Op(ops.OpAppend, cache, update, starts(6, 0), b.Ints(9)),
				b.Op(ops.OpAppend, feedBits(b, kind, 2, 3, 0, width), update, starts(0, 0), b.Ints(2)),
				b.Op("TensorScatter", cache, update, starts(4, 1)),
				b.With("TensorScatter", attrs{"mode": "circular"}, cache, update, starts(11, -8)),
				b.With("TensorScatter", attrs{"axis": 1}, cache, feedBits(b, kind, 2, 1, 6, width), starts(2, 0)))
			return b.Op("TensorScatter", cache, update)
		})
	}
}

func TestTokensOutsideTheCacheFailTheRun(t *testing.T) {
	for _, c := range []struct{ start, length int64 }{{-1, 6}, {5, 6}, {7, 20}, {1 << 32, 6}} {
		err := fails(t, func(b *builder) string {
			return b.Op(ops.OpAppend, b.Input(1, 2, 6, 4), b.Input(1, 2, 2, 4), feedVector(b, tensor.Int64, c.start), b.Ints(c.length))
		})
		assert.ErrorContains(t, err, fmt.Sprintf("cannot write tokens at %d", c.start))
	}
}

func TestRotaryEmbeddingTurnsEachPair(t *testing.T) {
	for _, c := range []struct {
		name  string
		attrs attrs
		x     []int
		pairs int
	}{
		{"of whole heads", nil, []int{2, 3, 5, 10}, 5},
		{"of a part of each head", attrs{"rotary_embedding_dim": 6}, []int{2, 3, 5, 11}, 3},
		{"of neighbours", attrs{"interleaved": 1, "rotary_embedding_dim": 4, "num_heads": 3}, []int{2, 5, 21}, 2},
		{"of heads that the tables tell", nil, []int{2, 5, 24}, 4},
	} {
		t.Run(c.name, func(t *testing.T) {
			agree(t, func(b *builder) string {
				x := b.Feed(b.Random(c.x...))
				for _, batch := range []int{1, 2} {
					b.Output(
						b.With("RotaryEmbedding", c.attrs, x, b.Input(batch, 5, c.pairs), b.Input(batch, 5, c.pairs)),
						b.With("RotaryEmbedding", c.attrs, x, b.Input(9, c.pairs), b.Input(9, c.pairs), feedBetween(b, tensor.Int64, 0, 8, batch, 5)))
				}
				return x
			})
		})
	}
}

func TestAPositionOutsideTheTablesFailsTheRun(t *testing.T) {
	for _, position := range []int64{-1, 9} {
		err := fails(t, func(b *builder) string {
			return b.Op("RotaryEmbedding", b.Input(1, 2, 1, 4), b.Input(9, 2), b.Input(9, 2), feedBetween(b, tensor.Int64, position, position, 1, 1))
		})
		assert.ErrorContains(t, err, fmt.Sprintf("position %d is out of range", position))
	}
}
