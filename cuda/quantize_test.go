package cuda

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestQuantizationFindsTheParametersOfEachElement(t *testing.T) {
	for _, c := range []struct {
		name       string
		attrs      attrs
		parameters []int
	}{
		{"for the tensor", nil, nil},
		{"along the first axis", attrs{"axis": 0}, []int{5}},
		{"along a middle axis", nil, []int{11}},
		{"along the last axis", attrs{"axis": -1}, []int{21}},
		{"for blocks of a middle axis", attrs{"block_size": 4}, []int{5, 3, 21}},
		{"for blocks of the last axis", attrs{"axis": 2, "block_size": 8}, []int{5, 11, 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			agreeExactly(t, func(b *builder) string {
				x := b.Op("Mul", b.Input(5, 11, 21), b.Number(500))
				scale := feedBetween(b, tensor.Float32, 1, 9, c.parameters...)
				for _, code := range []tensor.Type{tensor.Int8, tensor.Uint8, tensor.Int16, tensor.Uint16} {
					zero := feedBits(b, code, c.parameters...)
					codes := b.With("QuantizeLinear", c.attrs, x, scale, zero)
					b.Output(codes, b.With("DequantizeLinear", c.attrs, codes, scale, zero))
				}
				return b.With("DequantizeLinear", c.attrs, feedBits(b, tensor.Int32, 5, 11, 21), scale)
			})
		})
	}
}

func TestQuantizationRoundsTiesToEvenAndSaturates(t *testing.T) {
	agreeExactly(t, func(b *builder) string {
		x := feedVector(b, tensor.Float32, append([]float64{1.5, 2.5, 254.5, 255.5, 1e30}, edgeFloats...)...)
		b.Output(b.Op("QuantizeLinear", x, b.Number(1), b.Const(tensor.Scalar[int8](3))))
		return b.Op("QuantizeLinear", x, b.Number(1))
	})
}
