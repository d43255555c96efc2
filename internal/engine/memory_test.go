package engine

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestIdleMemoryGivesWayUnderALimit(t *testing.T) {
	b := graphtest.New(1)
	x := b.Op("Neg", b.Input(graphtest.Free{Name: "n", Size: 1000}))
	b.Output(b.Op("ReduceSum", x), b.Op("ReduceMax", x))
	s := openWith(t, b, Options{MemoryLimit: 5000})
	for _, port := range s.Outputs() {
		run(t, s, Request{Inputs: b.Feeds, OutputNames: []string{port.Name}})
	}
	assert.Equal(t, Usage{Working: 4032, Peak: 4032}, s.Usage())
	_, err := s.Run(t.Context(), &Request{Inputs: []*tensor.Tensor{b.Random(2000)}})
	require.EqualError(t, err, "out of memory: these shapes need 8000 bytes at once on the host, and the memory limit is 5000")
	require.ErrorIs(t, err, OutOfMemory)
	s.Trim()
	assert.Equal(t, Usage{Peak: 4032}, s.Usage())
}

func TestRunsThatDoNotFitTogetherTakeTurns(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("ReduceSum", b.Op("Sin", b.Input(10_000))))
	s := openWith(t, b, Options{MemoryLimit: 50_000})
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for range 100 {
				_, err := s.Run(t.Context(), &Request{Inputs: b.Feeds})
				assert.NoError(t, err)
			}
		})
	}
	callers.Wait()
	assert.LessOrEqual(t, s.Usage().Peak, 50_000)
}

func TestALargerLimitNeverFailsWhereASmallerOneWorks(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(graphtest.Free{Name: "n", Size: 4096})
	for range 4 {
		b.Output(b.Op("ReduceSum", b.Op("Sin", x)))
	}
	b.Output(b.Op("ReduceSum", b.Op("ConstantOfShape", b.Feed(tensor.Vector[int64](2048)))))
	for limit := 32 << 10; limit < 96<<10; limit += 2 << 10 {
		run(t, openWith(t, b, Options{Threads: 2, MemoryLimit: limit}), Request{Inputs: b.Feeds})
	}
}

func TestAStateGetsTheMemoryThatItsRunHasToSpare(t *testing.T) {
	b := graphtest.New(1)
	past, token := b.Input(graphtest.Free{Name: "length"}), b.Input(graphtest.Free{Name: "n"})
	present := b.With("Concat", graph.Attrs{"axis": 0}, past, token)
	b.Output(present, b.Op("ReduceSum", b.Op("ConstantOfShape", b.Feed(tensor.Vector[int64](1)))))
	s := openWith(t, b, Options{MemoryLimit: 1 << 20})
	st := newState(t, s, present, past)
	run(t, s, Request{State: st, Inputs: []*tensor.Tensor{b.Random(1), tensor.Vector[int64](190_000)}})
	run(t, s, Request{State: st, Inputs: []*tensor.Tensor{b.Random(100_000), tensor.Vector[int64](1)}})
}
