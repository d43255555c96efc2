package expand

import (
	"github.com/plait-runtime/plait/core/format/nchwc"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ONNX Runtime's operators on tensors whose channels lie in blocks. Here such a tensor is plain NCHW,
// and keeps only the channels that fill up its last block. Package nchwc has marked the nodes with
// the size of a block.
func init() {
	register(
		Op{Name: nchwc.ReorderInput, Required: 1, Expand: reorderInput},
		Op{Name: nchwc.ReorderOutput, Required: 1, Expand: reorderOutput},
		Op{Name: nchwc.Conv, Required: 2, Optional: 2, Expand: blockedConv},
		Op{Name: nchwc.Domain + "Upsample", Required: 1, Expand: blockedUpsample},
	)
	for _, pool := range []graph.Op{"MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool"} {
		register(Op{Name: nchwc.Domain + pool, Required: 1, Expand: aliasOf(pool)})
	}
}

func readBlock(n *Node) int {
	block := n.Int(nchwc.BlockAttr, 0)
	if block != 8 && block != 16 {
		n.Fail(graph.Unsupportedf("ONNX Runtime has put its channels in blocks of 8 or 16, whichever suited the converting processor, " +
			"and the file does not tell which: load the original model, or convert that without --target_platform amd64"))
		return 8
	}
	return block
}

func reorderInput(n *Node) []*graph.Value {
	x, block := n.Inputs[0], readBlock(n)
	if n.Bool("channels_last", false) {
		x = n.Transpose(x, tensor.Perm{0, 3, 1, 2})
	}
	if len(x.Shape) == 4 {
		if channels, known := x.Shape[1].Value(); known {
			return only(n.Add("Pad", nil, x, graph.Ints(0, 0, 0, 0, 0, (block-channels%block)%block, 0, 0)))
		}
	}
	missing := n.Add("Mod", nil, n.Add("Neg", nil, n.Sizes(x, 1, 2)), graph.Ints(block))
	return only(n.Add("Pad", nil, x, n.List(graph.Ints(0, 0, 0, 0, 0), missing, graph.Ints(0, 0))))
}

func reorderOutput(n *Node) []*graph.Value {
	n.Require("channels")
	y, channels := n.Inputs[0], n.Int("channels", 0)
	if len(y.Shape) != 4 || !y.Shape[1].Is(channels) {
		y = firstChannels(n, y, graph.Ints(channels), 1)
	}
	if len(y.Shape) > 1 && y.Shape[1].Differs(graph.Fixed(channels)) {
		n.Failf("cannot take %d channels of %v", channels, n.Inputs[0].Shape)
	}
	if n.Bool("channels_last", false) {
		y = n.Transpose(y, tensor.Perm{0, 2, 3, 1})
	}
	return only(y)
}

// firstChannels leaves the others uncomputed if they come from a convolution, through at most the
// given number of activations, and nothing else reads them.
func firstChannels(n *Node, y, count *graph.Value, activations int) *graph.Value {
	first := func(v *graph.Value, axis int) *graph.Value {
		if v == nil {
			return nil
		}
		return n.Add("Slice", nil, v, graph.Ints(0), count, graph.Ints(axis))
	}
	switch from := y.From("Conv", "Relu", "LeakyRelu", "Sigmoid", "HardSigmoid", "Tanh", "Clip"); {
	case from == nil || !y.UsedOnce():
	case from.Op == "Conv" && from.Attrs.Reader().Int("group", 1) == 1:
		return n.Add("Conv", from.Attrs, from.Inputs[0], first(from.Inputs[1], 0), first(from.Input(2), 0))
	case from.Op != "Conv" && activations > 0:
		return n.Add(from.Op, from.Attrs, append(only(firstChannels(n, from.Inputs[0], count, activations-1)), from.Inputs[1:]...)...)
	}
	return first(y, 1)
}

// blockedConv puts the weights back in order. They lie as [O/b][I/b][taps][b of I][b of O], or as
// [O/b][I][taps][b of O] if they have less than a block of inputs: the convolution is then depthwise,
// or reads a plain tensor.
func blockedConv(n *Node) []*graph.Value {
	w, block := n.Inputs[1], readBlock(n)
	s, known := w.Shape.Sizes()
	if !known || len(s) != 4 || s[0]%block != 0 || s[1] > block && s[1]%block != 0 {
		n.Failf("the weights have shape %v, expected 4 fixed axes, in blocks of %d", w.Shape, block)
		return nil
	}
	inner := block
	if s[1] < block {
		inner = 1
	}
	w = n.Add("Reshape", nil, w, graph.Ints(s[0]/block, s[1]/inner, s[2]*s[3], inner, block))
	w = n.Add("Reshape", nil, n.Transpose(w, tensor.Perm{0, 4, 1, 3, 2}), graph.Ints(s...))
	return only(n.Add("com.microsoft.FusedConv", n.PassOn(nchwc.BlockAttr), n.Inputs[0], w, n.Input(2), n.Input(3)))
}

func blockedUpsample(n *Node) []*graph.Value {
	n.Require("scales")
	factors := n.Ints("scales")
	scales := tensor.Narrow(tensor.Float32, tensor.Shape{len(factors)}, tensor.Int64s(factors))
	return only(enlarge(n, graph.Constant(scales), n.Choice("coordinate_transformation_mode", "asymmetric", "half_pixel", "align_corners")))
}
