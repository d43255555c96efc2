package ops_test

import (
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestGridSample(t *testing.T) {
	line := f32(shape{1, 1, 4}, 10, 20, 30, 40)
	at := func(points ...float32) tensors { return tensors{line, f32(shape{1, len(points), 1}, points...)} }
	row := func(elements ...float32) tensors { return tensors{f32(shape{1, 1, len(elements)}, elements...)} }
	aligned := attrs{"align_corners": int64(1)}
	check(t, []example{
		{name: "the ends are the outer edges, with zeros beyond", op: "GridSample", in: at(-1, 0, 0.75, 2), want: row(5, 25, 40, 0)},
		{name: "or the outer centres", op: "GridSample", attrs: aligned, in: at(-1, 1), want: row(10, 40)},
		{name: "a border repeats the edge", op: "GridSample", attrs: attrs{"padding_mode": "border"}, in: at(-3, inf), want: row(10, 40)},
		{name: "a reflection turns at the edges", op: "GridSample", attrs: attrs{"padding_mode": "reflection"}, in: at(-1.75, 1.5, 4), want: row(20, 35, 25)},
		{name: "or at the centres", op: "GridSample", attrs: aligned.With("padding_mode", "reflection"), in: at(2, -3), want: row(25, 40)},
		{name: "the nearest of two is the even one", op: "GridSample", attrs: attrs{"mode": "nearest"}, in: at(-0.5, 0, 0.5), want: row(10, 30, 30)},
		{name: "cubic reaches two elements each way", op: "GridSample", attrs: attrs{"mode": "cubic"}, in: at(0, 0.5), want: row(25, 39.6875)},
		{name: "opset 16 has other names", op: "GridSample", version: 16, attrs: attrs{"mode": "bicubic"}, in: at(0.5), want: row(39.6875)},
		{name: "integers are truncated", op: "GridSample", in: tensors{tensor.Of(shape{1, 1, 2}, []uint8{1, 254}), f32(shape{1, 2, 1}, 0, 3)}, want: tensors{tensor.Of(shape{1, 1, 2}, []uint8{127, 0})}},
		{name: "the nearest int64 is exact", op: "GridSample", attrs: attrs{"mode": "nearest"}, in: tensors{i64(shape{1, 1, 2}, 1, 1<<60+1), f32(shape{1, 2, 1}, 0.5, 3)}, want: tensors{i64(shape{1, 1, 2}, 1<<60+1, 0)}},
		{
			name: "strings are empty outside", op: "GridSample", attrs: attrs{"mode": "nearest"},
			in: tensors{spelled("b", "a").Reshaped(shape{1, 1, 2}), f32(shape{1, 2, 1}, 0.5, 3)}, want: tensors{spelled("a", "").Reshaped(shape{1, 1, 2})},
		},
		{name: "bools do not interpolate", op: "GridSample", in: tensors{truths(true).Reshaped(shape{1, 1, 1}), ramp(1, 1, 1)}, err: `mode "linear" is not supported for bool`},
		{name: "a wild point gives 0", op: "GridSample", attrs: attrs{"mode": "cubic"}, in: at(nan, -inf, 1e30), want: row(0, 0, 0)},
		{
			name: "coordinates come last axis first, for each item and channel", op: "GridSample", attrs: aligned,
			in: tensors{ramp(2, 2, 2, 2, 2), f32(shape{2, 1, 1, 1, 3}, 1, -1, -1, -1, 0, 1)}, want: tensors{f32(shape{2, 2, 1, 1, 1}, 1, 9, 21, 29)},
		},
		{name: "points run past one block", op: "GridSample", in: at(slices.Repeat([]float32{0, -1, 2}, 2000)...), want: row(slices.Repeat([]float32{25, 5, 0}, 2000)...)},
		{name: "an empty input gives zeros", op: "GridSample", attrs: attrs{"padding_mode": "reflection"}, in: tensors{ramp(1, 1, 0), ramp(1, 1, 1)}, want: row(0)},

		{name: "a point has a coordinate for each axis", op: "GridSample", in: tensors{line, ramp(1, 1, 2)}, err: "a last axis of 1"},
	})
}

func TestAffineGrid(t *testing.T) {
	theta := f32(shape{1, 2, 3}, 1, 0, 10, 2, 4, 0)
	check(t, []example{
		{name: "it maps the centres", op: "AffineGrid", in: tensors{theta, list(1, 5, 2, 2)}, want: tensors{f32(shape{1, 2, 2, 2}, 9.5, -3, 10.5, -1, 9.5, 1, 10.5, 3)}},
		{name: "aligned, a single row lies in the middle", op: "AffineGrid", attrs: attrs{"align_corners": int64(1)}, in: tensors{theta, list(1, 5, 1, 2)}, want: tensors{f32(shape{1, 1, 2, 2}, 9, -2, 11, 2)}},
		{name: "three axes", op: "AffineGrid", in: tensors{ramp(1, 3, 4), list(1, 1, 2, 1, 1)}, want: tensors{f32(shape{1, 2, 1, 1, 3}, 2, 4, 6, 4, 10, 16)}},

		{name: "theta must suit the size", op: "AffineGrid", in: tensors{theta, list(2, 1, 2, 2)}, err: "theta has shape [1, 2, 3]"},
	})
}
