package optimize

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// storedWeights returns the quantization of a value that is a DequantizeLinear of constants which a
// product or a Gather may read as they are: weights of at most 8 bits, or an int32 bias. Folding
// passes over such a node, since only its consumers can tell.
func storedWeights(v *graph.Value) *quantization {
	q := dequantized(v)
	if q == nil || slices.ContainsFunc(q.node.Inputs, func(in *graph.Value) bool { return in.Const == nil }) {
		return nil
	}
	if t := q.codes.Type; t == tensor.Int32 || ops.LowBits.Has(t) && len(q.codes.Shape) > 1 {
		return q
	}
	return nil
}

// beforeWidening returns the halves that widening has made v of, or else v.
func beforeWidening(v *graph.Value) *graph.Value {
	if n := v.From("Cast"); isImplicitCast(n) && v.Type == tensor.Float32 && ops.Halves.Has(n.Inputs[0].Type) {
		return n.Inputs[0]
	}
	return v
}

// widenWeights folds the storedWeights of a node that no other rule has a use for. A cast that
// widening put between the two is folded with them.
func (f *folder) widenWeights(p *graph.Patch, n *graph.Node) []*graph.Value {
	if beforeWidening(n.Outputs[0]) != n.Outputs[0] {
		return nil
	}
	inputs := slices.Clone(n.Inputs)
	for i, v := range n.Inputs {
		if storedWeights(beforeWidening(v)) != nil {
			inputs[i] = f.folded(p, v)
		}
	}
	if slices.Equal(inputs, n.Inputs) {
		return nil
	}
	return p.Copy(n, n.Attrs, inputs...)
}

// folded returns the constant that a value is, through however many nodes, or the value itself if
// there is no room.
func (f *folder) folded(p *graph.Patch, v *graph.Value) *graph.Value {
	if v.Const == nil && f.widened[v] == nil {
		n := *v.Producer
		n.Inputs = slices.Concat(only(f.folded(p, n.Inputs[0])), n.Inputs[1:])
		if outputs := f.evaluate(p, &n); outputs != nil {
			f.widened[v] = outputs[0]
		}
	}
	return cmp.Or(f.widened[v], v)
}

// gatherCodes makes one operator of a Gather from storedWeights, which widens only what it gathers.
// Its result has the type of the scale.
func gatherCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	q := storedWeights(n.Input(0))
	if n.Op != "Gather" || q == nil || !ops.LowBits.Has(q.codes.Type) || q.real.Type != q.scale.Type {
		return nil
	}
	zero := q.zero
	if zero == nil && q.codes.Type == tensor.Uint8 { // The operator would take it to be 128.
		zero = p.Add("Expand", nil, graph.Number(tensor.Uint8, 0), graph.Ints(q.scale.Const.Shape...))
	}
	return only(p.Add(ops.GatherBlockQuantized, graph.Attrs{
		"gather_axis": int64(n.Attrs.Reader().Int("axis", 0)), "quantize_axis": int64(q.Axis), "block_size": int64(q.Block), "bits": int64(8),
	}, q.codes, n.Inputs[1], q.scale, zero))
}

// wholeColumn is what the length of a block is rounded up to, where it holds all of a column.
const wholeColumn = 32

// multiplyByCodes makes MatMulNBits of a MatMul or a Gemm by a matrix of storedWeights in float32.
// Their scales must be for the tensor, for columns, or for blocks of whole bytes within columns.
// Weights that were halves before widening are then not rounded to halves.
func (f *folder) multiplyByCodes(p *graph.Patch, n *graph.Node) []*graph.Value {
	m := matrixProductBy(n)
	if m == nil {
		return nil
	}
	q := storedWeights(beforeWidening(m.b))
	if q == nil || !ops.LowBits.Has(q.codes.Type) || m.b.Type != tensor.Float32 || len(m.b.Shape) != 2 || m.b.Shape.Count().Is(0) {
		return nil
	}
	down, across := matrixAxes(m.b, m.transB)
	codes := q.codes.Const
	depth, columns, bits := codes.Shape[down], codes.Shape[across], codes.Type.Bits()
	block, scale := (depth+wholeColumn-1)/wholeColumn*wholeColumn, expand.Cast(p, q.scale, tensor.Float32)
	switch {
	case q.perTensor() || q.perAxis(across):
		scale = p.Add("Expand", nil, column(p, scale, 2), graph.Ints(columns, 1))
	case q.Axis == down && q.Block > 0 && min(q.Block, block)*bits%8 == 0:
		block, scale = min(q.Block, block), oriented(p, scale, !m.transB)
	default:
		return nil
	}
	blocks := (depth + block - 1) / block
	weights := f.byColumns(p, codes, across, tensor.Shape{columns, blocks, block * bits / 8}, depth)

	// Signed codes are stored from the middle of their range, which is also the default zero point.
	var zeros *graph.Value
	if lowest, _ := ops.CodeRange(codes.Type); lowest == 0 || !q.centered() {
		zero := graph.Number(codes.Type, 0)
		if q.zero != nil {
			zero = q.zero
		}
		if zeros = f.byColumns(p, zero.Const, across, tensor.Shape{columns, (blocks*bits + 7) / 8}, blocks); zeros == nil {
			return nil
		}
	}
	if weights == nil {
		return nil
	}
	attrs := graph.Attrs{"K": int64(depth), "N": int64(columns), "bits": int64(bits), "block_size": int64(block)}
	return m.finish(p, p.Add(ops.MatMulNBits, attrs, oriented(p, m.a, m.transA), weights, scale, zeros))
}

// byColumns packs codes as MatMulNBits has them: unsigned, and a column of the given length at the
// start of each row of a uint8 constant. The codes are a matrix whose columns lie along an axis, a
// vector with one for each column, or one for all. It returns nil if folding has no room.
func (f *folder) byColumns(p *graph.Patch, codes *tensor.Tensor, across int, shape tensor.Shape, length int) *graph.Value {
	f.earn(codes)
	data, err := f.alloc(shape.Count())
	if err != nil {
		failUnlessFull(p, err)
		return nil
	}
	clear(data)
	var step, columnStep int
	switch {
	case codes.Shape.Count() == 1:
	case len(codes.Shape) == 1:
		columnStep = 1
	default:
		strides := codes.Shape.Strides()
		step, columnStep = strides[1-across], strides[across]
	}
	lowest, _ := ops.CodeRange(codes.Type)
	packed, pitch := &tensor.Tensor{Type: codes.Type, Data: data}, shape[1:].Count()*8/codes.Type.Bits()
	const together = 16 // columns, which share the cache lines that are read
	for first := 0; first < shape[0]; first += together {
		for i := range length {
			for j := first; j < min(first+together, shape[0]); j++ {
				tensor.SetCode(packed, j*pitch+i, tensor.Code(codes, i*step+j*columnStep)^uint16(-lowest))
			}
		}
	}
	result := tensor.Of(shape, data)
	f.see(result)
	return graph.Constant(result)
}
