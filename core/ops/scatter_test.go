package ops_test

import "testing"

func TestScatters(t *testing.T) {
	check(t, []example{
		{name: "ScatterElements replaces along an axis", op: "ScatterElements", attrs: attrs{"axis": int64(-1)}, in: tensors{ramp(2, 2), i64(shape{2, 1}, -1, 0), f32(shape{2, 1}, 8, 9)}, want: tensors{f32(shape{2, 2}, 0, 8, 9, 3)}},
		{name: "ScatterElements combines repeats by add", op: "ScatterElements", attrs: attrs{"reduction": "add"}, in: tensors{list(1, 4), list(1, 1), list(2, 3)}, want: tensors{list(1, 9)}},
		{name: "ScatterElements combines repeats by mul", op: "ScatterElements", attrs: attrs{"reduction": "mul"}, in: tensors{list(1, 4), list(1, 1), list(2, 3)}, want: tensors{list(1, 24)}},
		{name: "ScatterElements combines repeats by max", op: "ScatterElements", attrs: attrs{"reduction": "max"}, in: tensors{list(1, 4), list(1, 1), list(2, 3)}, want: tensors{list(1, 4)}},
		{name: "ScatterElements combines repeats by min", op: "ScatterElements", attrs: attrs{"reduction": "min"}, in: tensors{list(1, 4), list(1, 1), list(2, 3)}, want: tensors{list(1, 2)}},
		{name: "ScatterElements of no indices copies", op: "ScatterElements", in: tensors{ramp(2), list(), ramp(0)}, want: tensors{ramp(2)}},
		{name: "ScatterND replaces rows", op: "ScatterND", in: tensors{ramp(2, 2), i64(shape{1, 1}, -1), f32(shape{1, 2}, 8, 9)}, want: tensors{f32(shape{2, 2}, 0, 1, 8, 9)}},
		{name: "ScatterND replaces an element", op: "ScatterND", in: tensors{ramp(2, 2), list(1, 0), f32(shape{}, 9)}, want: tensors{f32(shape{2, 2}, 0, 1, 9, 3)}},
		{name: "ScatterND adds past one chunk", op: "ScatterND", attrs: attrs{"reduction": "add"}, in: tensors{f32(shape{1, 700}, make([]float32, 700)...), list(0), ramp(700)}, want: tensors{ramp(1, 700)}},
		{name: "ScatterND of no indices copies", op: "ScatterND", in: tensors{ramp(2), i64(shape{0, 1}), ramp(0)}, want: tensors{ramp(2)}},
		{name: "ScatterElements names an index out of range", op: "ScatterElements", in: tensors{ramp(2), list(-3), ramp(1)}, err: `index -3 is out of range`},
		{name: "ScatterElements needs an update for each index", op: "ScatterElements", in: tensors{ramp(2), list(0), ramp(2)}, err: `updates has shape [2], expected [1]`},
		{name: "ScatterND names an index out of range", op: "ScatterND", in: tensors{ramp(2), list(2), ramp()}, err: `index 2 is out of range`},
		{name: "ScatterND needs whole rows", op: "ScatterND", in: tensors{ramp(2, 3), list(0), ramp(2)}, err: `updates has shape [2], expected [3]`},
		{name: "ScatterND needs an axis", op: "ScatterND", in: tensors{ramp(), list(0), ramp()}, err: `must each have an axis`},
	})
}
