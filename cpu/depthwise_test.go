package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
)

func TestDepthwiseRowsOverEdges(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			channels, down, across := pick(r, 8, 13, 32), pick(r, 1, 3, 5), pick(r, 3, 5, 7)
			a := attrs{
				"group": channels, "strides": []int{pick(r, 1, 2), pick(r, 1, 2)}, "dilations": []int{pick(r, 1, 1, 2), 1},
				"pads": []int{pick(r, 0, 1, 11), pick(r, 0, 1, 3, 40), pick(r, 0, 2), pick(r, 0, 1, 3, 40)},
			}
			agree(t, func(b *builder) string {
				x := b.Feed(b.Random(pick(r, 1, 2), channels, 9+r.IntN(3), across+r.IntN(40)))
				y := b.With("Conv", a, x, b.Weights(channels, 1, down, across), pick(r, "", b.Weights(channels)))
				return pick(r, y, b.Op("Relu", y), b.Op("Clip", y, b.Number(-0.5), b.Number(0.5)), b.Op("Swish", y))
			})
		})
	}
}
