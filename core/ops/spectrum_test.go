package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestWindowsAndMelWeights(t *testing.T) {
	mel := func(filters, length int64, lower, upper float32) tensors {
		return tensors{list(filters), list(length), list(8000), floatList(lower), floatList(upper)}
	}
	check(t, []example{
		{name: "a periodic window stops short of its end", op: "HannWindow", in: tensors{list(4)}, want: floatVector(0, 0.5, 1, 0.5)},
		{name: "a symmetric one does not", op: "BlackmanWindow", attrs: attrs{"periodic": int64(0)}, in: tensors{list(5)}, want: floatVector(0, 0.34, 1, 0.34, 0)},
		{name: "an attribute gives the type", op: "HammingWindow", attrs: attrs{"output_datatype": int64(tensor.Float64)}, in: tensors{list(2)}, want: tensors{tensor.Vector(4.0/46, 1)}},
		{name: "a filter is a triangle", op: "MelWeightMatrix", in: mel(1, 16, 1000, 4000), want: tensors{f32(shape{9, 1}, 0, 0, 0, 1, 0.5, 0, 0, 0, 0)}},
		{name: "or a single bin", op: "MelWeightMatrix", in: mel(2, 2, 0, 4000), want: tensors{f32(shape{2, 2}, 1, 1, 0, 0)}},

		{name: "a size is not negative", op: "HannWindow", in: tensors{list(-1)}, err: "negative size"},
		{name: "the type is a number", op: "HannWindow", attrs: attrs{"output_datatype": int64(tensor.String)}, in: tensors{list(1)}, err: `"output_datatype" is string`},
		{name: "the filters lie within the spectrum", op: "MelWeightMatrix", in: mel(2, 16, 0, 80000), err: "half the sample rate of 8000"},
		{name: "an edge is a number", op: "MelWeightMatrix", in: mel(2, 16, nan, 100), err: "the edges are NaN and 100 Hz"},
	})
}
