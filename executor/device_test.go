package executor_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simdevice"
)

// onDevice returns the setup that puts all but the Sin nodes on a device, with one thread.
func onDevice(d *simdevice.Device, streams int, mode executor.Mode) graphtest.Setup {
	return graphtest.Setup{Mode: mode, Places: []plan.Place{
		{Backend: simdevice.SlowHost{Backend: backend.Portable{}}, Lanes: 16},
		d.Place(streams, func(n *graph.Node) bool { return n.Op != "Sin" }),
	}}
}

// eightBranches returns a graph whose branches each start on the device and end on the host.
func eightBranches() *graphtest.Builder {
	b := graphtest.New(1)
	for range 8 {
		b.Output(b.Op("Sin", chain(b, b.Input(free), "Cos", 3)))
	}
	return b
}

// runHeld runs a graph while its device does nothing until so many kernels have been queued.
// A worker that waited for the device before then would wait for ever.
func runHeld(t *testing.T, d *simdevice.Device, r graphtest.Runner, b *graphtest.Builder, kernels int) {
	t.Helper()
	release, before := d.Hold(), d.Counts().Launched
	go func() {
		defer release()
		assert.Eventually(t, func() bool { return d.Counts().Launched == before+kernels }, time.Minute, time.Millisecond)
	}()
	graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
}

func TestEightStreamsFinishOnOneWorkerThatNeverBlocks(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), eightBranches()
	runHeld(t, d, onDevice(d, 8, executor.Parallel).Runner(t, b.Graph(t)), b, 8*3)
	assert.Equal(t, 8, d.Counts().Streams)
}

func TestALoopThatWaitsForItsDeviceHoldsUpNoOtherBranch(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), graphtest.New(1)
	for range 2 {
		b.Output(b.With("Loop", graph.Attrs{"body": b.Sub(3, func(in []string) []string { return []string{in[1], b.Op("Cos", in[2])} })},
			b.Const(tensor.Scalar[int64](3)), "", b.Input(free)))
	}
	runHeld(t, d, onDevice(d, 1, executor.Parallel).Runner(t, b.Graph(t)), b, 2)
}

func TestPreparingRunsAheadOfTheDevice(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), graphtest.New(1)
	b.Output(chain(b, b.Op("Tile", b.Input(free), b.Feed(tensor.Vector[int64](1000))), "Softmax", 20))
	r := onDevice(d, 1, executor.Serial).Runner(t, b.Graph(t))
	runHeld(t, d, r, b, 21)
	assert.Less(t, r.Heaps[1].Peak(), 3*3000*4, "a stream reuses what it has released itself without waiting")
}

func TestOnlyTheValueThatDecidesAShapeIsDownloaded(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), graphtest.New(1)
	x := b.Op("Exp", b.Input(graphtest.Free{Name: "n", Size: 600}))
	computed := b.Op("Reshape", x, b.Op("Abs", b.Feed(tensor.Vector[int64](-20, 30))))
	b.Output(b.Op("ReduceSum", b.Op("Add", computed, b.Op("Reshape", x, b.Op("Shape", computed)))))
	graphtest.RequireClose(t, b.Want(t), onDevice(d, 2, executor.Serial).Runner(t, b.Graph(t)).Results(t, b.Feeds...), 0)
	assert.Equal(t, 2*8+4, d.Counts().Downloaded, "the two sizes, and the result")
}

func TestNonZeroFromEmptyToFull(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), graphtest.New(1)
	x := b.Input(4, 5)
	b.Output(b.Op("Neg", b.Op("NonZero", b.Op("Greater", x, b.Feed(tensor.Scalar[float32](0))))))
	r := onDevice(d, 2, executor.Parallel).Runner(t, b.Graph(t))
	var counts []int
	for _, threshold := range []float32{9, 0, -9, 9} {
		feeds := []*tensor.Tensor{b.Feeds[0], tensor.Scalar(threshold)}
		got := r.Results(t, feeds...)
		graphtest.RequireClose(t, b.Expect(t, feeds), got, 0)
		counts = append(counts, got[0].Shape[1])
	}
	assert.Equal(t, []int{0, 20, 0}, []int{counts[0], counts[2], counts[3]})
}

func TestAFailingNodeEndsItsRunOnceTheDeviceHasDrained(t *testing.T) {
	for seed := range uint64(16) {
		d, b := simdevice.New(t, "sim", seed), eightBranches()
		late := b.Op("Tile", b.Input(free), b.Feed(tensor.Vector[int64](2)))
		b.Output(b.Op("Sin", b.Op("Neg", b.Op("Gather", late, b.Feed(tensor.Vector[int64](5))))))
		r := onDevice(d, 4, executor.Mode(seed%3)).Runner(t, b.Graph(t))
		held := 0
		for round := range 4 {
			_, err := r.Try(t, append(b.Feeds[:10:10], tensor.Vector[int64](6))...)
			require.ErrorContains(t, err, `node "n33" (Gather): index 6`)
			assert.NotContains(t, err.Error()[1:], "node")
			assert.Zero(t, d.Counts().Queued)
			graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
			if round == 0 {
				held = r.Heaps[1].Used()
			}
		}
		assert.LessOrEqual(t, r.Heaps[1].Used(), held+2*device.Alignment)
	}
}

