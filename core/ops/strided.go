package ops

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// bitPattern is the types in which elements of each size move unchanged.
type bitPattern interface {
	uint8 | uint16 | uint32 | uint64
}

// bySize picks the instantiation for the bitPattern that has the size of t.
func bySize[F any](t tensor.Type, for1, for2, for4, for8 F) F {
	switch t.Size() {
	case 1:
		return for1
	case 2:
		return for2
	case 4:
		return for4
	}
	return for8
}

// lattice is evenly spaced elements of a tensor. A stride may be negative, or 0 to repeat.
type lattice struct {
	tensor  *tensor.Tensor
	offset  int
	strides []int
}

// dense returns all the elements of a tensor, in their order.
func dense(t *tensor.Tensor) lattice { return lattice{t, 0, t.Shape.Strides()} }

// repeating returns the first element of a tensor, everywhere in a shape of the given rank.
func repeating(t *tensor.Tensor, rank int) lattice { return lattice{t, 0, make([]int, rank)} }

// along returns the lattice that has every step-th element of an axis, from the first given.
func (l lattice) along(axis, first, step int) lattice {
	strides := slices.Clone(l.strides)
	strides[axis] *= step
	return lattice{l.tensor, l.offset + first*l.strides[axis], strides}
}

// Source is the elements of an input that an output has, in their order. The shape has the output's count.
type Source struct {
	Shape   tensor.Shape
	Offset  int
	Strides []int
}

// SourceRule gives the source of an output that is not empty. It reads only inputs that decide shapes.
type SourceRule func(in []*tensor.Tensor, out tensor.Shape) Source

// copying returns the operator that copies its source.
func copying(shape ShapeRule, source SourceRule) Operator {
	return Operator{Shape: shape, Source: source, Tile: func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		s := source(in, out[0])
		strides := s.Shape.Strides()
		if s.Shape.Count() >= sharedCopy {
			return kernel.Work{Launch: func(c *kernel.Context) error {
				copyInBlocks(c, s.Shape, lattice{c.Outputs[0], 0, strides}, lattice{c.Inputs[0], s.Offset, s.Strides})
				return nil
			}}
		}
		t := transferOf(s.Shape, lattice{strides: strides}, lattice{in[0], s.Offset, s.Strides})
		return kernel.Work{Launch: func(c *kernel.Context) error {
			t.do(c.Outputs[0].Data, c.Inputs[0].Data)
			return nil
		}}
	}}
}

// copyLattice copies a shape's worth of elements between lattices that have none in common.
func copyLattice(shape tensor.Shape, dst, src lattice) {
	if shape.Count() > 0 {
		t := transferOf(shape, dst, src)
		t.do(dst.tensor.Data, src.tensor.Data)
	}
}

// transfer is a copy of some elements that has been worked out, and serves any tensors of the same shapes.
type transfer struct {
	plane
	planes   *Walk // that the plane ends; nil if there is no other
	to, from int
	size     int // of an element; 0 if all count bytes, and rows are dense
}

// transferOf returns the copy of a shape that is not empty. It asks only the source for its type.
func transferOf(shape tensor.Shape, dst, src lattice) transfer {
	walk := NewWalk(shape, dst.strides, src.strides)
	across := len(walk.Sizes) - 2
	// In a transposition, the axis along which the source is dense joins the rows in their plane.
	if axis := slices.Index(walk.Strides[1], 1); axis >= 0 && axis < across {
		for _, list := range [][]int{walk.Sizes, walk.Strides[0], walk.Strides[1]} {
			list[axis], list[across] = list[across], list[axis]
		}
	}
	t := transfer{to: dst.offset, from: src.offset, size: src.tensor.Type.Size()}
	t.plane = plane{rows: 1, length: walk.Length(), dstStep: walk.Step(0), srcStep: walk.Step(1)}
	if across >= 0 {
		t.rows, t.dstPitch, t.srcPitch = walk.Sizes[across], walk.Strides[0][across], walk.Strides[1][across]
	}
	if across > 0 {
		t.planes = walk
	}
	return t.simplest()
}

// simplest returns the transfer in bytes, if it is one plane of rows that are best copied whole.
func (t transfer) simplest() transfer {
	if t.planes != nil || t.dstStep != 1 || t.srcStep != 1 || t.length < shortRow && t.rows > 1 {
		return t
	}
	rows := plane{rows: t.rows, length: t.length * t.size, dstPitch: t.dstPitch * t.size, srcPitch: t.srcPitch * t.size}
	return transfer{plane: rows, to: t.to * t.size, from: t.from * t.size}
}

