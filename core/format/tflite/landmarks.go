package tflite

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// MediaPipe's operators that cut a turned region out of an image, and take points in it back to the
// image. A transform is a 4×4 matrix from (x, y, 0, 1) in the region to the same in the image.
func init() {
	registerCustom(
		lowering{"Landmarks2TransformMatrix", 1, 1, frameLandmarks},
		lowering{"TransformTensorBilinear", 2, 1, sampleRegion},
		lowering{"TransformLandmarks", 2, 1, transformLandmarks},
	)
}

func (b *builder) floats(elements ...float32) *value { return b.constant(tensor.Vector(elements...)) }

// transformed returns points, whose last axis is x and y, after a transform.
func (b *builder) transformed(points, transform *value) *value {
	columns := b.transpose(b.slice(b.reshape(transform, b.ints(4, 4)), 0, 0, 2), 1, 0)
	return b.add("Add", nil, b.add("MatMul", nil, points, b.slice(columns, 0, 0, 2)), b.slice(columns, 0, 3, 4))
}

// frameLandmarks gives the transform of the box around some of the landmarks, which is turned so that
// the line between two others has a set angle in it.
func frameLandmarks(n *node) {
	s := n.settings()
	subset, isList := s.attrs["subset_idxs"].([]int64)
	if !isList {
		n.lacks("of version 1")
		return
	}
	points := n.slice(n.reshape(n.in[0], n.ints(-1, 3)), 1, 0, 2)
	at := func(indices ...int) *value { return n.add("Gather", nil, points, n.ints(indices...)) }
	turn := n.rotation(n.add("Sub", nil, at(s.integer("right_rotation_idx")), at(s.integer("left_rotation_idx"))), s.number("target_rotation_radians"))

	upright := n.add("MatMul", nil, at(widen(subset)...), turn)
	low, high := n.add("ReduceMin", nil, upright, n.ints(0)), n.add("ReduceMax", nil, upright, n.ints(0))
	sides := n.add("Mul", nil, n.add("Sub", nil, high, low), n.floats(s.float("scale_x"), s.float("scale_y")))
	corner := n.add("Mul", nil, n.add("Sub", nil, n.add("Add", nil, low, high), sides), n.floats(0.5))
	linear := n.add("Mul", nil, turn, n.add("Div", nil, sides, n.floats(s.float("output_width"), s.float("output_height"))))
	rows := n.concat(1, linear, n.reshape(n.floats(0, 0), n.ints(2, 1)), n.add("MatMul", nil, turn, n.reshape(corner, n.ints(2, 1))))
	n.give(n.reshape(n.concat(0, n.reshape(rows, n.ints(8)), n.floats(0, 0, 1, 0, 0, 0, 0, 1)), n.ints(1, 4, 4)))
}

// rotation returns the matrix that turns the given angle into the direction of a row of x and y.
// A row of no length points along x.
func (b *builder) rotation(row *value, angle float64) *value {
	length := b.add("ReduceL2", nil, row)
	unit := b.add("Where", nil, b.add("Equal", nil, length, b.floats(0)), b.floats(1, 0), b.add("Div", nil, row, length))
	sin, cos := float32(math.Sin(angle)), float32(math.Cos(angle))
	return b.reshape(b.add("MatMul", nil, unit, b.reshape(b.floats(cos, sin, -sin, cos, sin, -cos, cos, sin), b.ints(2, 4))), b.ints(2, 2))
}

// sampleRegion gives 0 for each pixel whose center lies beyond those of the image's own.
func sampleRegion(n *node) {
	s, image := n.settings(), n.in[0]
	if s.attrs["output_height"] == nil {
		n.lacks("of version 1")
		return
	}
	height, width := s.integer("output_height"), s.integer("output_width")
	centers := func(count int, sizes ...int) *value {
		along := n.add("Range", nil, n.number(tensor.Float32, 0.5), n.number(tensor.Float32, float64(count)), n.number(tensor.Float32, 1))
		return n.add("Expand", nil, n.reshape(along, n.ints(sizes...)), n.ints(1, height, width, 1))
	}
	points := n.transformed(n.concat(3, centers(width, -1, 1), centers(height, -1, 1, 1)), n.in[1])
	half := n.add("Mul", nil, n.cast(n.list(n.size(image, 2), n.size(image, 1)), tensor.Float32), n.floats(0.5))
	offsets := n.add("Sub", nil, points, half)
	y := n.channelsLast(n.add("GridSample", graph.Attrs{"mode": "linear"}, n.channelsFirst(image, 4), n.add("Div", nil, offsets, half)), 4)
	beyond := n.add("ReduceMax", nil, n.add("Sub", nil, n.add("Abs", nil, offsets), half), n.ints(3))
	n.give(n.add("Where", nil, n.add("Greater", nil, beyond, n.floats(-0.5)), n.floats(0), y))
}

// transformLandmarks keeps any third coordinate as it is.
func transformLandmarks(n *node) {
	if points := n.in[0]; n.rank(points) != 3 {
		n.lacks("of version 1")
	} else {
		n.give(n.concat(2, n.transformed(n.slice(points, 2, 0, 2), n.in[1]), n.slice(points, 2, 2, 3)))
	}
}