func TestAnAllocationMayFailAnywhere(t *testing.T) {
	b := graphtest.New(1)
	late := b.Op("Tile", b.Op("Neg", b.Input(free)), b.Feed(tensor.Vector[int64](50)))
	b.Output(b.With("Loop", graph.Attrs{"body": b.Sub(3, func(in []string) []string {
		return []string{in[1], b.With("Concat", graph.Attrs{"axis": 0}, b.Op("Cos", in[2]), late)}
	})}, b.Const(tensor.Scalar[int64](3)), "", b.Op("Exp", late)))
	for failing := 1; ; failing++ {
		d := simdevice.New(t, "sim", uint64(failing))
		r := onDevice(d, 2, executor.Parallel).Runner(t, b.Graph(t))
		d.FailAlloc(failing)
		_, err := r.Try(t, b.Feeds...)
		if err == nil {
			assert.Greater(t, failing, 4)
			return
		}
		require.ErrorIs(t, err, device.ErrNoMemory)
		d.FailAlloc(0)
		graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	}
}

// skips returns a graph that holds eight values until its end, as a U-Net does.
func skips() *graphtest.Builder {
	b := graphtest.New(1)
	values := []string{b.Input(graphtest.Free{Name: "n", Size: 16}, 16)}
	for i := range 8 {
		values = append(values, b.Op("Cos", b.Op("Flatten", values[i])))
	}
	x := values[8]
	for i := 7; i > 0; i-- {
		x = b.Op("MatMul", b.Op("Softmax", x), b.Op("Flatten", values[i]))
	}
	b.Output(x)
	return b
}

func TestHalfTheBudgetGivesTheSameResultBySwapping(t *testing.T) {
	for seed := range uint64(8) {
		d, b := simdevice.New(t, "sim", seed), skips()
		setup := onDevice(d, 2, executor.Parallel)
		unlimited := setup.Runner(t, b.Graph(t))
		want := unlimited.Results(t, b.Feeds...)
		assert.Equal(t, graphtest.Layout(t, unlimited.Plan(), b.Feeds...).Arenas[1], unlimited.Heaps[1].Peak(), "the peak is the plan's")
		assert.Equal(t, 1024, d.Counts().Downloaded)

		setup.Places[1].Budget = unlimited.Heaps[1].Peak() / 2
		halved := setup.Runner(t, b.Graph(t))
		graphtest.RequireClose(t, want, halved.Results(t, b.Feeds...), 0)
		assert.LessOrEqual(t, halved.Heaps[1].Peak(), setup.Places[1].Budget)
		assert.Greater(t, d.Counts().Downloaded, 2*1024)

		setup.Places[1].Budget = 2048
		_, err := setup.Runner(t, b.Graph(t)).Try(t, b.Feeds...)
		require.ErrorIs(t, err, device.ErrNoMemory)
		assert.ErrorContains(t, err, "bytes at once on sim, and the memory limit is 2048")
	}
}

func TestHalfTheBudgetGivesTheSameResultByAddingOrder(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 1024})
	for range 4 {
		b.Output(b.Op("ReduceSum", chain(b, x, "Softmax", 3)))
	}
	setup := inMode(backend.Portable{}, 2, executor.Parallel)
	unlimited := setup.Runner(t, b.Graph(t))
	want := unlimited.Results(t, b.Feeds...)
	setup.Places[0].Budget = unlimited.Heaps[0].Peak() / 2
	halved := setup.Runner(t, b.Graph(t))
	for range 2 {
		graphtest.RequireClose(t, want, halved.Results(t, b.Feeds...), 0)
		assert.Len(t, graphtest.Layout(t, halved.Plan(), b.Random(16)).Function.Lanes, 4, "small inputs keep their lanes")
		halved.Results(t, b.Random(16))
	}
	halved.Trim()
	assert.Zero(t, halved.Heaps[0].Used())
}

type traced struct {
	Name, Ph string
	Tid      int
	TS, Dur  float64
	Args     map[string]any
}

// eventsOf ends a trace, and reads it back.
func eventsOf(t *testing.T, trace *executor.Trace) (events []traced) {
	t.Helper()
	var text bytes.Buffer
	require.NoError(t, trace.End(&text))
	require.NoError(t, json.Unmarshal(text.Bytes(), &events))
	return events
}

// spansByTrack returns the spans of a trace by the names of their tracks.
func spansByTrack(t *testing.T, trace *executor.Trace) map[string][]traced {
	t.Helper()
	names, tracks := map[int]string{}, map[string][]traced{}
	for _, e := range eventsOf(t, trace) {
		if e.Name == "thread_name" {
			names[e.Tid] = fmt.Sprint(e.Args["name"])
		} else if e.Ph == "X" {
			tracks[names[e.Tid]] = append(tracks[names[e.Tid]], e)
		}
	}
	return tracks
}

func TestATraceHasATrackForEachStream(t *testing.T) {
	d, b := simdevice.New(t, "sim", 1), eightBranches()
	setup := onDevice(d, 8, executor.Parallel)
	setup.Trace = executor.NewTrace()
	r := setup.Runner(t, b.Graph(t))
	r.Results(t, b.Feeds...)
	tracks := spansByTrack(t, setup.Trace)
	require.Len(t, tracks, 1+8)
	for name, spans := range tracks {
		if !strings.HasPrefix(name, "sim stream") {
			continue
		}
		require.Len(t, spans, 1+3+1)
		assert.Equal(t, map[string]any{"op_name": "Cos", "kernel": "Cos simulated", "inputs": []any{"float32 [3]"}, "outputs": []any{"float32 [3]"}}, spans[1].Args)
		assert.LessOrEqual(t, spans[1].TS+spans[1].Dur, spans[2].TS+1e-3)
	}
	r.Results(t, b.Feeds...)
	assert.Equal(t, tracks, spansByTrack(t, setup.Trace), "runs after its end are not traced")
}
