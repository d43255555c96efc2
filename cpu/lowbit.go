package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// The inputs of a MatMulNBits, after inLeft and inRight.
const (
	inBlockScales = inRight + 1 + iota
	inBlockZeros
	inBlockGroups
	inBlockBias
)

const wordBits = 8 * floatSize

// lowBitProduct is a MatMulNBits. Very few rows wait only for memory, and so read the codes. More
// share a panel at a time of the floats that those stand for.
type lowBitProduct struct {
	set         isa.Set
	layout      isa.CodePanels // without its data
	depth, cols int
}

func buildLowBits(s site) (_ *kernel.Kernel, err error) {
	attrs, n := s.node.Attrs.Reader(), s.node
	bits, block := attrs.Int("bits", 4), attrs.Int("block_size", 0)
	q := &lowBitProduct{set: s.set, depth: attrs.Int("K", 0), cols: attrs.Int("N", 0)}
	q.layout = isa.CodePanels{Bits: bits, Blocks: ceilDiv(q.depth, block), BlockWords: block * bits / wordBits}
	if q.depth*q.cols == 0 || block*bits%wordBits != 0 || n.Input(inBlockGroups) != nil || !n.Outputs[0].Ranked ||
		slices.ContainsFunc(n.Inputs[inRight:min(len(n.Inputs), inBlockGroups)], func(v *graph.Value) bool { return v != nil && v.Const == nil }) {
		return nil, nil
	}
	base := product{tuned: s.tuned, groups: 1}
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		p := base.ofStacks(in[inLeft].Shape, tensor.Shape{q.depth, q.cols}, out[0])
		p.multiply, p.spareSize = q.multiplyUnpacked, q.layout.Depth()*isa.TileCols*floatSize
		p.rowFloats /= 2 // Each block unpacks the panels again, so it takes more of the cache.
		if p.rows <= isa.FewRows && q.layout.Depth() == q.depth {
			p.multiply, p.spareSize = q.multiplyCodes, isa.FewRows*codeCols*floatSize
		}
		return p.work()
	})
	k.Packed = map[int][]byte{}
	if k.Packed[inRight], err = s.packConstant(n.Inputs[inRight].Const, q.byColumns(q.layout.BlockWords), 1, 0); err != nil {
		return nil, err
	}
	if k.Packed[inBlockScales], err = s.packConstant(n.Inputs[inBlockScales].Const, q.byColumns(1), 1, 0); err != nil {
		return nil, err
	}
	if zeros := n.Input(inBlockZeros); zeros != nil {
		k.Packed[inBlockZeros], err = q.packZeros(s.store, zeros.Const)
	}
	return k, err
}

// byColumns returns the layout of an input that has so many words for each block.
func (q *lowBitProduct) byColumns(words int) factor {
	return factor{taps: 1, depth: q.layout.Blocks * words, cols: q.cols, depthStep: 1, colStep: q.layout.Blocks * words}
}

// packZeros returns zero points as panels of floats. They are floats, or codes in whole bytes for each column.
func (q *lowBitProduct) packZeros(store *weights.Store, source *tensor.Tensor) ([]byte, error) {
	f, bits := q.byColumns(1), q.layout.Bits
	recipe := weights.Recipe{Name: fmt.Sprint("block zeros", isa.TileCols, f, bits), Version: 1}
	return store.Prepare(source, recipe, f.panels()*f.panelSize()*floatSize, func(dst []byte) {
		var zero [1]float64
		for col := range f.cols {
			column := tensor.As[float32](dst)[col/isa.TileCols*f.panelSize()+col%isa.TileCols:]
			for block := range f.depth {
				if source.Type == tensor.Uint8 {
					zero[0] = float64(int(source.Data[col*ceilDiv(f.depth*bits, 8)+block*bits/8]) >> (block * bits % 8) & (1<<bits - 1))
				} else {
					tensor.Load(zero[:], source, col*f.depth+block, 1)
				}
				column[block*isa.TileCols] = float32(zero[0])
			}
		}
	})
}

// from returns the weights from a panel on.
func (q *lowBitProduct) from(c *kernel.Context, panel int) isa.CodePanels {
	w, first := q.layout, panel*q.layout.Blocks*isa.TileCols
	w.Codes, w.Scales = floats(c.Inputs[inRight])[first*w.BlockWords:], floats(c.Inputs[inBlockScales])[first:]
	if zeros := c.Input(inBlockZeros); zeros != nil {
		w.Zeros = floats(zeros)[first:]
	}
	return w
}

func (q *lowBitProduct) multiplyUnpacked(c *kernel.Context, memory []byte, left isa.Left, a area, panels interval) {
	spare := tensor.As[float32](memory)
	block := isa.Product{Rows: a.rows, Left: left, Right: isa.Panels{Data: spare}, Scale: 1, Clamp: isa.Unbounded}
	for panel := panels.first; panel < panels.end; panel++ {
		col := panel * isa.TileCols
		block.Cols, block.Out = min(isa.TileCols, q.cols-col), isa.Matrix{Data: floats(c.Outputs[0])[a.first+col:], Stride: a.stride}
		if bias := c.Input(inBlockBias); bias != nil {
			block.Bias = floats(bias)[col:]
		}
		q.set.UnpackPanel(spare, q.from(c, panel))
		q.set.Multiply(block)
	}
}

// codeCols is how many columns are multiplied straight from their codes in one call.
const codeCols = 16 * isa.TileCols

func (q *lowBitProduct) multiplyCodes(c *kernel.Context, memory []byte, left isa.Left, a area, panels interval) {
	sums, end := isa.Matrix{Data: tensor.As[float32](memory), Stride: codeCols}, min(q.cols, panels.end*isa.TileCols)
	for col := panels.first * isa.TileCols; col < end; col += codeCols {
		cols, out := min(codeCols, end-col), isa.Matrix{Data: floats(c.Outputs[0])[a.first+col:], Stride: a.stride}
		q.set.MultiplyCodes(sums, isa.Matrix{Data: left.Data, Stride: left.Stride}, a.rows, ceilDiv(cols, isa.TileCols), q.from(c, col/isa.TileCols))
		if bias := c.Input(inBlockBias); bias != nil {
			q.set.Combine(isa.Add, out, sums, isa.Matrix{Data: floats(bias)[col:]}, a.rows, cols)
		} else {
			q.set.Map(isa.Function{Kind: isa.Copy}, out, sums, a.rows, cols)
		}
	}
}
