package ops_test

import "testing"

func TestDepthAndSpace(t *testing.T) {
	check(t, []example{
		{name: "DepthToSpace interleaves channels", op: "DepthToSpace", attrs: attrs{"blocksize": int64(2)}, in: tensors{ramp(1, 8, 1, 1)}, want: tensors{f32(shape{1, 2, 2, 2}, 0, 2, 4, 6, 1, 3, 5, 7)}},
		{name: "DepthToSpace keeps channels together in mode CRD", op: "DepthToSpace", attrs: attrs{"blocksize": int64(2), "mode": "CRD"}, in: tensors{ramp(1, 8, 1, 1)}, want: tensors{ramp(1, 2, 2, 2)}},
		{name: "DepthToSpace of nothing is empty", op: "DepthToSpace", attrs: attrs{"blocksize": int64(2)}, in: tensors{ramp(0, 4, 1, 1)}, want: tensors{ramp(0, 1, 2, 2)}},
		{name: "SpaceToDepth undoes DepthToSpace", op: "SpaceToDepth", attrs: attrs{"blocksize": int64(2)}, in: tensors{f32(shape{1, 2, 2, 2}, 0, 2, 4, 6, 1, 3, 5, 7)}, want: tensors{ramp(1, 8, 1, 1)}},
		{name: "DepthToSpace needs whole blocks", op: "DepthToSpace", attrs: attrs{"blocksize": int64(2)}, in: tensors{ramp(1, 6, 1, 1)}, err: `a multiple of 4`},
		{name: "SpaceToDepth needs whole blocks", op: "SpaceToDepth", attrs: attrs{"blocksize": int64(2)}, in: tensors{ramp(1, 1, 2, 3)}, err: `multiples of 2`},
		{name: "SpaceToDepth needs an image", op: "SpaceToDepth", attrs: attrs{"blocksize": int64(2)}, in: tensors{ramp(2)}, err: `expected 4 axes`},
		{name: "SpaceToDepth needs a block", op: "SpaceToDepth", attrs: attrs{"blocksize": int64(0)}, in: tensors{ramp(1, 1, 2, 2)}, err: `"blocksize" is 0`},
	})
}
