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

func TestCheapBranchesJoinTheirReader(t *testing.T) {
	for size, segments := range map[int]int{4: 1, 1 << 20: 3} {
		b := graphtest.New(1)
		x := b.Input(size)
		b.Output(b.Op("Add", b.Op("Exp", b.Op("Neg", x)), b.Op("Abs", x)))
		assert.Len(t, planOf(t, b).Main().Segments, segments, size)
	}
}

func TestBranchesThatCouldRaceAheadHoldFewBuffers(t *testing.T) {
	b := graphtest.New(1)
	x, weights := b.Input(1<<16), b.Input(1<<16)
	for range 100 {
		x = b.Op("Add", x, b.Op("Exp", weights))
	}
	b.Output(x)
	assert.LessOrEqual(t, graphtest.Layout(t, planOf(t, b), b.Feeds...).Arenas[plan.Host], 8*4<<16)
}

func TestNodesAreClassedAndTimedByWhatTheirShapesFollowFrom(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 4})
	b.Output(b.Op("Abs", b.Input(4)))
	b.Output(b.Op("ConstantOfShape", b.Op("Mul", b.Op("Shape", x), b.Ints(2))))
	b.Output(b.Op("Neg", b.Op("Reshape", x, b.Feed(tensor.Vector[int64](2, 2)))))
	b.Output(b.Op("NonZero", x))
	branch := b.Sub(0, func([]string) []string { return []string{x} })
	b.Output(b.With("If", graph.Attrs{"then_branch": branch, "else_branch": branch}, b.Feed(tensor.Scalar(true))))
	type kind struct {
		plan.Class
		plan.Timing
	}
	got := map[graph.Op]kind{}
	for _, n := range planOf(t, b).Main().Nodes {
		got[n.Op] = kind{n.Class, n.Timing}
	}
	assert.Equal(t, map[graph.Op]kind{
		"Abs":   {plan.Static, plan.Planned},
		"Shape": {plan.FromShapes, plan.Early}, "Mul": {plan.FromShapes, plan.Early},
		"ConstantOfShape": {plan.FromValues, plan.Planned},
		"Reshape":         {plan.FromValues, plan.Late}, "Neg": {plan.FromShapes, plan.Late},
		"NonZero":  {plan.Counted, plan.Late},
		graph.OpIf: {plan.FromResult, plan.Late},
	}, got)
}

func TestALayoutHoldsNoLargeValue(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 4})
	count := b.With("Cast", graph.Attrs{"to": 7}, b.Op("ReduceSum", b.Op("ConstantOfShape", b.Op("Shape", x))))
	b.Output(b.Op("Tile", x, count))
	var early []graph.Op
	for _, n := range planOf(t, b).Main().Nodes {
		if n.Timing == plan.Early {
			early = append(early, n.Op)
		}
	}
	assert.Equal(t, []graph.Op{"Shape"}, early)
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
