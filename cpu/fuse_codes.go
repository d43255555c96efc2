package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// recoder is a coded node that a rule may give more to do.
type recoder struct {
	recoding
	node   *graph.Node
	inputs []*graph.Value
}

// recoderOf returns the node that computes v, if it is one of the operators and nothing else reads it.
// One that only decodes is cheaper to do twice than to share.
func recoderOf(v *graph.Value, among ...graph.Op) *recoder {
	n := v.From(among...)
	if n == nil || !v.UsedOnce() && !isDecoding(n) {
		return nil
	}
	f := &recoder{recodingOf(n), n, make([]*graph.Value, max(inOperands, len(n.Inputs)))}
	copy(f.inputs, n.Inputs)
	return f
}

func (f *recoder) add(p *graph.Patch) []*graph.Value {
	return p.Copy(f.node, f.node.Attrs.With(recodingAttr, f.recoding), f.inputs...)
}

func isDecoding(n *graph.Node) bool {
	return n != nil && n.Op == opRecode && n.Inputs[0].Type != tensor.Int32 && n.Outputs[0].Type == tensor.Float32 && len(recodingOf(n).steps) == 0
}

func isEncoding(n *graph.Node) bool {
	return n != nil && n.Op == opRecode && n.Inputs[0].Type == tensor.Float32
}

func isNarrowing(n *graph.Node) bool {
	return n != nil && n.Op == opRecode && n.Inputs[0].Type == tensor.Int16 && recodingOf(n).unscaled
}

// summerOf is recoderOf for a node that recodes the sums of an integer product, and has no steps yet.
func summerOf(v *graph.Value) *recoder {
	f := recoderOf(v, opIntegerMatMul, opIntegerConv, opIntegerDepthwise, opRecode)
	if f == nil || len(f.steps) > 0 || f.node.Op == opRecode && f.inputs[inLeft].Type != tensor.Int32 {
		return nil
	}
	return f
}

// fuseRescale takes into an integer product what expand.Rescale puts after it, and a float bias.
func fuseRescale(p *graph.Patch, n *graph.Node) []*graph.Value {
	if f := summerOf(n.Input(0)); n.Op == "Cast" && f != nil && f.result == tensor.Int32 && n.Outputs[0].Type == tensor.Float32 {
		f.result, f.unscaled, f.from.Scale = tensor.Float32, false, 1
		return f.add(p)
	}
	for y, other := range optimize.Operands(n, "Add", "Mul") {
		f, columns := summerOf(y), byColumn.holds(&other.Fact, &y.Fact)
		var input int
		switch {
		case f == nil || f.inputs[inSumOffset] != nil || !columns && !single.holds(&other.Fact, &y.Fact):
			continue
		case n.Op == "Add" && f.result == tensor.Int32:
			input = inSumBias
		case n.Op == "Mul" && f.result == tensor.Float32:
			input = inSumScale
		case n.Op == "Add" && f.result == tensor.Float32 && columns:
			input = inSumOffset
		}
		if input != 0 && f.inputs[input] == nil {
			f.inputs[input] = other
			return f.add(p)
		}
	}
	return nil
}

// fuseStep takes an elementwise node into the coded one that computes an input of it. Its other
// input is read as codes, if it is decoded from them.
func fuseStep(p *graph.Patch, n *graph.Node) []*graph.Value {
	own, operands := stepsOf(n)
	if len(own) != 1 || n.Op == opChain {
		return nil
	}
	// A node that does more than decode would have to write its floats, so it goes first.
	order := tensor.FirstAxes(len(operands))
	if isDecoding(operands[0].Producer) {
		slices.Reverse(order)
	}
	for _, i := range order {
		f, last := recoderOf(operands[i], codedOps...), own[0]
		if f == nil || len(f.steps) >= maxSteps || !operands[i].SameShape(&n.Outputs[0].Fact) {
			continue
		}
		if last.operand != 0 {
			other := operands[1-i]
			o := operand{coverage: coverageOf(&other.Fact, &n.Outputs[0].Fact)}
			if o.coverage == 0 {
				continue
			}
			if isDecoding(other.Producer) {
				other, o.Coding = other.Producer.Inputs[0], recodingOf(other.Producer).from
			}
			last.operand, last.reversed = len(f.inputs), i == 1
			f.inputs, f.operands = append(f.inputs, other), append(slices.Clone(f.operands), o)
		}
		f.steps = append(slices.Clone(f.steps), last)
		return f.add(p)
	}
	return nil
}

// fuseEncoding lets a coded node encode its floats, or narrow its levels, as it writes them.
func fuseEncoding(p *graph.Patch, n *graph.Node) []*graph.Value {
	f := recoderOf(n.Input(0), codedOps...)
	switch {
	case n.Op != opRecode || f == nil:
		return nil
	case isEncoding(n):
		f.to = recodingOf(n).to
	case isNarrowing(n):
		f.to.Zero = recodingOf(n).to.Zero
	default:
		return nil
	}
	f.result = n.Outputs[0].Type
	return f.add(p)
}
