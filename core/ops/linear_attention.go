package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// OpLinearAttention is the recurrence of LinearAttention. It takes Q [B, T, Hq, D], K [B, T, H, D],
// V [B, T, H, Dv] and a state [B, H, D, Dv], and gives [B, T, Hq, Dv] and the last state.
//
// For each token, an optional decay, which broadcasts to K, multiplies the state's rows by its
// exponentials. An optional beta, which broadcasts to [B, T, H, 1], makes β·(v - k·state) of v.
// Then the state gains k⊗v, and the result is q·state.
const OpLinearAttention graph.Op = "plait.LinearAttention"

func init() {
	register(Op{
		Name: OpLinearAttention, Since: 1, T: Float32s, MaxOutputs: 2,
		Inputs: []Input{
			{Name: "query"}, {Name: "key"}, {Name: "value"}, {Name: "state"},
			{Name: "decay", Optional: true}, {Name: "beta", Optional: true},
		},
		Build: func(n *Node) Operator {
			if n.Outputs != 2 {
				n.Failf("it must have 2 outputs")
			}
			return Operator{Shape: linearAttentionShape, Run: runLinearAttention}
		},
	})
}

func linearAttentionShape(in []*graph.Fact) ([]graph.Shape, error) {
	q, k, v := in[0].Shape, in[1].Shape, in[2].Shape
	if len(q) != 4 || len(k) != 4 || len(v) != 4 || q[:2].Differs(k[:2]) || q[3].Differs(k[3]) || k[:3].Differs(v[:3]) {
		return nil, fmt.Errorf("queries %v cannot attend to keys %v with values %v", q, k, v)
	}
	if err := checkGroups(q[2], k[2]); err != nil {
		return nil, err
	}
	state := graph.Shape{k[0], k[2], k[3], v[3]}
	if in[3].Shape.Differs(state) {
		return nil, fmt.Errorf("the state has shape %v, expected %v", in[3].Shape, state)
	}
	if decay := optional(in, 4); decay != nil {
		if err := broadcastsTo("decay", decay.Shape, k); err != nil {
			return nil, err
		}
	}
	if beta := optional(in, 5); beta != nil {
		if err := broadcastsTo("beta", beta.Shape, graph.Shape{k[0], k[1], k[2], graph.Fixed(1)}); err != nil {
			return nil, err
		}
	}
	return []graph.Shape{{q[0], q[1], q[2], v[3]}, state}, nil
}

// runLinearAttention works on strips of the state's columns, which have no bearing on each other.
func runLinearAttention(c *kernel.Context) error {
	shape, y, states := c.Inputs[1].Shape, tensor.Elements[float32](c.Outputs[0]), tensor.Elements[float32](c.Outputs[1])
	tokens, heads, depth, width := shape[1], shape[2], shape[3], c.Inputs[2].Shape[3]
	group := c.Inputs[0].Shape[2] / heads
	copy(c.Outputs[1].Data, c.Inputs[3].Data)
	// byToken returns a head of one of the batch, with a row for each token.
	byToken := func(input, batch, head int) matrix[float32] {
		t := c.Input(input)
		if t == nil {
			return matrix[float32]{}
		}
		strides := BroadcastStrides(shape, t.Shape)
		return matrix[float32]{tensor.Elements[float32](t), batch*strides[0] + head*strides[2], strides[1], strides[3]}
	}
	inStrips(c, shape[0]*heads, width, tokens*depth, func(s strip) {
		batch, head := s.row/heads, s.row%heads
		q, k, v := byToken(0, batch, head*group), byToken(1, batch, head), byToken(2, batch, head)
		decay, beta := byToken(4, batch, head), byToken(5, batch, head)
		state := matrix[float32]{states, s.row*depth*width + s.column, width, 1}
		row := func(i int) []float32 { return states[state.start+i*width:][:s.length] }
		var buffer [chunk]float64
		sums := buffer[:s.length]
		for t := 0; t < tokens && !c.Stopped(); t++ {
			for i := 0; i < depth && c.Input(4) != nil; i++ {
				kept, row := float32(math.Exp(float64(decay.at(t, i)))), row(i)
				for j := range row {
					row[j] *= kept
				}
			}
			rate := 1.0
			if clear(sums); c.Input(5) != nil {
				rate = float64(beta.at(t, 0))
				addProduct(sums, depth, k.from(t, 0), state)
			}
			for j, recalled := range sums {
				sums[j] = rate * (float64(v.at(t, s.column+j)) - recalled)
			}
			for i := range depth {
				key, row := float64(k.at(t, i)), row(i)
				for j, value := range sums {
					row[j] += float32(key * value)
				}
			}
			for member := range group {
				clear(sums)
				addProduct(sums, depth, matrix[float32]{q.elements, q.start + t*q.down + member*depth, 0, 1}, state)
				for j, sum := range sums {
					y[(((batch*tokens+t)*heads+head)*group+member)*width+s.column+j] = float32(sum)
				}
			}
		}
	})
	return nil
}
