package cuda

import (
	"cmp"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

type convolution struct {
	name           string
	input, weights []int // The input is channels-last.
	attrs          attrs
}

// exact requires that a convolution of small integers with a bias and an activation is one node, and exact.
func (c convolution) exact(t *testing.T, target *target, op graph.Op, constant bool) {
	t.Helper()
	t.Run(fmt.Sprint(c.name, " constant ", constant), func(t *testing.T) {
		lowered := agreeOn(t, target, 0, func(b *builder) string {
			last, filters := tensor.ChannelsLast(len(c.input)), c.weights[0]
			if op == "ConvTranspose" {
				groups, _ := c.attrs["group"].(int)
				filters = c.weights[1] * cmp.Or(groups, 1)
			}
			x := b.Transpose(smallIntegers(b, false, c.input...), last.Inverse()...)
			y := b.With(op, c.attrs, x, smallIntegers(b, constant, c.weights...), smallIntegers(b, true, filters))
			return b.Transpose(b.With("LeakyRelu", attrs{"alpha": float32(0.25)}, y), last...)
		})
		assert.Contains(t, []graph.Op{opConv, opDepthwise, opConvTranspose}, graph.Op(lowered))
	})
}

func TestConvolutionsAreExactInEveryTile(t *testing.T) {
	inEachTile(t, 1, func(t *testing.T, target *target, _ int) {
		for i, c := range []convolution{
			{"a stem", []int{2, 17, 15, 3}, []int{12, 3, 7, 7}, attrs{"strides": []int{2, 2}, "pads": []int{3, 3, 3, 3}}},
			{"3x3", []int{2, 9, 8, 12}, []int{36, 12, 3, 3}, attrs{"pads": []int{1, 1, 1, 1}}},
			{"pointwise with strides", []int{2, 9, 7, 20}, []int{17, 20, 1, 1}, attrs{"strides": []int{2, 3}}},
			{"groups", []int{1, 6, 5, 24}, []int{36, 8, 2, 3}, attrs{"group": 3, "dilations": []int{2, 1}, "pads": []int{0, 2, 1, 0}}},
		} {
			c.exact(t, target, "Conv", i%2 == 0)
		}
	})
}

func TestConvolutionsAreExactForAnyWindow(t *testing.T) {
	target := newBackend(testGPU(t), backend.TF32)
	for _, c := range []convolution{
		{"pointwise", []int{2, 5, 7, 16}, []int{20, 16, 1, 1}, nil},
		{"pointwise on a few pixels", []int{3, 1, 1, 40}, []int{10, 40, 1, 1}, nil},
		{"pointwise with padding before", []int{2, 3, 4, 16}, []int{9, 16, 1, 1}, attrs{"pads": []int{1, 2, 0, 0}}},
		{"pointwise with padding after", []int{2, 3, 4, 16}, []int{9, 16, 1, 1}, attrs{"pads": []int{0, 0, 1, 1}}},
		{"pointwise with strides into padding", []int{2, 2, 16}, []int{9, 16, 1}, attrs{"strides": []int{2}, "pads": []int{0, 1}}},
		{"pointwise on the first pixel of each image", []int{3, 2, 16}, []int{9, 16, 1}, attrs{"strides": []int{2}}},
		{"pointwise with groups", []int{1, 2, 2, 40}, []int{18, 20, 1, 1}, attrs{"group": 2}},
		{"patches", []int{1, 16, 24, 3}, []int{16, 3, 8, 8}, attrs{"strides": []int{8, 8}}},
		{"one axis", []int{2, 41, 6}, []int{10, 6, 5}, attrs{"strides": []int{2}, "dilations": []int{3}, "pads": []int{7, 1}}},
		{"three axes", []int{2, 4, 5, 6, 4}, []int{8, 4, 3, 2, 3}, attrs{"strides": []int{1, 2, 2}, "pads": []int{1, 0, 1, 2, 1, 0}}},
		{"same lower", []int{1, 7, 8, 8}, []int{8, 8, 4, 3}, attrs{"strides": []int{2, 2}, "auto_pad": "SAME_LOWER"}},
		{"windows wholly in the padding", []int{1, 2, 2, 8}, []int{8, 8, 2, 2}, attrs{"pads": []int{3, 0, 0, 4}}},
		{"deep enough to split", []int{1, 3, 3, 400}, []int{24, 200, 3, 3}, attrs{"group": 2, "pads": []int{1, 1, 1, 1}}},
		{"groups of odd sizes", []int{1, 5, 5, 10}, []int{22, 5, 3, 3}, attrs{"group": 2}},
		{"narrow groups", []int{2, 6, 5, 12}, []int{9, 4, 3, 3}, attrs{"group": 3, "pads": []int{1, 1, 1, 1}}},
		{"one filter", []int{1, 6, 5, 12}, []int{1, 12, 3, 3}, attrs{"pads": []int{1, 1, 1, 1}}},
		{"no channels", []int{1, 4, 4, 0}, []int{8, 0, 3, 3}, nil},
		{"no images", []int{0, 4, 4, 8}, []int{8, 8, 3, 3}, nil},
		{"nothing but padding", []int{1, 0, 4, 8}, []int{8, 8, 2, 2}, attrs{"pads": []int{2, 0, 1, 0}}},
	} {
		c.exact(t, target, "Conv", true)
		c.exact(t, target, "Conv", false)
	}
}

func TestDepthwiseConvolutionsAreExact(t *testing.T) {
	target := newBackend(testGPU(t), backend.TF32)
	for _, channels := range []int{4, 6, 44} {
		for _, c := range []convolution{
			{"3x3", []int{1, 7, 9}, []int{3, 3}, attrs{"pads": []int{1, 1, 1, 1}}},
			{"3x3 with strides", []int{2, 8, 7}, []int{3, 3}, attrs{"strides": []int{2, 2}, "auto_pad": "SAME_UPPER"}},
			{"tall and dilated", []int{1, 12, 5}, []int{5, 2}, attrs{"dilations": []int{2, 3}, "pads": []int{2, 0, 1, 3}}},
			{"5x5", []int{3, 5, 5}, []int{5, 5}, attrs{"pads": []int{2, 2, 2, 2}}},
			{"one long axis", []int{1, 21}, []int{15}, attrs{"pads": []int{14, 0}}},
			{"one tap", []int{1, 1, 1}, []int{1, 1}, attrs{}},
			{"three axes", []int{1, 3, 4, 5}, []int{2, 3, 3}, attrs{"pads": []int{1, 1, 1, 0, 1, 1}}},
			{"three axes, of which one has a single tap", []int{2, 3, 4, 5}, []int{1, 3, 3}, attrs{"pads": []int{1, 1, 1, 0, 1, 1}}},
		} {
			c.name, c.attrs["group"] = fmt.Sprint(c.name, " of ", channels), channels
			c.input, c.weights = append(c.input, channels), slices.Concat([]int{channels, 1}, c.weights)
			c.exact(t, target, "Conv", true)
			if channels == 4 {
				c.exact(t, target, "Conv", false)
			}
		}
	}
}

func TestConvolutionsTakeAResidual(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		for _, c := range []struct {
			input, weights []int
			groups         int
		}{{[]int{2, 5, 6, 16}, []int{16, 16, 3, 3}, 1}, {[]int{1, 5, 6, 18}, []int{18, 9, 3, 3}, 2}, {[]int{1, 3, 4, 6}, []int{6, 2, 3, 3}, 3}, {[]int{1, 2, 3, 4, 8}, []int{8, 1, 1, 3, 3}, 8}} {
			assert.Equal(t, string(opConv), agreeOn(t, target, 0, func(b *builder) string {
				last := tensor.ChannelsLast(len(c.input))
				x := b.Transpose(smallIntegers(b, false, c.input...), last.Inverse()...)
				y := b.With("Conv", attrs{"group": c.groups, "auto_pad": "SAME_UPPER"}, x, smallIntegers(b, true, c.weights...))
				return b.Transpose(b.Op("Relu", b.Op("Add", y, x)), last...)
			}))
		}
	})
}

