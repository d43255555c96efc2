package ops

import (
	"errors"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(optionalOp, optionalHasElement, optionalGetElement) }

var optionalOp = Op{
	Name: "Optional", Since: 15, Form: Counted, AnyRank: true,
	Inputs: []Input{{Name: "input", Types: Tensors | Sequences | Maps, Optional: true}},
	Build: func(n *Node) Operator {
		if n.Inputs[0] != 0 {
			n.Ignore("type")
			return containerOfInputs(tensor.OptionalOf(n.Inputs[0]))
		}
		n.Require("type")
		item := graph.ReadAttr(n.AttrReader, "type", "a type", tensor.Float32)
		if !tensor.OptionalOf(item).Supported() {
			n.Fail(graph.Unsupportedf(`attribute "type" is %v, which an optional cannot hold`, item))
		}
		return containerOfInputs(tensor.OptionalOf(item))
	},
}

// A value that is not optional counts as one that is there.

var optionalHasElement = Op{
	Name: "OptionalHasElement", Since: 15, Inputs: []Input{{Name: "input", Types: Values, Optional: true}}, AnyRank: true,
	Build: func(*Node) Operator {
		return Operator{Types: []tensor.Type{tensor.Bool}, Shape: noAxes, Run: func(c *kernel.Context) error {
			x := c.Input(0)
			tensor.Elements[bool](c.Outputs[0])[0] = x != nil && (!x.Type.IsOptional() || tensor.ItemCount(x) > 0)
			return nil
		}}
	},
}

var optionalGetElement = Op{
	Name: "OptionalGetElement", Since: 15, Inputs: []Input{{Name: "input", Types: Values}}, Form: Counted, AnyRank: true,
	Build: func(n *Node) Operator {
		if !n.Inputs[0].IsOptional() {
			return Operator{Types: n.Inputs, Shape: unranked, Run: func(c *kernel.Context) error { return c.Copy(0, c.Inputs[0]) }}
		}
		return Operator{Types: []tensor.Type{n.Inputs[0].Item()}, Shape: unranked, Run: func(c *kernel.Context) error {
			if tensor.ItemCount(c.Inputs[0]) == 0 {
				return errors.New("the optional is empty")
			}
			return c.Copy(0, tensor.Item(c.Inputs[0], 0))
		}}
	},
}
