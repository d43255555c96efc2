package tests

import (
	"fmt"
	"hash/fnv"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/executor"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simdevice"
)

// seeds is fewer under the race detector, which the short tests are run with.
func seeds(all uint64) uint64 {
	if testing.Short() {
		return all / 5
	}
	return all
}

// optimized returns a runner of the optimized graph, whose folded constants are gone.
func optimized(t *testing.T, g *graphtest.Builder, setup graphtest.Setup) graphtest.Runner {
	t.Helper()
	var folded device.Region
	defer folded.Free()
	linked := g.Link(t)
	require.NoError(t, g.Scope().Run(linked, &folded))
	return setup.Runner(t, linked)
}

func TestEveryModeGivesTheSameBitsAndAgreesWithThePlainInterpreter(t *testing.T) {
	for seed := range seeds(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := graphtest.RandomGraph(seed)
			runners := []graphtest.Runner{optimized(t, g.Builder, graphtest.On(cpu.New(1), 1))}
			for _, mode := range []executor.Mode{executor.Auto, executor.Serial, executor.Parallel} {
				setup := graphtest.On(cpu.New(3), 3)
				setup.Mode = mode
				runners = append(runners, optimized(t, g.Builder, setup))
			}
			for _, n := range []int{1, 3, 0, 1} {
				feeds := g.Batch(n)
				first := runners[0].Results(t, feeds...)
				graphtest.RequireCloseAtScale(t, g.Expect(t, feeds), first, 1e-5, 1)
				for _, r := range runners[1:] {
					graphtest.RequireClose(t, first, r.Results(t, feeds...), 0)
				}
			}
		})
	}
}

// mixed returns a setup that spreads nodes over the host and two devices, by the seed.
func mixed(t *testing.T, host backend.Backend, seed uint64) graphtest.Setup {
	takes := func(shares ...uint32) func(n *graph.Node) bool {
		return func(n *graph.Node) bool {
			hash := fnv.New32()
			_, _ = fmt.Fprint(hash, n.Origin.Name, seed)
			return slices.Contains(shares, hash.Sum32()>>8%6)
		}
	}
	return graphtest.Setup{Threads: 1 + int(seed%3), Mode: executor.Mode(seed / 3 % 3), Places: []plan.Place{
		{Backend: simdevice.SlowHost{Backend: host}, Lanes: 1 + int(seed%4)},
		simdevice.New(t, "first", seed).Place(1+int(seed%5), takes(0, 1, 2, 3)),
		simdevice.New(t, "second", seed).Place(2, takes(4)),
	}}
}

func TestMixedDevicesAgreeWithThePlainInterpreter(t *testing.T) {
	for seed := range seeds(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := graphtest.RandomGraph(seed)
			r := optimized(t, g.Builder, mixed(t, cpu.New(2), seed))
			for _, n := range []int{1, 3, 0, 1, 1} {
				feeds := g.Batch(n)
				graphtest.RequireCloseAtScale(t, g.Expect(t, feeds), r.Results(t, feeds...), 1e-5, 1)
			}
		})
	}
}

func TestATightBudgetGivesTheRightResultOrAClearError(t *testing.T) {
	swapped := 0
	for seed := range seeds(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g, setup := graphtest.RandomGraph(seed), mixed(t, backend.Portable{}, seed)
			feeds := g.Batch(2)
			unlimited := graphtest.Layout(t, setup.Plan(t, g.Graph(t)), feeds...)
			setup.Places[1].Budget = max(unlimited.Arenas[1]*2/3, 1)
			r := setup.Runner(t, g.Graph(t))
			if _, err := r.Try(t, feeds...); err != nil {
				require.ErrorIs(t, err, device.ErrNoMemory)
				return
			}
			graphtest.RequireClose(t, g.Expect(t, feeds), r.Results(t, feeds...), 0)
			assert.LessOrEqual(t, r.Heaps[1].Peak(), setup.Places[1].Budget)
			if len(graphtest.Layout(t, r.Plan(), feeds...).Function.Nodes) > len(unlimited.Function.Nodes) {
				swapped++
			}
		})
	}
	assert.Positive(t, swapped)
}

func TestEveryWaitThatIsLeftIsNeeded(t *testing.T) {
	waits := 0
	for seed := range seeds(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			g := graphtest.RandomGraph(seed)
			for _, f := range mixed(t, backend.Portable{}, seed).Plan(t, g.Graph(t)).Functions {
				for index, segment := range f.Segments {
					for i, step := range segment.Steps {
						if step.Action == plan.Wait || step.Action == plan.Await {
							f.Segments[index].Steps, waits = slices.Delete(slices.Clone(segment.Steps), i, i+1), waits+1
							assert.Error(t, plan.Verify(f, nil), "%s without step %d of segment %d, a %v", f.Name, i, index, step.Action)
						}
					}
					f.Segments[index].Steps = segment.Steps
				}
			}
		})
	}
	assert.Greater(t, waits, 100)
}
