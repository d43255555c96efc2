package ops_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestTopK(t *testing.T) {
	smallest, minusZero := attrs{"largest": int64(0)}, float32(math.Copysign(0, -1))
	check(t, []example{
		{name: "gives the best first", op: "TopK", in: tensors{floatList(-1, 5, -7, 3), list(3)}, want: tensors{floatList(5, 3, -1), list(1, 3, 0)}},
		{name: "prefers the lower index in a tie", op: "TopK", in: tensors{list(1, 2, 1, 2, 1), list(3)}, want: tensors{list(2, 2, 1), list(1, 3, 0)}},
		{name: "does so among the smallest too", op: "TopK", attrs: smallest, in: tensors{list(2, -1, 2, -1, 2), list(3)}, want: tensors{list(-1, -1, 2), list(1, 3, 0)}},
		{name: "takes the zeros for equal", op: "TopK", in: tensors{floatList(minusZero, 0), list(1)}, want: tensors{floatList(0), list(0)}},
		{name: "ranks NaN highest", op: "TopK", in: tensors{floatList(inf, -nan, 1), list(2)}, want: tensors{floatList(nan, inf), list(1, 0)}},
		{name: "tells large integers apart", op: "TopK", in: tensors{tensor.Vector[uint64](1, 1<<63, 1<<63+1), list(1)}, want: tensors{tensor.Vector[uint64](1<<63 + 1), list(2)}},
		{name: "goes down columns", op: "TopK", attrs: attrs{"axis": int64(0)}, in: tensors{f32(shape{3, 2}, 1, 6, 3, 2, 2, 4), list(2)},
			want: tensors{f32(shape{2, 2}, 3, 6, 2, 4), i64(shape{2, 2}, 1, 0, 2, 2)}},
		{name: "crosses chunks", op: "TopK", in: tensors{ramp(600), list(2)}, want: tensors{floatList(599, 598), list(599, 598)}},
		{name: "may take none", op: "TopK", in: tensors{ramp(2, 3), list(0)}, want: tensors{ramp(2, 0), i64(shape{2, 0})}},
		{name: "cannot take more than there is", op: "TopK", in: tensors{ramp(2, 3), list(4)}, err: "K is 4, expected 0 to 3"},
		{name: "cannot take less than none", op: "TopK", in: tensors{ramp(3), list(-1)}, err: "K is -1"},
		{name: "takes one K", op: "TopK", in: tensors{ramp(3), list()}, err: "K has shape [0]"},
	})
}
