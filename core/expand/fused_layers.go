package expand

import (
	"cmp"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The layers around attention that ONNX Runtime's optimizer of transformers fuses, and the operators
// that its domain had before the standard did.
func init() {
	register(
		Op{Name: "com.microsoft.EmbedLayerNormalization", Required: 1, Optional: 8, Expand: embedLayerNorm},
		Op{Name: "com.microsoft.SkipSimplifiedLayerNormalization", Required: 3, Optional: 1, Expand: skipSimplifiedLayerNorm},
		Op{Name: "com.microsoft.BiasAdd", Required: 3, Expand: biasAdd},
		Op{Name: "com.microsoft.BiasSplitGelu", Required: 2, Expand: biasSplitGelu},
		Op{Name: "com.microsoft.GroupNorm", Required: 3, Expand: activatedGroupNorm},
		Op{Name: "com.microsoft.NhwcConv", Required: 2, Optional: 1, Expand: channelsLast(convOfLastChannels)},

		Op{Name: "com.microsoft.TransposeMatMul", Required: 2, Expand: fusedMatMul},
		Op{Name: "com.microsoft.GatherND", Required: 2, Expand: aliasOf("GatherND")},
		Op{Name: "com.microsoft.Trilu", Required: 1, Optional: 1, Expand: aliasOf("Trilu")},
		Op{Name: "com.microsoft.Pad", Required: 2, Optional: 1, Expand: flatPad},
		Op{Name: "com.microsoft.Range", Required: 2, Optional: 1, Expand: rangeByOne},
		Op{Name: "com.microsoft.ExpandDims", Required: 2, Expand: expandDims},
	)
}

func embedLayerNorm(n *Node) []*graph.Value {
	ids, segments, mask, positions := n.Inputs[0], n.Input(1), n.Input(7), n.Input(8)
	if n.Input(2) == nil || n.Input(3) == nil || n.Input(5) == nil || (segments == nil) != (n.Input(4) == nil) {
		n.Failf("it must have word_embedding, position_embedding and gamma, and segment_embedding if and only if it has segment_ids")
		return nil
	}
	n.Ignore("mask_index_type")
	if positions == nil {
		positions = places(n, ids, 1)
	}
	sum := n.Plus(n.Add("Gather", nil, n.Inputs[2], ids), n.Add("Gather", nil, n.Inputs[3], positions))
	if segments != nil {
		sum = n.Plus(sum, n.Add("Gather", nil, n.Inputs[4], segments))
	}
	lengths := n.Add("Expand", nil, graph.Number(tensor.Int32, 0), n.Size(ids, 0))
	if mask != nil {
		words := n.Cast(n.Add("Equal", nil, mask, n.Number(mask, 1)), tensor.Int32)
		lengths = n.Add("ReduceSum", graph.Attrs{"keepdims": int64(0)}, words, graph.Ints(1))
	}
	y := n.Add("LayerNormalization", graph.Attrs{"epsilon": n.Float("epsilon", 1e-12)}, sum, n.Inputs[5], n.Input(6))
	return []*graph.Value{y, lengths, sum}
}

func skipSimplifiedLayerNorm(n *Node) []*graph.Value {
	sum := n.Plus(n.Plus(n.Inputs[0], n.Input(3)), n.Inputs[1])
	return []*graph.Value{n.Add("RMSNormalization", graph.Attrs{"epsilon": n.Float("epsilon", 1e-12)}, sum, n.Inputs[2]), nil, nil, sum}
}

func biasAdd(n *Node) []*graph.Value {
	return only(n.Plus(n.Plus(n.Inputs[0], n.Inputs[1]), n.Inputs[2]))
}

func biasSplitGelu(n *Node) []*graph.Value {
	halves := n.AddMany("Split", graph.Attrs{"axis": int64(-1)}, 2, n.Plus(n.Inputs[0], n.Inputs[1]))
	return only(n.Add("Mul", nil, halves[0], n.Add("Gelu", nil, halves[1])))
}

func activatedGroupNorm(n *Node) []*graph.Value {
	n.Require("groups", "activation")
	normalize := func(n *Node) []*graph.Value {
		x, attrs := n.Inputs[0], graph.Attrs{"num_groups": int64(n.Int("groups", 1)), "epsilon": n.Float("epsilon", 1e-5)}
		y := n.Add("GroupNormalization", attrs, x, n.Add("CastLike", nil, n.Inputs[1], x), n.Add("CastLike", nil, n.Inputs[2], x))
		if n.Bool("activation", false) {
			y = n.Add("Swish", nil, y)
		}
		return only(y)
	}
	if n.Bool("channels_last", true) {
		normalize = channelsLast(normalize)
	}
	return normalize(n)
}

// convOfLastChannels is a Conv whose weights have their channels last.
func convOfLastChannels(n *Node) []*graph.Value {
	weights := n.Transpose(n.Inputs[1], tensor.ChannelsLast(rankOfImage(n)).Inverse())
	return only(n.Add("Conv", n.PassOn(), n.Inputs[0], weights, n.Input(2)))
}

// flatPad may have its pads in a matrix of one row.
func flatPad(n *Node) []*graph.Value {
	return only(n.Add("Pad", n.PassOn(), n.Inputs[0], n.Reshape(n.Inputs[1], graph.Ints(-1)), n.Input(2)))
}

func rangeByOne(n *Node) []*graph.Value {
	return only(n.Add("Range", nil, n.Inputs[0], n.Inputs[1], cmp.Or(n.Input(2), n.Number(n.Inputs[0], 1))))
}

func expandDims(n *Node) []*graph.Value {
	return only(n.Add("Unsqueeze", nil, n.Inputs[0], n.Reshape(n.Cast(n.Inputs[1], tensor.Int64), graph.Ints(1))))
}
