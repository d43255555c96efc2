package engine

import (
	"context"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
)

// NodeProfile is what a node of a plan does in a run. For one in a body, that is all its launches together.
type NodeProfile struct {
	executor.Launch // the first, with the Time of all
	Launches        int
	FLOPs           float64 // two for each product that is added up
}

// Profile runs a request, one node at a time so that their times add up, until again returns false.
// It returns each node that the last run launched, in order, with the median of its times.
func (s *Session) Profile(ctx context.Context, r *Request, again func() bool) (nodes []NodeProfile, err error) {
	err = s.use(func() error {
		c, err := s.statelessCall(r)
		if err != nil {
			return err
		}
		usual, err := s.executorFor(&c.variant)
		if err != nil {
			return err
		}
		o := s.running
		o.Mode, o.Trace = executor.Serial, executor.NewTrace()
		e := executor.New(usual.Plan(), o)
		defer e.Close()

		times := map[*plan.Node][]time.Duration{}
		for more := true; more; more = again() {
			if _, err := s.execute(ctx, e, &c); err != nil {
				return err
			}
			launches, dropped := o.Trace.Take()
			if dropped > 0 {
				return Errorf(RunFailed, "a run has %d steps more than a profile can hold: give inputs that make its loops shorter", dropped)
			}
			nodes = s.byNode(launches)
			for _, n := range nodes {
				times[n.Node] = append(times[n.Node], n.Time)
			}
		}
		for i, n := range nodes {
			nodes[i].Time = slices.Sorted(slices.Values(times[n.Node]))[(len(times[n.Node])-1)/2]
		}
		return nil
	})
	return nodes, withCode(err, RunFailed)
}

func (s *Session) byNode(launches []executor.Launch) (nodes []NodeProfile) {
	positions := map[*plan.Node]int{}
	for _, l := range launches {
		i, seen := positions[l.Node]
		if seen {
			nodes[i].Time += l.Time
		} else {
			i, positions[l.Node], nodes = len(nodes), len(nodes), append(nodes, NodeProfile{Launch: l})
		}
		ran := &graph.Node{Op: l.Node.Op, Attrs: l.Node.Attrs, Inputs: valuesLike(l.Inputs), Outputs: valuesLike(l.Outputs)}
		nodes[i].FLOPs += 2 * s.planning.Places[l.Node.Place].Load(ran).Products
		nodes[i].Launches++
	}
	return nodes
}

func valuesLike(tensors []tensor.Tensor) []*graph.Value {
	values := make([]*graph.Value, len(tensors))
	for i, t := range tensors {
		if t.Type != 0 {
			values[i] = &graph.Value{Fact: graph.Fact{Type: t.Type, Ranked: true, Shape: graph.ShapeOf(t.Shape)}}
		}
	}
	return values
}
