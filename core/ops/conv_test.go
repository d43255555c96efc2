package ops_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// allOnes returns a float32 tensor of ones, with which a convolution sums its window.
func allOnes(s ...int) *tensor.Tensor {
	return tensor.Of(s, slices.Repeat([]float32{1}, shape(s).Count()))
}

func TestConv(t *testing.T) {
	digits := f32(shape{1, 1, 2}, 10, 1)
	check(t, []example{
		{name: "the kernel is not flipped", op: "Conv", in: tensors{ramp(1, 1, 4), digits}, want: tensors{f32(shape{1, 1, 3}, 1, 12, 23)}},
		{name: "channels add up, and each filter has a bias", op: "Conv", in: tensors{ramp(1, 5, 2), allOnes(2, 5, 1), ramp(2)}, want: tensors{f32(shape{1, 2, 2}, 20, 25, 21, 26)}},
		{
			name: "padding is zeros", op: "Conv", attrs: attrs{"pads": []int64{1, 1, 1, 1}, "strides": []int64{2, 2}},
			in: tensors{ramp(1, 1, 3, 3), allOnes(1, 1, 3, 3)}, want: tensors{f32(shape{1, 1, 2, 2}, 8, 12, 20, 24)},
		},
		{
			name: "pads are all the starts and then all the ends", op: "Conv", attrs: attrs{"pads": []int64{1, 0, 0, 1}},
			in: tensors{allOnes(1, 1, 1, 1), allOnes(1, 1, 1, 1)}, want: tensors{f32(shape{1, 1, 2, 2}, 0, 0, 1, 0)},
		},
		{name: "dilations spread the taps", op: "Conv", attrs: attrs{"dilations": []int64{3}}, in: tensors{ramp(1, 1, 5), digits}, want: tensors{f32(shape{1, 1, 2}, 3, 14)}},
		{name: "SAME_UPPER pads the end", op: "Conv", attrs: attrs{"auto_pad": "SAME_UPPER"}, in: tensors{ramp(1, 1, 3), digits}, want: tensors{f32(shape{1, 1, 3}, 1, 12, 20)}},
		{
			name: "SAME_LOWER pads the start more, dilation counted", op: "Conv", attrs: attrs{"auto_pad": "SAME_LOWER", "dilations": []int64{3}},
			in: tensors{ramp(1, 1, 4), digits}, want: tensors{f32(shape{1, 1, 4}, 1, 2, 3, 10)},
		},
		{
			name: "groups keep apart, in every item of a batch", op: "Conv", attrs: attrs{"group": int64(2)},
			in: tensors{ramp(2, 2, 1), f32(shape{4, 1, 1}, 1, 10, 100, 1000)}, want: tensors{f32(shape{2, 4, 1}, 0, 0, 100, 1000, 2, 20, 300, 3000)},
		},
		{name: "three spatial axes", op: "Conv", in: tensors{ramp(1, 1, 3, 2, 2), ramp(1, 1, 2, 2, 1)}, want: tensors{f32(shape{1, 1, 2, 1, 2}, 28, 34, 52, 58)}},
		{name: "rows run past one chunk", op: "Conv", attrs: attrs{"pads": []int64{1, 1}}, in: tensors{ramp(1, 1, 600), f32(shape{1, 1, 3}, 0, 1, 0)}, want: tensors{ramp(1, 1, 600)}},
		{name: "an empty batch is empty", op: "Conv", in: tensors{ramp(0, 1, 4), digits}, want: tensors{ramp(0, 1, 3)}},
		{name: "no channels leave the bias", op: "Conv", in: tensors{ramp(1, 0, 1<<20, 1<<20), ramp(2, 0, 1<<20, 1<<20), ramp(2)}, want: tensors{ramp(1, 2, 1, 1)}},
		{name: "an empty axis may be padded", op: "Conv", attrs: attrs{"pads": []int64{1, 1}}, in: tensors{ramp(1, 1, 0), digits, allOnes(1)}, want: tensors{allOnes(1, 1, 1)}},
		{name: "an empty axis stays empty", op: "Conv", attrs: attrs{"auto_pad": "SAME_UPPER"}, in: tensors{ramp(1, 1, 0), digits}, want: tensors{ramp(1, 1, 0)}},

		{name: "channels must suit the weights", op: "Conv", attrs: attrs{"group": int64(2)}, in: tensors{ramp(1, 3, 4), ramp(2, 2, 1)}, err: "has 3 channels, expected 4 for weights [2, 2, 1] with group = 2"},
		{name: "filters must divide into groups", op: "Conv", attrs: attrs{"group": int64(2)}, in: tensors{ramp(1, 2, 4), ramp(3, 1, 1)}, err: "3 filters, expected a multiple of group = 2"},
		{name: "there is at least one group", op: "Conv", attrs: attrs{"group": int64(0)}, in: tensors{ramp(1, 1, 4), digits}, err: `"group" is 0`},
		{name: "the bias must suit the filters", op: "Conv", in: tensors{ramp(1, 1, 4), digits, ramp(2)}, err: "the bias has shape [2], expected [1]"},
		{name: "ranks must agree", op: "Conv", in: tensors{ramp(1, 1, 4, 4), digits}, err: "the weights have shape [1, 1, 2], expected rank 4"},
		{name: "there is a spatial axis", op: "Conv", in: tensors{ramp(1, 1), ramp(1, 1)}, err: "at least one spatial axis"},
		{name: "the kernel must fit", op: "Conv", in: tensors{ramp(1, 1, 1), digits}, err: "kernel [2] does not fit in the spatial sizes [1]"},
		{name: "the kernel must fit an empty axis too", op: "Conv", in: tensors{ramp(1, 1, 0), digits}, err: "kernel [2] does not fit in the spatial sizes [0]"},
		{name: "the kernel is not empty", op: "Conv", in: tensors{ramp(1, 1, 4), ramp(1, 1, 0)}, err: "the kernel is [0], expected sizes of 1 to"},
		{name: "kernel_shape must suit the weights", op: "Conv", attrs: attrs{"kernel_shape": []int64{3}}, in: tensors{ramp(1, 1, 4), digits}, err: "kernel_shape is [3], but the weights have [2]"},
		{name: "pads come in pairs", op: "Conv", attrs: attrs{"pads": []int64{1}}, in: tensors{ramp(1, 1, 4), digits}, err: "pads [1] do not suit"},
		{name: "a stride is positive", op: "Conv", attrs: attrs{"strides": []int64{0}}, in: tensors{ramp(1, 1, 4), digits}, err: `"strides" is [0]`},
		{name: "ceil_mode is refused", op: "Conv", attrs: attrs{"ceil_mode": int64(1)}, in: tensors{ramp(1, 1, 4), digits}, err: "only for pools"},
	})
}

func TestConvKeepsSymbolicSizes(t *testing.T) {
	x, strides := symbolic("batch", 8, "height", "width"), attrs{"strides": []int64{2, 2}}
	padded := infer(t, "Conv", strides.With("pads", []int64{1, 1, 1, 1}), x, symbolic(16, 8, 3, 3))
	assert.True(t, padded.SameShape(infer(t, "Conv", strides, x, symbolic(16, 8, 1, 1))), "the two branches of a residual block")
	assert.True(t, padded.SameShape(infer(t, "Conv", strides.With("auto_pad", "SAME_UPPER"), x, symbolic(16, 8, 5, 5))))

	unranked := graph.Fact{Type: tensor.Float32}
	assert.Equal(t, "[?, 16, ?, ?]", infer(t, "Conv", nil, unranked, symbolic(16, 8, 1, 1)).Shape.String())
	assert.Equal(t, "[batch, ?, height-2, width]", infer(t, "Conv", attrs{"kernel_shape": []int64{3, 1}}, x, unranked).Shape.String())
}
