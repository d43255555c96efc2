package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestLowBitProductsAcrossTileEdges(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 11))
			bits, block, depth := pick(r, 2, 4, 4, 8), pick(r, 4, 16, 32, 128), pick(r, 32, 50, 128, 384)
			rows, cols, blocks := pick(r, 1, 1, 2, 3, 4, 13, 70), pick(r, 7, 16, 41, 300), (depth+block-1)/block
			agree(t, func(b *builder) string {
				b.Rand = r
				x := b.Random(1, rows, depth)
				tensor.Elements[float32](x)[r.IntN(rows*depth)] = float32(pick(r, 1, 1, 1, math.Inf(1), math.NaN()))
				zeros := pick(r, "", b.Const(codes(b, tensor.Uint8, cols, (blocks*bits+7)/8)), b.Weights(cols, blocks))
				return b.With(ops.MatMulNBits, attrs{"K": depth, "N": cols, "bits": bits, "block_size": block},
					b.Feed(x), b.Const(codes(b, tensor.Uint8, cols, blocks, block*bits/8)), b.Weights(cols, blocks), zeros, "", pick(r, "", b.Weights(cols)))
			})
		})
	}
}
