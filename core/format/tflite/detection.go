package tflite

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { registerCustom(lowering{"TFLite_Detection_PostProcess", 3, 4, detect}) }

// detector holds what both ways to pick detections need.
type detector struct {
	*node
	settings settings
	boxes    *value // [anchors, 4]: top, left, bottom and right
	scores   *value // [anchors, classes]
}

// detect gives boxes, classes and scores, each filled up with zeros, and the number of boxes.
func detect(n *node) {
	d := detector{node: n, settings: n.settings()}
	most, perBox, classes := d.settings.integer("max_detections"), d.settings.integer("max_classes_per_detection"), d.settings.integer("num_classes")
	if most < 0 || perBox < 1 || classes < 1 {
		n.failf("it has %d detections of %d among %d classes", most, perBox, classes)
	}
	d.decode()
	// A class for the background, if there is one, comes first.
	d.scores = n.slice(n.add("Squeeze", nil, n.real(n.in[1]), n.ints(0)), 1, -classes, math.MaxInt64)

	var anchors, labels, scores *value
	if d.settings.integerOr("use_regular_nms", 0) != 0 {
		anchors, labels, scores = d.byClass(most)
	} else {
		anchors, labels, scores = d.byBestClass(most, min(perBox, classes))
	}
	// Each is now [detections, its classes], and boxes has their four sides too.
	count := n.size(anchors, 0)
	boxes := n.add("Gather", nil, d.boxes, n.add("Expand", nil, anchors, n.sizes(labels, 0, 2)))
	fill := func(y *value, sides ...int) *value {
		if y = n.cast(y, tensor.Float32); d.settings.integerOr("use_regular_nms", 0) == 0 {
			y = n.padTo(y, 1, perBox)
		}
		y = n.padTo(n.reshape(y, n.add("Mul", nil, count, n.size(y, 1)), n.ints(sides...)), 0, most*perBox)
		return n.reshape(y, n.ints(1, most*perBox), n.ints(sides...))
	}
	n.give(fill(boxes, 4), fill(labels), fill(scores), n.cast(count, tensor.Float32))
}

// padTo adds zeros at the end of an axis, up to a size.
func (b *builder) padTo(x *value, axis, size int) *value {
	return b.add("Pad", nil, x, b.list(b.ints(0), b.add("Sub", nil, b.ints(size), b.size(x, axis))), nil, b.ints(axis))
}

// decode finds the boxes. Like an anchor, each is a center and two sides, in terms of its anchor.
func (d *detector) decode() {
	s := d.settings
	scales := d.constant(tensor.Vector(s.float("y_scale"), s.float("x_scale"), s.float("h_scale"), s.float("w_scale")))
	encoded := d.slice(d.add("Squeeze", nil, d.real(d.in[0]), d.ints(0)), 1, 0, 4)
	box, anchor := d.split(d.add("Div", nil, encoded, scales), 1, 2), d.split(d.real(d.in[2]), 1, 2)
	center := d.add("Add", nil, d.add("Mul", nil, box[0], anchor[1]), anchor[0])
	half := d.add("Mul", nil, d.add("Exp", nil, box[1]), d.add("Mul", nil, anchor[1], d.number(tensor.Float32, 0.5)))
	d.boxes = d.concat(1, d.add("Sub", nil, center, half), d.add("Add", nil, center, half))
}

// suppress returns a row of a class and an anchor for each box that stays, given scores as [classes, anchors].
func (d *detector) suppress(scores *value, perClass int) *value {
	// LiteRT keeps a score that equals the threshold.
	floor := math.Nextafter32(d.settings.float("nms_score_threshold"), float32(math.Inf(-1)))
	rows := d.add("NonMaxSuppression", nil, d.add("Unsqueeze", nil, d.boxes, d.ints(0)), d.add("Unsqueeze", nil, scores, d.ints(0)),
		d.ints(perClass), d.constant(tensor.Scalar(d.settings.float("nms_iou_threshold"))), d.constant(tensor.Scalar(floor)))
	return d.slice(rows, 1, 1, 3)
}

// byClass suppresses within each class, and takes the best of all that stay.
func (d *detector) byClass(most int) (anchors, labels, scores *value) {
	byClass := d.transpose(d.scores, 1, 0)
	rows := d.suppress(byClass, d.settings.integerOr("detections_per_class", 100))
	best := d.addMany("TopK", nil, 2, d.add("GatherND", nil, byClass, rows), d.add("Min", nil, d.size(rows, 0), d.ints(most)))
	columns := d.split(d.add("Gather", nil, rows, best[1]), 1, 2)
	return columns[1], columns[0], d.add("Unsqueeze", nil, best[0], d.ints(1))
}

// byBestClass suppresses by the best score of each box, and gives those that stay their best classes.
func (d *detector) byBestClass(most, perBox int) (anchors, labels, scores *value) {
	greatest := d.add("ReduceMax", nil, d.scores, d.ints(1))
	anchors = d.slice(d.suppress(d.reshape(greatest, d.ints(1, -1)), most), 1, 1, 2)
	best := d.addMany("TopK", graph.Attrs{"axis": int64(1)}, 2, d.add("GatherND", nil, d.scores, anchors), d.ints(perBox))
	return anchors, best[1], best[0]
}
