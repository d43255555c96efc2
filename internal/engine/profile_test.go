package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// openOn opens a model whose host has the given back end.
func openOn(t *testing.T, b *graphtest.Builder, host backend.Backend) *Session {
	t.Helper()
	s, err := open("model.onnx", Options{Threads: 1}, func(s *Session) error {
		s.model, s.planning.Places[0].Backend = b.Scope().Model, host
		return nil
	})
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func profile(t *testing.T, b *graphtest.Builder, host backend.Backend) []NodeProfile {
	t.Helper()
	runs := 0
	nodes, err := openOn(t, b, host).Profile(t.Context(), &Request{Inputs: b.Feeds}, func() bool { runs++; return runs < 3 })
	require.NoError(t, err)
	return nodes
}

func TestAProfileCountsTheSameProductsHoweverTheyAreFused(t *testing.T) {
	type builder = graphtest.Builder
	codes := func(shape ...int) *tensor.Tensor { return tensor.Of(shape, make([]uint8, tensor.Shape(shape).Count())) }
	causal := func(attrs graph.Attrs) func(b *builder) string {
		return func(b *builder) string {
			return b.With(ops.OpAttention, attrs.With("scale", float32(1)), b.Input(1, 4, 3, 8), b.Input(1, 2, sequence, 8), b.Input(1, 2, sequence, 2), "", b.Ints(4))
		}
	}
	for name, c := range map[string]struct {
		products int
		build    func(b *builder) string
	}{
		"an elementwise node": {0, func(b *builder) string { return b.Op("Relu", b.Input(sequence)) }},
		"a product through transposes": {2 * 7 * 5 * 3, func(b *builder) string {
			return b.Transpose(b.Op("MatMul", b.Transpose(b.Input(sequence, 2, 5), 1, 0, 2), b.Transpose(b.Input(3, 2, 5), 1, 2, 0)), 1, 0, 2)
		}},
		"a Gemm of transposes": {3 * 7 * 4, func(b *builder) string {
			return b.With("Gemm", graph.Attrs{"transA": 1, "transB": 1}, b.Input(sequence, 3), b.Input(4, sequence))
		}},
		"a grouped convolution": {6 * 3 * 4 * 2 * 9, func(b *builder) string {
			return b.With("Conv", graph.Attrs{"group": 2, "strides": []int{2, 2}}, b.Input(1, 4, sequence, 9), b.Weights(6, 2, 3, 3))
		}},
		"an inverted residual block": {100*100*32*4 + 49*49*32*(9+6), func(b *builder) string {
			wide := b.Op("Conv", b.Input(1, 4, 100, graphtest.Free{Name: "width", Size: 100}), b.Weights(32, 4, 1, 1))
			return b.Op("Conv", b.With("Conv", graph.Attrs{"group": 32, "strides": []int{2, 2}}, wide, b.Weights(32, 1, 3, 3)), b.Weights(6, 32, 1, 1))
		}},
		"a transposed convolution": {4 * 7 * 3 * 5, func(b *builder) string {
			return b.With("ConvTranspose", graph.Attrs{"strides": []int{2}}, b.Input(1, 4, sequence), b.Weights(4, 3, 5))
		}},
		"attention through transposes": {2 * 3 * 5 * 7 * (8 + 4), func(b *builder) string {
			scores := b.Op("MatMul", b.Transpose(b.Input(2, 5, 3, 8), 0, 2, 1, 3), b.Transpose(b.Input(2, sequence, 3, 8), 0, 2, 3, 1))
			return b.Transpose(b.Op("MatMul", b.Op("Softmax", scores), b.Transpose(b.Input(2, sequence, 3, 4), 0, 2, 1, 3)), 0, 2, 1, 3)
		}},
		"causal attention":      {4 * (5 + 6 + 7) * (8 + 2), causal(nil)},
		"attention in a window": {4 * (5 + 6 + 6) * (8 + 2), causal(graph.Attrs{"window": 6})},
		"linear attention": {7 * (4 + 2) * 3 * 5, func(b *builder) string {
			return b.Node(ops.OpLinearAttention, nil, 2, b.Input(1, sequence, 4, 3), b.Input(1, sequence, 2, 3), b.Input(1, sequence, 2, 5), b.Input(1, 2, 3, 5))[0]
		}},
		"an integer product":     {2 * 3 * 4, func(b *builder) string { return b.Op("MatMulInteger", b.Feed(codes(2, 3)), b.Const(codes(3, 4))) }},
		"an integer convolution": {4 * 5 * 2 * 3, func(b *builder) string { return b.Op("ConvInteger", b.Feed(codes(1, 2, 7)), b.Const(codes(4, 2, 3))) }},
		"a product by 4-bit weights": {7 * 32 * 3, func(b *builder) string {
			return b.With(ops.MatMulNBits, graph.Attrs{"K": 32, "N": 3, "block_size": 32}, b.Input(sequence, 32), b.Const(codes(3, 1, 16)), b.Weights(3))
		}},
		"a bidirectional LSTM": {7 * 2 * 2 * 4 * 5 * (3 + 5), func(b *builder) string {
			return b.With("LSTM", graph.Attrs{"direction": "bidirectional"}, b.Input(sequence, 2, 3), b.Weights(2, 20, 3), b.Weights(2, 20, 5))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := graphtest.New(1)
			b.Output(c.build(b))
			for _, host := range []backend.Backend{backend.Portable{}, cpu.New(1)} {
				total := 0
				for _, n := range profile(t, b, host) {
					total += int(n.FLOPs)
				}
				assert.Equal(t, 2*c.products, total, "%T", host)
			}
		})
	}
}

func TestAProfileSumsTheLaunchesOfANodeInALoop(t *testing.T) {
	b := graphtest.New(1)
	body := b.Sub(3, func(in []string) []string {
		return []string{in[1], b.With("Concat", graph.Attrs{"axis": 0}, in[2], b.Op("MatMul", in[2], b.Weights(4, 4)))}
	})
	b.Output(b.With("Loop", graph.Attrs{"body": body}, b.Feed(tensor.Scalar[int64](3)), "", b.Input(1, 4)))
	nodes := profile(t, b, cpu.New(1))
	require.Equal(t, graph.Op("MatMul"), nodes[0].Node.Origin.Op)
	assert.Equal(t, 3, nodes[0].Launches)
	assert.Equal(t, 2*(1+2+4)*4*4, int(nodes[0].FLOPs))
	for _, n := range nodes {
		assert.Nil(t, n.Node.Control, "the time of a loop is that of its nodes")
	}
}
