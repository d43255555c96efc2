package cuda

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
)

func TestPoolsOverRandomWindows(t *testing.T) {
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 7))
		op, shape := pick[graph.Op](r, "MaxPool", "AveragePool"), []int{pick(r, 1, 2), pick(r, 1, 3, 4, 12)}
		var kernel, strides, dilations, before, after []int
		for range 1 + r.IntN(3) {
			taps, dilation := pick(r, 1, 2, 3, 4), pick(r, 1, 1, 2)
			kernel, strides, dilations = append(kernel, taps), append(strides, pick(r, 1, 2, 3)), append(dilations, dilation)
			before, after, shape = append(before, pick(r, 0, 1, 2)), append(after, pick(r, 0, 1, 2)), append(shape, (taps-1)*dilation+1+r.IntN(5))
		}
		a := attrs{"kernel_shape": kernel, "strides": strides, "dilations": dilations, "ceil_mode": r.IntN(2)}
		if padding := pick(r, "", "", "SAME_UPPER", "SAME_LOWER"); padding != "" {
			a["auto_pad"] = padding
		} else {
			a["pads"] = append(before, after...)
		}
		if op == "AveragePool" {
			a["count_include_pad"] = r.IntN(2)
		}
		t.Run(fmt.Sprint(seed, op, shape), func(t *testing.T) {
			lowered := agree(t, func(b *builder) string {
				return b.With(op, a, changed(b, shape, func(i int, x float32) float32 {
					if i%97 == 5 {
						return float32(pick(r, math.NaN(), math.Inf(1), math.Inf(-1)))
					}
					return x
				}))
			})
			assert.Contains(t, lowered, "cuda."+op)
		})
	}
}

func TestGlobalPoolsInEitherLayout(t *testing.T) {
	for _, op := range []graph.Op{"GlobalMaxPool", "GlobalAveragePool"} {
		for _, shape := range [][]int{{2, 7, 7, 70}, {1, 60, 60, 3}, {2, 0, 3, 4}} {
			t.Run(fmt.Sprint(op, shape), func(t *testing.T) {
				agree(t, func(b *builder) string { return b.Op(op, b.Feed(b.Random(shape[0], shape[3], shape[1], shape[2]))) })
				lowered := agree(t, func(b *builder) string { return b.Op(op, b.Transpose(b.Feed(b.Random(shape...)), 0, 3, 1, 2)) })
				assert.Contains(t, lowered, "cuda."+op)
			})
		}
	}
}
