package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// withProcessors shares out the work of a test as if the GPU had so many multiprocessors.
func withProcessors(t *testing.T, count int) {
	g := testGPU(t)
	actual := g.Multiprocessors
	g.Multiprocessors = count
	t.Cleanup(func() { g.Multiprocessors = actual })
}

// onEachAttentionPath runs a test with the share of the largest result by which each path may be off.
func onEachAttentionPath(t *testing.T, test func(t *testing.T, target *target, share float64)) {
	t.Run("strict", func(t *testing.T) { test(t, newBackend(testGPU(t), backend.Strict), tolerance) })
	t.Run("tf32", func(t *testing.T) { test(t, newBackend(testGPU(t), backend.TF32), 2e-3) })
}

// attentionSizes is those of a test. The queries have `group` heads for each head of the keys.
type attentionSizes struct{ batch, keyHeads, group, queries, keys, depth, width int }

func (s attentionSizes) random(r *rand.Rand, b *builder) string {
	inf := float32(math.Inf(1))
	operand := func(batch, heads, rows, cols int, spoiled bool) string {
		x := b.Random(batch, rows, heads, cols)
		if elements := tensor.Elements[float32](x); spoiled && len(elements) > 0 {
			elements[r.IntN(len(elements))] = pick(r, inf-inf, inf-inf, inf)
		}
		if r.IntN(2) == 0 {
			return b.Feed(x.Reshaped(tensor.Shape{batch, heads, rows, cols}))
		}
		return b.Transpose(b.Feed(x), 0, 2, 1, 3)
	}
	heads, a := s.keyHeads*s.group, attrs{"scale": float32(0.2), "softcap": pick[float32](r, 0, 0, 0.5), "zero_nan": r.IntN(2)}
	var mask, offset string
	if r.IntN(3) > 0 {
		m := b.Random(pick(r, 1, s.batch), pick(r, 1, heads), pick(r, 1, s.queries), pick(r, 1, s.keys, s.keys))
		for i, x := range tensor.Elements[float32](m) {
			tensor.Elements[float32](m)[i] = pick(r, x, x, -inf, -math.MaxFloat32)
		}
		if mask = b.Feed(m); r.IntN(2) == 0 {
			a["floor"] = float32(-1e30)
		}
	}
	if r.IntN(2) == 0 {
		a["window"] = pick(r, 0, 0, 3, 40, math.MaxInt64)
		offsets := []int64{pick[int64](r, -3, 0, 5, math.MinInt64, math.MaxInt64), int64(s.keys - s.queries)}
		r.Shuffle(2, func(i, j int) { offsets[i], offsets[j] = offsets[j], offsets[i] })
		offset = b.Feed(tensor.Vector(offsets[:pick(r, 1, s.batch)]...))
	}
	y := b.With(ops.OpAttention, a, operand(s.batch, heads, s.queries, s.depth, false),
		operand(pick(r, 1, s.batch), s.keyHeads, s.keys, s.depth, r.IntN(5) == 0),
		operand(pick(r, 1, s.batch), s.keyHeads, s.keys, s.width, r.IntN(4) == 0), mask, offset)
	return pick(r, y, b.Transpose(y, 0, 2, 1, 3))
}

func TestAttentionOverRandomHeads(t *testing.T) {
	onEachAttentionPath(t, func(t *testing.T, target *target, share float64) {
		for seed := range uint64(150) {
			r := rand.New(rand.NewPCG(seed, 5))
			s := attentionSizes{
				pick(r, 1, 2), pick(r, 1, 2), pick(r, 1, 1, 3), pick(r, 1, 2, 16, 17, 35), pick(r, 0, 1, 9, 32, 33, 70, 130),
				pick(r, 0, 5, 8, 32, 32, 64, 132), pick(r, 3, 16, 32, 32, 64, 72, 132),
			}
			t.Run(fmt.Sprint(seed, s), func(t *testing.T) {
				withProcessors(t, pick(r, 1, 100))
				lowered := agreeOn(t, target, share, func(b *builder) string { return s.random(r, b) })
				assert.Equal(t, "cuda.Attention", lowered)
			})
		}
	})
}

func TestAttentionSplitsALongCacheBetweenBlocks(t *testing.T) {
	onEachAttentionPath(t, func(t *testing.T, target *target, share float64) {
		for seed := range uint64(24) {
			r := rand.New(rand.NewPCG(seed, 6))
			s := attentionSizes{pick(r, 1, 2), 1, pick(r, 1, 4), pick(r, 1, 1, 5), pick(r, 512, 801), pick(r, 6, 32, 64), pick(r, 7, 32, 64, 136)}
			t.Run(fmt.Sprint(seed, s), func(t *testing.T) {
				withProcessors(t, 100)
				agreeOn(t, target, share, func(b *builder) string { return s.random(r, b) })
			})
		}
	})
}

func TestAttentionIgnoresWhatACacheHoldsBeyondItsLength(t *testing.T) {
	onEachAttentionPath(t, func(t *testing.T, target *target, share float64) {
		agreeOn(t, target, share, func(b *builder) string {
			const length, depth = 45, 32
			cache := func() string {
				x := b.Random(1, 1, 600, depth)
				for i := length * depth; i < x.Shape.Count(); i++ {
					tensor.Elements[float32](x)[i] = float32(math.NaN())
				}
				return b.Feed(x)
			}
			return b.With(ops.OpAttention, attrs{"scale": float32(0.2)}, b.Input(1, 2, 3, depth), cache(), cache(), "", b.Feed(tensor.Vector[int64](length-3)))
		})
	})
}

func TestKeysAreSharedOnlyWhereRowsLeaveTheGPUIdle(t *testing.T) {
	withProcessors(t, 100)
	target := newBackend(testGPU(t), backend.Strict)
	for _, c := range []struct {
		name                                 string
		units, rows, steps, keyWarps, splits int
	}{
		{"a large batch", 384, 128, 4, 1, 1},
		{"one sentence", 12, 128, 4, 4, 1},
		{"one query and a short cache", 12, 1, 2, 2, 1},
		{"one query and a long cache", 12, 1, 64, 4, 8},
		{"many single queries", 2000, 1, 64, 4, 1},
	} {
		keyWarps, splits := target.shareKeys(c.units, c.rows, c.steps)
		assert.Equal(t, []int{c.keyWarps, c.splits}, []int{keyWarps, splits}, c.name)
	}
}
