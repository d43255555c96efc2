package expand

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// What ONNX Runtime's quantizer and converter leave in files, other than products. Most are a float
// operator between DequantizeLinear and QuantizeLinear.
func init() {
	register(
		Op{Name: "com.microsoft.QuantizeLinear", Required: 2, Optional: 1, Expand: aliasOf("QuantizeLinear")},
		Op{Name: "com.microsoft.DequantizeLinear", Required: 2, Optional: 1, Expand: aliasOf("DequantizeLinear")},
		Op{Name: "com.microsoft.QLinearAdd", Required: 2, Optional: 6, Expand: qLinear("Add", 2)},
		Op{Name: "com.microsoft.QLinearMul", Required: 2, Optional: 6, Expand: qLinear("Mul", 2)},
		Op{Name: "com.microsoft.QLinearSigmoid", Required: 2, Optional: 3, Expand: qLinear("Sigmoid", 1)},
		Op{Name: "com.microsoft.QLinearLeakyRelu", Required: 2, Optional: 3, Expand: qLinear("LeakyRelu", 1)},
		Op{Name: "com.microsoft.QLinearAveragePool", Required: 2, Optional: 3, Expand: inEitherLayout(qLinear("AveragePool", 1))},
		Op{Name: "com.microsoft.QLinearGlobalAveragePool", Required: 2, Optional: 3, Expand: inEitherLayout(qLinear("GlobalAveragePool", 1))},
		Op{Name: "com.microsoft.QLinearReduceMean", Required: 2, Optional: 3, Expand: qLinearReduceMean},
		Op{Name: "com.microsoft.QLinearSoftmax", Required: 2, Optional: 3, Expand: qLinearSoftmax},
		Op{Name: "com.microsoft.QLinearWhere", Required: 9, Expand: qLinearWhere},
		Op{Name: "com.microsoft.QLinearConcat", Required: 5, Optional: ops.Many, Expand: qLinearConcat},
		Op{Name: "com.microsoft.NhwcMaxPool", Required: 1, Expand: channelsLast(aliasOf("MaxPool"))},
	)
}

// channelsLast wraps an expansion for a node whose first input and only output have their channels last.
func channelsLast(expand func(n *Node) []*graph.Value) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		x := n.Inputs[0]
		rank := rankOfImage(n)
		if rank < 3 {
			n.Fail(graph.Unsupportedf("its channels are last, and the model does not tell that its input has a rank of 3 or more"))
			return nil
		}
		perm := tensor.ChannelsLast(rank)
		n.Inputs = slices.Concat(only(n.Transpose(x, perm.Inverse())), n.Inputs[1:])
		outputs := expand(n)
		if outputs == nil {
			return nil
		}
		return only(n.Transpose(outputs[0], perm))
	}
}

// rankOfImage returns the rank of the first input, as that tells it or else the kernel or the weights.
func rankOfImage(n *Node) (rank int) {
	if x := n.Inputs[0]; x.Ranked {
		return len(x.Shape)
	}
	if kernel, stated := n.attrs["kernel_shape"].([]int64); stated {
		return min(len(kernel)+2, tensor.MaxRank)
	}
	for _, v := range n.Inputs {
		if v != nil {
			rank = max(rank, len(v.Shape))
		}
	}
	return rank
}

// inEitherLayout is channelsLast where the attribute of that name says so.
func inEitherLayout(expand func(n *Node) []*graph.Value) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		last := n.Bool("channels_last", false)
		if n.attrs = n.attrs.Without("channels_last"); last {
			return channelsLast(expand)(n)
		}
		return expand(n)
	}
}

// dequantized returns what the i-th input stands for, by the scale and the zero point that follow it.
func (n *Node) dequantized(i int) *graph.Value {
	return n.Add("DequantizeLinear", nil, n.Input(i), n.Input(i+1), n.Input(i+2))
}

// quantized returns the output for y, by the i-th input and the next as its scale and zero point.
// Without a zero point it has the type of the first input.
func (n *Node) quantized(y *graph.Value, i int) []*graph.Value {
	zero := n.Input(i + 1)
	if zero == nil {
		zero = n.Number(n.Inputs[0], 0)
	}
	return only(n.Add("QuantizeLinear", nil, y, n.Input(i), zero))
}

func qLinear(op graph.Op, operands int) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		inputs := make([]*graph.Value, operands)
		for i := range inputs {
			inputs[i] = n.dequantized(3 * i)
		}
		return n.quantized(n.Add(op, n.PassOn(), inputs...), 3*operands)
	}
}

func qLinearReduceMean(n *Node) []*graph.Value {
	return n.quantized(n.Add("ReduceMean", n.PassOn("axes"), n.dequantized(0), graph.Ints(n.Ints("axes")...)), 3)
}

// qLinearSoftmax follows the Softmax of the opset that it names. Before 13, that takes all the axes
// from the given one on as one.
func qLinearSoftmax(n *Node) []*graph.Value {
	n.Require("opset")
	x, axis := n.dequantized(0), graph.Attrs{"axis": int64(n.Int("axis", -1))}
	if n.Int("opset", 0) >= 13 {
		return n.quantized(n.Add("Softmax", axis, x), 3)
	}
	rows := n.Add("Softmax", nil, n.Add("Flatten", axis, x))
	return n.quantized(n.reshapeLike(rows, x), 3)
}

func qLinearWhere(n *Node) []*graph.Value {
	return n.quantized(n.Add("Where", nil, n.Inputs[0], n.dequantized(1), n.dequantized(4)), 7)
}

// qLinearConcat brings each part to the scale of the result, which for most parts is no change.
func qLinearConcat(n *Node) []*graph.Value {
	var parts []*graph.Value
	for i := 2; i < len(n.Inputs); i += 3 {
		parts = append(parts, n.quantized(n.dequantized(i), 0)...)
	}
	return only(n.Add("Concat", n.PassOn(), parts...))
}
