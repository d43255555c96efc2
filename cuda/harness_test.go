package cuda

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simcuda"
)

type (
	attrs   = graph.Attrs
	builder = graphtest.Builder
)

// tolerance is the share of the largest result by which float32 sums may differ from exact ones.
const tolerance = 1e-5

// testGPU returns the simulated GPU, or the real one if PLAIT_TEST_GPU is set.
func testGPU(t testing.TB) *gpu {
	t.Helper()
	path := driverPath()
	if !simcuda.OnHardware() {
		path = simcuda.Library(t)
		t.Cleanup(func() { assert.Empty(t, simcuda.Shared(t).TakeViolations()) })
	}
	g, err := open(path, 0)
	require.NoError(t, err)
	return g
}

// on returns the setup in which a back end takes all the nodes that it supports.
func on(b backend.Backend) graphtest.Setup {
	return graphtest.Setup{Places: []plan.Place{{Backend: backend.Portable{}}, {Backend: b, Lanes: 4, Preferred: true}}}
}

// agree holds the strict kernels against the plain ones. No node may run on the host, but those that
// work out shapes. It returns the operators of the lowered graph.
func agree(t *testing.T, build func(b *builder) string) (lowered string) {
	t.Helper()
	return agreeOn(t, newBackend(testGPU(t), backend.Strict), tolerance, build)
}

func agreeOn(t *testing.T, target *target, share float64, build func(b *builder) string) (lowered string) {
	t.Helper()
	b := graphtest.New(1)
	b.Output(build(b))
	g := b.Graph(t)
	graphtest.RequireClose(t, b.Want(t), onDevice(t, target, g).Results(t, b.Feeds...), share)
	return graphtest.Ops(g)
}

// onDevice returns the runner of a graph, which must leave the host nothing but shapes to work out.
func onDevice(t *testing.T, target *target, g *graph.Graph) graphtest.Runner {
	t.Helper()
	runner := on(target).Runner(t, g)
	for _, n := range runner.Plan().Main().Nodes {
		assert.False(t, n.Place == plan.Host && n.Action == plan.Launch && n.Timing != plan.Early, "%s runs on the host", n.Op)
	}
	return runner
}

// fails returns the error of a run on the device.
func fails(t *testing.T, build func(b *builder) string) error {
	t.Helper()
	b := graphtest.New(1)
	b.Output(build(b))
	_, err := on(newBackend(testGPU(t), backend.Strict)).Runner(t, b.Graph(t)).Try(t, b.Feeds...)
	require.Error(t, err)
	return err
}