func TestTransposedConvolutionsAreExact(t *testing.T) {
	inEachPrecision(t, func(t *testing.T, target *target) {
		for _, c := range []convolution{
			{"doubling", []int{2, 4, 5, 12}, []int{12, 8, 4, 4}, attrs{"strides": []int{2, 2}, "pads": []int{1, 1, 1, 1}}},
			{"odd sizes", []int{1, 3, 4, 7}, []int{7, 5, 3, 2}, attrs{"strides": []int{2, 3}, "dilations": []int{2, 1}, "output_padding": []int{1, 2}}},
			{"one pixel", []int{1, 1, 1, 20}, []int{20, 6, 4, 4}, nil},
			{"one axis, deep enough to split", []int{1, 6, 2000}, []int{2000, 3, 4}, attrs{"strides": []int{4}}},
			{"three axes", []int{2, 2, 3, 2, 8}, []int{8, 4, 2, 3, 2}, attrs{"strides": []int{2, 1, 3}, "auto_pad": "SAME_UPPER"}},
			{"groups", []int{1, 3, 3, 16}, []int{16, 6, 3, 3}, attrs{"group": 2, "strides": []int{2, 2}, "output_shape": []int{6, 8}}},
			{"depthwise", []int{1, 3, 4, 5}, []int{5, 1, 4, 4}, attrs{"group": 5, "strides": []int{2, 2}}},
			{"narrow groups", []int{1, 5, 6}, []int{6, 3, 2}, attrs{"group": 3}},
			{"no channels", []int{1, 3, 0}, []int{0, 4, 2}, nil},
			{"no pixels", []int{1, 0, 8}, []int{8, 8, 3}, nil},
		} {
			c.exact(t, target, "ConvTranspose", true)
			c.exact(t, target, "ConvTranspose", false)
		}
	})
}

func TestAWindowBeyond32BitsIsRefused(t *testing.T) {
	err := fails(t, func(b *builder) string {
		x := b.Transpose(b.Input(1, 3, 1), 0, 2, 1)
		return b.Transpose(b.With("Conv", attrs{"dilations": []int{1 << 24}, "auto_pad": "SAME_UPPER"}, x, b.Weights(1, 1, 513)), 0, 2, 1)
	})
	assert.ErrorContains(t, err, "a window on the channels-last input [1, 3, 1] is too large")
}

func TestTooManyProductsOfTapsAreRefused(t *testing.T) {
	err := fails(t, func(b *builder) string { return b.Op("ConvTranspose", b.Input(1, 1, 1<<16), b.Weights(1, 1, 1<<15)) })
	assert.ErrorContains(t, err, "the product of all taps on the channels-last input [1, 65536, 1] is too large")
}
