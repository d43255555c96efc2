package cpu

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// kinds holds the activations that microkernels have.
var kinds = map[graph.Op]isa.Kind{
	"Clip": isa.Clamp, "LeakyRelu": isa.LeakyRelu, "HardSigmoid": isa.HardSigmoid, "Elu": isa.Elu, "Pow": isa.Power,
	"Swish": isa.Swish, "Gelu": isa.Gelu, lower.GeluTanh: isa.GeluTanh,
	"HardSwish": isa.HardSwish, "Sigmoid": isa.Sigmoid, "Tanh": isa.Tanh, "Exp": isa.Exp,
	"Sqrt": isa.Sqrt, "Reciprocal": isa.Reciprocal, "Neg": isa.Neg, "Abs": isa.Abs,
	"Erf": isa.Erf, "Log": isa.Log, "Sin": isa.Sin, "Cos": isa.Cos, "Softplus": isa.Softplus, "Mish": isa.Mish,
	"Floor": isa.Floor, "Ceil": isa.Ceil, "Round": isa.Round,
}

// functionFor returns the microkernels' function for an activation, which is Copy for none.
func functionFor(a lower.Activation) isa.Function {
	return isa.Function{Kind: kinds[a.Op], A: a.A, B: a.B}
}

// functionOf returns what a node does to each element of its first input, if a microkernel does it.
func functionOf(n *graph.Node) *isa.Function {
	if f := functionFor(lower.ActivationOf(n)); f.Kind != isa.Copy {
		return &f
	}
	return nil
}
