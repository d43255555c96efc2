package tflite

import "github.com/plait-runtime/plait/core/graph"

func init() {
	register(
		lowering{"RESIZE_BILINEAR", 2, 1, func(n *node) {
			const alignsCorners, centersPixels = 2, 3
			n.blend(func(x *value) *value { return n.resize(x, "linear", alignsCorners, centersPixels) })
		}},
		lowering{"RESIZE_NEAREST_NEIGHBOR", 2, 1, func(n *node) {
			const alignsCorners, centersPixels = 0, 1
			n.give(n.resize(n.in[0], "nearest", alignsCorners, centersPixels))
		}},
		lowering{"DEPTH_TO_SPACE", 1, 1, depthToSpace},
		lowering{"SPACE_TO_DEPTH", 1, 1, spaceToDepth},
	)
}

// resize gives an image the height and the width of the second input, by the options of these slots.
func (n *node) resize(x *value, mode string, alignsCorners, centersPixels int) *value {
	coordinates, rounding := "asymmetric", "floor"
	switch aligns, centers := n.options.flag(alignsCorners), n.options.flag(centersPixels); {
	case aligns && centers:
		n.lacks("with both align_corners and half_pixel_centers")
	case aligns:
		coordinates, rounding = "align_corners", "round_prefer_ceil"
	case centers:
		coordinates, rounding = "half_pixel", "round_prefer_ceil"
	}
	attrs := graph.Attrs{"mode": mode, "coordinate_transformation_mode": coordinates, "nearest_mode": rounding, "axes": []int64{1, 2}}
	return n.add("Resize", attrs, x, nil, nil, n.list(n.in[1]))
}

// swapBlocks views an image as [batch, rows, a, b, the rest], and swaps a and b.
func (n *node) swapBlocks(x, rows, a, b, rest *value) *value {
	return n.transpose(n.reshape(x, n.size(x, 0), rows, a, b, rest), 0, 1, 3, 2, 4)
}

// depthToSpace moves runs of channels, where the IR's operator between Transposes would move each element thrice.
func depthToSpace(n *node) {
	x, block := n.in[0], n.ints(n.options.integer(0))
	height, width, run := n.size(x, 1), n.size(x, 2), n.add("Div", nil, n.size(x, 3), block)
	y := n.swapBlocks(x, height, width, block, run)
	n.give(n.reshape(y, n.size(x, 0), n.add("Mul", nil, height, block), n.add("Mul", nil, width, block), n.add("Div", nil, run, block)))
}

func spaceToDepth(n *node) {
	x, block := n.in[0], n.ints(n.options.integer(0))
	height, width, run := n.add("Div", nil, n.size(x, 1), block), n.add("Div", nil, n.size(x, 2), block), n.add("Mul", nil, n.size(x, 3), block)
	n.give(n.reshape(n.swapBlocks(x, height, block, width, run), n.size(x, 0), height, width, n.add("Mul", nil, run, block)))
}
