package cpu

import (
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// product is some matrix products of one size, which is what both a MatMul and a convolution are.
//
// Each is cut into blocks. The rows of a block stay in the second-level cache while its panels of
// the right operand pass through, and the next panel is fetched during each.
type product struct {
	*tuned
	fusion
	count, rows int
	right       factor
	// packed says that the right operand comes as panels: of all the products in turn, or of one
	// that they share. If not, a block packs each panel as it comes to it.
	packed bool

	// taps and depth are the pieces in which a row of the left operand is read. Together they make
	// as many elements as the right operand has rows.
	taps, depth int
	// rowFloats is about how many elements of the left operand each further row brings in.
	rowFloats int
	// point fills the table for some rows of a product.
	point func(c *kernel.Context, t table, index, firstRow, rows int)
	// locate returns where a product starts in the right operand, the bias and the output.
	locate    func(index int) (right, bias, out int)
	outStride int

	blockRows, blockPanels int
}

// table is the Table of an isa.Strip.
type table struct {
	entries []uintptr
	taps    int
	zeros   []float32 // for a piece that lies in the padding
}

// row returns the entries of a row of the block. Those of its taps are isa.TileRows apart.
func (t table) row(row int) []uintptr {
	return t.entries[row/isa.TileRows*t.taps*isa.TileRows+row%isa.TileRows:]
}

// piece returns the address of some elements, having checked that they are there.
func piece(elements []float32, offset, length int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(elements[offset : offset+length : len(elements)])))
}

const (
	blockFloats    = 40 << 10 // of the left operand: a third of a small second-level cache
	maxBlockRows   = 32 * isa.TileRows
	tasksPerThread = 8 // so that a slow thread holds up little
	sumsPerCycle   = 16
)

// cut chooses the blocks.
func (p *product) cut() {
	rowBlocks := ceilDiv(p.rows, min(maxBlockRows, max(4*isa.TileRows, blockFloats/max(p.rowFloats, 1))))
	colBlocks := 1
	if p.threads > 1 {
		wanted := ceilDiv(tasksPerThread*p.threads, p.count)
		colBlocks = min(p.right.panels(), ceilDiv(wanted, rowBlocks))
		rowBlocks = max(rowBlocks, min(ceilDiv(p.rows, 4*isa.TileRows), ceilDiv(wanted, colBlocks)))
	}
	p.blockRows = roundUp(ceilDiv(p.rows, rowBlocks), isa.TileRows)
	p.blockPanels = ceilDiv(p.right.panels(), colBlocks)
}

func (p *product) work() kernel.Work {
	p.cut()
	rowBlocks, colBlocks := ceilDiv(p.rows, p.blockRows), ceilDiv(p.right.panels(), p.blockPanels)
	cycles := float64(p.blockRows*p.blockPanels) * float64(p.right.panelSize()) / sumsPerCycle
	tableBytes, zeroBytes := device.Align(p.blockRows*p.taps*8), device.Align(p.depth*floatSize)
	work := kernel.Work{WorkerScratch: tableBytes + zeroBytes}
	if !p.packed {
		work.WorkerScratch += p.right.panelSize() * floatSize
	}
	work.Launch = spread(p.count*rowBlocks*colBlocks, cycles, func(c *kernel.Context, worker, first, end int) {
		scratch := c.WorkerScratch(worker)
		t := table{
			entries: unsafe.Slice((*uintptr)(unsafe.Pointer(unsafe.SliceData(scratch))), p.blockRows*p.taps),
			taps:    p.taps,
			zeros:   tensor.As[float32](scratch[tableBytes:][:zeroBytes]),
		}
		for block := first; block < end; block++ {
			index, row, panel := block/colBlocks/rowBlocks, block/colBlocks%rowBlocks*p.blockRows, block%colBlocks*p.blockPanels
			p.multiplyBlock(c, t, tensor.As[float32](scratch[tableBytes+zeroBytes:]), index, row, panel)
		}
	})
	return work
}

func (p *product) multiplyBlock(c *kernel.Context, t table, spare []float32, index, firstRow, firstPanel int) {
	rows, endPanel := min(p.blockRows, p.rows-firstRow), min(firstPanel+p.blockPanels, p.right.panels())
	p.point(c, t, index, firstRow, rows)
	rightAt, biasAt, outAt := p.locate(index)
	outAt += firstRow * p.outStride
	out, right, bias, residual := floats(c.Outputs[0]), floats(c.Inputs[inRight]), floats(c.Input(inBias)), floats(c.Input(inResidual))

	strip := isa.Strip{Rows: rows, Taps: p.taps, Depth: p.depth, Table: t.entries, Panel: spare, Scale: p.scale, Clamp: p.clamp()}
	for panel := firstPanel; panel < endPanel; panel++ {
		if size := p.right.panelSize(); p.packed {
			at := (index*p.right.panels() + panel) * size % len(right)
			strip.Panel, strip.Next = right[at:], right[(at+size)%len(right):][:size]
		} else if size > 0 {
			p.right.pack(p.set, spare, right[rightAt:], panel)
		}
		col := panel * isa.TileCols
		strip.Cols, strip.Out = min(isa.TileCols, p.right.cols-col), isa.Matrix{Data: out[outAt+col:], Stride: p.outStride}
		if bias != nil {
			strip.Bias = bias[biasAt+col:]
		}
		if residual != nil {
			strip.Residual = residual[outAt+col:]
		}
		p.set.Multiply(strip)
	}
	col := firstPanel * isa.TileCols
	p.activate(p.set, isa.Matrix{Data: out[outAt+col:], Stride: p.outStride}, rows, min(endPanel*isa.TileCols, p.right.cols)-col)
}

// productKernel returns a kernel that tiles as given, and has the traits of every product.
func (s site) productKernel(packed []byte, tile func(in []*tensor.Tensor, out tensor.Shape) kernel.Work) *kernel.Kernel {
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work { return tile(in, out[0]) })
	k.InPlace = []int{inResidual}
	if packed != nil {
		k.Packed = map[int][]byte{inRight: packed}
	}
	return k
}
