package plan_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simdevice"
)

// withDevice plans a graph with all but its Sin nodes on a device that has so many streams.
func withDevice(t *testing.T, b *graphtest.Builder, streams int) *plan.Plan {
	t.Helper()
	d := simdevice.New(t, "sim", 1)
	return graphtest.Setup{Places: []plan.Place{
		{Backend: simdevice.SlowHost{Backend: backend.Portable{}}, Lanes: 2},
		d.Place(streams, func(n *graph.Node) bool { return n.Op != "Sin" }),
	}}.Plan(t, b.Graph(t))
}

func steps(f *plan.Function, action plan.Action) (count int) {
	for _, segment := range f.Segments {
		for _, step := range segment.Steps {
			if step.Action == action {
				count++
			}
		}
	}
	return count
}

func nodeOf(f *plan.Function, op graph.Op) *plan.Node {
	return f.Nodes[slices.IndexFunc(f.Nodes, func(n *plan.Node) bool { return n.Op == op })]
}

var anyLength = graphtest.Free{Name: "n", Size: 64}

func TestImpliedWaitsAreDropped(t *testing.T) {
	b := graphtest.New(1)
	x := b.Op("Neg", b.Input(anyLength))
	first := b.Op("Exp", x)
	second := b.Op("Abs", first)
	// This needs all three from the first stream, and one wait for the last of them covers the rest.
	other := b.Op("Tanh", b.Op("Max", b.Op("Cos", b.Input(anyLength)), x, first, second))
	b.Output(b.Op("Add", b.Op("Relu", second), b.Op("Mul", other, first)))
	f := withDevice(t, b, 4).Main()
	assert.Equal(t, 2, steps(f, plan.Wait), "one for the join at Max, and one for that at Add")
	assert.Equal(t, 1, steps(f, plan.Await), "the last stream has waited for the others")
}

func TestABufferCrossesStreamsOnlyAfterASyncThatCoversItsLastUse(t *testing.T) {
	b := graphtest.New(1)
	branch := func(first, second graph.Op) string {
		return b.Op("Softmax", b.Op(second, b.Op(first, b.Input(anyLength))))
	}
	joined := b.Op("Add", branch("Neg", "LogSoftmax"), branch("Abs", "Exp"))
	b.Output(b.With("Concat", graph.Attrs{"axis": 0}, joined, joined))
	p := withDevice(t, b, 2)
	f, layout := p.Main(), graphtest.Layout(t, p, b.Feeds...)
	require.NoError(t, plan.Verify(f, layout))

	// The branches may run at once, so they share nothing, though one is submitted after the other.
	owner := map[int]int{}
	join := nodeOf(f, "Add")
	for _, n := range f.Nodes[:join.Index] {
		offset := layout.Offsets[n.Outputs[0]]
		if lane, used := owner[offset]; used {
			assert.Equal(t, lane, n.Lane, "%v takes memory from another stream", n.Origin)
		}
		owner[offset] = n.Lane
	}
	assert.Len(t, owner, 4)
	// After the join, the large output fits in what both of them had.
	assert.Equal(t, 4*64*4, layout.Arenas[1])
}

func TestDearerTransfersMoveANode(t *testing.T) {
	for transfer, want := range map[time.Duration]int{time.Microsecond: 1, time.Millisecond: plan.Host} {
		b := graphtest.New(1)
		b.Output(b.Op("MatMul", b.Input(64, 64), b.Weights(64, 64)))
		fast := simdevice.Backend{On: simdevice.New(t, "sim", 1), Each: time.Microsecond, EachTransfer: transfer}
		f := graphtest.Setup{Places: []plan.Place{{Backend: backend.Portable{}}, {Backend: fast}}}.Plan(t, b.Graph(t)).Main()
		assert.Equal(t, want, nodeOf(f, "MatMul").Place, transfer)
		assert.Equal(t, 2*want, steps(f, plan.Copy), transfer)
	}
}

func TestABusyDeviceLeavesWorkToTheHost(t *testing.T) {
	b := graphtest.New(1)
	for range 6 {
		b.Output(b.Op("MatMul", b.Input(64, 64), b.Weights(64, 64)))
	}
	g := b.Graph(t)
	twiceAsFast := simdevice.Backend{On: simdevice.New(t, "sim", 1), Each: backend.Portable{}.Cost(g.Nodes[0])/2 - 1}
	onHost := 0
	for _, n := range (graphtest.Setup{Places: []plan.Place{{Backend: backend.Portable{}}, {Backend: twiceAsFast}}}).Plan(t, g).Main().Nodes {
		if n.Place == plan.Host {
			onHost++
		}
	}
	assert.Equal(t, 2, onHost)
}

// tangle returns a plan that has every kind of step but control flow, and its layout.
func tangle(t *testing.T) (*plan.Function, *plan.Layout) {
	t.Helper()
	b := graphtest.New(1)
	x := b.Op("Neg", b.Input(anyLength))
	late := b.Op("Exp", b.Op("Reshape", b.Op("Abs", x), b.Op("Abs", b.Feed(tensor.Vector[int64](-64)))))
	viaHost := b.Op("Tanh", b.Op("Sin", b.Op("Cos", x)))
	b.Output(b.Op("Add", b.Op("Mul", b.Op("Relu", late), viaHost), b.Op("Softmax", late)), b.Op("Sin", b.Op("Floor", x)))
	p := withDevice(t, b, 3)
	f, layout := p.Main(), graphtest.Layout(t, p, b.Feeds...)
	require.NoError(t, plan.Verify(f, layout))
	return f, layout
}

func TestTheVerifierMissesNoStepThatIsTakenOut(t *testing.T) {
	f, layout := tangle(t)
	removed := map[plan.Action]int{}
	for index := range f.Segments {
		whole := f.Segments[index].Steps
		for i, step := range whole {
			f.Segments[index].Steps = slices.Delete(slices.Clone(whole), i, i+1)
			require.Error(t, plan.Verify(f, layout), "without the %v of segment %d", step.Action, index)
			removed[step.Action]++
		}
		f.Segments[index].Steps = whole
	}
	for _, action := range []plan.Action{plan.Launch, plan.Alias, plan.Copy, plan.Prepare, plan.Record, plan.Wait, plan.Await, plan.Release} {
		assert.Positive(t, removed[action], action)
	}
}

func TestTheVerifierObjects(t *testing.T) {
	for want, spoil := range map[string]func(f *plan.Function, l *plan.Layout){
		"may close a cycle": func(f *plan.Function, _ *plan.Layout) { f.Segments[1].Triggers = []int{0} },
		"but 0 trigger it":  func(f *plan.Function, _ *plan.Layout) { f.Segments[0].Waits++ },
		"may overwrite memory that": func(f *plan.Function, l *plan.Layout) {
			l.Offsets[nodeOf(f, "Floor").Outputs[0]] = l.Offsets[nodeOf(f, "Cos").Outputs[0]]
		},
		"lies outside the arena": func(_ *plan.Function, l *plan.Layout) { l.Arenas[1] = 0 },
		"lies at another place":  func(f *plan.Function, _ *plan.Layout) { nodeOf(f, "Sin").Inputs[0] = nodeOf(f, "Cos").Outputs[0] },
	} {
		f, layout := tangle(t)
		spoil(f, layout)
		assert.ErrorContains(t, plan.Verify(f, layout), want)
	}
}
