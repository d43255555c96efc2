package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
)

// activation mirrors Activation of kernels/activation.cuh. The zero value is none.
type activation struct {
	kind int32
	a, b float32
}

// functions holds every lower.Activation, in the order of the kernels' Function.
var functions = []graph.Op{
	"", "Clip", "LeakyRelu", "HardSigmoid", "HardSwish", "Sigmoid", "Swish", "Tanh", "Gelu", lower.GeluTanh, "Exp", "Sqrt", "Reciprocal",
	"Neg", "Abs", "Erf", "Log", "Pow", "Sin", "Cos", "Elu", "Softplus", "Mish", "Floor", "Ceil", "Round",
}

func activationOf(a lower.Activation) activation {
	return activation{int32(slices.Index(functions, a.Op)), a.A, a.B}
}
