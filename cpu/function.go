package cpu

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

var plainFunctions = map[graph.Op]isa.Kind{
	"HardSwish": isa.HardSwish, "Sigmoid": isa.Sigmoid, "Tanh": isa.Tanh, "Exp": isa.Exp,
	"Sqrt": isa.Sqrt, "Reciprocal": isa.Reciprocal, "Neg": isa.Neg, "Abs": isa.Abs,
}

// functionOf returns what a node does to each element of its first input, if a microkernel does it.
func functionOf(n *graph.Node) *isa.Function {
	if kind, ok := plainFunctions[n.Op]; ok {
		return &isa.Function{Kind: kind}
	}
	switch attrs := n.Attrs.Reader(); n.Op {
	case "Relu":
		return &isa.Function{Kind: isa.Clamp, B: isa.Unbounded.Max}
	case "Clip":
		low, hasLow := bound(n.Input(1), isa.Unbounded.Min)
		high, hasHigh := bound(n.Input(2), isa.Unbounded.Max)
		if hasLow && hasHigh && low <= high {
			return &isa.Function{Kind: isa.Clamp, A: low, B: high}
		}
	case "LeakyRelu":
		return &isa.Function{Kind: isa.LeakyRelu, A: attrs.Float("alpha", 0.01)}
	case "HardSigmoid":
		return &isa.Function{Kind: isa.HardSigmoid, A: attrs.Float("alpha", 0.2), B: attrs.Float("beta", 0.5)}
	case "Swish":
		return &isa.Function{Kind: isa.Swish, A: attrs.Float("alpha", 1)}
	case "Gelu":
		if attrs.Text("approximate", "none") == "tanh" {
			return &isa.Function{Kind: isa.GeluTanh}
		}
		return &isa.Function{Kind: isa.Gelu}
	}
	return nil
}

func bound(v *graph.Value, absent float32) (float32, bool) {
	if v == nil {
		return absent, true
	}
	limit, ok := v.Scalar()
	return float32(limit), ok
}
