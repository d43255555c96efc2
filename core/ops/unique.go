package ops

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(unique) }

var unique = Op{
	Name: "Unique", Since: 11, T: Numbers | Bools | Strings, Inputs: []Input{{Name: "X"}}, MaxOutputs: 4, Form: Counted,
	Build: func(n *Node) Operator {
		u := uniqueAttrs{flattens: !n.Has("axis"), axis: n.Int("axis", 0), sorted: n.Bool("sorted", true)}
		return Operator{Types: []tensor.Type{n.T, tensor.Int64, tensor.Int64, tensor.Int64}, Shape: u.shapes, Tile: u.tile}
	},
}

type uniqueAttrs struct {
	flattens, sorted bool
	axis             int
}

func (u uniqueAttrs) shapes(in []*graph.Fact) ([]graph.Shape, error) {
	shape := slices.Clone(in[0].Shape)
	if u.flattens {
		shape = graph.Shape{shape.Count()}
	}
	axis, err := Axis(u.axis, len(shape))
	if err != nil {
		return nil, err
	}
	all, distinct := shape[axis], graph.UnknownSize()
	shape[axis] = distinct
	return []graph.Shape{shape, {distinct}, {all}, {distinct}}, nil
}

// along returns the input as it is sliced, and the axis.
func (u uniqueAttrs) along(x *tensor.Tensor) (*tensor.Tensor, int) {
	if u.flattens {
		x = x.Reshaped(tensor.Shape{x.Shape.Count()})
	}
	return x, position(u.axis, len(x.Shape))
}

func (u uniqueAttrs) tile(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
	x, axis := u.along(in[0])
	return kernel.Work{Scratch: 8 * (3*x.Shape[axis] + x.Shape.Count()), Launch: u.run}
}

func (u uniqueAttrs) run(c *kernel.Context) error {
	x, axis := u.along(c.Inputs[0])
	count := x.Shape[axis]
	words := tensor.As[int64](c.Scratch())
	order, inverse, spare := words[:count], words[count:2*count], words[2*count:3*count]

	firsts := findFirsts(order, inverse, sliceComparer(x, axis, tensor.As[uint64](c.Scratch())[3*count:]))
	if !u.sorted {
		slices.Sort(firsts)
	}
	for place, first := range firsts {
		spare[first] = int64(place)
	}
	for i, first := range inverse {
		inverse[i] = spare[first]
	}
	counts := spare[:len(firsts)]
	clear(counts)
	for _, place := range inverse {
		counts[place]++
	}

	for i, list := range [][]int64{firsts, inverse, counts}[:len(c.Outputs)-1] {
		output, err := c.Allocate(1+i, tensor.Int64, tensor.Shape{len(list)})
		if err != nil {
			return err
		}
		copy(tensor.Elements[int64](output), list)
	}
	return emitSlices(c, x, axis, firsts)
}

// findFirsts notes for each item the first that equals it, and returns those firsts in ascending
// order of value. They lie in order, which has room for all the items.
func findFirsts(order, firstOf []int64, compare func(a, b int64) int) []int64 {
	for i := range order {
		order[i] = int64(i)
	}
	slices.SortFunc(order, func(a, b int64) int { return cmp.Or(compare(a, b), cmp.Compare(a, b)) })
	firsts := order[:0]
	for _, item := range order {
		if len(firsts) == 0 || compare(firsts[len(firsts)-1], item) != 0 {
			firsts = append(firsts, item)
		}
		firstOf[item] = firsts[len(firsts)-1]
	}
	return firsts
}

// sliceComparer returns the lexicographic order of the slices along an axis. It is given room for a
// key of each element.
func sliceComparer(x *tensor.Tensor, axis int, keys []uint64) func(a, b int64) int {
	_, along, inner := Around(x.Shape, axis)
	loadOrder(keys, x, 0, 1)
	return func(a, b int64) (order int) {
		for start := 0; start < len(keys) && order == 0; start += along * inner {
			order = slices.Compare(keys[start+int(a)*inner:][:inner], keys[start+int(b)*inner:][:inner])
		}
		return order
	}
}

// emitSlices makes the first output of the listed slices along an axis.
func emitSlices(c *kernel.Context, x *tensor.Tensor, axis int, listed []int64) error {
	outer, along, inner := Around(x.Shape, axis)
	if along*inner == 0 {
		outer = 0
	}
	shape := slices.Clone(x.Shape)
	shape[axis] = len(listed)
	output, err := c.Allocate(0, x.Type, shape)
	if err != nil {
		return err
	}
	size := inner * x.Type.Size()
	for i := range outer {
		pickRows(output.Data[i*len(listed)*size:], x.Data[i*along*size:], listed, size)
	}
	return nil
}
