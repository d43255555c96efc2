package graphtest

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/executor"
)

// Plan plans a graph, for the length of the test.
func Plan(t testing.TB, g *graph.Graph, target backend.Backend) *plan.Plan {
	t.Helper()
	store := weights.NewStore(func([]byte) {})
	t.Cleanup(store.Close)
	p, err := plan.Build(g, target, store)
	require.NoError(t, err)
	return p
}

// Runner runs a plan.
type Runner struct {
	*executor.Executor
	outputs int
}

// NewRunner returns a runner on that many threads, for the length of the test.
func NewRunner(t testing.TB, p *plan.Plan, threads int) Runner {
	pool := workers.New(threads)
	t.Cleanup(pool.Close)
	r := Runner{executor.New(p, pool), len(p.Outputs)}
	t.Cleanup(r.Close)
	return r
}

// Results runs the plan, which must succeed.
func (r Runner) Results(t testing.TB, feeds ...*tensor.Tensor) []tensor.Tensor {
	t.Helper()
	outputs := make([]tensor.Tensor, r.outputs)
	require.NoError(t, r.Run(t.Context(), feeds, outputs, Alloc))
	return outputs
}
