package cuda

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestRandomGraphsAgreeWithThePlainInterpreter(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, order int) {
		for seed := 5 * order; seed < 5*order+10; seed++ { // Most meet two orders.
			t.Run(fmt.Sprint(seed), func(t *testing.T) {
				g := graphtest.RandomGraph(uint64(seed))
				s := open(t, g.Builder, "execution", []string{"auto", "serial", "parallel"}[seed%3])
				for _, n := range []int{1, 1, 2, 0, 1} {
					check(t, s, g.Builder, g.Batch(n)...)
				}
			})
		}
	})
}

func TestBranchesOverlapOnStreams(t *testing.T) {
	d, b := useSimulator(t), branches()
	check(t, open(t, b), b, b.Random(3, width))
	assert.GreaterOrEqual(t, d.Counts().PeakBusyStreams, 3)
}

func TestAStaticRegionReplaysAsOneGraphWhileInputsAndShapesChange(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, _ int) {
		d, b := useGPU(t), branches()
		s := open(t, b)
		for _, n := range []int{40, 2, 40, 2, 0, 7} {
			check(t, s, b, b.Random(n, width))
		}
		for _, n := range []int{2, 40, 7, 2} {
			if d == nil {
				check(t, s, b, b.Random(n, width))
				continue
			}
			before := d.Counts()
			check(t, s, b, b.Random(n, width))
			assert.Equal(t, before.DirectKernels, d.Counts().DirectKernels)
			assert.Equal(t, before.GraphLaunches+1, d.Counts().GraphLaunches)
		}
		// The arena moves, and there are more shapes than graphs are kept for.
		for n := 41; n < 60; n++ {
			check(t, s, b, b.Random(n, width))
		}
		for _, n := range []int{2, 2, 59, 59, 2} {
			check(t, s, b, b.Random(n, width))
		}
	})
}

func TestShapesThatNeverReturnAreNotCaptured(t *testing.T) {
	d, b := useSimulator(t), branches()
	s := open(t, b)
	for n := range 5 {
		check(t, s, b, b.Random(n+1, width))
	}
	assert.Zero(t, d.Calls("cuGraphCreate"))
}

func TestARegionThatCannotBeCapturedStillRuns(t *testing.T) {
	d, b := useSimulator(t), branches()
	s := open(t, b)
	d.Fail("cuGraphInstantiateWithFlags", 1, outOfMemory)
	for range 4 {
		check(t, s, b, b.Random(2, width))
	}
	assert.Equal(t, 1, d.Calls("cuGraphCreate"))
	assert.Zero(t, d.Counts().GraphLaunches)
}

// The tests here are worth as much as they would notice of a planner that left a wait out.
func TestEachDroppedWaitGivesAWrongResultInSomeOrder(t *testing.T) {
	d, b := useSimulator(t), branches()
	x := b.Random(2, width)
	run := func() []tensor.Tensor {
		s := open(t, b, "execution", "serial")
		defer s.Close()
		got, err := try(t, s, x)
		require.NoError(t, err)
		return got
	}
	want := run()
	waits := d.Calls("cuStreamWaitEvent")
	require.GreaterOrEqual(t, waits, 4)
	for wait := 1; wait <= waits; wait++ {
		caught := false
		for order := range orders {
			d.SetSeed(order)
			d.DropWait(wait)
			caught = caught || !assert.ObjectsAreEqual(want, run())
		}
		d.DropWait(0)
		assert.True(t, caught, "wait %d", wait)
	}
}

func TestCallersShareASession(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, _ int) {
		b := branches()
		s := open(t, b)
		var group errgroup.Group
		for caller := range 4 {
			x := b.Random(1+caller%2, width)
			want := b.Expect(t, []*tensor.Tensor{x})
			group.Go(func() error {
				for range 4 {
					got, err := try(t, s, x)
					if err != nil {
						return err
					}
					for i, v := range tensor.Elements[float32](&got[0]) {
						if d := v - tensor.Elements[float32](&want[0])[i]; !(d < 1e-5 && d > -1e-5) {
							return fmt.Errorf("caller %d: element %d is off by %v", caller, i, d)
						}
					}
				}
				return nil
			})
		}
		require.NoError(t, group.Wait())
	})
}

func TestAMemoryLimitSwapsToTheHost(t *testing.T) {
	const rows, values, size = 16, 8, 16 * width * 4
	inEveryOrder(t, func(t *testing.T, _ int) {
		// All the values are needed again at the end, in the opposite order.
		b := graphtest.New(1)
		kept := []string{b.Input(rows, width)}
		for range values {
			kept = append(kept, b.Op("Softmax", kept[len(kept)-1]))
		}
		y := kept[values]
		for _, v := range slices.Backward(kept[1:]) {
			y = b.Op("Softmax", b.Op("Sub", y, v))
		}
		b.Output(y)
		const limit = (values - 2) * size
		s := open(t, b, "memory_limit", strconv.Itoa(limit))
		_, layout, err := s.Plan([]tensor.Shape{{rows, width}})
		require.NoError(t, err)
		assert.Positive(t, layout.Arenas[0])
		assert.LessOrEqual(t, layout.Arenas[1], limit)
		for range 3 {
			check(t, s, b, b.Random(rows, width))
		}
	})
}

