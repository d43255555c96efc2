package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(topK) }

var topK = Op{
	Name: "TopK", Since: 10, T: Numbers, MaxOutputs: 2,
	Inputs: []Input{{Name: "X"}, {Name: "K", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		axis, largest := n.Int("axis", -1), n.Bool("largest", true)
		n.Ignore("sorted") // Where any order will do, so will that one.
		return Operator{
			Types: []tensor.Type{n.T, tensor.Int64},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return topShapes(in, axis) },
			Tile: func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
				return kernel.Work{Scratch: 2 * 8 * out[0].Count(), Launch: func(c *kernel.Context) error { return selectTop(c, axis, largest) }}
			},
		}
	},
}

func topShapes(in []*graph.Fact, axis int) ([]graph.Shape, error) {
	shape := slices.Clone(in[0].Shape)
	axis, err := Axis(axis, len(shape))
	if err != nil {
		return nil, err
	}
	if err := holdOneElement(in[1:], "K"); err != nil {
		return nil, err
	}
	k := graph.UnknownSize()
	if listed, known := in[1].Dims(); known && (listed[0].NonNegative() || isNegative(listed[0])) {
		k = listed[0]
	}
	if isNegative(k) || isNegative(shape[axis].Sub(k)) {
		return nil, fmt.Errorf("input K is %v, expected 0 to %v for axis %d of %v", k, shape[axis], axis, shape)
	}
	shape[axis] = k
	return []graph.Shape{shape, shape}, nil
}

func selectTop(c *kernel.Context, axis int, largest bool) error {
	x, values := c.Inputs[0], c.Outputs[0]
	outer, along, inner := Around(x.Shape, axis)
	_, k, _ := Around(values.Shape, axis)
	words, size := tensor.As[uint64](c.Scratch()), x.Type.Size()
	inBlocks(c, outer*inner, along, func(first, end int) {
		for row := first; row < end; row++ {
			from, to := row/inner*along*inner+row%inner, row/inner*k*inner+row%inner
			best := podium{words[2*row*k:][:k], words[(2*row+1)*k:][:k]}
			best.fill(x, from, along, inner, largest)
			for i, index := range best.indices {
				copy(values.Data[(to+i*inner)*size:][:size], x.Data[(from+int(index)*inner)*size:])
				if len(c.Outputs) > 1 {
					tensor.Elements[int64](c.Outputs[1])[to+i*inner] = int64(index)
				}
			}
		}
	})
	return nil
}

// podium holds the best elements of a row so far, as a heap with the worst of them at its root.
// A greater key is better, and among equal ones a lower index.
type podium struct{ keys, indices []uint64 }

// fill takes the best of some evenly spaced elements, and leaves them in order, the best first.
func (p podium) fill(x *tensor.Tensor, offset, count, step int, largest bool) {
	k, flip := len(p.keys), truth[uint64](largest)-1
	loadOrder(p.keys, x, offset, step)
	for i := range k {
		p.keys[i], p.indices[i] = p.keys[i]^flip, uint64(i)
	}
	for i := k/2 - 1; i >= 0; i-- {
		p.sink(i, k)
	}
	var buffer [chunk]uint64
	for first := k; first < count; first += chunk {
		keys := buffer[:min(chunk, count-first)]
		loadOrder(keys, x, offset+first*step, step)
		for i, key := range keys {
			if key ^= flip; key > p.keys[0] {
				p.keys[0], p.indices[0] = key, uint64(first+i)
				p.sink(0, k)
			}
		}
	}
	for last := k - 1; last > 0; last-- {
		p.swap(0, last)
		p.sink(0, last)
	}
}

// sink moves an element down to its place in the heap of the first n.
func (p podium) sink(i, n int) {
	for child := 2*i + 1; child < n; i, child = child, 2*child+1 {
		if child+1 < n && p.worse(child+1, child) {
			child++
		}
		if !p.worse(child, i) {
			return
		}
		p.swap(i, child)
	}
}

func (p podium) worse(i, j int) bool {
	return p.keys[i] < p.keys[j] || p.keys[i] == p.keys[j] && p.indices[i] > p.indices[j]
}

func (p podium) swap(i, j int) {
	p.keys[i], p.keys[j] = p.keys[j], p.keys[i]
	p.indices[i], p.indices[j] = p.indices[j], p.indices[i]
}
