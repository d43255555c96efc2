package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(sequenceEmpty, sequenceConstruct, sequenceInsert, sequenceErase, sequenceAt, sequenceLength, sequenceJoin)
}

var sequenceInput = Input{Name: "input_sequence", Types: Sequences}

// noAxes is the shape rule of an operator that gives a scalar or a container.
func noAxes([]*graph.Fact) ([]graph.Shape, error) { return one(graph.Shape{}) }

var sequenceEmpty = Op{
	Name: "SequenceEmpty", Since: 11, Form: Counted,
	Build: func(n *Node) Operator {
		dtype := n.Int("dtype", int(tensor.Float32))
		if item := tensor.Type(dtype); int(item) != dtype || !Tensors.Has(item) {
			n.Fail(graph.Unsupportedf(`attribute "dtype" is %v, expected one of %v`, item, Tensors))
		}
		return containerOfInputs(tensor.SequenceOf(tensor.Type(dtype)))
	},
}

var sequenceConstruct = Op{
	Name: "SequenceConstruct", Since: 11, Form: Counted, AnyRank: true,
	Inputs: []Input{{Name: "inputs", Types: Tensors, Variadic: true}},
	Build: func(n *Node) Operator {
		for i, t := range n.Inputs {
			if t != n.Inputs[0] {
				n.Failf("input %d is %v, expected %v like those before it", i, t, n.Inputs[0])
			}
		}
		return containerOfInputs(tensor.SequenceOf(n.Inputs[0]))
	},
}

// containerOfInputs returns the operator whose output has its inputs for items.
func containerOfInputs(t tensor.Type) Operator {
	return Operator{
		Types: []tensor.Type{t},
		Shape: noAxes,
		Run:   func(c *kernel.Context) error { return c.Emit(0, tensor.EncodeItems(t, c.Inputs...)) },
	}
}

var sequenceInsert = Op{
	Name: "SequenceInsert", Since: 11, Form: Counted, AnyRank: true,
	Inputs: []Input{sequenceInput, {Name: "tensor", Types: Tensors}, {Name: "position", Types: Indices, Optional: true}},
	Build: func(n *Node) Operator {
		if n.Inputs[1] != n.Inputs[0].Item() {
			n.Failf("cannot insert %v into %v", n.Inputs[1], n.Inputs[0])
		}
		return Operator{Types: n.Inputs[:1], Shape: positioned(2, noAxes), Run: func(c *kernel.Context) error {
			old, count := c.Inputs[0], tensor.ItemCount(c.Inputs[0])
			at, err := positionIn(c.Input(2), count, count)
			if err != nil {
				return err
			}
			return c.Emit(0, tensor.EncodeEach(old.Type, tensor.Indexed(count+1, func(i int) *tensor.Tensor {
				switch {
				case i < at:
					return tensor.Item(old, i)
				case i > at:
					return tensor.Item(old, i-1)
				}
				return c.Inputs[1]
			})))
		}}
	},
}

var sequenceErase = Op{
	Name: "SequenceErase", Since: 11, Form: Counted, AnyRank: true,
	Inputs: []Input{sequenceInput, {Name: "position", Types: Indices, Optional: true}},
	Build: func(n *Node) Operator {
		return Operator{Types: n.Inputs[:1], Shape: positioned(1, noAxes), Run: func(c *kernel.Context) error {
			old, count := c.Inputs[0], tensor.ItemCount(c.Inputs[0])
			at, err := positionIn(c.Input(1), count, count-1)
			if err != nil {
				return err
			}
			return c.Emit(0, tensor.EncodeEach(old.Type, tensor.Indexed(count-1, func(i int) *tensor.Tensor {
				if i >= at {
					i++
				}
				return tensor.Item(old, i)
			})))
		}}
	},
}

var sequenceAt = Op{
	Name: "SequenceAt", Since: 11, Form: Counted, AnyRank: true,
	Inputs: []Input{sequenceInput, {Name: "position", Types: Indices}},
	Build: func(n *Node) Operator {
		return Operator{Types: []tensor.Type{n.Inputs[0].Item()}, Shape: positioned(1, unranked), Run: func(c *kernel.Context) error {
			count := tensor.ItemCount(c.Inputs[0])
			at, err := positionIn(c.Inputs[1], count, count-1)
			if err != nil {
				return err
			}
			return c.Copy(0, tensor.Item(c.Inputs[0], at))
		}}
	},
}

// unranked is the shape rule of an operator that gives what a container holds.
func unranked([]*graph.Fact) ([]graph.Shape, error) { return nil, ErrUnranked }

// positioned returns a shape rule that first checks the input which is a position.
func positioned(input int, rule ShapeRule) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		if err := holdOneElement(in[input:], "position"); err != nil {
			return nil, err
		}
		return rule(in)
	}
}

// positionIn resolves a position among so many items, which may be at most last, and is that if absent.
func positionIn(given *tensor.Tensor, count, last int) (int, error) {
	at := int(elementOr(given, int64(last)))
	if at < -count || at > last {
		return 0, fmt.Errorf("position %d is out of range for a sequence of length %d", at, count)
	}
	return position(at, count), nil
}

var sequenceLength = Op{
	Name: "SequenceLength", Since: 11, Inputs: []Input{sequenceInput}, AnyRank: true,
	Build: func(*Node) Operator {
		return Operator{Types: []tensor.Type{tensor.Int64}, Shape: noAxes, Run: func(c *kernel.Context) error {
			tensor.Elements[int64](c.Outputs[0])[0] = int64(tensor.ItemCount(c.Inputs[0]))
			return nil
		}}
	},
}

// SequenceJoin gives the items of one sequence and then those of another. The optimizer puts it after
// a loop that collects what it had appended.
const SequenceJoin graph.Op = "plait.SequenceJoin"

var sequenceJoin = Op{
	Name: SequenceJoin, Since: 1, T: Sequences, Inputs: pair, Form: Counted, AnyRank: true,
	Build: func(n *Node) Operator {
		t := n.T
		return Operator{Shape: noAxes, Run: func(c *kernel.Context) error {
			return c.Emit(0, tensor.Join(t, nil, slices.Values(c.Inputs)))
		}}
	},
}
