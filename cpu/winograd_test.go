package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func kernelsOf(t *testing.T, build func(b *builder) string) (names []string) {
	t.Helper()
	b := graphtest.New(1)
	b.Output(build(b))
	for _, n := range graphtest.On(cpu.New(1), 1).Plan(t, b.Graph(t)).Main().Nodes {
		names = append(names, n.Name)
	}
	return names
}

func TestWinogradOverTileEdges(t *testing.T) {
	chosen := map[string]int{}
	for seed := range uint64(60) {
		build := func(b *builder) string {
			r := rand.New(rand.NewPCG(seed, 3))
			groups, depth, cols := 1, pick(r, 24, 32, 43), pick(r, 29, 32, 40, 48)
			if seed%3 == 0 {
				groups, depth, cols = pick(r, 4, 6), pick(r, 4, 8, 17), pick(r, 4, 5, 8, 24)
			}
			x := b.Feed(b.Random(pick(r, 1, 1, 3), groups*depth, pick(r, 5, 7, 8, 14, 27), pick(r, 6, 7, 9, 16, 42)))
			a := attrs{"group": groups, "pads": []int{r.IntN(3), r.IntN(3), r.IntN(3), r.IntN(3)}}
			conv := func() string {
				return b.With("Conv", a, x, b.Weights(groups*cols, depth, 3, 3), pick(r, "", b.Weights(groups*cols)))
			}
			y := conv()
			if r.IntN(2) == 0 {
				y = b.Op("Add", y, conv())
			}
			return b.Op(pick[graph.Op](r, "Identity", "Relu", "HardSwish"), y)
		}
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			agree(t, build)
			for _, name := range kernelsOf(t, build) {
				chosen[name]++
			}
		})
	}
	if len(chosen) > 0 {
		assert.Greater(t, chosen["avx2 Winograd 2"], 5)
		assert.Greater(t, chosen["avx2 Winograd 4"], 5)
	}
}

func TestWinogradPassesNaNAndInfinityAsTheDirectSumDoes(t *testing.T) {
	inf := float32(math.Inf(1))
	for side, groups := range map[int]int{6: 1, 20: 1, 21: 8} {
		for name, spoil := range map[string]func(x, w []float32){
			"NaN":                 func(x, _ []float32) { x[37] = inf - inf },
			"infinities":          func(x, _ []float32) { x[37], x[38], x[len(x)-1] = inf, inf, -inf },
			"infinity times 0":    func(x, w []float32) { x[side+3], w[4], w[1], w[8] = inf, 0, 0, 0 },
			"a huge finite input": func(x, _ []float32) { x[side+3] = 2e38 },
			"a NaN weight":        func(_, w []float32) { w[4] = inf - inf },
		} {
			t.Run(fmt.Sprint(name, " in ", side), func(t *testing.T) {
				agree(t, func(b *builder) string {
					x, w := b.Random(1, 32, side, side), b.Random(32, 32/groups, 3, 3)
					spoil(tensor.Elements[float32](x), tensor.Elements[float32](w))
					in := b.Feed(x)
					return b.Op("Add", b.With("Conv", attrs{"group": groups, "pads": []int{1, 1, 1, 1}}, in, b.Const(w)), b.With("MaxPool", attrs{"kernel_shape": []int{1, 1}}, in))
				})
			})
		}
	}
}
