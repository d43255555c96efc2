package tflite

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		pool("MAX_POOL_2D", func(n *node, attrs graph.Attrs, x *value) *value { return n.add("MaxPool", attrs, x) }),
		pool("AVERAGE_POOL_2D", func(n *node, attrs graph.Attrs, x *value) *value { return n.add("AveragePool", attrs, x) }),
		pool("L2_POOL_2D", func(n *node, attrs graph.Attrs, x *value) *value {
			return n.add("Sqrt", nil, n.add("AveragePool", attrs, n.add("Mul", nil, x, x)))
		}),
	)
}

// pool defines an operator by what it does to real numbers with their channels first.
func pool(name string, apply func(n *node, attrs graph.Attrs, x *value) *value) lowering {
	return lowering{name, 1, 1, func(n *node) {
		const strideW, strideH, width, height, activation = 1, 2, 3, 4, 5
		w, kernel := n.window(activation, []int{strideH, strideW}), []int{n.options.integer(height), n.options.integer(width)}
		n.give(n.slid(apply(n, w.attrs().With("kernel_shape", tensor.Int64s(kernel)), n.real(n.channelsFirst(n.in[0], 4))), w))
	}}
}
