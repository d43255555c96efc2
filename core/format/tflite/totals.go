package tflite

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		total("SUM", "ReduceSum"), total("REDUCE_PROD", "ReduceProd"), total("REDUCE_MAX", "ReduceMax"), total("REDUCE_MIN", "ReduceMin"),
		total("REDUCE_ANY", "ReduceMax"), total("REDUCE_ALL", "ReduceMin"),
		formula("CUMSUM", 2, func(n *node, x []*value) *value {
			return n.add("CumSum", graph.Attrs{"exclusive": int64(n.options.enum(0)), "reverse": int64(n.options.enum(1))}, x[0], x[1])
		}),
		formula("SEGMENT_SUM", 2, func(n *node, x []*value) *value {
			last := n.add("ReduceMax", nil, n.list(x[1], n.ints(-1)))
			return n.segments("add", 0, x[0], x[1], n.add("Add", nil, last, n.ints(1)).asList())
		}),
		unsortedSegments("UNSORTED_SEGMENT_SUM", "add", 0), unsortedSegments("UNSORTED_SEGMENT_PROD", "mul", 1),
		unsortedSegments("UNSORTED_SEGMENT_MAX", "max", -math.MaxFloat32), unsortedSegments("UNSORTED_SEGMENT_MIN", "min", math.MaxFloat32),
		formula("L2_NORMALIZATION", 1, func(n *node, x []*value) *value {
			length := n.add("Max", nil, n.add("ReduceL2", nil, x[0], n.ints(-1)), n.realNumber(1e-6))
			return n.activate(n.add("Div", nil, x[0], length), n.options.enum(0))
		}),
		formula("LOCAL_RESPONSE_NORMALIZATION", 1, localResponse),
	)
}

func total(name string, op graph.Op) lowering {
	return formula(name, 2, func(n *node, x []*value) *value { return n.reduce(op, x[0], n.reducedAxes()) })
}

func unsortedSegments(name, reduction string, identity float64) lowering {
	return formula(name, 3, func(n *node, x []*value) *value { return n.segments(reduction, identity, x[0], x[1], n.list(x[2])) })
}

// segments folds each part of the data into the row that its id names. Those of negative ids go to
// one more row, which is dropped.
func (n *node) segments(reduction string, identity float64, data, ids, count *value) *value {
	if data.elem == tensor.Int32 {
		identity = min(max(identity, math.MinInt32), math.MaxInt32)
	}
	sizes := n.list(n.add("Add", nil, count, n.ints(1)).asList(), n.sizes(data, n.rank(ids), tensor.MaxRank))
	rows := n.add("Unsqueeze", nil, n.add("Max", nil, n.cast(ids, tensor.Int64), n.number(tensor.Int64, -1)), n.ints(-1))
	folded := n.add("ScatterND", graph.Attrs{"reduction": reduction}, n.add("Expand", nil, n.realNumber(identity), sizes), rows, data)
	return n.slice(folded, 0, 0, -1)
}

func localResponse(n *node, x []*value) *value {
	const radius, bias, alpha, beta = 0, 1, 2, 3
	size := 2*n.options.integer(radius) + 1
	attrs := graph.Attrs{"size": int64(size), "bias": n.options.float(bias), "alpha": n.options.float(alpha) * float32(size), "beta": n.options.float(beta)}
	return n.channelsLast(n.add("LRN", attrs, n.channelsFirst(x[0], 4)), 4)
}
