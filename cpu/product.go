package cpu

import (
	"cmp"
	"unsafe"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// product is some matrix products of one size, which is what both a MatMul and a convolution are.
//
// Each is cut into blocks. The rows of a block stay in the second-level cache while its panels of
// the right operand pass through.
type product struct {
	*tuned
	fusion
	count, rows int
	// The columns are in groups, each with a right operand of its own, and left rows that lie
	// groupStep further on than those of the group before.
	groups, groupStep int
	right             factor // of one group
	// packed says that the right operand comes as panels, which all the products share. If not, a
	// block packs each panel as it comes to it.
	packed bool
	// unpack, if set, makes such a panel from a right operand that was packed in some other way.
	unpack func(dst, src []float32, group, panel int)
	// multiply, if set, computes some panels of an area in its own way, with so many bytes for itself.
	multiply  func(c *kernel.Context, memory []byte, left isa.Left, rows area, panels interval)
	spareSize int
	mostRows  int  // of a block, if that is fewer than the cache allows
	wide      bool // a block costs too much to have fewer than a group of panels
	// finishCycles is what a row of a panel takes once it is summed, if that is more than a store.
	finishCycles float64

	// left returns some rows of a product's left operand. It is given a table of tableTaps, if any.
	left      func(c *kernel.Context, t table, index, firstRow, rows int) isa.Left
	tableTaps int
	zeros     int // how many the table needs
	// rowFloats is about how many elements of the left operand each further row brings in.
	rowFloats int
	// locate returns where a product starts in the right operand and the output.
	locate    func(index int) (right, out int)
	outStride int
}

// table is the Table of an isa.Left.
type table struct {
	entries []uintptr
	zeros   []float32 // for a piece that lies in the padding
}

// piece returns the address of some elements, having checked that they are there.
func piece(elements []float32, offset, length int) uintptr {
	return uintptr(unsafe.Pointer(unsafe.SliceData(elements[offset : offset+length : len(elements)])))
}

const (
	blockFloats    = 40 << 10 // of the left operand: a third of a small second-level cache
	minBlockRows   = 6 * isa.TileRows
	maxBlockRows   = 32 * isa.TileRows
	tasksPerThread = 8 // so that a slow thread holds up little
	sumsPerCycle   = 16
)

// keepsRows reports whether each thread is to take whole rows, since it can keep all the weights in
// its cache. It then reads what it wrote in the layer before, and no line passes between cores.
func (p *product) keepsRows() bool {
	return p.count == 1 && p.groups*p.right.panels()*p.right.panelSize() <= cachedFloats && p.rows >= 2*isa.TileRows*p.threads
}

// cut chooses the blocks.
func (p *product) cut() (rows, panels partition) {
	most := min(cmp.Or(p.mostRows, maxBlockRows), max(minBlockRows, blockFloats/max(p.rowFloats, 1)))
	rows = partitionOf(p.rows, isa.TileRows, ceilDiv(p.rows, most))
	panels = partitionOf(p.groups*p.right.panels(), 1, 1)
	if (p.rows <= isa.FewRows || p.wide) && p.groups == 1 {
		panels.grain = isa.PanelGroup
	}
	switch wanted := ceilDiv(tasksPerThread*p.threads, p.count); {
	case p.threads == 1 || p.cycles(p.rows, panels.size)*float64(p.count) < 2*shareCycles:
	case p.keepsRows():
		worthwhile := min(p.rows/(2*isa.TileRows), int(p.cycles(p.rows, panels.size)/taskCycles))
		rows = rows.into(roundUp(max(rows.parts, min(worthwhile, wanted)), p.threads))
	default:
		// Threads that share rows read them all, and those that share panels read all the weights.
		if p.rows > panels.size*isa.TileCols {
			rows = rows.into(max(rows.parts, min(ceilDiv(p.rows, minBlockRows), wanted)))
		}
		panels = panels.into(ceilDiv(wanted, rows.parts))
		rows = rows.into(max(rows.parts, min(ceilDiv(p.rows, minBlockRows), ceilDiv(wanted, panels.parts))))
	}
	return rows, panels
}

// cycles returns about how long a block takes.
func (p *product) cycles(rows, panels int) float64 {
	return float64(panels) * (float64(max(rows, isa.FewRows))*float64(p.right.panelSize())/sumsPerCycle + float64(rows)*p.finishCycles)
}

func (p *product) work() kernel.Work {
	rows, panels := p.cut()
	var own scratch
	entries, zeros := reserve[uintptr](&own, rows.most()*p.tableTaps), reserve[float32](&own, p.zeros)
	var spare array[float32]
	if p.multiply != nil {
		spare = reserve[float32](&own, p.spareSize/floatSize)
	} else if !p.packed {
		spare = reserve[float32](&own, p.right.panelSize())
	}
	work := kernel.Work{WorkerScratch: own.size}
	// Neighbouring blocks go to one thread, so it is the larger operand that threads have apart.
	byPanels := p.count == 1 && p.rows < panels.size*isa.TileCols && p.threads > 1 && !p.keepsRows()
	work.Launch = spread(p.count*rows.parts*panels.parts, p.cycles(rows.most(), panels.most()), func(c *kernel.Context, worker, first, end int) {
		memory := c.WorkerScratch(worker)
		t := table{entries.in(memory), zeros.in(memory)}
		for block := first; block < end; block++ {
			index, rowPart, panelPart := block/panels.parts/rows.parts, block/panels.parts%rows.parts, block%panels.parts
			if byPanels {
				rowPart, panelPart = block%rows.parts, block/rows.parts
			}
			p.multiplyBlock(c, t, spare.in(memory), index, rows.part(rowPart), panels.part(panelPart))
		}
	})
	return work
}

func (p *product) multiplyBlock(c *kernel.Context, t table, spare []float32, index int, rows, panels interval) {
	rightAt, outAt := p.locate(index)
	outAt += rows.first * p.outStride
	if p.multiply != nil {
		p.multiply(c, bytesOf(spare), p.left(c, t, index, rows.first, rows.size()), area{first: outAt, stride: p.outStride, rows: rows.size()}, panels)
		return
	}
	out, right, bias, residual := floats(c.Outputs[0]), floats(c.Inputs[inRight]), floats(c.Input(inBias)), floats(c.Input(inResidual))
	block := isa.Product{Rows: rows.size(), Left: p.left(c, t, index, rows.first, rows.size()), Scale: p.Scale, Clamp: p.clamp()}
	size, each := p.right.panelSize(), p.right.panels()
	for panel := panels.first; panel < panels.end; panel += ceilDiv(block.Cols, isa.TileCols) {
		group, own := panel/each, panel%each
		block.Cols = min(p.right.cols-own*isa.TileCols, (panels.end-panel)*isa.TileCols)
		if p.packed {
			block.Right = isa.Panels{Data: right[panel*size:], Step: size}
		} else if block.Cols, block.Right.Data = min(block.Cols, isa.TileCols), spare; size > 0 {
			p.packPanel(spare, right[rightAt:], group, own)
		}
		col := group*p.right.cols + own*isa.TileCols
		block.Left.Offset, block.Out = group*p.groupStep, isa.Matrix{Data: out[outAt+col:], Stride: p.outStride}
		if bias != nil {
			block.Bias = bias[col:]
		}
		if residual != nil {
			block.Residual = isa.Matrix{Data: residual[outAt+col:], Stride: p.outStride}
		}
		p.set.Multiply(block)
		p.activate(p.set, block.Out, block.Rows, block.Cols)
	}
}

func (p *product) packPanel(dst, src []float32, group, panel int) {
	if p.unpack != nil {
		p.unpack(dst, src, group, panel)
	} else {
		p.right.pack(p.set, dst, src[group*p.right.cols*p.right.colStep:], panel)
	}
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
