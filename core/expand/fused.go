package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The fusions that ONNX Runtime's converter leaves in the files of float models.
func init() {
	register(
		Op{Name: "com.microsoft.FusedConv", Required: 2, Optional: 2, Expand: fusedConv},
		Op{Name: "com.microsoft.FusedGemm", Required: 2, Optional: 1, Expand: fusedGemm},
		Op{Name: "com.microsoft.FusedMatMul", Required: 2, Expand: fusedMatMul},
		Op{Name: "com.microsoft.Gelu", Required: 1, Expand: biasedGelu("none")},
		Op{Name: "com.microsoft.BiasGelu", Required: 2, Expand: biasedGelu("none")},
		Op{Name: "com.microsoft.FastGelu", Required: 1, Optional: 1, Expand: biasedGelu("tanh")},
		Op{Name: "com.microsoft.QuickGelu", Required: 1, Expand: quickGelu},
		Op{Name: "com.microsoft.SkipLayerNormalization", Required: 3, Optional: 2, Expand: skipLayerNorm},
		Op{Name: "SimplifiedLayerNormalization", Required: 2, Expand: simplifiedLayerNorm},
	)
}

func fusedConv(n *Node) []*graph.Value {
	y := n.Plus(n.Add("Conv", n.PassOn("activation", "activation_params"), n.Inputs[0], n.Inputs[1], n.Input(2)), n.Input(3))
	activation := n.Choice("activation", "", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "Clip")
	params := n.Floats("activation_params")
	if want := map[string]int{"LeakyRelu": 1, "HardSigmoid": 2, "Clip": 2}[activation]; len(params) < want {
		n.Failf("activation %s takes %d parameters, and has %d", activation, want, len(params))
		return only(y)
	}
	switch activation {
	case "":
		return only(y)
	case "LeakyRelu":
		return only(n.Add("LeakyRelu", graph.Attrs{"alpha": params[0]}, y))
	case "HardSigmoid":
		return only(n.Add("HardSigmoid", graph.Attrs{"alpha": params[0], "beta": params[1]}, y))
	case "Clip":
		return only(n.Add("Clip", nil, y, n.Number(y, params[0]), n.Number(y, params[1])))
	}
	return only(n.Add(graph.Op(activation), nil, y))
}

func fusedGemm(n *Node) []*graph.Value {
	y := n.Add("Gemm", n.PassOn("activation", "activation_alpha", "activation_beta", "activation_gamma"), n.Inputs...)
	activation := graph.Op(n.Text("activation", "Identity"))
	if op := ops.Portable[activation]; n.Has("activation") && (op == nil || op.Form != ops.Elementwise) {
		n.Fail(graph.Unsupportedf("Plait lacks the activation %s", activation))
		return only(y)
	}
	attrs := graph.Attrs{}
	for _, name := range []string{"alpha", "beta", "gamma"} {
		if n.Has("activation_" + name) {
			attrs[name] = n.Float("activation_"+name, 0)
		}
	}
	return only(n.Add(activation, attrs, y))
}

func fusedMatMul(n *Node) []*graph.Value {
	operand := func(v *graph.Value, name string) *graph.Value {
		matrices, batch := n.Bool("trans"+name, false), n.Bool("transBatch"+name, false)
		if (matrices || batch) && !v.Ranked {
			n.Fail(graph.Unsupportedf("it transposes input %s, whose rank the model does not tell", name))
		}
		rank := len(v.Shape)
		if !matrices && !batch || rank < 2 {
			return v
		}
		perm := tensor.Unpermuted(rank)
		if batch { // The first axis holds the rows, and those between it and the last hold the batch.
			copy(perm, perm[1:rank-1])
			perm[rank-2] = 0
		}
		if matrices {
			perm[rank-2], perm[rank-1] = perm[rank-1], perm[rank-2]
		}
		return n.Transpose(v, perm)
	}
	y := n.Add("MatMul", nil, operand(n.Inputs[0], "A"), operand(n.Inputs[1], "B"))
	if alpha := n.Float("alpha", 1); alpha != 1 {
		y = n.Add("Mul", nil, y, n.Number(y, alpha))
	}
	return only(y)
}

func biasedGelu(approximate string) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value {
		return only(n.Add("Gelu", graph.Attrs{"approximate": approximate}, n.Plus(n.Inputs[0], n.Input(1))))
	}
}

func quickGelu(n *Node) []*graph.Value {
	return only(n.Add("Swish", graph.Attrs{"alpha": n.Float("alpha", 1.702)}, n.Inputs[0]))
}

func skipLayerNorm(n *Node) []*graph.Value {
	sum := n.Plus(n.Plus(n.Inputs[0], n.Input(4)), n.Inputs[1])
	y := n.Add("LayerNormalization", graph.Attrs{"epsilon": n.Float("epsilon", 1e-12)}, sum, n.Inputs[2], n.Input(3))
	return []*graph.Value{y, nil, nil, sum}
}

func simplifiedLayerNorm(n *Node) []*graph.Value {
	return only(n.Add("RMSNormalization", n.PassOn(), n.Inputs...))
}
