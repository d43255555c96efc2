package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// collectAppended stacks each carried sequence that the body only appends to, which would otherwise be
// copied whole in every iteration. The body appends to an empty sequence instead, and the stack joins
// what that gives. Nothing else may read the sequence in the body, at any stage.
func collectAppended(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != graph.OpLoop || n.Control == nil {
		return nil
	}
	control, body := *n.Control, n.Control.Bodies[0]
	inputs, parameters, results := slices.Clone(n.Inputs), slices.Clone(body.Inputs), slices.Clone(body.Outputs)
	var collected []int
	for i := control.Carried - 1; i >= 0; i-- {
		in, out := graph.LoopCarried+i, len(body.Outputs)-len(n.Outputs)+i
		if t := body.Inputs[in].Type; t.IsSequence() && t == body.Outputs[out].Type && appendedTo(body.Outputs[out]) == body.Inputs[in] {
			inputs = append(slices.Delete(inputs, in, in+1), sequenceOf(p, t, nil))
			parameters = append(slices.Delete(parameters, in, in+1), body.Inputs[in])
			results = append(slices.Delete(results, out, out+1), body.Outputs[out])
			control.Carried, control.Empty, collected = control.Carried-1, append(slices.Clip(control.Empty), nil), append(collected, i)
		}
	}
	if collected == nil {
		return nil
	}
	control.Bodies = []*graph.Body{{Name: body.Name, Graph: &graph.Graph{Inputs: parameters, Outputs: results, Nodes: body.Nodes}}}
	outputs := p.AddControl(graph.OpLoop, &control, len(n.Outputs), inputs...)
	values, stacks := slices.Clone(outputs[:len(outputs)-len(collected)]), outputs[len(outputs)-len(collected):]
	for j, i := range slices.Backward(collected) {
		if first := n.Inputs[graph.LoopCarried+i]; first.Const == nil || tensor.ItemCount(first.Const) > 0 {
			stacks[j] = p.Add(ops.SequenceJoin, nil, first, stacks[j])
		}
		values = slices.Insert(values, i, stacks[j])
	}
	return values
}

// appendedTo returns the value that becomes v by appends alone, in branches and inner loops too. It
// returns nil if anything else reads one of the stages.
func appendedTo(v *graph.Value) *graph.Value {
	for v != nil && v.UsedOnce() {
		switch n := v.Producer; {
		case n == nil:
			return v
		case n.Op == "SequenceInsert" && n.Input(2) == nil, n.Op == ops.SequenceJoin:
			v = n.Inputs[0]
		case n.Op == graph.OpIf && n.Control != nil:
			v = appendedInBranches(n, slices.Index(n.Outputs, v))
		default:
			return nil
		}
	}
	return nil
}

// appendedInBranches returns the captured value that both branches append to for an output, or nil.
func appendedInBranches(n *graph.Node, output int) *graph.Value {
	source := func(body *graph.Body) int { return slices.Index(body.Inputs, appendedTo(body.Outputs[output])) }
	if i := source(n.Control.Bodies[0]); i >= 0 && i == source(n.Control.Bodies[1]) {
		return n.Inputs[1+i]
	}
	return nil
}
