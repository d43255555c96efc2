package ops

import (
	"errors"
	"fmt"
	"iter"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(splitToSequence, concatFromSequence) }

// holdUnpacked refuses elements that share bytes, which parts cannot be cut between.
func holdUnpacked(n *Node, item tensor.Type) {
	if !(Any | Strings).Has(item) {
		n.Fail(graph.Unsupportedf("its items are %v, expected one of %v", item, Any|Strings))
	}
}

var splitToSequence = Op{
	Name: "SplitToSequence", Since: 11, Form: Counted, AnyRank: true,
	Inputs: []Input{{Name: "input", Types: Tensors}, {Name: "split", Types: Indices, Optional: true}},
	Build: func(n *Node) Operator {
		holdUnpacked(n, n.Inputs[0])
		axis, drops := n.Int("axis", 0), !n.Bool("keepdims", true) && n.Inputs[1] == 0
		return Operator{
			Types: []tensor.Type{tensor.SequenceOf(n.Inputs[0])},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if _, err := Axis(axis, len(in[0].Shape)); err != nil && in[0].Ranked {
					return nil, err
				}
				if split := optional(in, 1); split != nil && len(split.Shape) > 1 {
					return nil, fmt.Errorf("split has shape %v, expected a scalar or a vector", split.Shape)
				}
				return noAxes(in)
			},
			Run: func(c *kernel.Context) error { return splitIntoItems(c, position(axis, len(c.Inputs[0].Shape)), drops) },
		}
	},
}

// leastItemSize is the bytes that a sequence needs for an item of no axes and no data.
const leastItemSize = 24

func splitIntoItems(c *kernel.Context, axis int, dropsAxis bool) error {
	whole := c.Inputs[0]
	spans, err := spansOf(whole.Shape[axis], c.Input(1))
	if err != nil {
		return err
	}
	along := func(length int) tensor.Shape { return slices.Replace(slices.Clone(whole.Shape), axis, axis+1, length) }
	err = c.Emit(0, tensor.EncodeEach(tensor.SequenceOf(whole.Type), func(yield func(*tensor.Tensor) bool) {
		for start, length := range spans {
			item := &tensor.Tensor{Type: whole.Type, Shape: along(length)}
			if whole.Type == tensor.String {
				item = textsAlong(whole, item.Shape, axis, start)
			}
			if dropsAxis {
				item.Shape = slices.Delete(item.Shape, axis, axis+1)
			}
			if !yield(item) {
				return
			}
		}
	}))
	if err != nil || whole.Type == tensor.String {
		return err
	}
	i := 0
	for start, length := range spans {
		item := tensor.Item(c.Outputs[0], i).Reshaped(along(length))
		copyLattice(item.Shape, dense(item), dense(whole).along(axis, start, 1))
		i++
	}
	return nil
}

// spansOf yields the start and the length of each part of an axis. The split lists the lengths, or is
// a scalar that is the length of all but the last.
func spansOf(size int, split *tensor.Tensor) (iter.Seq2[int, int], error) {
	var lengths iter.Seq[int]
	if split != nil && len(split.Shape) == 1 {
		listed, left := ints(split), size
		for _, length := range listed {
			if left -= length; length < 0 || left < 0 {
				left = -1
				break
			}
		}
		if left != 0 {
			return nil, fmt.Errorf("split is %s, expected lengths that add up to %d", tensor.List(listed), size)
		}
		lengths = slices.Values(listed)
	} else {
		each := int(elementOr[int64](split, 1))
		if each <= 0 {
			return nil, fmt.Errorf("split is %d, expected 1 or more", each)
		}
		count := stepsBetween(0, size, each)
		if err := device.CheckSize(count * leastItemSize); err != nil { // An empty tensor may have any number of parts.
			return nil, err
		}
		lengths = tensor.Indexed(count, func(i int) int { return min(each, size-i*each) })
	}
	return func(yield func(start, length int) bool) {
		start := 0
		for length := range lengths {
			if !yield(start, length) {
				return
			}
			start += length
		}
	}, nil
}

