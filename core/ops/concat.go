package ops

import (
	"errors"
	"fmt"
	"slices"
	"sort"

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
			Tile: func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
				return partsOf(in[0].Type, out[0], axis, len(in), func(i int) tensor.Shape { return in[i].Shape }).work()
			},
		}
	},
}

// parting is a whole, as a matrix whose rows start at an axis, and the copy into it of each part along that.
type parting struct {
	rows, pitch int
	copies      []transfer
	splits      bool // they go out of the whole instead
}

func partsOf(t tensor.Type, whole tensor.Shape, axis, count int, part func(i int) tensor.Shape) *parting {
	rows, along, inner := Around(whole, axis)
	p, offset := &parting{rows: rows, pitch: along * inner, copies: make([]transfer, count)}, 0
	for i := range p.copies {
		length := part(i)[position(axis, len(whole))] * inner
		p.copies[i] = transfer{plane: plane{rows, length, p.pitch, length, 1, 1}, to: offset, size: t.Size()}
		offset += length
	}
	return p
}

// block returns what a part's copy does within a block of the whole.
func (p *parting) block(i, top, bottom, left, right int) transfer {
	t := p.copies[i]
	first, end := max(left, t.to), min(right, t.to+t.length)
	if first >= end {
		return transfer{}
	}
	t.to, t.from = top*p.pitch+first, top*t.length+first-t.to
	if t.rows, t.length = bottom-top, end-first; p.splits {
		t.to, t.from, t.dstPitch, t.srcPitch = t.from, t.to, t.srcPitch, t.dstPitch
	}
	return t.simplest()
}

func (p *parting) work() kernel.Work {
	if p.rows*p.pitch < sharedCopy {
		copies := make([]transfer, len(p.copies))
		for i := range copies {
			copies[i] = p.block(i, 0, p.rows, 0, p.pitch)
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			for i := range copies {
				p.copyPart(c, i, &copies[i])
			}
			return nil
		}}
	}
	return kernel.Work{Launch: func(c *kernel.Context) error {
		copyBlock := func(top, bottom, left, right int) {
			first := sort.Search(len(p.copies), func(i int) bool { return p.copies[i].to+p.copies[i].length > left })
			for i := first; i < len(p.copies) && p.copies[i].to < right; i++ {
				t := p.block(i, top, bottom, left, right)
				p.copyPart(c, i, &t)
			}
		}
		if p.rows > p.pitch/blockCost {
			inBlocks(c, p.rows, p.pitch, func(first, end int) { copyBlock(first, end, 0, p.pitch) })
		} else {
			inBlocks(c, p.pitch, p.rows, func(first, end int) { copyBlock(0, p.rows, first, end) })
		}
		return nil
	}}
}

func (p *parting) copyPart(c *kernel.Context, i int, t *transfer) {
	dst, src := 0, i
	if p.splits {
		dst, src = i, 0
	}
	t.do(c.Outputs[dst].Data, c.Inputs[src].Data)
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
			Tile: func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
				parts := partsOf(in[0].Type, in[0].Shape, s.axis, len(out), func(i int) tensor.Shape { return out[i] })
				parts.splits = true
				return parts.work()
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
