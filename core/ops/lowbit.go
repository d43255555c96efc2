package ops

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// The operators that read quantized weights as they are stored, and widen a chunk at a time.
func init() { register(matMulNBits, gatherBlockQuantized) }

// The names of those operators, which the optimizer also makes of standard ones.
const (
	MatMulNBits          graph.Op = "com.microsoft.MatMulNBits"
	GatherBlockQuantized graph.Op = "com.microsoft.GatherBlockQuantized"
)

// LowBits is the integers that those operators take for weights.
const LowBits = Bytes | Packed&^AllFloats

const uint8s Types = 1 << tensor.Uint8

// packing is the unsigned type of the codes that lie in the bytes of a uint8 tensor, along its last axis.
type packing struct{ codes tensor.Type }

func readPacking(n *Node) packing {
	bits := n.Int("bits", 4)
	codes, known := map[int]tensor.Type{2: tensor.Uint2, 4: tensor.Uint4, 8: tensor.Uint8}[bits]
	if !known {
		n.Fail(graph.Unsupportedf(`attribute "bits" is %d, expected 2, 4 or 8`, bits))
	}
	return packing{cmp.Or(codes, tensor.Uint8)}
}

func (p packing) perByte() int { return 8 / p.codes.Bits() }

// unpack returns the same bytes as a tensor of codes.
func (p packing) unpack(t *tensor.Tensor) *tensor.Tensor {
	shape := slices.Clone(t.Shape)
	if len(shape) > 0 {
		shape[len(shape)-1] *= p.perByte()
	}
	return &tensor.Tensor{Type: p.codes, Shape: shape, Data: t.Data}
}

// zeroPoints unpacks those that are bytes. The default is the middle of the range.
func (p packing) zeroPoints(t *tensor.Tensor) *tensor.Tensor {
	switch {
	case t == nil:
		return tensor.Scalar(uint8(1) << (p.codes.Bits() - 1))
	case t.Type == tensor.Uint8:
		return p.unpack(t)
	}
	return t
}

// The positions of the inputs of MatMulNBits.
const (
	nbitsA = iota
	nbitsB
	nbitsScales
	nbitsZeros
	nbitsGroups
	nbitsBias
)

var nbitsInputs = []Input{
	{Name: "A"}, {Name: "B", Types: uint8s}, {Name: "scales"},
	{Name: "zero_points", Types: uint8s | realTypes, Optional: true},
	{Name: "g_idx", Types: 1 << tensor.Int32, Optional: true},
	{Name: "bias", Optional: true},
}

// matMulNBits multiplies by a matrix of K rows and N columns, of which B holds column after column,
// each in whole blocks. A block may be of any whole number of bytes.
var matMulNBits = Op{
	Name: MatMulNBits, Since: 1, T: Float32s, Inputs: nbitsInputs,
	Build: func(n *Node) Operator {
		n.Require("K", "N", "block_size")
		n.Ignore("accuracy_level") // It only permits a kernel to be less exact.
		m := blockedProduct{readPacking(n), n.Int("K", 0), n.Int("N", 0), n.Int("block_size", 0)}
		if min(m.depth, m.columns) < 0 || max(m.depth, m.columns, m.block) > math.MaxInt32 || m.block < 1 || m.block%m.perByte() != 0 {
			n.Failf("K, N and block_size are %d, %d and %d, expected sizes, and blocks of whole bytes", m.depth, m.columns, m.block)
		}
		return Operator{Shape: m.shape, Run: m.run}
	},
}

type blockedProduct struct {
	packing
	depth, columns, block int
}

func (m blockedProduct) blocks() int { return (m.depth + m.block - 1) / m.block }

// shape holds the weights only to their counts, since older files have some of them flat.
func (m blockedProduct) shape(in []*graph.Fact) ([]graph.Shape, error) {
	a := in[nbitsA].Shape
	if len(a) == 0 || a[len(a)-1].Differs(graph.Fixed(m.depth)) {
		return nil, fmt.Errorf("cannot multiply %v by [%d, %d]", a, m.depth, m.columns)
	}
	zeros, groups := m.blocks(), m.depth
	if zero := optional(in, nbitsZeros); zero != nil && zero.Type == tensor.Uint8 {
		zeros = (zeros + m.perByte() - 1) / m.perByte()
	}
	if padded, group := m.blocks()*m.block, optional(in, nbitsGroups); group != nil && group.Shape.Count().Is(padded) {
		groups = padded
	}
	for i, want := range []tensor.Shape{
		nbitsB:      {m.columns, m.blocks(), m.block / m.perByte()},
		nbitsScales: {m.columns, m.blocks()},
		nbitsZeros:  {m.columns, zeros},
		nbitsGroups: {groups},
		nbitsBias:   {m.columns},
	} {
		if fact := optional(in, i); i != nbitsA && fact != nil && fact.Shape.Count().Differs(graph.ShapeOf(want).Count()) {
			return nil, fmt.Errorf("input %s has shape %v, expected %v", nbitsInputs[i].Name, fact.Shape, want)
		}
	}
	return one(append(slices.Clone(a[:len(a)-1]), graph.Fixed(m.columns)))
}

