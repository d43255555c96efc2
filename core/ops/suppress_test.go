package ops_test

import (
	"math"
	"testing"
)

func TestNonMaxSuppression(t *testing.T) {
	const op = "NonMaxSuppression"
	// The second box, whose corners are swapped, has half of its union with the first in common.
	boxes := f32(shape{1, 3, 4}, 0, 0, 2, 2, 1, 2, 0, 0, 5, 5, 6, 6)
	scored := func(scores ...float32) func(limit int64, overlap float32) tensors {
		return func(limit int64, overlap float32) tensors {
			return tensors{boxes, f32(shape{1, len(scores) / 3, 3}, scores...), list(limit), floatList(overlap)}
		}
	}
	kept := func(rows ...int64) tensors { return tensors{i64(shape{len(rows) / 3, 3}, rows...)} }
	rising := scored(-2, -1, 3)
	check(t, []example{
		{name: "a better box suppresses one that it overlaps", op: op, in: rising(math.MaxInt64, 0.4), want: kept(0, 0, 2, 0, 0, 1)},
		{name: "but not at the threshold itself", op: op, in: rising(9, 0.5), want: kept(0, 0, 2, 0, 0, 1, 0, 0, 0)},
		{name: "ties go to the first, whatever the sign of 0", op: op, in: scored(float32(math.Copysign(0, -1)), 0, 0)(9, 0), want: kept(0, 0, 0, 0, 0, 2)},
		{name: "the limit is for each class", op: op, in: scored(1, 2, 3, 3, 2, 1)(1, 1), want: kept(0, 0, 2, 0, 1, 0)},
		{name: "a score must exceed its threshold", op: op, in: append(rising(9, 1), floatList(-1)), want: kept(0, 0, 2)},
		{name: "without a limit nothing is kept", op: op, in: rising(0, 0)[:2], want: kept()},
		{
			name: "boxes may be centres and sides, in each item", op: op, attrs: attrs{"center_point_box": int64(1)},
			in: tensors{f32(shape{2, 2, 4}, 0, 0, 4, 1, 2, 0, 4, 1, 0, 0, 4, 1, 0, 2, 4, 1), ramp(2, 1, 2), list(2)}, want: kept(0, 0, 1, 1, 0, 1, 1, 0, 0),
		},
		{name: "no boxes may have any number of classes", op: op, in: tensors{ramp(1, 0, 4), ramp(1, 1<<40, 0), list(1)}, want: kept()},

		{name: "each box has scores", op: op, in: tensors{boxes, ramp(1, 1, 2)}, err: "boxes has shape [1, 3, 4] and scores [1, 1, 2]"},
		{name: "the overlap is a share", op: op, in: rising(1, 2), err: "iou_threshold is 2, expected 0 to 1"},
	})
}
