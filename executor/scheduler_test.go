package executor_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/executor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// spy is the plain back end, which tells of each node that it prepares or launches.
type spy struct {
	backend.Portable
	prepared func(op graph.Op)
	launched func(op graph.Op) error
}

func (s spy) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	plain, err := s.Portable.Build(n, store)
	if err != nil {
		return nil, err
	}
	return &kernel.Kernel{Traits: plain.Traits, Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		if s.prepared != nil {
			s.prepared(n.Op)
		}
		work, err := plain.Prepare(in)
		if launch := work.Launch; launch != nil && s.launched != nil {
			work.Launch = func(c *kernel.Context) error {
				if err := s.launched(n.Op); err != nil {
					return err
				}
				return launch(c)
			}
		}
		return work, err
	}}, nil
}

func inMode(host backend.Backend, threads int, mode executor.Mode) graphtest.Setup {
	s := graphtest.On(host, threads)
	s.Mode, s.Places[0].Lanes = mode, 4
	return s
}

func chain(b *graphtest.Builder, x string, op graph.Op, nodes int) string {
	for range nodes {
		x = b.Op(op, x)
	}
	return x
}

// forked returns a graph of two branches, of so many Sin and Cos nodes.
func forked(sines, cosines int) *graphtest.Builder {
	b := graphtest.New(1)
	x := b.Input(free)
	b.Output(b.Op("Add", chain(b, x, "Sin", sines), chain(b, x, "Cos", cosines)))
	return b
}

// firstLaunched returns the operator with which a run starts.
func firstLaunched(t *testing.T, b *graphtest.Builder, slow graph.Op) func() graph.Op {
	var first graph.Op
	r := inMode(spy{launched: func(op graph.Op) error {
		if first == "" {
			first = op
		}
		if op == slow {
			time.Sleep(20 * time.Millisecond)
		}
		return nil
	}}, 1, executor.Serial).Runner(t, b.Graph(t))
	return func() graph.Op {
		first = ""
		r.Results(t, b.Feeds...)
		return first
	}
}

func TestTheLongerBranchStartsFirst(t *testing.T) {
	assert.Equal(t, graph.Op("Cos"), firstLaunched(t, forked(2, 5), "")())
	assert.Equal(t, graph.Op("Sin"), firstLaunched(t, forked(5, 2), "")())
}

func TestABranchThatProvesSlowerStartsFirst(t *testing.T) {
	first := firstLaunched(t, forked(1, 5), "Sin")
	assert.Equal(t, graph.Op("Cos"), first())
	for range 4 {
		first()
	}
	assert.Equal(t, graph.Op("Sin"), first())
}

func TestBranchesRunAtOnceInParallelMode(t *testing.T) {
	var arrived sync.WaitGroup
	b := forked(1, 1)
	r := inMode(spy{launched: func(op graph.Op) error {
		if op != "Add" {
			arrived.Done()
			arrived.Wait()
		}
		return nil
	}}, 2, executor.Parallel).Runner(t, b.Graph(t))
	for range 20 {
		arrived.Add(2)
		graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	}
}

// overlap is a spy whose branches take a while, and which notes whether two ever ran at once.
type overlap struct {
	running atomic.Int32
	seen    atomic.Bool
}

func (o *overlap) launched(together, alone time.Duration) func(graph.Op) error {
	return func(op graph.Op) error {
		if op == "Add" {
			return nil
		}
		defer o.running.Add(-1)
		if o.running.Add(1) > 1 {
			o.seen.Store(true)
			time.Sleep(together)
		}
		time.Sleep(alone)
		return nil
	}
}

func TestTheFasterModeIsChosen(t *testing.T) {
	for name, c := range map[string]struct {
		penalty time.Duration // for running beside another
		spreads bool
	}{"branches that overlap well": {0, true}, "branches that hinder each other": {100 * time.Millisecond, false}} {
		t.Run(name, func(t *testing.T) {
			var o overlap
			b := forked(1, 1)
			r := inMode(spy{launched: o.launched(c.penalty, 25*time.Millisecond)}, 2, executor.Auto).Runner(t, b.Graph(t))
			for range 8 {
				graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
			}
			o.seen.Store(false)
			r.Results(t, b.Feeds...)
			r.Results(t, b.Feeds...)
			assert.Equal(t, c.spreads, o.seen.Load())
		})
	}
}

func TestAChainIsDispatchedOnceAndStaysOnTheCaller(t *testing.T) {
	b := graphtest.New(1)
	b.Output(chain(b, b.Input(free), "Sin", 500))
	setup := inMode(backend.Portable{}, 3, executor.Auto)
	setup.Trace = executor.NewTrace()
	r := setup.Runner(t, b.Graph(t))
	require.Len(t, r.Plan().Main().Segments, 1)
	for range 10 {
		r.Results(t, b.Feeds...)
	}
	tracks := spansByTrack(t, setup.Trace)
	assert.Len(t, tracks, 1)
	assert.Len(t, tracks["caller 0"], 10*501)
}

