package expand_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestOldVersions(t *testing.T) {
	square, pair := f32(shape{2, 2}, 1, 2, 3, 4), f32(shape{2}, 10, 2)
	byRows := attrs{"broadcast": 1, "axis": 0}
	check(t, []example{
		{name: "Add lines B up with the axis", op: "Add", version: 6, attrs: byRows, in: tensors{square, pair}, want: tensors{f32(shape{2, 2}, 11, 12, 5, 6)}},
		{name: "Sub lines B up with the end if there is no axis", op: "Sub", version: 1, attrs: attrs{"broadcast": 1}, in: tensors{square, pair}, want: tensors{f32(shape{2, 2}, -9, 0, -7, 2)}},
		{name: "Mul takes one element at any axis", op: "Mul", version: 6, attrs: attrs{"broadcast": 1, "axis": 1}, in: tensors{square, f32(shape{1, 1}, 2)}, want: tensors{f32(shape{2, 2}, 2, 4, 6, 8)}},
		{name: "Less lines B up with the axis", op: "Less", version: 1, attrs: byRows, in: tensors{square, pair}, want: tensors{tensor.Of(shape{2, 2}, []bool{true, true, false, false})}},
		{name: "Add has no axis from opset 7", op: "Add", version: 7, attrs: byRows, in: tensors{square, pair}, err: `attribute "axis" is not supported`},
		{name: "PRelu has a slope for each channel", op: "PRelu", version: 6, in: tensors{f32(shape{1, 2, 2}, -1, -2, -3, 4), pair}, want: tensors{f32(shape{1, 2, 2}, -10, -20, -6, 4)}},
		{name: "Cast takes a name", op: "Cast", version: 1, attrs: attrs{"to": "INT32"}, in: tensors{pair}, want: tensors{tensor.Vector[int32](10, 2)}},
		{name: "Cast needs a known name", op: "Cast", version: 1, attrs: attrs{"to": "REAL"}, in: tensors{pair}, err: `attribute "to" is "REAL"`},
		{name: "Clip has finite defaults", op: "Clip", version: 6, attrs: attrs{"max": float32(1)}, in: tensors{f32(shape{1}, float32(math.Inf(-1)))}, want: tensors{f32(shape{1}, -math.MaxFloat32)}},
		{name: "Clip takes attributes", op: "Clip", version: 1, attrs: attrs{"min": float32(2), "max": float32(3)}, in: tensors{square}, want: tensors{f32(shape{2, 2}, 2, 2, 3, 3)}},
		{name: "Concat joins channels by default", op: "Concat", version: 1, in: tensors{square, f32(shape{2, 1}, 5, 6)}, want: tensors{f32(shape{2, 3}, 1, 2, 5, 3, 4, 6)}},
		{name: "Pad takes paddings", op: "Pad", version: 1, attrs: attrs{"paddings": []int64{1, 0}, "value": float32(7)}, in: tensors{pair}, want: tensors{f32(shape{3}, 7, 10, 2)}},
		{name: "Reshape takes an attribute", op: "Reshape", version: 1, attrs: attrs{"shape": []int64{0, -1, 1}}, in: tensors{square}, want: tensors{f32(shape{2, 2, 1}, 1, 2, 3, 4)}},
		{name: "Split takes sizes as floats", op: "Split", version: 1, in: tensors{pair, f32(shape{2}, 0, 2)}, want: tensors{f32(shape{0}), pair}},
		{name: "Split takes sizes as an attribute", op: "Split", version: 1, attrs: attrs{"split": []int64{2, 0}}, in: tensors{pair}, want: tensors{pair, f32(shape{0})}},
		{name: "Tile repeats one axis", op: "Tile", version: 1, in: tensors{square, f32(shape{}, 2), f32(shape{}, 1)}, want: tensors{f32(shape{2, 4}, 1, 2, 1, 2, 3, 4, 3, 4)}},
		{name: "TopK takes an attribute", op: "TopK", version: 1, attrs: attrs{"k": 1}, in: tensors{pair}, want: tensors{f32(shape{1}, 10), tensor.Vector[int64](0)}},
		{name: "Scatter is ScatterElements", op: "Scatter", version: 9, in: tensors{pair, tensor.Vector[int64](1), f32(shape{1}, 7)}, want: tensors{f32(shape{2}, 10, 7)}},
	})
}
