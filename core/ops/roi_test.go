package ops_test

import "testing"

func TestRoiAlign(t *testing.T) {
	region := func(item int64, corners ...float32) tensors {
		return tensors{ramp(2, 1, 4, 4), f32(shape{1, 4}, corners...), list(item)}
	}
	bin := func(element float32) tensors { return tensors{f32(shape{1, 1, 1, 1}, element)} }
	check(t, []example{
		{
			name: "a bin is the mean of what it covers", op: "RoiAlign", attrs: attrs{"output_height": int64(2), "output_width": int64(2)},
			in: region(1, 0, 0, 4, 4), want: tensors{f32(shape{1, 1, 2, 2}, 18.5, 20.5, 26.5, 28.5)},
		},
		{name: "regions are scaled", op: "RoiAlign", attrs: attrs{"spatial_scale": float32(0.5)}, in: region(0, 4, 2, 6, 4), want: bin(6)},
		{name: "opset 10 does not shift, and takes at least one element", op: "RoiAlign", version: 10, in: region(0, 1, 1, 1, 1), want: bin(7.5)},
		{name: "max is over weighted corners", op: "RoiAlign", attrs: attrs{"mode": "max", "sampling_ratio": int64(1)}, in: region(0, 0, 0, 2, 2), want: bin(1.25)},
		{name: "samples far outside count as 0", op: "RoiAlign", in: region(0, -3, 1, 1, 2), want: bin(2)},
		{name: "a huge region is mostly outside", op: "RoiAlign", in: region(0, -1e30, -1e30, 1e30, 1e30), want: bin(0)},
		{name: "a wild one has no samples", op: "RoiAlign", attrs: attrs{"mode": "max"}, in: region(0, nan, -inf, 1, inf), want: bin(0)},
		{name: "no regions give no bins", op: "RoiAlign", in: tensors{ramp(1, 2, 4, 4), ramp(0, 4), list()}, want: tensors{ramp(0, 2, 1, 1)}},

		{name: "the item must be in the batch", op: "RoiAlign", in: region(2, 0, 0, 1, 1), err: "region 0 has batch index 2, expected 0 to 1"},
		{name: "each region has an item", op: "RoiAlign", in: tensors{ramp(1, 1, 4, 4), ramp(2, 4), list(0)}, err: "batch_indices has shape [1], expected [2]"},
	})
}

func TestMaxRoiPool(t *testing.T) {
	region := func(roi ...float32) tensors { return tensors{ramp(2, 1, 4, 4), f32(shape{1, 5}, roi...)} }
	halves := attrs{"pooled_shape": []int64{1, 2}}
	check(t, []example{
		{name: "a region includes its ends, and bins may overlap", op: "MaxRoiPool", attrs: halves, in: region(1, 0, 0, 2, 1), want: tensors{f32(shape{1, 1, 1, 2}, 21, 22)}},
		{name: "a bin outside is 0", op: "MaxRoiPool", attrs: halves, in: region(0, 2, 0, 5, 0), want: tensors{f32(shape{1, 1, 1, 2}, 3, 0)}},
		{name: "so is a wild one", op: "MaxRoiPool", attrs: halves, in: region(0, nan, 0, 1, inf), want: tensors{f32(shape{1, 1, 1, 2}, 0, 0)}},

		{name: "the item must be in the batch", op: "MaxRoiPool", attrs: halves, in: region(nan, 0, 0, 1, 1), err: "batch index NaN"},
		{name: "the bins are required", op: "MaxRoiPool", in: region(0, 0, 0, 1, 1), err: "expected a height and a width"},
	})
}