func (t *transfer) do(dst, src []byte) {
	switch t.size {
	case 0:
		if copy(dst[t.to:t.to+t.length], src[t.from:]); t.rows > 1 {
			t.copyLaterRows(dst, src)
		}
	case 1:
		copyPlanes[uint8](t, dst, src)
	case 2:
		copyPlanes[uint16](t, dst, src)
	case 4:
		copyPlanes[uint32](t, dst, src)
	default:
		copyPlanes[uint64](t, dst, src)
	}
}

// A row of one or two vectors takes less time to copy than to call for that.
type vector = [16]byte

func (t *transfer) copyLaterRows(dst, src []byte) {
	const size = len(vector{})
	to, from, length, dstPitch, srcPitch := t.to, t.from, t.length, t.dstPitch, t.srcPitch
	if length < size || length > 2*size {
		for range t.rows - 1 {
			to, from = to+dstPitch, from+srcPitch
			copy(dst[to:to+length], src[from:])
		}
		return
	}
	for range t.rows - 1 {
		to, from = to+dstPitch, from+srcPitch
		d, s := dst[to:to+length:to+length], src[from:from+length:from+length]
		*(*vector)(d), *(*vector)(d[length-size:]) = vector(s), vector(s[length-size:])
	}
}

// sharedCopy is the fewest elements that are worth copying on several workers.
const sharedCopy = 4 * blockCost

// copyInBlocks is copyLattice, in parallel along the first axis that is long enough.
func copyInBlocks(c *kernel.Context, shape tensor.Shape, dst, src lattice) {
	axis := slices.IndexFunc(shape, func(size int) bool { return size >= shortRow })
	if axis < 0 || shape.Count() < sharedCopy || c.Run.Pool.Size() == 1 {
		copyLattice(shape, dst, src)
		return
	}
	size := shape[axis]
	parts := min(size/2, shape.Count()/blockCost, 4*c.Run.Pool.Size())
	c.Parallel(parts, func(_ *kernel.Context, _, i int) {
		first, block := i*size/parts, slices.Clone(shape)
		block[axis] = (i+1)*size/parts - first
		copyLattice(block, dst.along(axis, first, 1), src.along(axis, first, 1))
	})
}

// plane is the last two axes of a walk from a source to a destination.
type plane struct {
	rows, length       int
	dstPitch, srcPitch int // between rows
	dstStep, srcStep   int // within a row
}

func copyPlanes[E bitPattern](t *transfer, dst, src []byte) {
	to, from := tensor.As[E](dst), tensor.As[E](src)
	copyPlane(t.plane, to, from, t.to, t.from)
	if walk := t.planes; walk != nil {
		for row, rows := t.rows, walk.Rows(); row < rows; row += t.rows {
			copyPlane(t.plane, to, from, t.to+walk.Offset(0, row), t.from+walk.Offset(1, row))
		}
	}
}

const (
	shortRow   = 8  // is too short to pay for starting a loop
	stripWidth = 32 // is how many cache lines a strided copy works on side by side
)

func copyPlane[E bitPattern](p plane, dst, src []E, to, from int) {
	width := p.length
	switch {
	case p.length < shortRow && p.rows > p.length:
		p, width = plane{p.length, p.rows, p.dstStep, p.srcStep, p.dstPitch, p.srcPitch}, stripWidth
	case p.srcPitch == 1 && p.srcStep > 1:
		width = stripWidth
	}
	for start := 0; start < p.length; start += width {
		length, to, from := min(width, p.length-start), to+start*p.dstStep, from+start*p.srcStep
		for range p.rows {
			copyRow(dst, src, to, from, length, p.dstStep, p.srcStep)
			to, from = to+p.dstPitch, from+p.srcPitch
		}
	}
}

func copyRow[E bitPattern](dst, src []E, to, from, length, dstStep, srcStep int) {
	switch {
	case dstStep != 1:
		for range length {
			dst[to] = src[from]
			to, from = to+dstStep, from+srcStep
		}
	case srcStep == 1:
		copy(dst[to:to+length], src[from:])
	case srcStep == 0:
		fillRow(dst[to:to+length], src[from])
	default:
		row := dst[to : to+length]
		for i := range row {
			row[i] = src[from]
			from += srcStep
		}
	}
}

// fillRow writes a few elements, and then doubles them, since copy moves whole vectors.
func fillRow[E bitPattern](row []E, element E) {
	filled := min(len(row), 2*shortRow)
	for i := range filled {
		row[i] = element
	}
	for filled < len(row) {
		filled += copy(row[filled:], row[:filled])
	}
}
