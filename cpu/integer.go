package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// sumFloats is how many sums of an integer product wait for their recoding at a time.
const sumFloats = 16 * isa.TileCols * minBlockRows

// The bounds of a block whose levels are worth copying as bytes.
const (
	leastByteCols = 3 * isa.TileCols
	mostBytePairs = 4 * blockFloats
)

// integerProduct is a product of levels, which is cut and read as one of floats with half the depth.
type integerProduct struct {
	recoding
	set               isa.Set
	codes             factor // of one group
	groups            int
	shifted           bool // the weights have zero points
	panels, panelSize int  // of a group

	// A worker's memory.
	sums, recoded, bytes array[float32]
	spills               array[isa.Spill]
}

// pairs returns the right operand with a depth that counts pairs.
func (q *integerProduct) pairs() factor {
	return factor{taps: q.codes.taps, depth: ceilDiv(q.codes.depth, 2), cols: q.codes.cols}
}

func buildIntegerMatMul(s site) (*kernel.Kernel, error) {
	codes := factorOf(lower.StackOf(s.node.Inputs[inRight].Const.Shape, nil))
	q := s.integerProduct(codes, 1)
	return s.integerKernel(q, func(p product, left, _ tensor.Shape) kernel.Work {
		if left[:len(left)-1].Count() == 1 && q.takesSteps() {
			return q.step()
		}
		return p.ofStacks(left, tensor.Shape{p.right.depth, p.right.cols}, append(slices.Clone(left[:len(left)-1]), p.right.cols)).work()
	})
}

func buildIntegerConv(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window, groups := ops.ReadWindow(attrs), attrs.Int("group", 1)
	if tile, ok := s.node.Attrs[tileAttr].(isa.Tile); ok {
		if k, err := buildLevelTiles(s, tile, window); k != nil || err != nil {
			return k, err
		}
	}
	q := s.integerProduct(filters(s.node.Inputs[inRight].Const.Shape, groups), groups)
	return s.integerKernel(q, func(p product, left, right tensor.Shape) kernel.Work {
		m := imageOf(left, window, right[2:])
		if m.isStep() && q.takesSteps() {
			return q.step()
		}
		return p.convolve(m, p.right)
	})
}

func (s site) integerProduct(codes factor, groups int) *integerProduct {
	q := &integerProduct{recoding: recodingOf(s.node), set: s.set, codes: codes, groups: groups, shifted: s.node.Input(inRightZeros) != nil}
	q.panels, q.panelSize = codes.panels(), q.pairs().panelSize()/isa.TileCols*isa.CodeRow
	return q
}

// integerKernel packs the constants of a product. It gives tile the left operand's shape in pairs.
func (s site) integerKernel(q *integerProduct, tile func(p product, left, right tensor.Shape) kernel.Work) (_ *kernel.Kernel, err error) {
	codes := q.codes
	base := product{tuned: s.tuned, groups: q.groups, right: q.pairs(), multiply: q.multiply, wide: true}
	base.finishCycles = isa.TileCols * recodeCycles * float64(2+len(q.steps))
	// The output is written fastest in long rows, and a panel of int8 is cheap to fetch again.
	base.mostRows = min(maxBlockRows, max(minBlockRows, sumFloats/roundUp(codes.cols, isa.TileCols)/isa.TileRows*isa.TileRows))
	var own scratch
	q.sums, q.recoded = reserve[float32](&own, sumFloats), reserve[float32](&own, recodeFloats)
	if pairs := base.mostRows * codes.taps * base.right.depth; !q.shifted && !q.set.NarrowsLevels() && pairs <= mostBytePairs {
		q.bytes, q.spills = reserve[float32](&own, pairs/2), reserve[isa.Spill](&own, isa.MostSpills(pairs))
	}
	base.spareSize = own.size
	k := s.codedKernel(func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		return tile(base, inPairs(in[inLeft].Shape), in[inRight].Shape)
	})
	k.Packed = map[int][]byte{}
	if zeros := s.node.Input(inRightZeros); zeros != nil {
		if k.Packed[inRightZeros], err = q.packZeros(s.store, zeros.Const); err != nil {
			return nil, err
		}
	}
	k.Packed[inRight], err = q.pack(s.store, s.node.Inputs[inRight].Const)
	return k, err
}

// inPairs returns the shape of levels, with a last axis that counts pairs.
func inPairs(levels tensor.Shape) tensor.Shape {
	last := len(levels) - 1
	return append(slices.Clone(levels[:last]), levels[last]/2)
}

// middleCode returns the code of a type that is 0 as an int8.
func middleCode(t tensor.Type) byte {
	lowest, highest := ops.CodeRange(t)
	return byte((lowest + highest + 1) / 2)
}

// pack returns the panels of all the groups.
func (q *integerProduct) pack(store *weights.Store, source *tensor.Tensor) ([]byte, error) {
	f, size := q.codes, q.panelSize*floatSize
	recipe := weights.Recipe{Name: fmt.Sprint("pairs", isa.TileCols, f, q.groups), Version: 1}
	return store.Prepare(source, recipe, q.groups*f.panels()*size, func(dst []byte) {
		for panel := range q.groups * f.panels() {
			f.packPairs(dst[panel*size:], source, panel/f.panels(), panel%f.panels())
		}
	})
}