// textsAlong returns the part of a tensor of strings that has a shape, from a start on the axis.
func textsAlong(whole *tensor.Tensor, shape tensor.Shape, axis, start int) *tensor.Tensor {
	from := dense(whole).along(axis, start, 1)
	walk := NewWalk(shape, from.strides)
	return tensor.EncodeTexts(shape, tensor.Indexed(shape.Count(), func(i int) []byte {
		return tensor.Text(whole, from.offset+walk.At(0, i))
	})).Tensor()
}

var concatFromSequence = Op{
	Name: "ConcatFromSequence", Since: 11, Inputs: []Input{sequenceInput}, Form: Counted, AnyRank: true,
	Build: func(n *Node) Operator {
		holdUnpacked(n, n.Inputs[0].Item())
		n.Require("axis")
		j := itemJoiner{axis: n.Int("axis", 0), stacks: n.Bool("new_axis", false)}
		return Operator{Types: []tensor.Type{n.Inputs[0].Item()}, Shape: unranked, Run: j.run}
	},
}

type itemJoiner struct {
	axis   int
	stacks bool // the axis is a new one
}

// part returns an item with the axis along which it is joined, which it is sure to have once shape succeeds.
func (j itemJoiner) part(sequence *tensor.Tensor, i int) *tensor.Tensor {
	item := tensor.Item(sequence, i)
	if j.stacks {
		item.Shape = slices.Insert(item.Shape, position(j.axis, len(item.Shape)+1), 1)
	}
	return item
}

// shape checks the items against each other, and returns the shape of the whole.
func (j itemJoiner) shape(sequence *tensor.Tensor) (tensor.Shape, error) {
	if tensor.ItemCount(sequence) == 0 {
		return nil, errors.New("the sequence is empty")
	}
	first := tensor.Item(sequence, 0).Shape
	axis, err := Axis(j.axis, len(first)+int(truth[int64](j.stacks)))
	if err != nil {
		return nil, err
	}
	shape := j.part(sequence, 0).Shape
	for i := 1; i < tensor.ItemCount(sequence); i++ {
		next, fits := tensor.Item(sequence, i).Shape, false
		if len(next) == len(first) {
			part := j.part(sequence, i).Shape
			shape[axis] = min(shape[axis]+part[axis], 2*beyondAnySize)
			part[axis] = shape[axis]
			fits = slices.Equal(part, shape)
		}
		if !fits {
			return nil, fmt.Errorf("cannot concatenate %v and %v along axis %d", first, next, j.axis)
		}
	}
	_, err = shape.Bytes(sequence.Type.Item())
	return shape, err
}

func (j itemJoiner) run(c *kernel.Context) error {
	sequence := c.Inputs[0]
	shape, err := j.shape(sequence)
	if err != nil {
		return err
	}
	axis := position(j.axis, len(shape))
	parts := tensor.Indexed(tensor.ItemCount(sequence), func(i int) *tensor.Tensor { return j.part(sequence, i) })
	if sequence.Type.Item() == tensor.String {
		return c.Emit(0, tensor.EncodeTexts(shape, interleavedTexts(parts, shape, axis)))
	}
	whole, err := c.Allocate(0, sequence.Type.Item(), shape)
	if err != nil {
		return err
	}
	start := 0
	for part := range parts {
		copyLattice(part.Shape, dense(whole).along(axis, start, 1), dense(part))
		start += part.Shape[axis]
	}
	return nil
}

// interleavedTexts yields the strings of the whole that the parts make along an axis.
func interleavedTexts(parts iter.Seq[*tensor.Tensor], whole tensor.Shape, axis int) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for row := range min(whole[:axis].Count(), whole.Count()) {
			for part := range parts {
				length := part.Shape[axis:].Count()
				for i := range length {
					if !yield(tensor.Text(part, row*length+i)) {
						return
					}
				}
			}
		}
	}
}
