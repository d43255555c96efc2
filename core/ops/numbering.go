package ops

import (
	"bytes"
	"errors"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// An operator that only moves or compares elements serves strings with its kernel for int64. The
// strings are given numbers, the kernel works on those, and its results are mapped back.

// isNumbered reports whether a node is served so.
func (op *Op) isNumbered(n *Node) bool {
	return n.T == tensor.String && op.T.Has(tensor.Int64) && op.Form != View && op.Form != Measure
}

// withNumbers returns the node that has int64 in the place of its type T.
func (op *Op) withNumbers(n Node) *Node {
	n.T, n.Inputs = tensor.Int64, slices.Clone(n.Inputs)
	for i, t := range n.Inputs {
		if t != 0 && op.input(i).Types == 0 {
			n.Inputs[i] = tensor.Int64
		}
	}
	return &n
}

// prepareNumbered has the numbers lie in scratch memory, as far as their counts are known.
func (o *Operator) prepareNumbered(in []*tensor.Tensor) (work kernel.Work, err error) {
	shapes, err := o.shapes(o.facts(in))
	if err != nil && !errors.Is(err, ErrUnranked) {
		return work, err
	}
	for i, t := range in {
		if t != nil && o.op.input(i).Types == 0 {
			work.Scratch += 2 * device.Align(t.Shape.Count()*tensor.Int64.Size())
		}
	}
	for i, shape := range shapes {
		if sizes, known := shape.Sizes(); known {
			work.Scratch += device.Align(sizes.Count() * o.numbered.Types[i].Size())
		}
	}
	work.Launch = o.runNumbered
	return work, nil
}

func (o *Operator) runNumbered(c *kernel.Context) error {
	scratch, held := c.Scratch(), 0
	defer func() { c.Run.Heap.Drop(held) }()
	alloc := func(size int) (data []byte, err error) {
		if device.Align(size) > len(scratch) {
			if err := c.Run.Heap.Hold(size); err != nil {
				return nil, err
			}
			held += size
			return make([]byte, size), nil
		}
		data, scratch = scratch[:size:size], scratch[device.Align(size):]
		return data, nil
	}
	inputs, numbers, total := slices.Clone(c.Inputs), numbering{}, 0
	for i, t := range inputs {
		if t != nil && o.op.input(i).Types == 0 {
			numbers.sources, numbers.firsts, total = append(numbers.sources, t), append(numbers.firsts, total), total+t.Shape.Count()
		}
	}
	memory, err := alloc(2 * total * tensor.Int64.Size())
	if err != nil {
		return err
	}
	numbers.places = tensor.As[int64](memory)[:total]
	rest := numbers.assign(tensor.As[int64](memory)[total:], o.op.Form != Movement)
	for i, t := range inputs {
		if t != nil && o.op.input(i).Types == 0 {
			inputs[i], rest = tensor.Of(t.Shape, rest[:t.Shape.Count()]), rest[t.Shape.Count():]
		}
	}

	run := *c.Run
	run.Pool = nil
	outputs, err := o.numbered.Kernel().EvaluateIn(&run, inputs, o.numbered.Types, alloc)
	if c.Stopped() { // The numbers are then arbitrary.
		return nil
	}
	for i := 0; err == nil && i < len(outputs); i++ {
		if o.Types[i] == tensor.String {
			err = c.Emit(i, numbers.encode(outputs[i]))
		} else {
			err = c.Copy(i, outputs[i])
		}
	}
	return err
}

// numbering gives numbers to the strings of some tensors, whose places are counted through them all.
// The number 0 is the empty string, which is what kernels fill with.
type numbering struct {
	sources []*tensor.Tensor
	firsts  []int   // the place where each source starts
	places  []int64 // of the strings that the numbers from 1 on stand for
}

func (n *numbering) at(place int64) []byte {
	next, _ := slices.BinarySearch(n.firsts, int(place)+1)
	return tensor.Text(n.sources[next-1], int(place)-n.firsts[next-1])
}

// assign fills in the number at each place. If they are to be ordered, they compare as their strings do.
func (n *numbering) assign(numbers []int64, ordered bool) []int64 {
	for place := range n.places {
		n.places[place], numbers[place] = int64(place), int64(place)+1
	}
	if !ordered {
		return numbers
	}
	slices.SortFunc(n.places, func(a, b int64) int { return bytes.Compare(n.at(a), n.at(b)) })
	number, last := int64(0), []byte{}
	for i, place := range n.places {
		if text := n.at(place); !bytes.Equal(text, last) {
			number, last = int64(i)+1, text
		}
		numbers[place] = number
	}
	return numbers
}

// encode describes the strings that a tensor of numbers stands for.
func (n *numbering) encode(numbers *tensor.Tensor) tensor.Encoding {
	elements := tensor.Elements[int64](numbers)
	return tensor.EncodeTexts(numbers.Shape, tensor.Indexed(len(elements), func(i int) []byte {
		if elements[i] == 0 {
			return nil
		}
		return n.at(n.places[elements[i]-1])
	}))
}
