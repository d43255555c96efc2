package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(pad) }

// A negative pad crops, and does so first: the other side repeats only what is left.
var pad = Op{
	Name: "Pad", Since: 2, T: Any | Strings, AnyRank: true,
	Inputs: []Input{
		{Name: "data"},
		{Name: "pads", Types: Int64s, Shapes: true, AttrBefore: 11},
		{Name: "constant_value", Optional: true, AttrBefore: 11, Attr: "value"},
		{Name: "axes", Types: Indices, Optional: true, Shapes: true},
	},
	Build: func(n *Node) Operator {
		mode := padMode(n.Choice("mode", "constant", "reflect", "edge", "wrap"))
		return Operator{Shape: mode.shape, Run: mode.run}
	},
}

type padMode string

func (m padMode) shape(in []*graph.Fact) ([]graph.Shape, error) {
	if !in[0].Ranked {
		return nil, ErrUnranked
	}
	if err := holdOneElement(in[2:], "constant_value"); err != nil && m == "constant" {
		return nil, err
	}
	shape := slices.Clone(in[0].Shape)
	pads, knowsPads := in[1].Dims()
	axes, knowsAxes := tensor.FirstAxes(len(shape)), true
	if listed := optional(in, 3); listed != nil {
		axes, knowsAxes = listed.Ints()
	}
	if !knowsPads || !knowsAxes {
		return one(graph.UnknownShape(len(shape)))
	}

	if _, err := AxisSet(axes, len(shape)); err != nil {
		return nil, err
	}
	if len(pads) != 2*len(axes) {
		return nil, fmt.Errorf("pads is %s, expected %d: two for each of the axes %s", tensor.List(pads), 2*len(axes), tensor.List(axes))
	}
	for i, axis := range axes {
		axis, before, after := position(axis, len(shape)), pads[i], pads[len(axes)+i]
		size, err := m.size(shape[axis], before, after)
		if err != nil {
			return nil, fmt.Errorf("cannot pad axis %d of %v by %v and %v: %w", axis, in[0].Shape, before, after, err)
		}
		shape[axis] = size
	}
	return one(shape)
}

func (m padMode) size(size, before, after graph.Dim) (graph.Dim, error) {
	cropped := graph.Fixed(0)
	for _, width := range []graph.Dim{before, after} {
		if isNegative(width) {
			cropped = cropped.Sub(width)
		} else if !width.NonNegative() {
			return graph.UnknownSize(), nil
		}
	}
	padded := size.Add(before).Add(after)
	switch {
	case isNegative(padded) || exceeds(cropped, graph.Fixed(beyondAnySize)):
		return size, errors.New("that crops more than there is")
	case m != "constant" && cropped.Sub(size).NonNegative() && padded.Differs(graph.Fixed(0)):
		return size, fmt.Errorf("mode %q has no element to repeat", m)
	}
	return padded, nil
}

// PadsOf returns what a Pad adds before and after each axis, for inputs that its rule has accepted.
func PadsOf(in []*tensor.Tensor) (before, after []int) {
	rank, pads := len(in[0].Shape), ints(in[1])
	if len(in) < 4 || in[3] == nil {
		return pads[:rank], pads[rank:]
	}
	before, after = make([]int, rank), make([]int, rank)
	for i, axis := range ints(in[3]) {
		before[position(axis, rank)], after[position(axis, rank)] = pads[i], pads[len(pads)/2+i]
	}
	return before, after
}

// run copies what it keeps of the data. Then it grows that, from the last axis to the first, so
// that each border is made of whole rows of the output.
func (m padMode) run(c *kernel.Context) error {
	data, output := c.Inputs[0], c.Outputs[0]
	rank := len(data.Shape)
	befores, afters := PadsOf(c.Inputs)
	value := c.Input(2)
	if value == nil {
		value = tensor.Narrow(data.Type, nil, []int64{0})
	}
	fill := repeating(value, rank)

	done, src := padding{m, slices.Clone(data.Shape), dense(output), fill}, dense(data)
	starts := make([]int, rank)
	for axis, before := range befores {
		after := afters[axis]
		if done.shape[axis] += min(before, 0) + min(after, 0); done.shape[axis] <= 0 {
			copyLattice(output.Shape, dense(output), fill)
			return nil
		}
		starts[axis] = max(before, 0)
		done.at, src = done.at.along(axis, starts[axis], 1), src.along(axis, max(-before, 0), 1)
	}
	copyInBlocks(c, done.shape, done.at, src)
	for axis, start := range slices.Backward(starts) {
		size := done.shape[axis]
		done.extend(axis, 0, -1, start)
		done.extend(axis, size-1, 1, output.Shape[axis]-start-size)
		done.shape[axis], done.at = output.Shape[axis], done.at.along(axis, -start, 1)
	}
	return nil
}

// padding is the block of an output that has its elements so far.
type padding struct {
	mode  padMode
	shape tensor.Shape
	at    lattice
	fill  lattice
}

// extend writes a border of the given width beyond an edge of the block, in direction 1 or -1.
// A border wider than the block repeats what it has written, which doubles in every round.
func (p *padding) extend(axis, edge, direction, width int) {
	strip := slices.Clone(p.shape)
	for size := p.shape[axis]; width > 0; {
		// The strip takes every step-th element, from source on for the one next to the edge.
		count, source, step := width, edge, 0
		switch {
		case p.mode == "reflect" && size > 1:
			count, source, step = min(width, size-1), edge-direction, -1
		case p.mode == "wrap":
			count, source, step = min(width, size), edge+direction-direction*size, 1
		}
		first := min(edge+direction, edge+direction*count)
		src := p.at.along(axis, source+step*(first-edge-direction), step)
		if p.mode == "constant" {
			src = p.fill
		}
		strip[axis] = count
		copyLattice(strip, p.at.along(axis, first, 1), src)
		edge, size, width = edge+direction*count, size+count, width-count
	}
}
