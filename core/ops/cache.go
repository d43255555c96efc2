package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// OpAppend adds tokens to a cache [B, H, T, D] of which each of the batch has filled its own part.
// It takes the cache, the update [B, H, S, D], the filled lengths [B] and a length that the result
// must at least have. All that lies after the update becomes 0.
const OpAppend graph.Op = "plait.Append"

func init() { register(tensorScatter, appendOp) }

var tensorScatter = Op{
	Name: "TensorScatter", Since: 24, T: Any | Strings,
	Inputs: []Input{{Name: "past_cache"}, {Name: "update"}, {Name: "write_indices", Types: Int64s, Optional: true}},
	Build: func(n *Node) Operator {
		axis, circular := n.Int("axis", -2), n.Choice("mode", "linear", "circular") == "circular"
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				axis, err := Axis(axis, len(in[0].Shape))
				if err != nil {
					return nil, err
				}
				if err := checkCacheUpdate(in, axis); err != nil {
					return nil, err
				}
				if isNegative(in[0].Shape[axis].Sub(in[1].Shape[axis])) {
					return nil, fmt.Errorf("update %v is longer than the cache %v", in[1].Shape, in[0].Shape)
				}
				return sameShape(in)
			},
			Run: func(c *kernel.Context) error {
				copy(c.Outputs[0].Data, c.Inputs[0].Data)
				return eachCacheRow(c, axis, circular, func(_ int, row, update []byte, start int) {
					copy(row, update[copy(row[start:], update):])
				})
			},
		}
	},
}

var appendOp = Op{
	Name: OpAppend, Since: 1, T: Any,
	Inputs: []Input{{Name: "cache"}, {Name: "update"}, {Name: "filled", Types: Int64s}, {Name: "length", Types: Indices, Shapes: true}},
	Build: func(*Node) Operator {
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape := slices.Clone(in[0].Shape)
				if len(shape) != 4 {
					return nil, fmt.Errorf("the cache has shape %v, expected 4 axes", shape)
				}
				if err := holdOneElement(in[3:], "the total length"); err != nil {
					return nil, err
				}
				switch length, known := in[3].Dims(); {
				case known && length[0].Sub(shape[2]).NonNegative():
					shape[2] = length[0]
				case !known || !shape[2].Sub(length[0]).NonNegative():
					shape[2] = graph.UnknownSize()
				}
				return []graph.Shape{shape}, checkCacheUpdate(in, 2)
			},
			Run: func(c *kernel.Context) error {
				cache := c.Inputs[0]
				if most := slices.Max(tensor.Elements[int64](c.Inputs[2])); most > int64(cache.Shape[2]) {
					return fmt.Errorf("%d tokens are said to lie in a cache of %d", most, cache.Shape[2])
				}
				pitch := cache.Shape[2:].Count() * cache.Type.Size()
				return eachCacheRow(c, 2, false, func(i int, row, update []byte, start int) {
					copy(row[:start], cache.Data[i*pitch:])
					clear(row[start+copy(row[start:], update):])
				})
			},
		}
	},
}

// checkCacheUpdate fails unless a cache and its update differ only along an axis, and the starts, if
// present, are one for each of the batch.
func checkCacheUpdate(in []*graph.Fact, axis int) error {
	cache, update := in[0].Shape, in[1].Shape
	if axis == 0 || len(update) != len(cache) || cache[:axis].Differs(update[:axis]) || cache[axis+1:].Differs(update[axis+1:]) {
		return fmt.Errorf("cannot write %v into a cache %v along axis %d", update, cache, axis)
	}
	if starts := optional(in, 2); starts != nil && starts.Shape.Differs(cache[:1]) {
		return fmt.Errorf("the places to write at have shape %v, expected %v", starts.Shape, cache[:1])
	}
	return nil
}

// eachCacheRow calls write with the bytes of the output and of the update from an axis on, and the
// byte at which the update belongs.
func eachCacheRow(c *kernel.Context, axis int, circular bool, write func(i int, row, update []byte, start int)) error {
	output, update, starts := c.Outputs[0], c.Inputs[1], ints(c.Input(2))
	rows, room, inner := Around(output.Shape, axis)
	_, tokens, _ := Around(update.Shape, axis)
	if starts == nil {
		starts = []int{0}
	}
	for i, start := range starts {
		if circular {
			starts[i] = (start%room + room) % room
		} else if start < 0 || start > room-tokens {
			return fmt.Errorf("cannot write %d tokens at %d in a cache of %d", tokens, start, room)
		}
	}
	size := inner * output.Type.Size()
	inBlocks(c, rows, room*inner, func(first, end int) {
		for i := first; i < end; i++ {
			write(i, output.Data[i*room*size:][:room*size], update.Data[i*tokens*size:][:tokens*size], starts[i/(rows/len(starts))]*size)
		}
	})
	return nil
}
