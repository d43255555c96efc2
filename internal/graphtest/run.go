package graphtest

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/executor"
)

// maxThreads is the most that a Runner may have.
const maxThreads = 4

// Setup says how to plan and run a graph. The zero Setup is the plain kernels, on one lane and thread.
type Setup struct {
	Places  []plan.Place
	Ops     ops.Registry
	Threads int
	Mode    executor.Mode
	Trace   *executor.Trace
}

// On returns the setup of one back end, with a lane for each of the threads.
func On(host backend.Backend, threads int) Setup {
	return Setup{Places: []plan.Place{{Backend: host, Lanes: threads}}, Threads: threads}
}

// Plan plans a graph, for the length of the test.
func (s Setup) Plan(t testing.TB, g *graph.Graph) *plan.Plan {
	t.Helper()
	o := plan.Options{Places: s.Places, Ops: s.Ops, Store: weights.NewStore(func([]byte) {}), Seats: maxThreads + 1}
	t.Cleanup(o.Store.Close)
	if o.Places == nil {
		o.Places = []plan.Place{{Backend: backend.Portable{}}}
	}
	if o.Ops == nil {
		o.Ops = ops.Portable
	}
	p, err := plan.Build(g, o)
	require.NoError(t, err)
	return p
}

// Runner runs a plan.
type Runner struct{ *executor.Executor }

// Runner plans a graph and returns its runner, which must hold no memory once the test has closed it.
func (s Setup) Runner(t testing.TB, g *graph.Graph) Runner {
	t.Helper()
	require.LessOrEqual(t, s.Threads, maxThreads)
	p, o := s.Plan(t, g), executor.Options{Pool: workers.New(max(s.Threads, 1)), Mode: s.Mode, Trace: s.Trace}
	for place, d := range p.Devices {
		o.Heaps = append(o.Heaps, &device.Heap{Device: d})
		if place < len(s.Places) {
			o.Heaps[place].Limit = s.Places[place].Budget
		}
	}
	r := Runner{executor.New(p, o)}
	t.Cleanup(func() {
		r.Close()
		o.Pool.Close()
		for _, heap := range o.Heaps {
			assert.Zero(t, heap.Used(), "memory is left on %s", device.Name(heap.Device))
		}
	})
	return r
}

// Try runs the plan.
func (r Runner) Try(t testing.TB, feeds ...*tensor.Tensor) ([]tensor.Tensor, error) {
	outputs := make([]tensor.Tensor, len(r.Plan().Main().Outputs))
	return outputs, r.Run(t.Context(), feeds, outputs, Alloc)
}

// Results runs the plan, which must succeed, with a layout that the verifier accepts.
func (r Runner) Results(t testing.TB, feeds ...*tensor.Tensor) []tensor.Tensor {
	t.Helper()
	layout := Layout(t, r.Plan(), feeds...)
	require.NoError(t, plan.Verify(layout.Function, layout))
	outputs, err := r.Try(t, feeds...)
	require.NoError(t, err)
	return outputs
}

// Layout returns that of a plan's main function.
func Layout(t testing.TB, p *plan.Plan, feeds ...*tensor.Tensor) *plan.Layout {
	t.Helper()
	layout, err := p.Main().Layout(plan.Signature(nil, feeds), feeds)
	require.NoError(t, err)
	return layout
}
