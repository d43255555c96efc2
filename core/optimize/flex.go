package optimize

import (
	"errors"

	"github.com/plait-runtime/plait/core/expand"
	"github.com/plait-runtime/plait/core/graph"
)

// expandFlex writes out a FlexAttention, with the graphs that change its scores and its weights.
func (x expander) expandFlex(p *graph.Patch, n *graph.Node) []*graph.Value {
	modify := func(def *graph.Def, v *graph.Value) ([]*graph.Value, error) {
		if len(def.Inputs) != 1 || len(def.Outputs) != 1 {
			return nil, errors.New("score_mod and prob_mod must each have one input and one output")
		}
		g, err := x.linkInner(n, def, only(&graph.Value{Fact: v.Fact}))
		if err != nil {
			return nil, err
		}
		return x.inline(p, g, append(only(v), capturedBy(n)...))
	}
	named, _ := arguments(n)
	return expand.Flex(p, n, named, func(def *graph.Def, v *graph.Value) *graph.Value {
		modified, err := modify(def, v)
		if p.Fail(err); err != nil {
			return v
		}
		return modified[0]
	})
}
