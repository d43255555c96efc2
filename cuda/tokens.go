package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type appendArgs struct {
	y, cache, update, starts   pointer
	misplaced                  faultSite
	token, room, rowsPerStart  divisor
	count, unit, cached, added int32
	circular, clearsRest       int32
}

type rotateArgs struct {
	y, x, cosines, sines, positions      pointer
	outOfRange                           faultSite
	tokens                               walk
	head                                 divisor
	count, pairs, tableRows, interleaved int32
}

var (
	appendTokens = entry[appendArgs]{"tokens", "append"}
	rotateTokens = entry[rotateArgs]{"tokens", "rotate"}
)

func init() {
	register(ops.OpAppend, family{supports: movable, build: buildAppend})
	register("TensorScatter", family{supports: movable, build: buildAppend})
	register("RotaryEmbedding", family{supports: func(n *graph.Node) bool { return n.Outputs[0].Type == tensor.Float32 }, build: buildRotary})
}

func buildAppend(s site) (*kernel.Kernel, error) {
	attrs, size := s.node.Attrs.Reader(), s.node.Outputs[0].Type.Size()
	axis, circular, clearsRest := attrs.Int("axis", -2), attrs.Text("mode", "") == "circular", s.node.Op == ops.OpAppend
	misplaced := s.fault("cannot write tokens at %d: the cache has no room for them there")
	return s.kernel("append", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		rows, room, token := ops.Around(out[0], axis)
		_, cached, _ := ops.Around(in[0].Shape, axis)
		_, added, _ := ops.Around(in[1].Shape, axis)
		elements := unitOf(size, token)
		count := out[0].Count() / elements
		prepared := appendArgs{
			token: divisorOf(token / elements), room: divisorOf(room), rowsPerStart: divisorOf(rows / out[0][0]),
			count: int32(count), unit: int32(size * elements), cached: int32(cached), added: int32(added),
			circular: flag(circular), clearsRest: flag(clearsRest),
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y, args.cache, args.update, args.starts = address(c.Outputs[0]), address(c.Inputs[0]), address(c.Inputs[1]), address(c.Input(2))
			args.misplaced = misplaced.at(c)
			return appendTokens.launch(c, eachOf(count), args)
		}}
	}), nil
}

func buildRotary(s site) (*kernel.Kernel, error) {
	r, outOfRange := ops.ReadRotary(s.node.Attrs.Reader()), s.fault("position %d is out of range for the cos_cache")
	positioned := s.node.Input(3) != nil
	return s.kernel("rotate", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		shape, table := out[0], in[1].Shape
		last, pairs, batches := len(shape)-1, table[len(table)-1], table[0]
		if positioned {
			batches = in[3].Shape[0]
		}
		size := r.HeadSize(len(shape), shape[last], pairs)
		heads, strides := slices.Clone(shape), make([]int, len(shape))
		heads[last], strides[last-1] = shape[last]/size, 1
		if batches > 1 {
			strides[0] = shape[last-1]
		}
		count := shape.Count()
		prepared := rotateArgs{
			tokens: walkOver(heads, strides...), head: divisorOf(size),
			count: int32(count), pairs: int32(pairs), tableRows: int32(table[0]), interleaved: flag(r.Interleaved),
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y, args.x, args.cosines, args.sines = address(c.Outputs[0]), address(c.Inputs[0]), address(c.Inputs[1]), address(c.Inputs[2])
			args.positions, args.outOfRange = address(c.Input(3)), outOfRange.at(c)
			return rotateTokens.launch(c, eachOf(count), args)
		}}
	}), nil
}
