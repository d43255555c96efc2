// Package cuda holds the tests of whole sessions on a GPU: the simulated one, or with
// PLAIT_TEST_GPU a real one.
package cuda

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	_ "github.com/plait-runtime/plait/cuda"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simcuda"
)

type attrs = graph.Attrs

// orders is how many orders of work the simulator's streams are tried in.
const orders = 8

// useGPU has the test's sessions use the GPU under test. It returns the simulator's controls, or
// nil on hardware.
func useGPU(t *testing.T) *simcuda.Driver {
	t.Helper()
	if simcuda.OnHardware() {
		return nil
	}
	return use(t, simcuda.Shared(t))
}

// useSimulator is for a test that changes the driver, or counts what it does.
func useSimulator(t *testing.T) *simcuda.Driver {
	t.Helper()
	return use(t, simcuda.New(t))
}

func use(t *testing.T, d *simcuda.Driver) *simcuda.Driver {
	t.Setenv("PLAIT_CUDA_DRIVER", d.Path)
	t.Cleanup(func() {
		live := d.Counts().Live
		assert.Zero(t, live.Allocations+live.Streams+live.Graphs, "%+v is left on the device", live)
		assert.Empty(t, d.TakeViolations())
	})
	return d
}

// inEveryOrder runs a test once for each order of the simulator's streams, and as often on hardware.
func inEveryOrder(t *testing.T, test func(t *testing.T, order int)) {
	for order := range orders {
		t.Run(fmt.Sprint("order ", order), func(t *testing.T) {
			if d := useGPU(t); d != nil {
				d.SetSeed(order)
			}
			test(t, order)
		})
	}
}

// options returns those for strict results on the GPU, and then the pairs of keys and values.
func options(t *testing.T, pairs ...string) (o engine.Options) {
	t.Helper()
	for pairs = append([]string{"device", "cuda", "precision", "float32", "threads", "2"}, pairs...); len(pairs) > 0; pairs = pairs[2:] {
		require.NoError(t, o.Set(pairs[0], pairs[1]))
	}
	return o
}

func file(t *testing.T, b *graphtest.Builder) []byte {
	t.Helper()
	var data bytes.Buffer
	require.NoError(t, plaitfile.Write(&data, plaitfile.Contents{Model: &graph.Model{Main: &b.Def, Functions: b.Functions}}, func([]byte) {}))
	return data.Bytes()
}

func open(t *testing.T, b *graphtest.Builder, pairs ...string) *engine.Session {
	t.Helper()
	s, err := engine.OpenBytes(file(t, b), options(t, pairs...))
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func try(t *testing.T, s *engine.Session, feeds ...*tensor.Tensor) ([]tensor.Tensor, error) {
	return s.Run(t.Context(), &engine.Request{Inputs: feeds})
}

// check holds a run against the plain interpreter.
func check(t *testing.T, s *engine.Session, b *graphtest.Builder, feeds ...*tensor.Tensor) {
	t.Helper()
	got, err := try(t, s, feeds...)
	require.NoError(t, err)
	graphtest.RequireCloseAtScale(t, b.Expect(t, feeds), got, 1e-5, 1)
}

const width = 24

// branches returns a graph of an input [n, width], whose three branches can run side by side.
func branches() *graphtest.Builder {
	b := graphtest.New(1)
	x := b.Op("Tanh", b.Input(graphtest.Free{Name: "n", Size: 1}, width))
	var ends []string
	for range 3 {
		ends = append(ends, b.Op("Softmax", b.Op("MatMul", x, b.Weights(width, width))))
	}
	b.Output(b.With("Concat", attrs{"axis": 1}, ends...), b.Op("Neg", ends[0]))
	return b
}
