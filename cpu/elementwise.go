package cpu

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

var plainFunctions = map[graph.Op]isa.Kind{
	"HardSwish": isa.HardSwish, "Sigmoid": isa.Sigmoid, "Tanh": isa.Tanh, "Exp": isa.Exp,
	"Sqrt": isa.Sqrt, "Reciprocal": isa.Reciprocal, "Neg": isa.Neg, "Abs": isa.Abs,
}

// functionOf returns what a node does to each element of its first input, if a microkernel does it.
func functionOf(n *graph.Node) *isa.Function {
	if kind, ok := plainFunctions[n.Op]; ok {
		return &isa.Function{Kind: kind}
	}
	switch attrs := n.Attrs.Reader(); n.Op {
	case "Relu":
		return &isa.Function{Kind: isa.Clamp, B: isa.Unbounded.Max}
	case "Clip":
		low, hasLow := bound(n.Input(1), isa.Unbounded.Min)
		high, hasHigh := bound(n.Input(2), isa.Unbounded.Max)
		if hasLow && hasHigh && low <= high {
			return &isa.Function{Kind: isa.Clamp, A: low, B: high}
		}
	case "LeakyRelu":
		return &isa.Function{Kind: isa.LeakyRelu, A: attrs.Float("alpha", 0.01)}
	case "HardSigmoid":
		return &isa.Function{Kind: isa.HardSigmoid, A: attrs.Float("alpha", 0.2), B: attrs.Float("beta", 0.5)}
	case "Swish":
		return &isa.Function{Kind: isa.Swish, A: attrs.Float("alpha", 1)}
	case "Gelu":
		if attrs.Text("approximate", "none") == "tanh" {
			return &isa.Function{Kind: isa.GeluTanh}
		}
		return &isa.Function{Kind: isa.Gelu}
	}
	return nil
}

func bound(v *graph.Value, absent float32) (float32, bool) {
	if v == nil {
		return absent, true
	}
	limit, ok := v.Scalar()
	return float32(limit), ok
}

func buildMap(s site) (*kernel.Kernel, error) {
	f, set := functionOf(s.node), s.set
	if f == nil {
		return nil, nil
	}
	return s.kernel(func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		return kernel.Work{Launch: spread(out[0].Count(), 1, func(c *kernel.Context, _, first, end int) {
			set.Map(*f, isa.Matrix{Data: floats(c.Outputs[0])[first:]}, isa.Matrix{Data: floats(c.Inputs[0])[first:]}, 1, end-first)
		})}
	}), nil
}

var operators = map[graph.Op]isa.Operator{"Add": isa.Add, "Sub": isa.Sub, "Mul": isa.Mul, "Div": isa.Div}

const combineCycles = 0.5 // for each element

func buildCombine(s site) (*kernel.Kernel, error) {
	op, set := operators[s.node.Op], s.set
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		walk := ops.Broadcasting(out[0], in[0].Shape, in[1].Shape)
		length, stack := walk.Length(), 1
		// One call takes as many rows as are evenly spaced: a stack of them, along the axis before.
		var operands [2]isa.Matrix
		for i := range operands {
			operands[i].Repeated = walk.Step(i) == 0 && length > 1
			if axis := len(walk.Sizes) - 2; axis >= 0 {
				stack, operands[i].Stride = walk.Sizes[axis], walk.Strides[i][axis]
			}
		}
		if walk.Rows() == 1 { // As it is for most small nodes, which have no time for divisions.
			leftStep, rightStep := walk.Step(0), walk.Step(1)
			return kernel.Work{Launch: spread(length, combineCycles, func(c *kernel.Context, _, first, end int) {
				set.Combine(op, isa.Matrix{Data: floats(c.Outputs[0])[first:]},
					isa.Matrix{Data: floats(c.Inputs[0])[first*leftStep:], Repeated: operands[0].Repeated},
					isa.Matrix{Data: floats(c.Inputs[1])[first*rightStep:], Repeated: operands[1].Repeated}, 1, end-first)
			})}
		}
		return kernel.Work{Launch: spread(out[0].Count(), combineCycles, func(c *kernel.Context, _, first, end int) {
			a, b := operands[0], operands[1]
			for first < end {
				rows, cols := 1, min(length-first%length, end-first)
				if cols == length {
					rows = min((end-first)/length, stack-first/length%stack)
				}
				a.Data, b.Data = floats(c.Inputs[0])[walk.At(0, first):], floats(c.Inputs[1])[walk.At(1, first):]
				set.Combine(op, isa.Matrix{Data: floats(c.Outputs[0])[first:], Stride: length}, a, b, rows, cols)
				first += rows * cols
			}
		})}
	}), nil
}