func TestAStateStaysOnTheDevice(t *testing.T) {
	inEveryOrder(t, func(t *testing.T, _ int) {
		d, b := useGPU(t), graphtest.New(1)
		past, fresh := b.Input(graphtest.Free{Name: "past"}, width), b.Input(1, width)
		cache := b.With("Concat", attrs{"axis": 0}, past, b.Op("Tanh", fresh))
		b.Output(b.Op("MatMul", b.Op("Softmax", b.Op("MatMul", fresh, b.Transpose(cache, 1, 0))), cache), cache)
		s := open(t, b)
		state, err := s.NewState([]string{cache}, []string{past})
		require.NoError(t, err)
		defer state.Close()
		carried := b.Random(0, width)
		for range 6 {
			x := b.Random(1, width)
			want := b.Expect(t, []*tensor.Tensor{carried, x})
			copied := func() int {
				if d == nil {
					return 0
				}
				return d.Counts().BytesUp + d.Counts().BytesDown
			}
			before := copied()
			got, err := s.Run(t.Context(), &engine.Request{Inputs: []*tensor.Tensor{x}, State: state})
			require.NoError(t, err)
			graphtest.RequireClose(t, want[:1], got, 1e-5)
			assert.LessOrEqual(t, copied()-before, 2*len(x.Data))
			carried = &want[1]
		}
	})
}

func TestCopiesLargerThanTheStagingArriveWhole(t *testing.T) {
	useGPU(t)
	b := graphtest.New(1)
	x := tensor.Vector(make([]int32, 17<<20+3)...)
	for i := range tensor.Elements[int32](x) {
		tensor.Elements[int32](x)[i] = int32(i)
	}
	b.Output(b.Feed(x))
	on, err := engine.OpenDevice("cuda")
	require.NoError(t, err)
	there := x.Reshaped(x.Shape)
	there.Data, err = on.Alloc(len(x.Data))
	require.NoError(t, err)
	defer on.Free(there.Data)
	ready, err := on.Mark(0)
	require.NoError(t, err)
	defer ready.Close()

	s := open(t, b)
	_, err = s.Run(t.Context(), &engine.Request{
		Inputs: b.Feeds, Resident: &engine.Resident{Outputs: []int{0}, Ready: ready},
		Alloc: func(int, tensor.Type, tensor.Shape, int) ([]byte, error) { return there.Data, nil },
	})
	require.NoError(t, err)
	got, err := s.Run(t.Context(), &engine.Request{Inputs: []*tensor.Tensor{there}, Resident: &engine.Resident{Inputs: []int{0}, Ready: ready}})
	require.NoError(t, err)
	assert.True(t, slices.Equal(x.Data, got[0].Data))
}

func TestACancelledRunDrainsBeforeItReturns(t *testing.T) {
	d, b := useSimulator(t), branches()
	s := open(t, b)
	ctx, cancel := context.WithCancel(t.Context())
	ended, x := make(chan error), b.Random(2, width)
	d.Hold()
	go func() {
		_, err := s.Run(ctx, &engine.Request{Inputs: []*tensor.Tensor{x}})
		ended <- err
	}()
	require.Eventually(t, func() bool { return d.Counts().Blocked > 0 }, time.Minute, time.Millisecond)
	cancel()
	d.Release()
	require.ErrorIs(t, <-ended, engine.Cancelled)
	assert.Zero(t, d.Counts().Pending)
	check(t, s, b, x)
}

func TestATraceHasEachKernelOnItsStream(t *testing.T) {
	useGPU(t)
	b := branches()
	s := open(t, b, "trace_prefix", filepath.Join(t.TempDir(), "trace"))
	const runs = 3
	for range runs {
		check(t, s, b, b.Random(2, width))
	}
	path, err := s.EndTrace()
	require.NoError(t, err)
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var events []struct {
		Dur  float64
		Args map[string]any
	}
	require.NoError(t, json.Unmarshal(text, &events))
	softmaxes := 0
	for _, e := range events {
		if e.Args["op_name"] == "Softmax" {
			assert.GreaterOrEqual(t, e.Dur, 0.0)
			softmaxes++
		}
	}
	assert.Equal(t, 3*runs, softmaxes)
	assert.Contains(t, string(text), "cuda:0 stream 2")
}