// packPairs is pack for codes, which it counts from the middle one. After an odd depth the level is 0,
// so the weight may be any. It reads along whichever axis is dense.
func (f factor) packPairs(dst []byte, source *tensor.Tensor, group, panel int) {
	first, rows, flip := panel*isa.TileCols, ceilDiv(f.depth, 2), uint16(middleCode(source.Type))*0x0101
	src, cols := source.Data[(group*f.cols+first)*f.colStep:], min(isa.TileCols, f.cols-first)
	across := f.depth / 2 // the row from which they are packed one by one
	if f.colStep == 1 {
		across = 0
	}
	for tap := range f.taps {
		to, from := tensor.As[uint16](dst)[tap*rows*isa.TileCols:], src[tap*f.tapStep:]
		for col := 0; col < cols && across > 0; col++ {
			pairUp(to[col:], isa.TileCols, from[col*f.colStep:], 2*f.depthStep, f.depthStep, across, flip)
		}
		for row := across; row < rows; row++ {
			pairUp(to[row*isa.TileCols:], 1, from[2*row*f.depthStep:], f.colStep, min(1, f.depth-1-2*row)*f.depthStep, cols, flip)
		}
	}
}

// pairUp joins some evenly spaced codes, each to the one that lies a gap after it. Inlined, its
// loop would not keep its variables in registers.
//
//go:noinline
func pairUp(dst []uint16, dstStep int, src []byte, step, gap, count int, flip uint16) {
	for to, from := 0, 0; count > 0; to, from, count = to+dstStep, from+step, count-1 {
		dst[to] = uint16(src[from+gap])<<8 ^ uint16(src[from]) ^ flip
	}
}

// packZeros returns the zero points likewise, as a pair for each column of the panels.
func (q *integerProduct) packZeros(store *weights.Store, source *tensor.Tensor) ([]byte, error) {
	cols, padded, middle := q.codes.cols, q.codes.panels()*isa.TileCols, middleCode(source.Type)
	recipe := weights.Recipe{Name: fmt.Sprint("paired zeros", padded, cols, q.groups), Version: 1}
	return store.Prepare(source, recipe, q.groups*padded*floatSize, func(dst []byte) {
		for i := range q.groups * cols {
			pair, zero := tensor.As[int16](dst)[2*(i/cols*padded+i%cols):], int16(int8(source.Data[i%len(source.Data)]-middle))
			pair[0], pair[1] = zero, zero
		}
	})
}

// multiply computes some panels of the rows of an area.
func (q *integerProduct) multiply(c *kernel.Context, memory []byte, left isa.Left, a area, panels interval) {
	start := a.first
	for panel := panels.first; panel < panels.end; panel += ceilDiv(a.cols, isa.TileCols) {
		group, own := panel/q.panels, panel%q.panels*isa.TileCols
		a.col, a.cols = group*q.codes.cols+own, min(q.codes.cols-own, (panels.end-panel)*isa.TileCols)
		a.first, left.Offset = start+a.col, group*ceilDiv(q.codes.depth, 2)
		q.multiplyGroup(c, memory, &left, a, panel)
	}
}

// multiplyGroup sums some panels at a time into scratch memory, and recodes them from there. Levels
// that follow a Relu are nearly all small bytes, which multiply faster.
func (q *integerProduct) multiplyGroup(c *kernel.Context, memory []byte, left *isa.Left, a area, panel int) {
	var block isa.LevelProduct
	block.Rows, block.Left, block.Right.Step, block.Sums.Data = a.rows, *left, q.panelSize, q.sums.in(memory)
	zero := c.Inputs[inLeftZero] // The lift is how far it lies above the least code.
	block.Lift = int32(zero.Data[0] + 128 - middleCode(zero.Type))
	var spills []isa.Spill
	if q.bytes.count > 0 && a.rows > isa.FewRows && a.cols >= leastByteCols && left.Depth%isa.ByteGrain == 0 {
		if spills = q.set.PackBytes(q.bytes.in(memory), *left, a.rows, q.spills.in(memory)); spills != nil {
			quads := left.Taps * left.Depth / 2
			block.Left = isa.Dense(isa.Matrix{Data: q.bytes.in(memory), Stride: quads}, quads)
		}
	}
	most := sumFloats / roundUp(a.rows, isa.TileRows) / isa.TileCols
	for rest := a.cols; rest > 0; rest, panel = rest-a.cols, panel+most {
		a.cols = min(rest, most*isa.TileCols)
		block.Cols, block.Sums.Stride = a.cols, roundUp(a.cols, isa.TileCols)
		block.Right.Data = floats(c.Inputs[inRight])[panel*q.panelSize:]
		if zeros := c.Input(inRightZeros); zeros != nil {
			block.Zeros = floats(zeros)[panel*isa.TileCols:]
		}
		if spills != nil {
			q.set.MultiplyBytes(block, spills)
		} else {
			q.set.MultiplyLevels(block)
		}
		q.apply(q.set, c, q.recoded.in(memory), &isa.Elements{Format: isa.Int32, Data: bytesOf(block.Sums.Data), Stride: block.Sums.Stride}, &a)
		a.first, a.col = a.first+a.cols, a.col+a.cols
	}
}
