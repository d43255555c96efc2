package plan_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func planOf(t *testing.T, b *graphtest.Builder) *plan.Plan {
	t.Helper()
	return graphtest.On(backend.Portable{}, 4).Plan(t, b.Graph(t))
}

func TestALongChainIsOneSegmentThatHoldsFewBuffers(t *testing.T) {
	for op, buffers := range map[graph.Op]int{"Softmax": 2, "Neg": 1} {
		b := graphtest.New(1)
		x := b.Input(16, 16)
		for range 1000 {
			x = b.Op(op, b.Op("Flatten", x))
		}
		b.Output(x)
		p := planOf(t, b)
		assert.Len(t, p.Main().Segments, 1)
		assert.Equal(t, buffers*16*16*4, graphtest.Layout(t, p, b.Feeds...).Arenas[plan.Host], op)
	}
}

func TestBranchesAreSegmentsThatTriggerTheirJoin(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 4})
	b.Output(b.Op("Add", b.Op("Exp", b.Op("Neg", x)), b.Op("Abs", x)))
	segments := planOf(t, b).Main().Segments
	require.Len(t, segments, 3)
	assert.Equal(t, [][]int{{2}, {2}, nil}, [][]int{segments[0].Triggers, segments[1].Triggers, segments[2].Triggers})
	assert.Equal(t, []int{0, 0, 2}, []int{segments[0].Waits, segments[1].Waits, segments[2].Waits})
}

func TestNodesAreTimedByWhatTheirShapesFollowFrom(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 4})
	sizes := b.Op("Mul", b.Op("Shape", x), b.Ints(2))
	b.Output(b.Op("ConstantOfShape", sizes))
	b.Output(b.Op("Neg", b.Op("Reshape", x, b.Feed(tensor.Vector[int64](2, 2)))))
	var timings []plan.Timing
	for _, n := range planOf(t, b).Main().Nodes {
		timings = append(timings, n.Timing)
	}
	assert.Equal(t, []plan.Timing{plan.Early, plan.Early, plan.Planned, plan.Late, plan.Late}, timings)
}

func TestLayoutsAreCachedWithinABound(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("Neg", b.Input(graphtest.Free{Name: "n", Size: 1})))
	p := planOf(t, b)
	first := graphtest.Layout(t, p, b.Random(1))
	assert.NotSame(t, first, graphtest.Layout(t, p, b.Random(2)))
	assert.Same(t, first, graphtest.Layout(t, p, b.Random(1)))
	for n := range 100 {
		graphtest.Layout(t, p, b.Random(n+2))
	}
	assert.NotSame(t, first, graphtest.Layout(t, p, b.Random(1)))
}
