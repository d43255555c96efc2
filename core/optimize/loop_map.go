package optimize

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// expandSequenceMap makes an OpLoop that slices the sequences, captures the tensors, and stacks a
// sequence of one item for each output.
func (x expander) expandSequenceMap(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	attrs := n.Attrs.Reader()
	attrs.Require("body")
	l := loop{node: n, body: attrs.Graph("body")}
	if err := attrs.Done(); err != nil {
		return nil, err
	}
	named, _ := arguments(n)
	l.sliced = named
	if err := l.check(len(named), 0); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(named, func(v *graph.Value) bool { return v.Type == 0 }) {
		return nil, graph.Unsupportedf("only a run tells whether one of its inputs is a sequence")
	}
	if len(named) == 0 || !named[0].Type.IsSequence() {
		return nil, errors.New("its first input must be a sequence")
	}

	var g *graph.Graph
	err := x.attempt(func(x expander) (_ doubts, err error) {
		parameters := make([]*graph.Value, len(named))
		for i, v := range named {
			if parameters[i] = x.parameter(v.Fact); v.Type.IsSequence() {
				parameters[i].Fact = graph.Fact{Type: v.Type.Item()}
			}
		}
		g, err = x.linkInner(n, l.body, parameters)
		return 0, err
	})
	for i := 0; err == nil && i < len(g.Outputs); i++ {
		err = x.wrapOutput(n, g, i, "SequenceConstruct")
	}
	if err != nil {
		return nil, fmt.Errorf("body: %w", err)
	}

	control := &graph.Control{Bodies: []*graph.Body{{Name: fmt.Sprint("body of ", n.Origin), Graph: g}}, Empty: make([]tensor.Shape, len(g.Outputs))}
	inputs, parameters := slices.Concat(make([]*graph.Value, graph.LoopCarried), named, capturedBy(n)), slices.Concat(l.counters(), g.Inputs)
	for i, v := range named {
		if v.Type.IsSequence() { // The sliced values come before all others.
			from, to := graph.LoopCarried+i, graph.LoopCarried+control.Sliced
			inputs[from], inputs[to], parameters[from], parameters[to] = inputs[to], inputs[from], parameters[to], parameters[from]
			control.Sliced++
		}
	}
	g.Inputs = parameters
	return p.AddControl(graph.OpLoop, control, len(g.Outputs), inputs...), nil
}
