package tflite

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"MAX_POOL_2D", 1, 1, func(n *node) {
			n.pool(func(attrs graph.Attrs, x *value) *value { return n.add("MaxPool", attrs, x) })
		}},
		lowering{"AVERAGE_POOL_2D", 1, 1, func(n *node) {
			n.roundFromZero(n.options.enum(poolActivation))
			n.pool(func(attrs graph.Attrs, x *value) *value { return n.add("AveragePool", attrs, x) })
		}},
		lowering{"L2_POOL_2D", 1, 1, func(n *node) {
			n.pool(func(attrs graph.Attrs, x *value) *value {
				return n.add("Sqrt", nil, n.add("AveragePool", attrs, n.add("Mul", nil, x, x)))
			})
		}},
	)
}

const poolActivation = 5

// pool gives what apply makes of the first input, as real numbers with their channels first.
func (n *node) pool(apply func(attrs graph.Attrs, x *value) *value) {
	const strideW, strideH, width, height = 1, 2, 3, 4
	w, kernel := n.window(poolActivation, []int{strideH, strideW}), []int{n.options.integer(height), n.options.integer(width)}
	n.give(n.slid(apply(w.attrs().With("kernel_shape", tensor.Int64s(kernel)), n.real(n.channelsFirst(n.in[0], 4))), w))
}
