package ops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/ops"
)

func TestConvTranspose(t *testing.T) {
	signal, digits := f32(shape{1, 1, 2}, 1, 2), f32(shape{1, 1, 3}, 1, 10, 100)
	strided := attrs{"strides": []int64{2}}
	row := func(elements ...float32) tensors { return tensors{f32(shape{1, 1, len(elements)}, elements...)} }
	check(t, []example{
		{name: "each input adds a copy of the kernel", op: "ConvTranspose", in: tensors{signal, digits}, want: row(1, 12, 120, 200)},
		{name: "strides part the copies", op: "ConvTranspose", attrs: strided, in: tensors{signal, digits}, want: row(1, 10, 102, 20, 200)},
		{name: "pads crop", op: "ConvTranspose", attrs: strided.With("pads", []int64{2, 1}), in: tensors{signal, digits}, want: row(102, 20)},
		{name: "dilations part the taps", op: "ConvTranspose", attrs: attrs{"dilations": []int64{3}}, in: tensors{signal, digits}, want: row(1, 2, 0, 10, 20, 0, 100, 200)},
		{name: "output_padding has only the bias", op: "ConvTranspose", attrs: strided.With("output_padding", []int64{1}), in: tensors{signal, digits, allOnes(1)}, want: row(2, 11, 103, 21, 201, 1)},
		{name: "SAME_UPPER crops the end", op: "ConvTranspose", attrs: strided.With("auto_pad", "SAME_UPPER"), in: tensors{signal, digits}, want: row(1, 10, 102, 20)},
		{name: "SAME_LOWER crops the start", op: "ConvTranspose", attrs: strided.With("auto_pad", "SAME_LOWER"), in: tensors{signal, digits}, want: row(10, 102, 20, 200)},
		{name: "SAME_LOWER makes up a short kernel at the end", op: "ConvTranspose", attrs: strided.With("auto_pad", "SAME_LOWER"), in: tensors{signal, allOnes(1, 1, 1)}, want: row(1, 0, 2, 0)},
		{name: "output_shape crops the start", op: "ConvTranspose", attrs: strided.With("output_shape", []int64{4}), in: tensors{signal, digits}, want: row(10, 102, 20, 200)},
		{name: "output_shape crops the end before opset 11", op: "ConvTranspose", version: 10, attrs: strided.With("output_shape", []int64{4}), in: tensors{signal, digits}, want: row(1, 10, 102, 20)},
		{name: "output_shape may hold all axes, and lengthen the end", op: "ConvTranspose", attrs: strided.With("output_shape", []int64{1, 1, 6}), in: tensors{signal, digits}, want: row(1, 10, 102, 20, 200, 0)},
		{
			name: "groups keep apart, in every item of a batch", op: "ConvTranspose", attrs: attrs{"group": int64(2)},
			in: tensors{ramp(2, 4, 1), ramp(4, 2, 1), ramp(4)}, want: tensors{f32(shape{2, 4, 1}, 2, 4, 28, 34, 10, 20, 68, 82)},
		},
		{
			name: "two spatial axes", op: "ConvTranspose", attrs: attrs{"strides": []int64{2, 1}, "pads": []int64{1, 0, 0, 0}},
			in: tensors{ramp(1, 1, 2, 2), ramp(1, 1, 3, 1)}, want: tensors{f32(shape{1, 1, 4, 2}, 0, 1, 0, 2, 2, 3, 4, 6)},
		},
		{name: "rows run past one chunk", op: "ConvTranspose", attrs: attrs{"pads": []int64{1, 1}}, in: tensors{ramp(1, 1, 600), f32(shape{1, 1, 3}, 0, 1, 0)}, want: tensors{ramp(1, 1, 600)}},
		{name: "no channels leave the bias", op: "ConvTranspose", in: tensors{ramp(1, 0, 2), ramp(0, 1, 1), allOnes(1)}, want: row(1, 1)},

		{name: "channels must suit the weights", op: "ConvTranspose", in: tensors{ramp(1, 2, 2), digits}, err: "expected rank 3 and a first axis of 2"},
		{name: "channels must divide into groups", op: "ConvTranspose", attrs: attrs{"group": int64(2)}, in: tensors{signal, digits}, err: "expected a multiple of group = 2"},
		{name: "the bias must suit the filters", op: "ConvTranspose", in: tensors{signal, digits, ramp(2)}, err: "the bias has shape [2], expected [1]"},
		{name: "pads must leave something", op: "ConvTranspose", attrs: attrs{"pads": []int64{2, 2}}, in: tensors{signal, digits}, err: "does not fit"},
		{name: "output_padding has an entry for each axis", op: "ConvTranspose", attrs: attrs{"output_padding": []int64{0, 0}}, in: tensors{signal, digits}, err: "do not suit"},
	})
}

func TestConvTransposeKeepsSymbolicSizes(t *testing.T) {
	doubling := attrs{"strides": []int64{2}, "pads": []int64{1, 1}}
	assert.Equal(t, "[batch, 3, 2*length]", infer(t, "ConvTranspose", doubling, symbolic("batch", 8, "length"), symbolic(8, 3, 4)).Shape.String())
}

func TestTransposedSpansAreThoseOfTheConvolution(t *testing.T) {
	window := ops.ReadTransposedWindow(attrs{"strides": []int64{2}, "pads": []int64{1, 0}, "output_padding": []int64{1}}.Reader(), 11)
	assert.Equal(t, []ops.Span{{In: 11, Out: 5, Kernel: 3, Stride: 2, Dilation: 1, Before: 1, After: -1}}, window.Spans(shape{5}, shape{3}))
}
