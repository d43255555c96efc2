package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestConvTransposeOverRandomWindows(t *testing.T) {
	for seed := range uint64(500) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 4))
			var kernel, strides, dilations, starts, ends, extra, sizes, shape []int
			for range pick(r, 1, 1, 2, 2, 2, 3) {
				taps, stride, size := pick(r, 1, 2, 3, 4, 6), pick(r, 1, 2, 2, 3), 1+r.IntN(7)
				kernel, strides, sizes = append(kernel, taps), append(strides, stride), append(sizes, size)
				dilations, extra = append(dilations, pick(r, 1, 1, 1, 1, 2)), append(extra, r.IntN(stride))
				starts, ends, shape = append(starts, r.IntN(taps)), append(ends, r.IntN(size)), append(shape, size*stride+r.IntN(3))
			}
			groups, depth, cols := pick(r, 1, 1, 1, 3), pick(r, 0, 1, 3, 17), pick(r, 1, 3, 16, 21)
			if seed%4 == 0 {
				groups, depth, cols = pick(r, 2, 8, 35), 1, 1
			}
			a := attrs{"strides": strides, "dilations": dilations, "output_padding": extra, "group": groups}
			switch r.IntN(5) {
			case 0:
				a["auto_pad"] = pick(r, "SAME_UPPER", "SAME_LOWER")
			case 1:
				a["output_shape"] = shape
			default:
				a["pads"] = slices.Concat(starts, ends)
			}
			assert.Contains(t, agree(t, func(b *builder) string {
				x := b.Random(slices.Concat([]int{pick(r, 1, 2), groups * depth}, sizes)...)
				if depth > 0 {
					tensor.Elements[float32](x)[r.IntN(x.Shape.Count())] = pick(r, 0, nan)
				}
				b.Version = pick(r, 10, 22)
				weights := constOrInput(b, r.IntN(4) > 0, slices.Concat([]int{groups * depth, cols}, kernel)...)
				return b.Op(pick[graph.Op](r, "Identity", "Relu", "LeakyRelu"), b.With("ConvTranspose", a, b.Feed(x), weights, pick(r, "", b.Weights(groups*cols))))
			}), "cpu.ConvTranspose")
		})
	}
}

func TestLoweringOfWideningConvolutions(t *testing.T) {
	twice := attrs{"strides": []int{2, 2}, "pads": []int{1, 1, 1, 1}}
	lowers(t, []lowering{
		{"a large ConvTranspose takes its activation, and no residual", func(b *builder) string {
			y := b.Op("Relu", b.With("ConvTranspose", twice, b.Input(2, 20, 30, 31), b.Weights(20, 5, 4, 4)))
			return b.Op("Add", b.With("ConvTranspose", attrs{}, y, b.Weights(5, 5, 1, 1)), y)
		}, "Transpose cpu.ConvTranspose cpu.ConvTranspose Add Transpose"},
		{"one of too many phases stays plain", func(b *builder) string {
			return b.With("ConvTranspose", attrs{"strides": []int{70, 70}}, b.Input(1, 1, 2, 2), b.Weights(1, 1, 1, 1))
		}, "ConvTranspose"},
		{"two filters on each channel are depthwise", func(b *builder) string {
			return b.With("Conv", attrs{"group": 8}, b.Input(1, 8, 9, 9), b.Weights(16, 1, 3, 3))
		}, "Transpose Gather cpu.Depthwise Transpose"},
		{"a panel of them is a product", func(b *builder) string {
			return b.With("Conv", attrs{"group": 8}, b.Input(1, 8, 9, 9), b.Weights(128, 1, 3, 3))
		}, "Transpose cpu.Conv Transpose"},
	})
}
