package ops

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(rotaryEmbedding) }

// The tables, or the positions, may have a batch of 1 for all.
var rotaryEmbedding = Op{
	Name: "RotaryEmbedding", Since: 23, T: Floats,
	Inputs: []Input{{Name: "X"}, {Name: "cos_cache"}, {Name: "sin_cache"}, {Name: "position_ids", Types: Int64s, Optional: true}},
	Build: func(n *Node) Operator {
		r := ReadRotary(n.AttrReader)
		return Operator{Shape: r.shape, Run: byFloat(n.T, runRotary[float32], runRotary[float64])(r)}
	},
}

// Rotary is the attributes of RotaryEmbedding.
type Rotary struct {
	heads       int  // of an input of rank 3; if 0, as many as the tables fit
	turned      int  // elements of each head; if 0, all
	Interleaved bool // the two of a pair are neighbours
}

// ReadRotary reads them.
func ReadRotary(r *graph.AttrReader) Rotary {
	return Rotary{heads: r.Int("num_heads", 0), turned: r.Int("rotary_embedding_dim", 0), Interleaved: r.Bool("interleaved", false)}
}

func (r Rotary) shape(in []*graph.Fact) ([]graph.Shape, error) {
	x, table := in[0].Shape, in[1].Shape
	if len(x) != 3 && len(x) != 4 {
		return nil, fmt.Errorf("input has shape %v, expected 3 or 4 axes", x)
	}
	places, rank := table[:max(len(table)-1, 0)], 3
	if positions := optional(in, 3); positions != nil {
		places, rank = positions.Shape, 2
	}
	if len(table) != rank || table.Differs(in[2].Shape) {
		return nil, fmt.Errorf("cos_cache %v and sin_cache %v must have one shape of %d axes", table, in[2].Shape, rank)
	}
	if len(places) != 2 || places[1].Differs(x[len(x)-2]) || !places[0].Is(1) && places[0].Differs(x[0]) {
		return nil, fmt.Errorf("there are angles for %v tokens, and the input has shape %v", places, x)
	}
	if len(x) == 3 && r.heads == 0 && r.turned != 0 {
		return nil, fmt.Errorf("input %v needs num_heads beside rotary_embedding_dim", x)
	}
	if sizes, known := (graph.Shape{x[len(x)-1], table[rank-1]}).Sizes(); known {
		size, turned := r.HeadSize(len(x), sizes[0], sizes[1]), 2*sizes[1]
		if size == 0 || sizes[0]%size != 0 || len(x) == 3 && r.heads != 0 && sizes[0]/size != r.heads {
			return nil, fmt.Errorf("cannot split input %v into heads, with num_heads %d", x, r.heads)
		}
		if turned > size || r.turned != turned && (r.turned != 0 || size != turned) {
			return nil, fmt.Errorf("cos_cache %v does not fit heads of size %d, with rotary_embedding_dim %d", table, size, r.turned)
		}
	}
	return sameShape(in)
}

// HeadSize returns the elements of a head, given the input's rank, and its last size and that of the tables.
func (r Rotary) HeadSize(rank, width, pairs int) int {
	switch {
	case rank == 4:
		return width
	case r.heads > 0:
		return width / r.heads
	}
	return 2 * pairs
}

func runRotary[T tensor.Float](r Rotary) Run {
	return func(c *kernel.Context) error {
		shape, table, positions := c.Inputs[0].Shape, c.Inputs[1].Shape, c.Input(3)
		x, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0])
		cosines, sines := tensor.Elements[T](c.Inputs[1]), tensor.Elements[T](c.Inputs[2])
		_, tokens, width := Around(shape, -2)
		pairs, batches, rows := table[len(table)-1], table[0], []int64(nil)
		if positions != nil {
			batches, rows = positions.Shape[0], tensor.Elements[int64](positions)
		}
		for _, row := range rows {
			if row < 0 || row >= int64(table[0]) {
				return fmt.Errorf("position %d is out of range for a cos_cache of %d", row, table[0])
			}
		}
		size, step, apart := r.HeadSize(len(shape), width, pairs), 1, pairs
		if r.Interleaved {
			step, apart = 2, 1
		}
		inBlocks(c, len(x)/width, width, func(first, end int) {
			copy(y[first*width:end*width], x[first*width:])
			for i := first; i < end; i++ {
				row := i*width/(len(x)/shape[0])%batches*tokens + i%tokens
				if positions != nil {
					row = int(rows[row])
				}
				for head := i * width; head < (i+1)*width; head += size {
					turn(y[head:], cosines[row*pairs:][:pairs], sines[row*pairs:], step, apart)
				}
			}
		})
		return nil
	}
}

// turn rotates pairs of elements in place.
func turn[T tensor.Float](x, cosines, sines []T, step, apart int) {
	for i, cos := range cosines {
		a, b, sin := x[i*step], x[i*step+apart], sines[i]
		x[i*step], x[i*step+apart] = cos*a-sin*b, sin*a+cos*b
	}
}
