package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"CONV_2D", 2, 1, conv2D},
		lowering{"DEPTHWISE_CONV_2D", 2, 1, depthwiseConv2D},
		lowering{"CONV_3D", 2, 1, conv3D},
		lowering{"TRANSPOSE_CONV", 3, 1, transposeConv},
		lowering{"CONV_3D_TRANSPOSE", 3, 1, conv3DTranspose},
	)
}

// window is how a convolution or a pool slides, and what follows it.
type window struct {
	same               bool // the input is padded, with any odd element at the end
	strides, dilations []int
	activation         int
}

// window reads the options that have these slots, with the outermost axis first. The padding has slot 0.
func (n *node) window(activation int, strides []int, dilations ...int) window {
	const same, valid = 0, 1
	padding := n.options.enum(0)
	if padding != same && padding != valid {
		n.failf("its padding is %d, expected SAME or VALID", padding)
	}
	w := window{same: padding == same, activation: n.options.enum(activation)}
	for _, slot := range strides {
		w.strides = append(w.strides, n.options.integer(slot))
	}
	for _, slot := range dilations {
		w.dilations = append(w.dilations, n.options.integerOr(slot, 1))
	}
	return w
}

func (w window) rank() int { return 2 + len(w.strides) }

func (w window) attrs() graph.Attrs {
	attrs := graph.Attrs{"strides": tensor.Int64s(w.strides)}
	if w.same {
		attrs["auto_pad"] = "SAME_UPPER"
	}
	if w.dilations != nil {
		attrs["dilations"] = tensor.Int64s(w.dilations)
	}
	return attrs
}

// slid returns the first output, given the real numbers that a window gave with their channels first.
// It quantizes before it transposes, which leaves the chain that back ends fuse.
func (n *node) slid(y *value, w window) *value {
	return n.channelsLast(n.quantize(n.activate(y, w.activation), n.out[0]), w.rank())
}

// convolution is the operands of one. The order is that in which the IR has the axes of the weights.
type convolution struct {
	x, weights, bias *value
	order            tensor.Perm
}

// convolve returns the first output, by a Conv or a ConvTranspose.
func (n *node) convolve(op graph.Op, attrs graph.Attrs, w window, c convolution) *value {
	x, weights := n.factors(c.x, c.weights, c.bias, w.activation)
	return n.slid(n.add(op, attrs, n.real(n.channelsFirst(x, w.rank())), n.real(n.transpose(weights, c.order...)), n.bias(c.bias, x, weights)), w)
}

func (n *node) conv(w window, groups int, order ...int) {
	n.give(n.convolve("Conv", w.attrs().With("group", int64(groups)), w, convolution{n.in[0], n.in[1], n.input(2), order}))
}

// channels returns the size of the last axis of an image or of its weights, or 0 if the file does not tell.
func channels(v *value) int {
	if len(v.axes) != 4 {
		return 0
	}
	return max(0, v.axes[3].Size)
}

// conv2D has the weights [outputs, height, width, inputs of a group].
func conv2D(n *node) {
	const strideW, strideH, activation, dilationW, dilationH = 1, 2, 3, 4, 5
	groups := max(1, channels(n.in[0])/max(1, channels(n.in[1])))
	n.conv(n.window(activation, []int{strideH, strideW}, dilationH, dilationW), groups, 0, 3, 1, 2)
}

// depthwiseConv2D has the weights [1, height, width, outputs]. Old files state a wrong multiplier.
func depthwiseConv2D(n *node) {
	const strideW, strideH, multiplier, activation, dilationW, dilationH = 1, 2, 3, 4, 5, 6
	groups := channels(n.in[0])
	if groups == 0 {
		groups = channels(n.in[1]) / max(1, n.options.integer(multiplier))
	}
	n.conv(n.window(activation, []int{strideH, strideW}, dilationH, dilationW), groups, 3, 0, 1, 2)
}

func (n *node) window3D() window {
	const strideD, strideW, strideH, activation, dilationD, dilationW, dilationH = 1, 2, 3, 4, 5, 6, 7
	return n.window(activation, []int{strideD, strideH, strideW}, dilationD, dilationH, dilationW)
}

// conv3D has the weights [depth, height, width, inputs, outputs].
func conv3D(n *node) { n.conv(n.window3D(), 1, 4, 3, 0, 1, 2) }

// transposeConv has the weights [outputs, height, width, inputs].
func transposeConv(n *node) {
	const strideW, strideH, activation = 1, 2, 3
	n.spread(n.window(activation, []int{strideH, strideW}), 3, 0, 1, 2)
}

// conv3DTranspose has the weights [depth, height, width, outputs, inputs].
func conv3DTranspose(n *node) { n.spread(n.window3D(), 4, 3, 0, 1, 2) }

// spread gives a transposed convolution, whose first input is the shape of its output.
func (n *node) spread(w window, order ...int) {
	rank, shape, c := w.rank(), n.in[0], convolution{n.in[2], n.in[1], n.input(3), order}
	if sizes, known := n.known(shape); known && len(sizes) == rank {
		// Without padding, the sizes are never less than what the windows cover.
		attrs := w.attrs().With("auto_pad", "SAME_UPPER").With("output_shape", tensor.Int64s(sizes[1:rank-1]))
		n.give(n.convolve("ConvTranspose", attrs, w, c))
		return
	}
	// Sizes that only a run tells are cut from the largest result that they can call for.
	spare := slices.Clone(w.strides)
	for axis := range spare {
		spare[axis]--
	}
	attrs := w.attrs().Without("auto_pad").With("output_padding", tensor.Int64s(spare))
	y := n.convolve("ConvTranspose", attrs, w, c)
	sizes, starts := n.slice(n.list(shape), 0, 1, rank-1), n.ints(make([]int, rank-2)...)
	if w.same {
		padding := n.add("Sub", nil, n.add("Sub", nil, n.sizes(y, 1, rank-1), n.ints(spare...)), sizes)
		starts = n.add("Div", nil, n.add("Max", nil, padding, starts), n.ints(2))
	}
	n.give(n.add("Slice", nil, y, starts, n.add("Add", nil, starts, sizes), n.ints(tensor.FirstAxes(rank - 1)[1:]...)))
}
