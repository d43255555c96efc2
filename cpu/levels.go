package cpu

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// opCenter makes levels of codes and their zero point, in a pairing. Levels are what integer
// products read, and what lies between coded operators: their padding is 0, and they need no widening.
const opCenter graph.Op = "cpu.Center"

const pairingAttr = "pairing"

// pairing says that the last axis is groups of some depth. Products take levels in pairs, so a 0
// follows each group of an odd depth.
type pairing struct{ groups, depth int }

func (p pairing) pads() bool  { return p.depth%2 == 1 }
func (p pairing) padded() int { return roundUp(p.depth, 2) }

// resized returns a shape whose groups have another depth.
func (p pairing) resized(shape graph.Shape, from, to int) (graph.Shape, error) {
	last := len(shape) - 1
	if last < 0 || shape[last].Differs(graph.Fixed(p.groups*from)) {
		return nil, fmt.Errorf("the weights are for a depth of %d, which the input %v lacks", p.groups*p.depth, shape)
	}
	return append(slices.Clone(shape[:last]), graph.Fixed(p.groups*to)), nil
}

var centerOp = ops.Op{
	Name: opCenter, T: ops.Bytes | 1<<tensor.Int16, Inputs: []ops.Input{{Name: "codes"}, {Name: "zero_point", Optional: true}},
	Build: func(n *ops.Node) ops.Operator {
		layout := graph.ReadAttr(n.AttrReader, pairingAttr, "a pairing", pairing{})
		return ops.Operator{Types: []tensor.Type{tensor.Int16}, Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
			if !layout.pads() {
				return []graph.Shape{in[0].Shape}, nil
			}
			shape, err := layout.resized(in[0].Shape, layout.depth, layout.padded())
			return []graph.Shape{shape}, err
		}}
	},
}

func buildCenter(s site) (*kernel.Kernel, error) {
	layout, set := s.node.Attrs[pairingAttr].(pairing), s.set
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		depth, padded, cycles := 1, 1, 0.2
		if layout.pads() {
			depth, padded, cycles = layout.depth, layout.padded(), 2+0.4*float64(layout.depth)
		}
		return kernel.Work{Launch: spread(in[0].Shape.Count()/depth, cycles, func(c *kernel.Context, _, first, end int) {
			conversion := isa.Conversion{
				Rows: 1, Cols: (end - first) * depth, Unscaled: true,
				Dst: elementsOf(c.Outputs[0], first*padded, 0), Src: elementsOf(c.Inputs[0], first*depth, 0),
			}
			if zero := c.Input(1); zero != nil {
				conversion.From.Zero = codeAt(zero, 0)
			}
			if set.Convert(conversion); layout.pads() {
				padGroups(c.Outputs[0].Data[first*padded*levelSize:end*padded*levelSize], depth*levelSize)
			}
		})}
	}), nil
}

const levelSize = 2

// padGroups spreads the groups of so many bytes, which lie together at the start of levels, over all of
// it, with a level of 0 after each. Those of grey and of colour images move as single words.
func padGroups(levels []byte, size int) {
	groups := len(levels) / (size + levelSize)
	switch size {
	case levelSize:
		from, to := tensor.As[uint16](levels)[:groups], tensor.As[uint32](levels)[:groups]
		for i := groups - 1; i >= 0; i-- {
			to[i] = uint32(from[i])
		}
	case 3 * levelSize:
		to := tensor.As[uint64](levels)
		for i := len(to) - 1; i >= 0; i-- {
			to[i] = binary.LittleEndian.Uint64(levels[6*i:6*i+8:6*i+8]) & (1<<48 - 1)
		}
	default:
		for i := groups - 1; i >= 0; i-- {
			to := levels[i*(size+levelSize):]
			copy(to[:size], levels[i*size:])
			to[size], to[size+1] = 0, 0
		}
	}
}

// codeAt returns an element of a tensor of 8-bit codes.
func codeAt(t *tensor.Tensor, i int) int32 {
	if t.Type == tensor.Int8 {
		return int32(int8(t.Data[i]))
	}
	return int32(t.Data[i])
}

// codingOf returns the coding of all the codes of a type.
func codingOf(t tensor.Type, scale float32, zero int32) isa.Coding {
	lowest, highest := ops.CodeRange(t)
	return isa.Coding{Zero: zero, Scale: scale, Levels: isa.Range{Min: float32(lowest) - float32(zero), Max: float32(highest) - float32(zero)}}
}

// rangePiece is how many elements of a DynamicQuantizeLinear have their range found at a time.
const rangePiece = 16 << 10

func buildDynamicQuantize(s site) (*kernel.Kernel, error) {
	set := s.set
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		count := in[0].Shape.Count()
		pieces := ceilDiv(count, rangePiece)
		var common scratch
		bounds, coding := reserve[float32](&common, 2*pieces), reserve[isa.Coding](&common, 1)
		measure := spread(pieces, rangePiece/8, func(c *kernel.Context, _, first, end int) {
			for i := first; i < end; i++ {
				r, own := set.Extremes(floats(c.Inputs[0])[i*rangePiece:min(count, (i+1)*rangePiece)]), bounds.in(c.Scratch())[2*i:]
				own[0], own[1] = r.Min, r.Max
			}
		})
		choose := func(c *kernel.Context) error {
			r := set.Extremes(bounds.in(c.Scratch()))
			scale, zero := ops.SpreadCodes(r.Min, r.Max)
			coding.in(c.Scratch())[0] = codingOf(tensor.Uint8, scale, int32(zero))
			if len(c.Outputs) > 1 {
				floats(c.Outputs[1])[0] = scale
			}
			if len(c.Outputs) > 2 {
				c.Outputs[2].Data[0] = zero
			}
			return nil
		}
		encode := spread(count, recodeCycles, func(c *kernel.Context, _, first, end int) {
			set.Convert(isa.Conversion{
				Rows: 1, Cols: end - first, Dst: elementsOf(c.Outputs[0], first, 0), Src: elementsOf(c.Inputs[0], first, 0), To: coding.in(c.Scratch())[0],
			})
		})
		return kernel.Work{Scratch: common.size, Launch: then(then(measure, choose), encode)}
	}), nil
}
