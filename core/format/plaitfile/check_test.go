package plaitfile

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// looping returns a graph of one loop, which carries a value and stacks it.
func looping() (main *graph.Graph, loop *graph.Node, body *graph.Body) {
	scalar := func(t tensor.Type) *graph.Value { return &graph.Value{Fact: graph.Fact{Type: t, Ranked: true}} }
	x, carried := scalar(tensor.Float32), scalar(tensor.Float32)
	body = &graph.Body{Graph: &graph.Graph{Inputs: []*graph.Value{scalar(tensor.Int64), scalar(tensor.Bool), carried}, Outputs: []*graph.Value{carried, carried}}}
	loop = &graph.Node{
		Op: graph.OpLoop, Origin: graph.Origin{NodeDef: &graph.NodeDef{}}, Inputs: []*graph.Value{nil, nil, x}, Outputs: []*graph.Value{{}, {}},
		Control: &graph.Control{Bodies: []*graph.Body{body}, Carried: 1, Empty: []tensor.Shape{{0}}},
	}
	return &graph.Graph{Inputs: []*graph.Value{x}, Nodes: []*graph.Node{loop}, Outputs: loop.Outputs}, loop, body
}

func TestAnOptimizedGraphIsHeldToWhatInferenceTakesOnTrust(t *testing.T) {
	type change = func(main *graph.Graph, loop *graph.Node, body *graph.Body)
	ofLoop := func(f func(n *graph.Node)) change { return func(_ *graph.Graph, n *graph.Node, _ *graph.Body) { f(n) } }
	ofInput := func(i int, fact graph.Fact) change {
		return func(_ *graph.Graph, _ *graph.Node, body *graph.Body) { body.Inputs[i].Fact = fact }
	}
	sized := func(t tensor.Type, sizes ...int) graph.Fact {
		return graph.Fact{Type: t, Ranked: true, Shape: graph.ShapeOf(sizes)}
	}
	calling := func(body *graph.Body) *graph.Node {
		return &graph.Node{Op: graph.OpCall, Origin: graph.Origin{NodeDef: &graph.NodeDef{}}, Control: &graph.Control{Bodies: []*graph.Body{body}}}
	}
	for name, c := range map[string]struct {
		change change
		want   string
	}{
		"nothing":                       {ofLoop(func(*graph.Node) {}), ""},
		"bodies for a plain operator":   {ofLoop(func(n *graph.Node) { n.Op = "Add" }), "Add has bodies"},
		"one branch":                    {ofLoop(func(n *graph.Node) { n.Op = graph.OpIf }), "do not suit it"},
		"an absent carried value":       {ofLoop(func(n *graph.Node) { n.Inputs[2] = nil }), "do not suit it"},
		"too few inputs":                {ofLoop(func(n *graph.Node) { n.Inputs = n.Inputs[:2] }), "do not suit it"},
		"a condition that is not given": {ofLoop(func(n *graph.Node) { n.Control.Stops = true }), "do not suit it"},
		"more carried than there are":   {ofLoop(func(n *graph.Node) { n.Control.Carried, n.Control.Empty = 2, nil }), "miscounts"},
		"fewer than none sliced":        {ofLoop(func(n *graph.Node) { n.Control.Sliced = -1 }), "miscounts"},
		"no shape for an empty stack":   {ofLoop(func(n *graph.Node) { n.Control.Empty = nil }), "miscounts"},
		"an empty stack with elements":  {ofLoop(func(n *graph.Node) { n.Control.Empty[0] = tensor.Shape{1000} }), "an empty stack is float32 [1000]"},
		"a counter of many elements":    {ofInput(0, sized(tensor.Int64, 1000)), "is not one int64"},
		"a condition of floats":         {ofInput(1, sized(tensor.Float32)), "is not one bool"},
		"a negative size":               {ofInput(2, sized(tensor.Float32, -1)), "negative size"},
		"sizes that overflow":           {ofInput(2, sized(tensor.Float32, 1<<32, 1<<32)), "too large"},
		"sizes without a rank":          {ofInput(2, graph.Fact{Shape: graph.UnknownShape(1)}), "no rank"},
		"more elements than the shape":  {ofInput(2, graph.Fact{Type: tensor.Int64, Ranked: true, Elems: graph.UnknownShape(2)}), "has 2 elements"},
		"a call of a loop's body": {func(main *graph.Graph, _ *graph.Node, body *graph.Body) {
			main.Nodes = append(main.Nodes, calling(body))
		}, "not a tree"},
		"a body that holds itself": {func(_ *graph.Graph, loop *graph.Node, body *graph.Body) {
			body.Nodes = []*graph.Node{{Op: graph.OpLoop, Origin: loop.Origin, Control: loop.Control}}
		}, "not a tree"},
		"a body that calls itself": {func(main *graph.Graph, _ *graph.Node, _ *graph.Body) {
			callee := &graph.Body{Graph: &graph.Graph{}}
			callee.Nodes, main.Nodes = []*graph.Node{calling(callee)}, append(main.Nodes, calling(callee))
		}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			main, loop, body := looping()
			c.change(main, loop, body)
			contents := modelOf()
			contents.Prepared = &Prepared{Graphs: map[string]*graph.Graph{"key": main}}
			f, err := Read(bytesOf(t, contents))
			require.NoError(t, err)
			f.ReadPrepared(nil)
			require.Equal(t, 1, f.Graphs())
			if _, err = f.Optimized("key"); c.want == "" {
				assert.NoError(t, err)
			} else {
				assert.ErrorContains(t, err, c.want)
			}
		})
	}
}
