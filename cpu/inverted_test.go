package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestInvertedResidualsOverRandomWindows(t *testing.T) {
	for seed := range uint64(24) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 7))
			narrow, wide, taps := pick(r, 3, 8), pick(r, 28, 32), pick(r, 1, 2, 3, 3, 5)
			a := attrs{
				"group": wide, "strides": []int{pick(r, 1, 1, 2), 1}, "dilations": []int{pick(r, 1, 1, 2), 1},
				"pads": []int{pick(r, 0, 1, 9), r.IntN(3), pick(r, 0, 1, 9), r.IntN(3)},
			}
			expands, projects := seed%3 != 0, seed%3 != 1
			lowered := agree(t, func(b *builder) string {
				activate := func(y string) string { return pick(r, y, b.Op("Relu", y), b.Op("Swish", y)) }
				y := b.Feed(b.Random(1+r.IntN(2), map[bool]int{true: narrow, false: wide}[expands], 130+r.IntN(9), 54+r.IntN(9)))
				if expands {
					y = activate(b.Op("Conv", y, b.Weights(wide, narrow, 1, 1), pick(r, "", b.Weights(wide))))
				}
				if y = activate(b.With("Conv", a, y, b.Weights(wide, 1, taps, taps), pick(r, "", b.Weights(wide)))); projects {
					y = activate(b.Op("Conv", y, b.Weights(narrow, wide, 1, 1), pick(r, "", b.Weights(narrow))))
				}
				return y
			})
			assert.Equal(t, "Transpose cpu.InvertedResidual Transpose", lowered)
		})
	}
}

func TestInvertedResidualsFuse(t *testing.T) {
	block := func(side int, expand attrs, finish func(b *builder, x, wide, y string) string) func(b *builder) string {
		return func(b *builder) string {
			x := b.With("MaxPool", attrs{"kernel_shape": []int{1, 1}}, b.Feed(b.Random(1, 8, side, side)))
			wide := b.With("Conv", expand, x, b.Weights(32, 8, 1, 1))
			filtered := b.With("Conv", attrs{"group": 32, "pads": []int{1, 1, 1, 1}}, wide, b.Weights(32, 1, 3, 3))
			return finish(b, x, wide, b.Op("Conv", filtered, b.Weights(8, 32, 1, 1)))
		}
	}
	alone := func(_ *builder, _, _, y string) string { return y }
	lowers(t, []lowering{
		{"with their residual", block(60, nil, func(b *builder, x, _, y string) string { return b.Op("Add", y, x) }),
			"Transpose cpu.MaxPool cpu.InvertedResidual Transpose"},
		{"not where the cache holds it all", block(20, nil, alone), "Transpose cpu.MaxPool cpu.Conv cpu.Depthwise cpu.Conv Transpose"},
		{"not with a padded expansion", block(60, attrs{"pads": []int{1, 0, 0, 0}}, alone), "Transpose cpu.MaxPool cpu.Conv cpu.InvertedResidual Transpose"},
		{"not with an expansion that is read twice", block(60, nil, func(b *builder, _, wide, y string) string {
			return b.With("Concat", attrs{"axis": 1}, wide, y)
		}), "Transpose cpu.MaxPool cpu.Conv cpu.InvertedResidual Concat Transpose"},
	})
}
