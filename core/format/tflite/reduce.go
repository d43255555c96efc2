package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
)

func init() {
	register(
		lowering{"MEAN", 2, 1, mean},
		extreme("ARG_MAX", "ArgMax"), extreme("ARG_MIN", "ArgMin"),
	)
}

// reducedAxes returns the second input, with each axis once and in order if it is constant.
func (n *node) reducedAxes() *value {
	axes, known := n.known(n.in[1])
	if !known {
		return n.list(n.in[1])
	}
	return n.ints(distinct(axes, n.in[0])...)
}

// distinct returns some axes of a value, each once and in order.
func distinct(axes []int, of *value) []int {
	for i, axis := range axes {
		if axis < 0 && -axis <= len(of.shape) {
			axes[i] += len(of.shape)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(axes)))
}

// reduce adds a reduction whose first option says whether it keeps the axes.
func (n *node) reduce(op graph.Op, x, axes *value) *value {
	return n.add(op, graph.Attrs{"keepdims": int64(n.options.enum(0)), "noop_with_empty_axes": int64(1)}, x, axes)
}

func mean(n *node) {
	x, axes := n.in[0], n.reducedAxes()
	if known, _ := n.known(axes); len(x.shape) != 4 || !slices.Equal(known, []int{1, 2}) {
		n.giveReal(n.reduce("ReduceMean", n.real(x), axes))
		return
	}
	// Back ends know the mean of an image in the layout of the IR's pools.
	y := n.quantize(n.reduce("ReduceMean", n.real(n.channelsFirst(x, 4)), n.ints(2, 3)), n.out[0])
	if n.options.flag(0) {
		y = n.reshape(y, n.size(x, 0), n.ints(1, 1), n.size(x, 3))
	}
	n.give(y)
}

// extreme defines an operator that finds a place. Codes are ordered like what they stand for.
func extreme(name string, op graph.Op) lowering {
	return lowering{name, 2, 1, func(n *node) {
		attrs := graph.Attrs{"axis": int64(n.setting(n.in[1], "axis")), "keepdims": int64(0)}
		n.give(n.cast(n.add(op, attrs, n.in[0]), n.out[0].elem))
	}}
}
