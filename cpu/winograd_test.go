package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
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
	set, _ := cpu.Kernels()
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
				chosen[strings.TrimPrefix(name, set+" ")]++
			}
		})
	}
	if len(chosen) > 0 {
		assert.Greater(t, chosen["Winograd 2"], 5)
		assert.Greater(t, chosen["Winograd 4"], 5)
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
			"finite results whose total is not": func(x, w []float32) {
				for i := range x {
					x[i] = 2.4e32 * (1 + x[i]/100)
				}
				for i := range w {
					w[i] = 1 + w[i]/100
				}
			},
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

func TestLayersThatAreAlikeButTiledDifferentlyKeepTheirOwnWork(t *testing.T) {
	padded := attrs{"pads": []int{1, 1, 1, 1}}
	for name, layers := range map[string]func(b *builder) (first, second string){
		"one has an infinite weight": func(b *builder) (string, string) {
			x, w := b.Feed(b.Random(1, 32, 20, 20)), b.Random(32, 32, 3, 3)
			tensor.Elements[float32](w)[4] = float32(math.Inf(1))
			return b.With("Conv", padded, x, b.Const(w)), b.With("Conv", padded, x, b.Weights(32, 32, 3, 3))
		},
		"one has integer weights too large for a tile": func(b *builder) (string, string) {
			x := b.Feed(tensor.Of(tensor.Shape{1, 128, 12, 12}, slices.Repeat([]uint8{3, 250, 77}, 128*48)))
			layer := func(weight int8) string {
				return b.With("ConvInteger", padded, x, b.Const(tensor.Of(tensor.Shape{32, 128, 3, 3}, slices.Repeat([]int8{weight}, 32*128*9))))
			}
			return layer(127), layer(5)
		},
		"one has free sides": func(b *builder) (string, string) {
			batch, side := graphtest.Free{Name: "batch", Size: 1}, graphtest.Free{Name: "side", Size: 2}
			fixed, free := b.Input(batch, 32, 2, 2), b.Input(batch, 32, side, side)
			return b.With("Conv", padded, fixed, b.Weights(32, 32, 3, 3)), b.With("Conv", padded, free, b.Weights(32, 32, 3, 3))
		},
	} {
		t.Run(name, func(t *testing.T) {
			agree(t, func(b *builder) string {
				first, second := layers(b)
				b.Output(first)
				return second
			})
		})
	}
}
