package optimize

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// expansion writes a fused operator of another runtime in portable ones.
type expansion struct {
	required, optional int // inputs
	expand             func(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value
}

// foreign holds what ONNX Runtime's converter leaves in the files of float models.
// Back ends fuse in their own way, so none of these has a kernel.
var foreign = map[graph.Op]*expansion{
	"com.microsoft.FusedConv":              {2, 2, fusedConv},
	"com.microsoft.FusedGemm":              {2, 1, fusedGemm},
	"com.microsoft.FusedMatMul":            {2, 0, fusedMatMul},
	"com.microsoft.Gelu":                   {1, 0, biasedGelu("none")},
	"com.microsoft.BiasGelu":               {2, 0, biasedGelu("none")},
	"com.microsoft.FastGelu":               {1, 1, biasedGelu("tanh")},
	"com.microsoft.QuickGelu":              {1, 0, quickGelu},
	"com.microsoft.SkipLayerNormalization": {3, 2, skipLayerNorm},
	"SimplifiedLayerNormalization":         {2, 0, simplifiedLayerNorm},
}

func expandForeign(p *graph.Patch, n *graph.Node) []*graph.Value {
	e := foreign[n.Op]
	if len(n.Inputs) < e.required || len(n.Inputs) > e.required+e.optional || slices.Contains(n.Inputs[:e.required], nil) {
		p.Fail(fmt.Errorf("it must have %d to %d inputs", e.required, e.required+e.optional))
		return nil
	}
	attrs := n.Attrs.Reader()
	values := e.expand(p, n, attrs)
	p.Fail(attrs.Done())
	for i := range n.Outputs {
		if i == len(values) {
			values = append(values, nil)
		}
		if values[i] == nil && n.Origin.Outputs[i] != "" {
			p.Fail(graph.Unsupportedf("its output %d is not supported", i))
		}
		if values[i] == nil {
			values[i] = values[0] // Nothing can read an output that has no name.
		}
	}
	return values
}

// passOn returns all the attributes but those of the activation, for an operator that checks them.
func passOn(n *graph.Node, a *graph.AttrReader) graph.Attrs {
	attrs := graph.Attrs{}
	for name, value := range n.Attrs {
		if !strings.HasPrefix(name, "activation") {
			attrs[name] = value
			a.Ignore(name)
		}
	}
	return attrs
}

// plus returns y + addend, or y if there is no addend.
func plus(p *graph.Patch, y, addend *graph.Value) *graph.Value {
	if addend == nil {
		return y
	}
	return p.Add("Add", nil, y, addend)
}

// numberLike returns a scalar of the type of y, even if only a run tells that.
func numberLike(p *graph.Patch, y *graph.Value, value float32) *graph.Value {
	if y.Type == 0 {
		return p.Add("CastLike", nil, Number(tensor.Float32, value), y)
	}
	return Number(y.Type, value)
}

func fusedConv(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	y := plus(p, p.Add("Conv", passOn(n, a), n.Inputs[0], n.Inputs[1], n.Input(2)), n.Input(3))
	activation := a.Choice("activation", "", "Relu", "Sigmoid", "Tanh", "LeakyRelu", "HardSigmoid", "Clip")
	params := a.Floats("activation_params")
	if want := map[string]int{"LeakyRelu": 1, "HardSigmoid": 2, "Clip": 2}[activation]; len(params) < want {
		a.Fail(fmt.Errorf("activation %s takes %d parameters, and has %d", activation, want, len(params)))
		return only(y)
	}
	switch activation {
	case "":
		return only(y)
	case "LeakyRelu":
		return only(p.Add("LeakyRelu", graph.Attrs{"alpha": params[0]}, y))
	case "HardSigmoid":
		return only(p.Add("HardSigmoid", graph.Attrs{"alpha": params[0], "beta": params[1]}, y))
	case "Clip":
		return only(p.Add("Clip", nil, y, numberLike(p, y, params[0]), numberLike(p, y, params[1])))
	}
	return only(p.Add(graph.Op(activation), nil, y))
}

func fusedGemm(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	y := p.Add("Gemm", passOn(n, a), n.Inputs...)
	activation := graph.Op(a.Text("activation", "Identity"))
	if op := ops.Portable[activation]; a.Has("activation") && (op == nil || op.Form != ops.Elementwise) {
		a.Fail(graph.Unsupportedf("Plait lacks the activation %s", activation))
		return only(y)
	}
	attrs := graph.Attrs{}
	for _, name := range []string{"alpha", "beta", "gamma"} {
		if a.Has("activation_" + name) {
			attrs[name] = a.Float("activation_"+name, 0)
		}
	}
	return only(p.Add(activation, attrs, y))
}

func fusedMatMul(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	operand := func(v *graph.Value, name string) *graph.Value {
		matrices, batch := a.Bool("trans"+name, false), a.Bool("transBatch"+name, false)
		if (matrices || batch) && !v.Ranked {
			a.Fail(graph.Unsupportedf("it transposes input %s, whose rank the model does not tell", name))
		}
		rank := len(v.Shape)
		if !matrices && !batch || rank < 2 {
			return v
		}
		perm := Unpermuted(rank)
		if batch { // The first axis holds the rows, and those between it and the last hold the batch.
			copy(perm, perm[1:rank-1])
			perm[rank-2] = 0
		}
		if matrices {
			perm[rank-2], perm[rank-1] = perm[rank-1], perm[rank-2]
		}
		return Transpose(p, v, perm)
	}
	y := p.Add("MatMul", nil, operand(n.Inputs[0], "A"), operand(n.Inputs[1], "B"))
	if alpha := a.Float("alpha", 1); alpha != 1 {
		y = p.Add("Mul", nil, y, numberLike(p, y, alpha))
	}
	return only(y)
}

func biasedGelu(approximate string) func(*graph.Patch, *graph.Node, *graph.AttrReader) []*graph.Value {
	return func(p *graph.Patch, n *graph.Node, _ *graph.AttrReader) []*graph.Value {
		return only(p.Add("Gelu", graph.Attrs{"approximate": approximate}, plus(p, n.Inputs[0], n.Input(1))))
	}
}

func quickGelu(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	return only(p.Add("Swish", graph.Attrs{"alpha": a.Float("alpha", 1.702)}, n.Inputs[0]))
}

func skipLayerNorm(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	sum := plus(p, plus(p, n.Inputs[0], n.Input(4)), n.Inputs[1])
	y := p.Add("LayerNormalization", graph.Attrs{"epsilon": a.Float("epsilon", 1e-12)}, sum, n.Inputs[2], n.Input(3))
	return []*graph.Value{y, nil, nil, sum}
}

func simplifiedLayerNorm(p *graph.Patch, n *graph.Node, a *graph.AttrReader) []*graph.Value {
	return only(p.Add("RMSNormalization", passOn(n, a), n.Inputs...))
}
