package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestAttentionOverRandomHeads(t *testing.T) {
	inf := float32(math.Inf(1))
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 5))
			batch, keyHeads, queries, keys := pick(r, 1, 2), pick(r, 1, 2), pick(r, 1, 2, 7, 31, 55), pick(r, 0, 1, 9, 16, 45, 70)
			heads, depth, width := keyHeads*pick(r, 1, 1, 3), pick(r, 0, 5, 8, 32), pick(r, 3, 16, 72)
			lowered := agree(t, func(b *builder) string {
				operand := func(batch, heads, rows, cols int, spoiled bool) string {
					x := b.Random(batch, rows, heads, cols)
					if elements := tensor.Elements[float32](x); spoiled && len(elements) > 0 {
						elements[r.IntN(len(elements))] = inf - inf
					}
					if r.IntN(2) == 0 {
						return b.Feed(x.Reshaped(tensor.Shape{batch, heads, rows, cols}))
					}
					return b.Transpose(b.Feed(x), 0, 2, 1, 3)
				}
				a := attrs{"scale": float32(0.3), "softcap": pick[float32](r, 0, 0, 0.5), "zero_nan": r.IntN(2)}
				var mask, offset string
				if r.IntN(3) > 0 {
					m := b.Random(pick(r, 1, batch), pick(r, 1, heads), pick(r, 1, queries), pick(r, 1, keys, keys))
					for i, x := range tensor.Elements[float32](m) {
						tensor.Elements[float32](m)[i] = pick(r, x, x, -inf, -math.MaxFloat32)
					}
					if mask = b.Feed(m); r.IntN(2) == 0 {
						a["floor"] = float32(-1e30)
					}
				}
				if r.IntN(2) == 0 {
					a["window"] = pick(r, 0, 0, 3, 20)
					offset = b.Feed(tensor.Vector([]int64{int64(keys - queries), pick[int64](r, -3, 0, 5)}[2-batch:]...))
				}
				y := b.With(ops.OpAttention, a, operand(batch, heads, queries, depth, false), operand(pick(r, 1, batch), keyHeads, keys, depth, r.IntN(5) == 0),
					operand(batch, keyHeads, keys, width, r.IntN(5) == 0), mask, offset)
				return pick(r, y, b.Transpose(y, 0, 2, 1, 3))
			})
			assert.Equal(t, "cpu.Attention", lowered)
		})
	}
}
