package expand

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The whole layers that ONNX Runtime's quantizer gives weights of 8 bits.
func init() {
	register(
		Op{Name: "com.microsoft.QAttention", Required: 5, Optional: 4, Expand: qAttention},
		Op{Name: "com.microsoft.QEmbedLayerNormalization", Required: 1, Optional: 17, Expand: qEmbedLayerNorm},
		Op{Name: "com.microsoft.DynamicQuantizeLSTM", Required: 3, Optional: 9, Expand: dynamicQuantizeLSTM},
	)
}

// qAttention has an integer product for its queries, keys and values, and attends in floats.
func qAttention(n *Node) []*graph.Value {
	for _, name := range []string{"do_rotary", "past_present_share_buffer"} {
		if n.Bool(name, false) {
			n.Fail(graph.Unsupportedf("attribute %q is not supported", name))
		}
	}
	projected := n.Add("com.microsoft.MatMulIntegerToFloat", nil, n.Inputs[0], n.Inputs[1], n.Inputs[3], n.Inputs[4], n.Input(6), n.Input(7), n.Inputs[2])
	inputs := append(splitInThree(n, projected, nil), nil, n.Input(5), nil)
	if past := n.Input(8); past != nil {
		inputs = append(inputs, n.Add("Gather", nil, past, graph.Number(tensor.Int64, 0)), n.Add("Gather", nil, past, graph.Number(tensor.Int64, 1)))
	}
	y := n.AddMany("com.microsoft.MultiHeadAttention", n.PassOn("do_rotary", "past_present_share_buffer"), 3, inputs...)
	return []*graph.Value{y[0], n.List(n.Add("Unsqueeze", nil, y[1], graph.Ints(0)), n.Add("Unsqueeze", nil, y[2], graph.Ints(0)))}
}

// qEmbedLayerNorm dequantizes whole tables, and leaves it to the optimizer to gather first.
func qEmbedLayerNorm(n *Node) []*graph.Value {
	const firstWeights, weights, firstScale = 2, 5, 8 // The zero points follow the scales.
	inputs := make([]*graph.Value, firstScale)
	copy(inputs, n.Inputs)
	for i := range weights {
		if codes := &inputs[firstWeights+i]; *codes != nil {
			*codes = n.Add("DequantizeLinear", nil, *codes, n.Input(firstScale+i), n.Input(firstScale+weights+i))
		}
	}
	return n.AddMany("com.microsoft.EmbedLayerNormalization", n.PassOn(), 2, inputs...)
}

// dynamicQuantizeLSTM is an LSTM on the weights that the codes stand for. The input and the state
// stay as they are, where ONNX Runtime rounds them to 8 bits at each step.
func dynamicQuantizeLSTM(n *Node) []*graph.Value {
	const firstScale = 8
	if len(n.Inputs) != firstScale+4 || slices.Contains(n.Inputs[firstScale:], nil) {
		n.Failf("it must have a scale and a zero point for W and for R")
		return nil
	}
	inputs := slices.Clone(n.Inputs[:firstScale])
	for i := range 2 {
		// Each direction has one scale and zero point, or one for each of its columns.
		parameter := func(j int) *graph.Value {
			return n.Add("Reshape", nil, inFloat32(n.patch, n.Inputs[firstScale+2*i+j]), graph.Ints(0, -1, 1))
		}
		codes := inFloat32(n.patch, n.Transpose(inputs[1+i], tensor.Perm{0, 2, 1}))
		inputs[1+i] = n.Add("Mul", nil, n.Add("Sub", nil, codes, parameter(1)), parameter(0))
	}
	return n.AddMany("LSTM", n.PassOn(), min(n.Outputs, 3), inputs...)
}
