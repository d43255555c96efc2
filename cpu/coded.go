package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// The coded operators, which read or write quantized values. Each has a recoding, and all but the
// first a portable operator before it.
const (
	opRecode           graph.Op = "cpu.Recode"
	opIntegerMatMul    graph.Op = "cpu.IntegerMatMul"
	opIntegerConv      graph.Op = "cpu.IntegerConv"
	opIntegerDepthwise graph.Op = "cpu.IntegerDepthwise"
	opIntegerMaxPool   graph.Op = "cpu.IntegerMaxPool"
)

var (
	codedOps       = []graph.Op{opRecode, opIntegerMatMul, opIntegerConv, opIntegerDepthwise, opIntegerMaxPool}
	codedPortables = map[graph.Op]graph.Op{opIntegerMatMul: "MatMul", opIntegerConv: "Conv", opIntegerDepthwise: "Conv", opIntegerMaxPool: "MaxPool"}
)

// The inputs of a coded operator, after inLeft and inRight. The left operand of a product is levels.
const (
	inRightZeros = inRight + 1 + iota // absent if all are the middle code
	inLeftZero                        // of the codes that a product's levels stand for
	inSumBias                         // of int32
	inSumScale
	inSumOffset // of float32, for each column
	inOperands  // of the steps
)

// recoding takes elements from one quantization to another, a block at a time: it decodes them,
// takes them through some steps as floats, and encodes them.
type recoding struct {
	from, to isa.Coding
	leftZero int32 // of the codes that a depthwise convolution reads in place of levels
	result   tensor.Type
	unscaled bool // the elements stay integers, and there are no steps
	steps    []step
	operands []operand // of the inputs from inOperands on
}

// operand is how a step reads an input.
type operand struct {
	isa.Coding // unless it is floats
	coverage   coverage
}

// coverage is how an input is broadcast over a result.
type coverage int

const (
	single coverage = iota + 1
	byColumn
	entire
)

// holds reports whether an input is sure to have that coverage.
func (r coverage) holds(in, out *graph.Fact) bool {
	rank := len(in.Shape)
	switch {
	case !in.Ranked || !out.Ranked || rank > len(out.Shape):
		return false
	case r == single:
		return in.Shape.Count().Is(1)
	case r == byColumn:
		return rank > 0 && in.Shape[rank-1].Equal(out.Shape[len(out.Shape)-1]) && in.Shape[:rank-1].Count().Is(1)
	}
	return in.SameShape(out)
}

// coverageOf returns the coverage of an input, or 0 if it has none of them.
func coverageOf(in, out *graph.Fact) coverage {
	for r := single; r <= entire; r++ {
		if r.holds(in, out) {
			return r
		}
	}
	return 0
}

const recodingAttr = "recoding"

func recodingOf(n *graph.Node) recoding { return n.Attrs[recodingAttr].(recoding) }

func quantizedOps() []ops.Op {
	all := []ops.Op{centerOp}
	for _, name := range codedOps {
		all = append(all, ops.Op{
			Name: name, AnyRank: true, Inputs: []ops.Input{{Name: "operand", Types: ops.Numbers, Optional: true, Variadic: true}},
			Build: func(n *ops.Node) ops.Operator {
				r, source := graph.ReadAttr(n.AttrReader, recodingAttr, "a recoding", recoding{}), sourceShape(name, *n)
				return ops.Operator{Types: []tensor.Type{r.result}, Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					in = append(slices.Clone(in), make([]*graph.Fact, max(0, inOperands-len(in)))...)
					out, err := source(in[:inRightZeros])
					if err != nil {
						return nil, err
					}
					return out, r.check(in, out[0])
				}}
			},
		})
	}
	return all
}

// sourceShape returns the shape rule of what a coded operator recodes.
func sourceShape(name graph.Op, n ops.Node) ops.ShapeRule {
	if name == opRecode {
		return func(in []*graph.Fact) ([]graph.Shape, error) {
			if !in[inLeft].Ranked {
				return nil, ops.ErrUnranked
			}
			return []graph.Shape{in[inLeft].Shape}, nil
		}
	}
	n.T = tensor.Float32
	n.Ignore(tileAttr)
	rule, layout := lower.Fused(name, codedPortables[name]).Build(&n).Shape, graph.ReadAttr(n.AttrReader, pairingAttr, "a pairing", pairing{})
	return func(in []*graph.Fact) (_ []graph.Shape, err error) {
		if left := in[inLeft]; left.Ranked && layout.pads() {
			in[inLeft] = &graph.Fact{Ranked: true}
			if in[inLeft].Shape, err = layout.resized(left.Shape, layout.padded(), layout.depth); err != nil {
				return nil, err
			}
		}
		return rule(in)
	}
}

// check holds a run's inputs to the coverage that they had at load.
func (r *recoding) check(in []*graph.Fact, out graph.Shape) error {
	if _, known := out.Sizes(); !known {
		return nil
	}
	result := &graph.Fact{Ranked: true, Shape: out}
	for i := inSumBias; i < len(in); i++ {
		allowed := []coverage{single, byColumn}
		if i == inSumOffset {
			allowed = allowed[1:]
		} else if i >= inOperands {
			allowed = []coverage{r.operands[i-inOperands].coverage}
		}
		if in[i] != nil && !slices.ContainsFunc(allowed, func(how coverage) bool { return how.holds(in[i], result) }) {
			return fmt.Errorf("cannot broadcast %v to its result %v", in[i].Shape, out)
		}
	}
	return nil
}
