package executor

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// loop is the state of a Loop node between the iterations of its body, which all use one frame.
type loop struct {
	*graph.Control
	run       *run
	allocator kernel.Allocator // of the body's outputs

	trips     int64
	iteration []int64 // of one element, as the body reads it
	holds     []bool
	inputs    []*tensor.Tensor // of the body
	owned     []tensor.Tensor  // those of them that change
	sliced    []*tensor.Tensor
	recoded   []*lease // for each of those that is of strings, this iteration's part

	// The body writes each carried value, and its condition, beside the one that it reads. So no
	// value can be overwritten while it is read under another name.
	results []result
	stacks  []stack
}

type result struct {
	tensor.Tensor
	buffers [2]*lease // for the even iterations and the odd
}

func newLoop(r *run, n *plan.Node) *loop {
	body := n.Bodies[0]
	l := &loop{
		Control: n.Control, run: r, iteration: make([]int64, 1), holds: make([]bool, 1),
		inputs: make([]*tensor.Tensor, len(body.Inputs)), owned: make([]tensor.Tensor, graph.LoopCarried+n.Control.Carried+n.Control.Sliced),
		recoded: make([]*lease, n.Control.Sliced), stacks: make([]stack, len(n.Outputs)-n.Control.Carried),
	}
	l.results, l.allocator = make([]result, len(body.Outputs)-len(l.stacks)), l.allocate
	l.owned[graph.LoopTrips] = *tensor.Of(body.Slots[body.Inputs[graph.LoopTrips]].Shape, l.iteration)
	l.owned[graph.LoopCondition] = *tensor.Of(body.Slots[body.Inputs[graph.LoopCondition]].Shape, l.holds)
	for i := range l.owned {
		l.inputs[i] = &l.owned[i]
	}
	return l
}

// iterate returns the body's frame for the next iteration, or nil once the loop has ended.
func (f *frame) iterate(n *plan.Node) (_ *frame, err error) {
	state := &f.nodes[n.Index]
	if state.loop == nil {
		state.loop = newLoop(f.run, n)
	}
	l := state.loop
	if state.body == nil {
		f.startBody(n, n.Bodies[0], l.allocator, f.depth)
		err = l.begin(&state.Context)
	} else {
		err = l.advance()
	}
	if err != nil {
		return nil, err
	}
	if l.holds[0] && l.iteration[0] < l.trips {
		if err := l.slice(); err != nil {
			return nil, err
		}
		return state.body.enter(l.inputs)
	}
	err = l.deliver(&state.Context, state.body)
	l.release()
	f.endBody(n)
	return nil, err
}

func (l *loop) begin(c *kernel.Context) (err error) {
	l.trips, l.iteration[0], l.holds[0] = math.MaxInt64, 0, true
	if trips := c.Input(graph.LoopTrips); trips != nil {
		if l.trips, err = single[int64](trips, "the number of iterations"); err != nil {
			return err
		}
	}
	if condition := c.Input(graph.LoopCondition); condition != nil {
		if l.holds[0], err = single[bool](condition, "the condition"); err != nil {
			return err
		}
	}
	for i := graph.LoopCarried; i < len(c.Inputs); i++ {
		if i < len(l.owned) {
			l.owned[i] = *c.Inputs[i]
		} else {
			l.inputs[i] = c.Inputs[i]
		}
	}
	if l.Sliced > 0 {
		l.sliced = c.Inputs[graph.LoopCarried+l.Carried:][:l.Sliced]
	}
	for i, t := range l.sliced {
		var length int
		switch {
		case t.Type.IsSequence():
			length = tensor.ItemCount(t)
		case len(t.Shape) == 0 || t.Type.Packed():
			return fmt.Errorf("scanned input %d is %v %v, which cannot be scanned", i, t.Type, t.Shape)
		default:
			length, l.owned[graph.LoopCarried+l.Carried+i].Shape = t.Shape[0], t.Shape[1:]
		}
		if i > 0 && int64(length) != l.trips {
			return fmt.Errorf("scanned input %d has length %d, expected %d like the first", i, length, l.trips)
		}
		l.trips = int64(length)
	}
	return nil
}

