package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// sumFloats is how many sums of an integer product wait for their recoding at a time.
const sumFloats = 16 * isa.TileCols * minBlockRows

// integerProduct is a product of levels, which is cut and read as one of floats with half the depth.
type integerProduct struct {
	recoding
	set    isa.Set
	codes  factor // of one group
	groups int
}

// pairs returns the right operand with a depth that counts pairs.
func (q *integerProduct) pairs() factor {
	return factor{taps: q.codes.taps, depth: ceilDiv(q.codes.depth, 2), cols: q.codes.cols}
}

func (q *integerProduct) panelSize() int { return q.pairs().panelSize() / isa.TileCols * isa.CodeRow }

func buildIntegerMatMul(s site) (*kernel.Kernel, error) {
	codes := stackOf(s.node.Inputs[inRight].Const.Shape, nil).factor()
	return s.integerKernel(codes, 1, func(p product, left, _ tensor.Shape) kernel.Work {
		return p.ofStacks(left, tensor.Shape{p.right.depth, p.right.cols}, append(slices.Clone(left[:len(left)-1]), p.right.cols)).work()
	})
}

func buildIntegerConv(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window, groups := ops.ReadWindow(attrs), attrs.Int("group", 1)
	return s.integerKernel(filters(s.node.Inputs[inRight].Const.Shape, groups), groups, func(p product, left, right tensor.Shape) kernel.Work {
		return p.convolve(imageOf(left, window, right[2:]), p.right)
	})
}

// integerKernel packs the constants of a product. It gives tile the left operand's shape in pairs.
func (s site) integerKernel(codes factor, groups int, tile func(p product, left, right tensor.Shape) kernel.Work) (_ *kernel.Kernel, err error) {
	q := &integerProduct{recodingOf(s.node), s.set, codes, groups}
	base := product{tuned: s.tuned, groups: groups, right: q.pairs(), multiply: q.multiply, spareFloats: sumFloats + recodeFloats}
	// The output is written fastest in long rows, and a panel of int8 is cheap to fetch again.
	base.mostRows = min(maxBlockRows, max(minBlockRows, sumFloats/roundUp(codes.cols, isa.TileCols)/isa.TileRows*isa.TileRows))
	k := s.codedKernel(func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		left := slices.Clone(in[inLeft].Shape)
		left[len(left)-1] /= 2
		return tile(base, left, in[inRight].Shape)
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

// middleCode returns the code of a type that is 0 as an int8.
func middleCode(t tensor.Type) byte {
	lowest, highest := ops.CodeRange(t)
	return byte((lowest + highest + 1) / 2)
}

// pack returns the panels of all the groups, with codes counted from the middle one.
func (q *integerProduct) pack(store *weights.Store, source *tensor.Tensor) ([]byte, error) {
	const row = isa.CodeRow * floatSize
	f, middle, size := q.codes, middleCode(source.Type), q.panelSize()*floatSize
	recipe := weights.Recipe{Name: fmt.Sprint("pairs", isa.TileCols, f, q.groups), Version: 1}
	return store.Prepare(source, recipe, q.groups*f.panels()*size, func(dst []byte) {
		for panel := range q.groups * f.panels() {
			first := panel % f.panels() * isa.TileCols
			src, cols := source.Data[(panel/f.panels()*f.cols+first)*f.colStep:], min(isa.TileCols, f.cols-first)
			for tap := range f.taps {
				for k := range f.depth {
					to, from := dst[panel*size+(tap*ceilDiv(f.depth, 2)+k/2)*row+k%2:], src[tap*f.tapStep+k*f.depthStep:]
					for col := range cols {
						to[2*col] = from[col*f.colStep] - middle
					}
				}
			}
		}
	})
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

// multiply sums some panels at a time into scratch memory, and recodes them from there.
func (q *integerProduct) multiply(c *kernel.Context, spare []float32, left isa.Left, a area, panels interval) {
	size, each, most := q.panelSize(), q.codes.panels(), sumFloats/roundUp(a.rows, isa.TileRows)/isa.TileCols*isa.TileCols
	block, start := isa.LevelProduct{Rows: a.rows, Left: left}, a.first
	for panel := panels.first; panel < panels.end; panel += ceilDiv(block.Cols, isa.TileCols) {
		group, own := panel/each, panel%each*isa.TileCols
		block.Cols, block.Left.Offset = min(most, q.codes.cols-own, (panels.end-panel)*isa.TileCols), group*ceilDiv(q.codes.depth, 2)
		block.Right = isa.Panels{Data: floats(c.Inputs[inRight])[panel*size:], Step: size}
		block.Sums = isa.Matrix{Data: spare[:sumFloats], Stride: roundUp(block.Cols, isa.TileCols)}
		if zeros := c.Input(inRightZeros); zeros != nil {
			block.Zeros = floats(zeros)[panel*isa.TileCols:]
		}
		q.set.MultiplyLevels(block)
		a.col, a.cols = group*q.codes.cols+own, block.Cols
		a.first = start + a.col
		q.apply(q.set, c, spare[sumFloats:], elementsIn(spare, isa.Int32, block.Sums.Stride), a)
	}
}