func TestOnlyNodesWhoseShapesChangeArePreparedAgain(t *testing.T) {
	b, prepared := graphtest.New(1), map[graph.Op]int{}
	x := b.Input(free)
	b.Output(b.Op("Sin", b.Input(3)), b.Op("Cos", x), b.Op("Tanh", b.Op("Reshape", x, b.Feed(tensor.Vector[int64](-1, 1)))))
	r := runner(t, b, spy{prepared: func(op graph.Op) { prepared[op]++ }})
	for _, n := range []int{3, 3, 4, 3, 3} {
		r.Results(t, b.Random(n), b.Feeds[1], b.Feeds[2])
	}
	assert.Equal(t, map[graph.Op]int{"Sin": 1, "Cos": 2, "Reshape": 3, "Tanh": 3}, prepared)
}

func TestLayersThatAreAlikeArePreparedOnce(t *testing.T) {
	b, prepared := graphtest.New(1), map[graph.Op]int{}
	x := b.Input(free, 8)
	for layer := range 6 {
		x = b.Op("Clip", b.Op("MatMul", x, b.Weights(8, 8)), b.Number(-float32(layer%2)))
		x = b.With("Softmax", graph.Attrs{"axis": layer % 2}, x)
	}
	b.Output(b.Op("MatMul", b.Op("ReduceSum", x, b.Ints(0)), b.Weights(8, 8)))
	r := runner(t, b, spy{prepared: func(op graph.Op) { prepared[op]++ }})
	graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	assert.Equal(t, map[graph.Op]int{"MatMul": 2, "Clip": 2, "Softmax": 2, "ReduceSum": 1}, prepared)
}

// idle is a back end whose kernels do nothing, so that any allocation is the executor's.
type idle struct{ backend.Portable }

func (i idle) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	plain, err := i.Portable.Build(n, store)
	if err != nil {
		return nil, err
	}
	body := func(*kernel.Context, int, int) {}
	return &kernel.Kernel{Traits: plain.Traits, Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		work, err := plain.Prepare(in)
		if work.Launch != nil {
			work.WorkerScratch, work.Launch = 100, func(c *kernel.Context) error { c.Parallel(4, body); return nil }
		}
		return work, err
	}}, nil
}

func TestARepeatedRunAllocatesNothing(t *testing.T) {
	b := forked(3, 3)
	late := b.Op("Neg", b.Op("Reshape", b.Def.Outputs[0].Name, b.Feed(tensor.Vector[int64](3))))
	b.Output(b.With("Loop", graph.Attrs{"body": b.Sub(3, func(in []string) []string {
		return []string{in[1], b.Op("Add", b.Op("Neg", in[2]), b.Op("Abs", late))}
	})}, b.Const(tensor.Scalar[int64](5)), "", late))
	for _, mode := range []executor.Mode{executor.Auto, executor.Serial, executor.Parallel} {
		r := inMode(idle{}, 2, mode).Runner(t, b.Graph(t))
		outputs, memory := make([]tensor.Tensor, 2), make([]byte, 24)
		alloc := func(i int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) { return memory[12*i:][:size], nil }
		run := func() { assert.NoError(t, r.Run(context.Background(), b.Feeds, outputs, alloc)) }
		for range 10 {
			run()
		}
		assert.Zero(t, testing.AllocsPerRun(100, run), mode)
	}
}

func TestARunStopsBeforeTheNextNodeOnceItsContextIsDone(t *testing.T) {
	b, launched := forked(5, 5), 0
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r := inMode(spy{launched: func(graph.Op) error { launched++; cancel(); return nil }}, 1, executor.Serial).Runner(t, b.Graph(t))
	require.ErrorIs(t, r.Run(ctx, b.Feeds, make([]tensor.Tensor, 1), graphtest.Alloc), context.Canceled)
	assert.Equal(t, 1, launched)
}

func TestAFailureOrAPanicOnAnyWorkerEndsTheRunAndSparesTheNext(t *testing.T) {
	var fault atomic.Pointer[func() error]
	b := forked(3, 3)
	r := inMode(spy{launched: func(op graph.Op) error {
		if f := fault.Load(); f != nil && op == "Cos" {
			return (*f)()
		}
		return nil
	}}, 2, executor.Parallel).Runner(t, b.Graph(t))
	fails, panics := func() error { return errors.New("fault") }, func() error { panic("fault") }
	for range 50 {
		fault.Store(&fails)
		_, err := r.Try(t, b.Feeds...)
		require.EqualError(t, err, `node "n3" (Cos): fault`)
		fault.Store(&panics)
		require.PanicsWithValue(t, "fault", func() { _, _ = r.Try(t, b.Feeds...) })
		fault.Store(nil)
		graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	}
}
