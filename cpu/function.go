package cpu

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

var plainFunctions = map[graph.Op]isa.Kind{
	"HardSwish": isa.HardSwish, "Sigmoid": isa.Sigmoid, "Tanh": isa.Tanh, "Exp": isa.Exp,
	"Sqrt": isa.Sqrt, "Reciprocal": isa.Reciprocal, "Neg": isa.Neg, "Abs": isa.Abs,
	"Erf": isa.Erf, "Log": isa.Log, "Sin": isa.Sin, "Cos": isa.Cos, "Softplus": isa.Softplus, "Mish": isa.Mish,
	"Floor": isa.Floor, "Ceil": isa.Ceil, "Round": isa.Round,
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
	case "Elu":
		return &isa.Function{Kind: isa.Elu, A: attrs.Float("alpha", 1), B: 1}
	case "Selu":
		if gamma := attrs.Float("gamma", 1.05070102); n.Version >= 6 {
			return &isa.Function{Kind: isa.Elu, A: gamma * attrs.Float("alpha", 1.67326319), B: gamma}
		}
	case "Pow":
		// The error of the logarithm grows with the exponent.
		if exponent, ok := exponentOf(n); ok && math.Abs(exponent) < 4 && exponent != math.Floor(exponent) {
			return &isa.Function{Kind: isa.Power, A: float32(exponent)}
		}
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

// exponentOf returns the exponent of a Pow of float32, if that is one number, and leaves the shape as it is.
func exponentOf(n *graph.Node) (float64, bool) {
	if n.Op != "Pow" || n.Outputs[0].Type != tensor.Float32 || !n.Inputs[0].SameShape(&n.Outputs[0].Fact) {
		return 0, false
	}
	return n.Inputs[1].Scalar()
}

func bound(v *graph.Value, absent float32) (float32, bool) {
	if v == nil {
		return absent, true
	}
	limit, ok := v.Scalar()
	return float32(limit), ok
}
