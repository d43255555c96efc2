package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(concat, splitOp) }

var concat = Op{
	Name: "Concat", Since: 4, T: Any | Strings, Inputs: []Input{{Name: "inputs", Variadic: true}}, Form: Movement, AnyRank: true,
	Build: func(n *Node) Operator {
		n.Require("axis")
		axis := n.Int("axis", 0)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return concatenatedShape(in, axis) },
			Run: func(c *kernel.Context) error {
				copyParts(c, c.Outputs[0], c.Inputs, axis, true)
				return nil
			},
		}
	},
}

// copyParts copies between a whole and the parts that make it up along an axis: into the whole if it
// joins them, and else out of it.
func copyParts(c *kernel.Context, whole *tensor.Tensor, parts []*tensor.Tensor, axis int, joins bool) {
	rows, along, inner := Around(whole.Shape, axis)
	pitch, copyBlock := along*inner, bySize(whole.Type, copyPartsOf[uint8], copyPartsOf[uint16], copyPartsOf[uint32], copyPartsOf[uint64])
	switch {
	case rows*pitch < sharedCopy:
		copyBlock(whole, parts, axis, joins, 0, rows, 0, pitch)
	case rows > pitch/blockCost:
		inBlocks(c, rows, pitch, func(first, end int) { copyBlock(whole, parts, axis, joins, first, end, 0, pitch) })
	default:
		inBlocks(c, pitch, rows, func(first, end int) { copyBlock(whole, parts, axis, joins, 0, rows, first, end) })
	}
}

// copyPartsOf copies a block of the whole, as a matrix whose rows start at the axis.
func copyPartsOf[E bitPattern](whole *tensor.Tensor, parts []*tensor.Tensor, axis int, joins bool, top, bottom, left, right int) {
	_, along, inner := Around(whole.Shape, axis)
	all, pitch, offset := tensor.Elements[E](whole), along*inner, 0
	for _, part := range parts {
		length := part.Shape[position(axis, len(whole.Shape))] * inner
		first, end := max(left, offset), min(right, offset+length)
		switch inWhole, inPart := top*pitch+first, top*length+first-offset; {
		case first >= end:
		case joins:
			copyPlane(plane{bottom - top, end - first, pitch, length, 1, 1}, all, tensor.Elements[E](part), inWhole, inPart)
		default:
			copyPlane(plane{bottom - top, end - first, length, pitch, 1, 1}, tensor.Elements[E](part), all, inPart, inWhole)
		}
		offset += length
	}
}

func concatenatedShape(in []*graph.Fact, listedAxis int) ([]graph.Shape, error) {
	first := slices.IndexFunc(in, func(fact *graph.Fact) bool { return fact.Ranked })
	if first < 0 {
		return nil, ErrUnranked
	}
	shape := slices.Clone(in[first].Shape)
	axis, err := Axis(listedAxis, len(shape))
	if err != nil {
		return nil, err
	}
	total := graph.Fixed(0)
	for _, fact := range in {
		if !fact.Ranked {
			total = total.Add(graph.UnknownSize())
			continue
		}
		if len(fact.Shape) == len(shape) {
			shape[axis], total = fact.Shape[axis], total.Add(fact.Shape[axis])
		}
		if !mergeSizes(shape, fact.Shape) {
			return nil, fmt.Errorf("cannot concatenate %v and %v along axis %d", in[first].Shape, fact.Shape, listedAxis)
		}
	}
	shape[axis] = total
	return one(shape)
}

// mergeSizes reports whether two shapes can be the same, and gives the first the numbers of the second.
func mergeSizes(shape, other graph.Shape) bool {
	if shape.Differs(other) {
		return false
	}
	for axis, dim := range other {
		if _, known := dim.Value(); known {
			shape[axis] = dim
		}
	}
	return true
}

var splitOp = Op{
	Name: "Split", Since: 2, T: Any | Strings, MaxOutputs: Many, Form: Movement,
	Inputs: []Input{{Name: "input"}, {Name: "split", Types: Int64s, Optional: true, Shapes: true, AttrBefore: 13}},
	Build: func(n *Node) Operator {
		s := splitter{axis: n.Int("axis", 0), parts: n.Outputs, uneven: n.Version >= 18}
		if parts := n.Int("num_outputs", n.Outputs); parts != n.Outputs {
			n.Failf(`attribute "num_outputs" is %d, but it has %d outputs`, parts, n.Outputs)
		}
		return Operator{
			Shape: s.shapes,
			Run: func(c *kernel.Context) error {
				copyParts(c, c.Inputs[0], c.Outputs, s.axis, false)
				return nil
			},
		}
	},
}

type splitter struct {
	axis, parts int
	uneven      bool // where no sizes are listed, the last part may be smaller
}

func (s splitter) shapes(in []*graph.Fact) ([]graph.Shape, error) {
	whole := in[0].Shape
	axis, err := Axis(s.axis, len(whole))
	if err != nil {
		return nil, err
	}
	sizes, err := s.sizes(whole[axis], optional(in, 1))
	if err != nil {
		return nil, err
	}
	shapes, total := make([]graph.Shape, s.parts), graph.Fixed(0)
	for i, size := range sizes {
		shapes[i] = slices.Clone(whole)
		shapes[i][axis], total = size, total.Add(size)
	}
	if total.Differs(whole[axis]) {
		return nil, fmt.Errorf("split %v adds up to %v, expected %v for axis %d of %v", sizes, total, whole[axis], axis, whole)
	}
	return shapes, nil
}

// sizes returns the size of each part. An empty list stands for none.
func (s splitter) sizes(whole graph.Dim, listed *graph.Fact) (graph.Shape, error) {
	if listed == nil || listed.Shape.Count().Is(0) {
		size := whole.CeilDiv(s.parts)
		sizes := slices.Repeat(graph.Shape{size}, s.parts)
		last := whole.Sub(size.Mul(graph.Fixed(s.parts - 1)))
		if isNegative(last) || !s.uneven && last.Differs(size) {
			return nil, fmt.Errorf("cannot split a size of %v into %d equal parts", whole, s.parts)
		}
		if s.uneven {
			sizes[s.parts-1] = last
		}
		return sizes, nil
	}
	sizes, err := listedSizes("split", listed)
	if errors.Is(err, ErrUnranked) {
		return graph.UnknownShape(s.parts), nil
	}
	if err == nil && len(sizes) != s.parts {
		return nil, fmt.Errorf("split is %v, expected a size for each of %d outputs", sizes, s.parts)
	}
	return sizes, err
}
