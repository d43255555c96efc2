package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	registerCustom(
		lowering{"Convolution2DTransposeBias", 3, 1, transposeConvWithBias},
		lowering{"MaxPoolingWithArgmax2D", 1, 2, maxPoolWithPlaces},
		lowering{"MaxUnpooling2D", 2, 1, maxUnpool},
	)
}

// rawWindow reads the padding and the strides, with which the options of all three begin.
func (n *node) rawWindow(words []int) window {
	const same, valid = 1, 2
	if words[0] != same && words[0] != valid {
		n.failf("its padding is %d, expected SAME or VALID", words[0])
	}
	return window{same: words[0] == same, strides: []int{words[2], words[1]}}
}

func transposeConvWithBias(n *node) {
	w := n.rawWindow(n.words(3))
	attrs := w.attrs()
	// Two sizes may come to the same one in a convolution, and the declared one tells which.
	if out := n.out[0]; len(out.axes) == 4 && !slices.Contains(out.axes[1:3], graph.Axis{Size: graph.Free}) {
		attrs["auto_pad"], attrs["output_shape"] = "SAME_UPPER", tensor.Int64s(out.shape[1:3])
	}
	n.give(n.convolve("ConvTranspose", attrs, w, convolution{n.in[0], n.in[1], n.in[2], tensor.Perm{3, 0, 1, 2}}))
}

// tiles reads the window of a pool, whose strides are also its sizes.
func (n *node) tiles() window {
	const width, height, activation = 3, 4, 5
	words := n.words(activation + 1)
	w := n.rawWindow(words)
	if w.activation = words[activation]; !slices.Equal(w.strides, []int{words[height], words[width]}) {
		n.lacks("with strides other than its window")
	}
	return w
}

// maxPoolWithPlaces also gives the place of each maximum within its window, as a float that is 0.1 too high.
func maxPoolWithPlaces(n *node) {
	w, x := n.tiles(), n.in[0]
	pooled := n.addMany("MaxPool", w.attrs().With("kernel_shape", tensor.Int64s(w.strides)), 2, n.channelsFirst(x, 4))
	// within returns the place along an axis, given an index that has no later axes in it.
	within := func(index *value, axis int) *value {
		size, tile := n.size(x, 1+axis), n.ints(w.strides[axis])
		place := n.add("Mod", nil, index, size)
		if w.same {
			place = n.add("Add", nil, place, n.add("Div", nil, n.add("Mod", nil, n.add("Neg", nil, size), tile), n.ints(2)))
		}
		return n.add("Mod", nil, place, tile)
	}
	row, column := within(n.add("Div", nil, pooled[1], n.size(x, 2)), 0), within(pooled[1], 1)
	place := n.cast(n.add("Add", nil, n.add("Mul", nil, row, n.ints(w.strides[1])), column), tensor.Float32)
	n.give(n.slid(pooled[0], w), n.channelsLast(n.add("Add", nil, place, n.number(tensor.Float32, 0.1)), 4))
}

// maxUnpool makes a tile of each element, with that at its place and zeros at the others.
func maxUnpool(n *node) {
	w, x := n.tiles(), n.in[0]
	height, width := n.ints(w.strides[0]), n.ints(w.strides[1])
	spread := func(v *value) *value { return n.add("Unsqueeze", nil, v, n.ints(2, 4)) }
	places := n.add("Range", nil, n.number(tensor.Float32, 0), n.number(tensor.Float32, float64(w.strides[0]*w.strides[1])), n.number(tensor.Float32, 1))
	hit := n.add("Equal", nil, spread(n.add("Floor", nil, n.in[1])), n.reshape(places, height, n.ints(1), width, n.ints(1)))
	y := n.add("Where", nil, hit, spread(x), n.realNumber(0))
	n.give(n.reshape(y, n.size(x, 0), n.add("Mul", nil, n.sizes(x, 1, 3), n.list(height, width)), n.size(x, 3)))
}