// weights returns B as a tensor that has a row for each column of the product.
func (m blockedProduct) weights(c *kernel.Context) (*quantized, error) {
	byColumn := func(i int) *tensor.Tensor {
		t := c.Input(i)
		if t == nil {
			return nil
		}
		return t.Reshaped(tensor.Shape{m.columns, t.Shape.Count() / m.columns})
	}
	w := Granularity{1, m.block}.quantized(m.unpack(byColumn(nbitsB)), byColumn(nbitsScales), m.zeroPoints(byColumn(nbitsZeros)))
	if t := c.Input(nbitsGroups); t != nil {
		groups := tensor.Elements[int32](t)[:m.depth]
		if i := slices.IndexFunc(groups, func(group int32) bool { return group < 0 || int(group) >= m.blocks() }); i >= 0 {
			return nil, fmt.Errorf("g_idx holds %d, which is out of range for %d blocks", groups[i], m.blocks())
		}
		w.scale.groups, w.zero.groups = groups, groups
	}
	return w, nil
}

// run makes the transposed result, a strip at a time, so that all its rows share each widened weight.
func (m blockedProduct) run(c *kernel.Context) error {
	w, err := m.weights(c)
	if err != nil {
		return err
	}
	a, y := tensor.Elements[float32](c.Inputs[nbitsA]), tensor.Elements[float32](c.Outputs[0])
	inStrips(c, m.columns, len(y)/m.columns, m.depth, func(s strip) {
		column, firstRow := s.row, s.column
		var sums, buffer [chunk]float64
		for k := 0; k < m.depth; k += chunk {
			weights := buffer[:min(chunk, m.depth-k)]
			w.load(weights, column*w.codes.Shape[1]+k)
			roundTo(tensor.Float32, weights)
			addProduct(sums[:s.length], len(weights), matrix[float64]{elements: weights, across: 1}, matrix[float32]{a, firstRow*m.depth + k, 1, m.depth})
		}
		var bias float64
		if t := c.Input(nbitsBias); t != nil {
			bias = float64(tensor.Elements[float32](t)[column])
		}
		for i, sum := range sums[:s.length] {
			y[(firstRow+i)*m.columns+column] = float32(sum + bias)
		}
	})
	return nil
}

// gatherBlockQuantized is a Gather from a DequantizeLinear, of any granularity. Only uint8 data is
// read otherwise: as a packing.
var gatherBlockQuantized = Op{
	Name: GatherBlockQuantized, Since: 1, T: LowBits,
	Inputs: []Input{{Name: "data"}, {Name: "indices", Types: Indices}, {Name: "scales", Types: realTypes}, {Name: "zero_points", Optional: true}},
	Build: func(n *Node) Operator {
		g := quantizedGather{readGranularity(n.AttrReader, "quantize_axis", 128), readPacking(n), n.Int("gather_axis", 0)}
		return Operator{Types: []tensor.Type{n.Inputs[2]}, Shape: g.shape, Run: g.run}
	},
}

type quantizedGather struct {
	Granularity
	packing
	gatherAxis int
}

func (g quantizedGather) shape(in []*graph.Fact) ([]graph.Shape, error) {
	data, zero := slices.Clone(in[0].Shape), optional(in, 3)
	axis, err := Axis(g.gatherAxis, len(data))
	if err != nil {
		return nil, err
	}
	if last := len(data) - 1; in[0].Type == tensor.Uint8 && g.perByte() > 1 {
		if position(g.Axis, len(data)) != last || g.Block == 0 {
			return nil, fmt.Errorf("codes of %d bits in uint8 must be in blocks along the last axis", g.codes.Bits())
		}
		data[last] = data[last].Mul(graph.Fixed(g.perByte()))
		want := append(slices.Clone(data[:last]), data[last].CeilDiv(g.Block).CeilDiv(g.perByte()))
		if zero != nil && zero.Shape.Differs(want) {
			return nil, fmt.Errorf("the zero point has shape %v, expected %v", zero.Shape, want)
		}
		zero = nil
	}
	return []graph.Shape{slices.Concat(data[:axis], in[1].Shape, data[axis+1:])}, g.check(data, in[2], zero)
}

func (g quantizedGather) run(c *kernel.Context) error {
	data, indices, zero := c.Inputs[0], c.Inputs[1], c.Input(3)
	if data.Type == tensor.Uint8 {
		data, zero = g.unpack(data), g.zeroPoints(zero)
	}
	table, axis, count := g.quantized(data, c.Inputs[2], zero), position(g.gatherAxis, len(data.Shape)), indices.Shape.Count()
	outer, along, inner := Around(data.Shape, axis)
	var buffer [chunk]float64
	for row := 0; row < outer*count && !c.Stopped(); row++ {
		var index [1]int64
		tensor.Load(index[:], indices, row%count, 1)
		if err := resolveIndices(index[:], data.Shape, axis); err != nil {
			return err
		}
		for i := 0; i < inner; i += chunk {
			elements := buffer[:min(chunk, inner-i)]
			table.load(elements, (row/count*along+int(index[0]))*inner+i)
			tensor.Store(c.Outputs[0], row*inner+i, elements)
		}
	}
	return nil
}
