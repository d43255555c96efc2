package lower

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Activation is a function of each element, with constant parameters. The zero value is none.
type Activation struct {
	// Op is the operator that computes it. These have parameters:
	//
	//	Clip         between A and B, which a Relu is too
	//	LeakyRelu    of slope A
	//	HardSigmoid  of A·x + B
	//	Swish        x·sigmoid(A·x)
	//	Elu          A·(e^x - 1) below 0, and else B·x, which a Selu is too
	//	Pow          to an exponent A that is no integer, and lies between -4 and 4
	Op   graph.Op
	A, B float32
}

// GeluTanh stands for a Gelu that is approximated with tanh.
const GeluTanh graph.Op = "GeluTanh"

// ActivationOf returns what a node does to each element of its first input, or none.
func ActivationOf(n *graph.Node) Activation {
	infinity := float32(math.Inf(1))
	switch attrs := n.Attrs.Reader(); n.Op {
	case "HardSwish", "Sigmoid", "Tanh", "Exp", "Sqrt", "Reciprocal", "Neg", "Abs", "Erf", "Log", "Sin", "Cos", "Softplus", "Mish", "Floor", "Ceil", "Round":
		return Activation{Op: n.Op}
	case "Relu":
		return Activation{Op: "Clip", B: infinity}
	case "Clip":
		low, hasLow := NumberOr(n.Input(1), -infinity)
		high, hasHigh := NumberOr(n.Input(2), infinity)
		if hasLow && hasHigh && low <= high {
			return Activation{Op: n.Op, A: low, B: high}
		}
	case "LeakyRelu":
		return Activation{Op: n.Op, A: attrs.Float("alpha", 0.01)}
	case "HardSigmoid":
		return Activation{Op: n.Op, A: attrs.Float("alpha", 0.2), B: attrs.Float("beta", 0.5)}
	case "Elu":
		return Activation{Op: n.Op, A: attrs.Float("alpha", 1), B: 1}
	case "Selu":
		if gamma := attrs.Float("gamma", 1.05070102); n.Version >= 6 {
			return Activation{Op: "Elu", A: gamma * attrs.Float("alpha", 1.67326319), B: gamma}
		}
	case "Pow":
		// Kernels go through the logarithm, whose error grows with the exponent.
		if exponent, ok := exponentOf(n); ok && math.Abs(exponent) < 4 && exponent != math.Floor(exponent) {
			return Activation{Op: n.Op, A: float32(exponent)}
		}
	case "Swish":
		return Activation{Op: n.Op, A: attrs.Float("alpha", 1)}
	case "Gelu":
		if attrs.Text("approximate", "none") == "tanh" {
			return Activation{Op: GeluTanh}
		}
		return Activation{Op: n.Op}
	}
	return Activation{}
}

// exponentOf returns the exponent of a Pow of float32, if that is one number, and leaves the shape as it is.
func exponentOf(n *graph.Node) (float64, bool) {
	if n.Op != "Pow" || n.Outputs[0].Type != tensor.Float32 || !n.Inputs[0].SameShape(&n.Outputs[0].Fact) {
		return 0, false
	}
	return n.Inputs[1].Scalar()
}

// NumberOr returns the one constant number that an optional input holds, or the given one if it is absent.
func NumberOr(v *graph.Value, absent float32) (float32, bool) {
	if v == nil {
		return absent, true
	}
	limit, ok := v.Scalar()
	return float32(limit), ok
}
