package ops_test

import (
	"math"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestAttention(t *testing.T) {
	const op = ops.OpAttention
	column := func(elements ...float32) *tensor.Tensor { return f32(shape{1, 1, len(elements), 1}, elements...) }
	with := func(name string, value any) attrs { return attrs{"scale": float32(1), name: value} }
	plain, ln3 := attrs{"scale": float32(1)}, float32(math.Log(3))
	zeros, values := column(0, 0, 0), column(3, 6, 12)
	late := slices.Repeat([]float32{-inf}, 600)
	late[300], late[599] = 0, ln3
	check(t, []example{
		{name: "weighs values by the softmax of scaled scores", op: op, attrs: attrs{"scale": ln3 / 2},
			in:   tensors{f32(shape{1, 1, 2, 2}, 1, 1, 0, 0), f32(shape{1, 1, 2, 2}, 0, 0, 1, 1), f32(shape{1, 1, 2, 2}, 0, 4, 8, 0)},
			want: tensors{f32(shape{1, 1, 2, 2}, 6, 1, 4, 2)}},
		{name: "neighbouring heads share keys, and a batch of 1 broadcasts", op: op, attrs: plain,
			in:   tensors{ramp(1, 4, 1, 1), ramp(1, 2, 1, 1), ramp(2, 2, 1, 1)},
			want: tensors{f32(shape{2, 4, 1, 1}, 0, 0, 1, 1, 2, 2, 3, 3)}},
		{name: "caps scores before the mask", op: op, attrs: with("softcap", ln3),
			in: tensors{column(1), column(0, 999, 999), values, f32(shape{3}, 0, 0, -inf)}, want: tensors{column(5.25)}},
		{name: "a peak may follow chunks that are all masked", op: op, attrs: plain,
			in: tensors{column(0), ramp(1, 1, 600, 1), ramp(1, 1, 600, 1), f32(shape{600}, late...)}, want: tensors{column(524.25)}},
		{name: "values may be wider than a chunk", op: op, attrs: plain,
			in: tensors{column(0), column(0), ramp(1, 1, 1, 300)}, want: tensors{ramp(1, 1, 1, 300)}},

		{name: "an offset makes it causal", op: op, attrs: plain,
			in: tensors{zeros, zeros, values, nil, i64(shape{}, 0)}, want: tensors{column(3, 4.5, 7)}},
		{name: "each of a batch has its own offset", op: op, attrs: plain,
			in:   tensors{ramp(3, 1, 2, 1), zeros, values, nil, list(-1, 1, math.MaxInt64)},
			want: tensors{f32(shape{3, 1, 2, 1}, 0, 3, 4.5, 7, 7, 7)}},
		{name: "a window hides earlier keys", op: op, attrs: with("window", int64(2)),
			in: tensors{zeros, zeros, values, f32(shape{3}, 0, 0, ln3), i64(shape{}, 1)}, want: tensors{column(4.5, 10.5, 12)}},
		{name: "keys past the offset are not read", op: op, attrs: plain,
			in: tensors{column(1), column(0, nan), column(3, nan), nil, i64(shape{}, 0)}, want: tensors{column(3)}},

		{name: "a row that is all -inf is NaN", op: op, attrs: plain,
			in: tensors{column(0, 0), zeros, values, f32(shape{2, 1}, -inf, 0)}, want: tensors{column(nan, 7)}},
		{name: "or zeros on request", op: op, attrs: with("zero_nan", int64(1)),
			in: tensors{column(0, 0, nan), zeros, values, f32(shape{3, 1}, -inf, 0, 0)}, want: tensors{column(0, 7, 0)}},
		{name: "a huge mask swallows the scores", op: op, attrs: plain,
			in: tensors{column(1), column(1, 2, 3), values, f32(shape{}, -1e12)}, want: tensors{column(7)}},
		{name: "a score that is NaN shows through a mask", op: op, attrs: plain,
			in: tensors{column(1), column(0, 0, nan), values, f32(shape{3}, 0, 0, -inf)}, want: tensors{column(nan)}},
		{name: "but not through one at the floor", op: op, attrs: with("floor", -ln3),
			in: tensors{column(1), column(0, nan), column(4, 8), f32(shape{2}, 0, -ln3)}, want: tensors{column(5)}},
		{name: "no keys give zeros", op: op, attrs: plain, in: tensors{column(1), column(), column()}, want: tensors{column(0)}},

		{name: "no scale", op: op, in: tensors{zeros, zeros, zeros}, err: `attribute "scale" is missing`},
		{name: "fewer values than keys", op: op, attrs: plain, in: tensors{zeros, zeros, column(0)}, err: "cannot attend to keys [1, 1, 3, 1] with values [1, 1, 1, 1]"},
		{name: "uneven groups", op: op, attrs: plain, in: tensors{ramp(1, 3, 1, 1), ramp(1, 2, 1, 1), ramp(1, 2, 1, 1)}, err: "3 heads of queries cannot share 2"},
		{name: "a mask that would add queries", op: op, attrs: plain, in: tensors{column(0), zeros, zeros, ramp(2, 3)}, err: "cannot broadcast the mask"},
		{name: "too many offsets", op: op, attrs: plain, in: tensors{zeros, zeros, zeros, nil, list(0, 0)}, err: "cannot broadcast the offset"},
		{name: "a window without an offset", op: op, attrs: with("window", int64(1)), in: tensors{zeros, zeros, zeros}, err: "no offset"},
	})
}
