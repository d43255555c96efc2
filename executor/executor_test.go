package executor_test

import (
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

var free = graphtest.Free{Name: "n", Size: 3}

func runner(t *testing.T, b *graphtest.Builder, target backend.Backend) graphtest.Runner {
	t.Helper()
	return graphtest.On(target, 2).Runner(t, b.Graph(t))
}

func TestEveryOutputHasMemoryOfItsOwn(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(free, 2)
	y := b.Op("Neg", x)
	late := b.Op("Reshape", y, b.Feed(tensor.Vector[int64](-1)))
	b.Output(x, y, y, b.Op("Flatten", y), b.Weights(2), b.Op("Shape", x), late, b.Op("Abs", late))
	want, r := b.Want(t), runner(t, b, backend.Portable{})
	got := r.Results(t, b.Feeds...)
	r.Results(t, b.Random(3, 2), b.Feeds[1])
	for i := range got {
		graphtest.RequireClose(t, want[i:], got[i:], 0)
		clear(got[i].Data)
	}
	graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	assert.NotZero(t, tensor.Elements[float32](b.Feeds[0])[0])
}

func TestShapesThatDependOnDataChangeFromRunToRun(t *testing.T) {
	b := graphtest.New(1)
	ramp := b.Op("Range", b.Number(0), b.Feed(tensor.Scalar[float32](0)), b.Number(1))
	b.Output(b.Op("ReduceSum", b.Op("Add", b.Op("Neg", ramp), b.Op("Mul", ramp, b.Number(3)))))
	r := runner(t, b, backend.Portable{})
	for _, n := range []float32{4, 4, 0, 3000, 1} {
		sum := r.Results(t, tensor.Scalar(n))[0]
		assert.InDelta(t, n*(n-1), tensor.Elements[float32](&sum)[0], 0)
	}
}

func TestAFailedRunLeavesTheFrameUsable(t *testing.T) {
	b := graphtest.New(1)
	x := b.Op("Reshape", b.Op("Add", b.Input(free), b.Input(graphtest.Free{Name: "m", Size: 3})), b.Feed(tensor.Vector[int64](3)))
	b.Output(b.Op("Gather", b.Op("Neg", x), b.Feed(tensor.Vector[int64](2))))
	r := runner(t, b, backend.Portable{})
	for _, c := range []struct {
		input int
		feed  *tensor.Tensor
		want  string
	}{
		{0, b.Random(2), `node "n0" (Add): cannot broadcast [2] with [3]`},
		{2, tensor.Vector[int64](4), `node "n1" (Reshape): cannot reshape [3] to [4]`},
		{3, tensor.Vector[int64](3), `node "n3" (Gather): index 3`},
	} {
		feeds := append([]*tensor.Tensor{}, b.Feeds...)
		feeds[c.input] = c.feed
		for range 2 {
			require.ErrorContains(t, r.Run(t.Context(), feeds, make([]tensor.Tensor, 1), graphtest.Alloc), c.want)
		}
		graphtest.RequireClose(t, b.Want(t), r.Results(t, b.Feeds...), 0)
	}
}

func TestConcurrentRunsOfChangingShapes(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(free, 8)
	b.Output(b.Op("Softmax", b.Op("Add", b.Op("MatMul", x, b.Weights(8, 8)), b.Op("Exp", x))))
	g, r := b.Graph(t), runner(t, b, backend.Portable{})
	var feeds []*tensor.Tensor
	var wants [][]tensor.Tensor
	for n := range 40 {
		feeds = append(feeds, b.Random(n*n, 8))
		wants = append(wants, graphtest.Interpret(t, g, feeds[n:]))
	}
	var callers sync.WaitGroup
	for caller := range 6 {
		callers.Go(func() {
			for i := range 60 {
				n, got := (7*i+11*caller)%len(feeds), make([]tensor.Tensor, 1)
				if assert.NoError(t, r.Run(t.Context(), feeds[n:n+1], got, graphtest.Alloc)) {
					assert.Equal(t, wants[n][0].Data, got[0].Data)
				}
			}
		})
	}
	callers.Wait()
}
