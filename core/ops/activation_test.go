package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestActivations(t *testing.T) {
	ln3 := float32(math.Log(3))
	check(t, []example{
		{name: "Relu", op: "Relu", in: tensors{floatList(-1, 2, -inf, nan)}, want: tensors{floatList(0, 2, 0, nan)}},
		{name: "Relu keeps every bit of an int64", op: "Relu", in: tensors{list(-1, math.MaxInt64-1)}, want: tensors{list(0, math.MaxInt64-1)}},
		{name: "LeakyRelu leaks a hundredth", op: "LeakyRelu", in: tensors{floatList(-100, 2, nan)}, want: tensors{floatList(-1, 2, nan)}},
		{name: "LeakyRelu takes an alpha above 1", op: "LeakyRelu", attrs: attrs{"alpha": float32(3)}, in: tensors{floatList(-1, 2)}, want: tensors{floatList(-3, 2)}},
		{name: "PRelu broadcasts its slope", op: "PRelu", in: tensors{f32(shape{2, 2}, -1, 1, -1, nan), f32(shape{2, 1}, 2, 3)}, want: tensors{f32(shape{2, 2}, -2, 1, -3, nan)}},
		{name: "PRelu of integers", op: "PRelu", in: tensors{list(-1<<60-1, 4), list(2)}, want: tensors{list(-1<<61-2, 4)}},
		{name: "Sigmoid", op: "Sigmoid", in: tensors{floatList(0, ln3, -1000, 1000, nan)}, want: tensors{floatList(0.5, 0.75, 0, 1, nan)}},
		{name: "HardSigmoid", op: "HardSigmoid", in: tensors{floatList(-3, 1, 3, nan)}, want: tensors{floatList(0, 0.7, 1, nan)}},
		{name: "HardSigmoid with alpha and beta", op: "HardSigmoid", attrs: attrs{"alpha": float32(0.5), "beta": float32(0.25)}, in: tensors{floatList(1)}, want: tensors{floatList(0.75)}},
		{name: "HardSwish", op: "HardSwish", in: tensors{floatList(-4, 1.5, 4, nan)}, want: tensors{floatList(0, 1.125, 4, nan)}},
		{name: "Gelu is x times the normal distribution", op: "Gelu", in: tensors{floatList(-1, 1, nan)}, want: tensors{floatList(-0.1586553, 0.8413447, nan)}},
		{name: "Gelu by tanh", op: "Gelu", attrs: attrs{"approximate": "tanh"}, in: tensors{floatList(-1, 1, -50, 50, nan)}, want: tensors{floatList(-0.158808, 0.841192, 0, 50, nan)}},
		{name: "Swish", op: "Swish", in: tensors{floatList(ln3, nan)}, want: tensors{floatList(0.75*ln3, nan)}},
		{name: "Swish with alpha", op: "Swish", attrs: attrs{"alpha": ln3}, in: tensors{floatList(2)}, want: tensors{floatList(1.8)}},
		{name: "Clip", op: "Clip", in: tensors{floatList(-1, 3, 7, nan), f32(shape{}, 0), f32(shape{}, 6)}, want: tensors{floatList(0, 3, 6, nan)}},
		{name: "Clip without min", op: "Clip", in: tensors{floatList(-inf, 7), nil, f32(shape{}, 6)}, want: tensors{floatList(-inf, 6)}},
		{name: "Clip without bounds", op: "Clip", in: tensors{tensor.Vector[uint64](0, math.MaxUint64)}, want: tensors{tensor.Vector[uint64](0, math.MaxUint64)}},
		{name: "Selu had shorter defaults", op: "Selu", version: 1, in: tensors{floatList(-inf, 100)}, want: tensors{floatList(-1.0507*1.6732, 105.07)}},
		{name: "Shrink", op: "Shrink", attrs: attrs{"bias": float32(1), "lambd": float32(2)}, in: tensors{floatList(-3, -2, 2, 2.5, nan)}, want: tensors{floatList(-2, 0, 0, 1.5, 0)}},
		{name: "Shrink keeps every bit of an int64", op: "Shrink", attrs: attrs{"bias": float32(1)}, in: tensors{list(1<<60+2, -1<<60)}, want: tensors{list(1<<60+1, 1-1<<60)}},
		{name: "Shrink truncates integers last", op: "Shrink", attrs: attrs{"bias": float32(1.5)}, in: tensors{list(3, -3)}, want: tensors{list(1, -1)}},
		{name: "Clip keeps every bit of an int64", op: "Clip", in: tensors{list(1<<60, 1<<60+2), i64(shape{}, 1<<60+1)}, want: tensors{list(1<<60+1, 1<<60+2)}},
		{name: "Clip gives max where min is above it", op: "Clip", in: tensors{list(0, 9), i64(shape{}, 5), i64(shape{}, 2)}, want: tensors{list(2, 2)}},
		{name: "Clip keeps a scalar one beside a vector", op: "Clip", in: tensors{i64(shape{}, 0), list(1)}, want: tensors{i64(shape{}, 1)}},
		{name: "Elu", op: "Elu", attrs: attrs{"alpha": float32(3)}, in: tensors{floatList(-ln3, 2, nan)}, want: tensors{floatList(-2, 2, nan)}},
		{name: "Selu", op: "Selu", in: tensors{floatList(-inf, 1)}, want: tensors{floatList(-1.7580993, 1.050701)}},
		{name: "Celu", op: "Celu", attrs: attrs{"alpha": float32(3)}, in: tensors{floatList(-3*ln3, 2)}, want: tensors{floatList(-2, 2)}},
		{name: "Celu needs an alpha to divide by", op: "Celu", attrs: attrs{"alpha": float32(0)}, in: tensors{floatList(1)}, err: `"alpha" is 0`},
		{name: "Softplus does not overflow", op: "Softplus", in: tensors{floatList(ln3, 1000, -inf, inf, nan)}, want: tensors{floatList(1.3862944, 1000, 0, inf, nan)}},
		{name: "Softsign", op: "Softsign", in: tensors{floatList(-3, 1)}, want: tensors{floatList(-0.75, 0.5)}},
		{name: "ThresholdedRelu drops the threshold itself", op: "ThresholdedRelu", in: tensors{floatList(1, 1.5, -2)}, want: tensors{floatList(0, 1.5, 0)}},
		{name: "Mish", op: "Mish", in: tensors{floatList(1, 1000, -1000)}, want: tensors{floatList(0.8650984, 1000, 0)}},

		{name: "PRelu does not stretch its input", op: "PRelu", in: tensors{ramp(1), ramp(2)}, err: "cannot broadcast slope of shape [2] to [1]"},
		{name: "Gelu knows two forms", op: "Gelu", attrs: attrs{"approximate": "fast"}, in: tensors{ramp(1)}, err: `"fast", expected one of [none, tanh]`},
		{name: "Clip takes single bounds", op: "Clip", in: tensors{ramp(2), nil, ramp(2)}, err: "max has shape [2], expected one element"},
	})
}
