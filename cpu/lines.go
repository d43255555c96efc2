package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// lines is a block whose rows, or else whose columns, each have a figure, such as their sum.
type lines struct {
	set        isa.Set
	rows, cols int
	byRows     bool
}

func (l lines) count() int {
	if l.byRows {
		return l.rows
	}
	return l.cols
}

func (l lines) reduce(r isa.Reduction, figures []float32, src isa.Matrix, scale float32) {
	if l.byRows {
		l.set.ReduceRows(r, figures[:l.rows], src, l.cols, scale)
	} else {
		l.set.ReduceColumns(r, figures[:l.cols], src, l.rows, scale)
	}
}

// combine applies an operator to each element and the figure of its line.
func (l lines) combine(op isa.Operator, dst, src isa.Matrix, figures []float32) {
	operand := isa.Matrix{Data: figures}
	if l.byRows {
		operand.Stride, operand.Repeated = 1, true
	}
	l.set.Combine(op, dst, src, operand, l.rows, l.cols)
}

// threeAxes is a tensor as the elements before some axes, along them, and after them.
type threeAxes struct{ outer, along, inner int }

// blocks cuts a tensor into blocks of about chainBlock elements, of whole lines along its middle axis or
// of pieces of them.
type blocks struct {
	threeAxes
	set            isa.Set
	piece, pieces  int // along a line
	width, columns int // the lines of a block, and the blocks side by side
}

func (a threeAxes) blocks(set isa.Set, piece int) blocks {
	b := blocks{threeAxes: a, set: set, piece: max(1, min(piece, a.along)), pieces: max(1, ceilDiv(a.along, piece))}
	switch {
	case a.inner > 1:
		b.width = min(a.inner, roundUp(ceilDiv(2*chainBlock, b.piece), 4*cacheLineFloats))
		b.columns = ceilDiv(a.inner, b.width)
	case b.pieces > 1:
		b.width, b.columns = 1, 1
	default:
		b.width, b.columns = min(a.outer, ceilDiv(chainBlock, b.piece)), 1
	}
	return b
}

// block is one of those. Its figures are at their place in a tensor that has one for each piece.
type block struct {
	lines
	offset, stride, figure int
}

func (b block) in(elements []float32) isa.Matrix {
	return isa.Matrix{Data: elements[min(b.offset, len(elements)):], Stride: b.stride}
}

// each returns the launch that visits every block, at so many cycles for an element.
func (b blocks) each(cycles float64, visit func(c *kernel.Context, worker int, b block)) launcher {
	const lineCycles = 12
	count := b.outer * b.pieces * b.columns
	if b.inner == 1 {
		count, cycles = ceilDiv(count, b.width), cycles+lineCycles/float64(b.piece)
	}
	return spread(count, cycles*float64(b.piece*b.width), func(c *kernel.Context, worker, first, end int) {
		for i := first; i < end; i++ {
			visit(c, worker, b.at(i))
		}
	})
}

func (b *blocks) at(i int) block {
	piece, col := i/b.columns, i%b.columns*b.width
	if b.inner == 1 {
		piece *= b.width
	}
	outer, start := piece/b.pieces, piece%b.pieces*b.piece
	length, offset := min(b.piece, b.along-start), (outer*b.along+start)*b.inner+col
	if b.inner == 1 {
		return block{lines{b.set, min(b.width, b.outer-outer), length, true}, offset, b.along, piece}
	}
	return block{lines{b.set, length, min(b.width, b.inner-col), false}, offset, b.inner, piece*b.inner + col}
}

// pieces returns blocks in which no lane takes more terms than a float32 sum stays accurate for.
func (a threeAxes) pieces(set isa.Set) blocks {
	if a.inner == 1 {
		return a.blocks(set, 2*chainBlock)
	}
	return a.blocks(set, 128)
}