// slice points the body at this iteration's part of each sliced input.
func (l *loop) slice() (err error) {
	for i, whole := range l.sliced {
		switch part, index := &l.owned[graph.LoopCarried+l.Carried+i], int(l.iteration[0]); {
		case whole.Type.IsSequence():
			*part = *tensor.Item(whole, index)
		case whole.Type == tensor.String:
			count := part.Shape.Count()
			texts := tensor.EncodeTexts(part.Shape, tensor.Indexed(count, func(j int) []byte { return tensor.Text(whole, index*count+j) }))
			if part.Data, err = l.reserve(&l.recoded[i], texts.Size); err != nil {
				return err
			}
			texts.Write(part.Data)
		default:
			size := len(whole.Data) / whole.Shape[0]
			part.Data = whole.Data[index*size:][:size]
		}
	}
	return nil
}

// advance makes the results of an iteration the inputs of the next.
func (l *loop) advance() (err error) {
	carried := l.results
	if l.Stops {
		carried = carried[1:]
		l.holds[0], err = single[bool](&l.results[0].Tensor, "the body's condition")
	}
	for i := range carried {
		l.owned[graph.LoopCarried+i] = carried[i].Tensor
	}
	l.iteration[0]++
	return err
}

func (l *loop) allocate(i int, t tensor.Type, shape tensor.Shape, size int) (_ []byte, err error) {
	if i >= len(l.results) {
		return l.extend(i-len(l.results), t, shape, size)
	}
	r := &l.results[i]
	r.Type, r.Shape = t, shape
	r.Data, err = l.reserve(&r.buffers[l.iteration[0]&1], size)
	return r.Data, err
}

// reserve returns memory in a buffer, which it replaces if that is too small.
func (l *loop) reserve(buffer **lease, size int) (_ []byte, err error) {
	if *buffer == nil || len((*buffer).Bytes) < size {
		l.run.pool.reclaim(buffer)
		if *buffer, err = l.run.take(plan.Host, size, nil, 1); err != nil {
			return nil, err
		}
	}
	return (*buffer).Bytes[:size:size], nil
}

// deliver copies the last carried values and the stacks to the node's outputs.
func (l *loop) deliver(c *kernel.Context, body *frame) (err error) {
	for i := 0; err == nil && i < len(c.Outputs); i++ {
		switch stacked := i - l.Carried; {
		case stacked < 0:
			err = c.Copy(i, &l.owned[graph.LoopCarried+i])
		case l.iteration[0] > 0:
			err = l.stacks[stacked].deliver(c, i, int(l.iteration[0]))
		default:
			err = c.Copy(i, l.emptyStack(stacked, body))
		}
	}
	return err
}

// emptyStack returns a stack after no iterations. Its elements have the shape that they would have
// had, if the shapes of the body's inputs tell that, and else as much of it as was known at load.
func (l *loop) emptyStack(i int, body *frame) *tensor.Tensor {
	slot := body.source.Outputs[len(l.results)+i]
	if t := body.source.Slots[slot].Type; t.IsSequence() {
		return tensor.EncodeItems(t).Tensor()
	}
	// A type that only an iteration could have told is as good as any, with no elements.
	empty := &tensor.Tensor{Type: cmp.Or(body.source.Slots[slot].Type, tensor.Float32), Shape: l.Empty[i]}
	if body.source.Timing(slot) != plan.Late && body.layOut(l.inputs) == nil {
		empty.Shape = slices.Concat(tensor.Shape{0}, body.slots[slot].Shape)
	}
	return empty
}

func (l *loop) release() {
	for i := range l.results {
		l.run.pool.reclaim(&l.results[i].buffers[0])
		l.run.pool.reclaim(&l.results[i].buffers[1])
	}
	for i := range l.stacks {
		l.run.pool.reclaim(&l.stacks[i].buffer)
	}
	for i := range l.recoded {
		l.run.pool.reclaim(&l.recoded[i])
	}
	clear(l.owned[graph.LoopCarried:])
}
