package cuda

import (
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestUnaryFunctionsAgreeAtTheEdgesOfTheirDomains(t *testing.T) {
	for _, op := range slices.Concat(functions[1:], rareFunctions, []graph.Op{"Relu", "Selu"}) {
		if op == lower.GeluTanh || op == "Pow" {
			continue
		}
		t.Run(string(op), func(t *testing.T) {
			agree(t, func(b *builder) string {
				b.Output(b.Op(op, feedVector(b, tensor.Float32, edgeFloats...)), b.Op(op, feedVector(b, tensor.Float32, -2e5, 3e9)))
				return b.Op(op, b.Input(101))
			})
		})
	}
}

func TestUnaryFunctionsReadTheirAttributes(t *testing.T) {
	agree(t, func(b *builder) string {
		x := b.Input(50)
		for _, op := range []graph.Op{"Celu", "Elu", "Selu", "ThresholdedRelu", "LeakyRelu", "HardSigmoid", "Swish"} {
			b.Output(b.With(op, attrs{"alpha": float32(0.3)}, x))
		}
		b.Output(b.With("Gelu", attrs{"approximate": "tanh"}, x), b.Op("Clip", x, b.Number(-0.5), b.Number(1)))
		return b.With("Shrink", attrs{"lambd": float32(0.7), "bias": float32(0.2)}, x)
	})
}

func TestUnaryFunctionsCoverEveryCountInPlace(t *testing.T) {
	for _, count := range []int{0, 1, 3, 4, 1023, 1024, 1025} {
		agreeExactly(t, func(b *builder) string { return b.Op("Abs", b.Op("Sign", b.Op("Floor", b.Op("Neg", b.Input(count))))) })
	}
}
