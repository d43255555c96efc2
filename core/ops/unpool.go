package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators that put the contents of windows back into an image.
func init() { register(col2Im, maxUnpool) }

var col2Im = Op{
	Name: "Col2Im", Since: 18, T: Numbers | Bools | Strings,
	Inputs: []Input{{Name: "input"}, {Name: "image_shape", Types: Int64s, Shapes: true}, {Name: "block_shape", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		window := ReadWindow(n.AttrReader)
		return Operator{Shape: col2ImShape(window, n.T), Run: byWide(n.T, runCol2Im[float64], runCol2Im[int64], runCol2Im[uint64])(window)}
	},
}

func col2ImShape(window Window, t tensor.Type) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		image, err := listedSizes("image_shape", in[1])
		if err != nil {
			return nil, err
		}
		block, err := listedSizes("block_shape", in[2])
		if err != nil {
			return nil, err
		}
		blocks, err := window.OutShape(image, block)
		if err != nil {
			return nil, err
		}
		x := in[0].Shape
		taps, known := block.Count().Value()
		if len(x) != 3 || len(image) == 0 || x[2].Differs(blocks.Count()) || known && !mayDivide(taps, x[1]) {
			return nil, fmt.Errorf("the input has shape %v, expected [N, a multiple of %v, %v] for blocks of %v in an image of %v",
				x, block.Count(), blocks.Count(), block, image)
		}
		if t == tensor.String && overlap(window, image, block) {
			return nil, fmt.Errorf("blocks of %v overlap, and strings have no sum", block)
		}
		channels := graph.UnknownSize()
		if known {
			channels = x[1].FloorDiv(taps)
		}
		return one(slices.Concat(graph.Shape{x[0], channels}, image))
	}
}

// overlap reports whether the blocks in an image are known to reach into each other.
func overlap(w Window, image, block graph.Shape) bool {
	sizes, known := slices.Concat(image, block).Sizes()
	return known && slices.ContainsFunc(w.Spans(sizes[:len(image)], sizes[len(image):]), func(s Span) bool {
		return s.Out > 1 && s.reach() > s.Stride
	})
}

func runCol2Im[W tensor.Wide](w Window) Run {
	return func(c *kernel.Context) error {
		x, y, block := c.Inputs[0], c.Outputs[0], tensor.Shape(ints(c.Inputs[2]))
		window, taps, blocks := spread(w.Spans(y.Shape[2:], block)), block.Count(), x.Shape[2]
		inPlanes(c, taps, func(plane int, s strip) {
			var sums, terms [chunk]W
			window.phases(s, func(part strip, step int) {
				window.taps(part, func(tap, first, end, in int) {
					tensor.Load(terms[first:end], x, (plane*taps+tap)*blocks+in, 1)
					for j := first; j < end; j++ {
						sums[part.column-s.column+j*step] += terms[j]
					}
				})
			})
			tensor.Store(y, s.offset, sums[:s.length])
		})
		return nil
	}
}

var maxUnpool = Op{
	Name: "MaxUnpool", Since: 9, T: Floats,
	Inputs: []Input{{Name: "X"}, {Name: "I", Types: Int64s}, {Name: "output_shape", Types: Int64s, Optional: true, Shapes: true}},
	Build: func(n *Node) Operator {
		n.Require("kernel_shape")
		window := TransposedWindow{window: ReadWindow(n.AttrReader)}
		return Operator{Shape: unpoolShape(window), Run: byFloat(n.T, runMaxUnpool[float32], runMaxUnpool[float64])(window)}
	},
}

func unpoolShape(w TransposedWindow) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		x := in[0].Shape
		if err := checkSpatial(x); err != nil {
			return nil, err
		}
		if in[1].Shape.Differs(x) {
			return nil, fmt.Errorf("the indices have shape %v, expected %v like the input", in[1].Shape, x)
		}
		out, err := w.OutShape(x[2:], graph.ShapeOf(w.window.Kernel))
		if err != nil || optional(in, 2) == nil {
			return []graph.Shape{slices.Concat(x[:2], out)}, err
		}
		stated, err := listedSizes("output_shape", in[2])
		if err == nil && (len(stated) != len(x) || stated[:2].Differs(x[:2])) {
			err = fmt.Errorf("output_shape is %v, expected the rank, the batch and the channels of the input %v", stated, x)
		}
		return []graph.Shape{stated}, err
	}
}

// runMaxUnpool counts indices in the output, as a MaxPool of that shape does. But the standard also
// shows a stated shape with indices that count in the least one, which is then padded. Those are
// told by lying within their windows only when they are read so.
func runMaxUnpool[T tensor.Float](w TransposedWindow) Run {
	return func(c *kernel.Context) error {
		x, y, indices := c.Inputs[0], c.Outputs[0], tensor.Elements[int64](c.Inputs[1])
		spans, counted, least := w.Spans(x.Shape[2:], w.window.Kernel), y.Shape, slices.Clone(y.Shape)
		for axis, span := range spans {
			least[2+axis] = min(span.In, y.Shape[2+axis])
		}
		if !slices.Equal(least, counted) && !withinWindows(indices, spans, counted) && withinWindows(indices, spans, least) {
			counted = least
		}
		elements, walk, count := tensor.Elements[T](y), NewWalk(counted, y.Shape.Strides()), int64(counted.Count())
		clear(elements)
		for i, element := range tensor.Elements[T](x) {
			if indices[i] < 0 || indices[i] >= count {
				return fmt.Errorf("index %d is out of range for an output of shape %v", indices[i], y.Shape)
			}
			elements[walk.At(0, int(indices[i]))] = element
		}
		return nil
	}
}

// withinWindows reports whether a MaxPool of a tensor of the given shape could give the indices.
func withinWindows(indices []int64, spans []Span, shape tensor.Shape) bool {
	for out, index := range indices {
		at := int(index)
		if at < 0 || at >= shape.Count() {
			return false
		}
		for axis, span := range slices.Backward(spans) {
			if tap := at%shape[2+axis] - span.Start(out%span.Out); tap < 0 || tap >= span.reach() {
				return false
			}
			at, out = at/shape[2+axis], out/span.Out
		}
		if at != out {
			return false
		}
	}
	return true
}
