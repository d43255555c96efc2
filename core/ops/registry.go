package ops

import (
	"fmt"
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Registry holds operators by name.
type Registry map[graph.Op]*Op

// Portable holds the operators of this package. Each family's file registers its own.
var Portable = Registry{}

func register(ops ...Op) { Portable = Portable.With(ops...) }

// With returns a registry that has further operators, such as those private to a back end.
func (r Registry) With(ops ...Op) Registry {
	extended := maps.Clone(r)
	for _, op := range ops {
		extended[op.Name] = &op
	}
	return extended
}

// Build checks a node against its operator, and reads its attributes.
// It first turns into inputs those attributes that later versions made so.
func (r Registry) Build(n *graph.Node) (*Operator, error) {
	op := r[n.Op]
	if op == nil {
		return nil, graph.Unsupportedf("Plait lacks operator %s", n.Op)
	}
	if n.Version < op.Since {
		return nil, graph.Unsupportedf("it is of opset %d, and Plait has %s from opset %d on", n.Version, n.Op, op.Since)
	}
	if err := op.promoteAttrs(n); err != nil {
		return nil, err
	}
	node, err := op.check(n)
	if err != nil {
		return nil, err
	}
	operator := op.Build(node)
	if err := node.Done(); err != nil {
		return nil, err
	}
	operator.op = op
	if operator.Types == nil {
		operator.Types = slices.Repeat([]tensor.Type{node.T}, node.Outputs)
	}
	operator.Types = operator.Types[:node.Outputs]
	return &operator, nil
}

// input returns the description of the i-th input of a node, which check has found to have one.
func (op *Op) input(i int) *Input { return &op.Inputs[min(i, len(op.Inputs)-1)] }

func (op *Op) promoteAttrs(n *graph.Node) error {
	for i, input := range op.Inputs {
		name := input.Name
		if input.Attr != "" {
			name = input.Attr
		}
		if n.Version >= input.AttrBefore || n.Attrs[name] == nil || n.Input(0) == nil {
			continue
		}
		var constant *tensor.Tensor
		switch attr := n.Attrs[name].(type) {
		case []int64:
			constant = tensor.Vector(attr...)
		case []float32:
			constant = tensor.Vector(attr...)
		case float32:
			constant = tensor.Narrow(n.Inputs[0].Type, tensor.Shape{}, []float64{float64(attr)})
		default:
			return fmt.Errorf("attribute %q is of the wrong kind", name)
		}
		n.Inputs = append(n.Inputs, make([]*graph.Value, max(0, i+1-len(n.Inputs)))...)
		n.Inputs[i], n.Attrs = graph.Constant(constant), n.Attrs.Without(name)
	}
	return nil
}

// check holds the number and the types of a node's inputs and outputs against the definition.
func (op *Op) check(n *graph.Node) (*Node, error) {
	if most := max(op.MaxOutputs, 1); len(n.Outputs) == 0 || len(n.Outputs) > most {
		return nil, graph.Unsupportedf("it has %d outputs, expected 1 to %d", len(n.Outputs), most)
	}
	if most := len(op.Inputs); len(n.Inputs) > most && (most == 0 || !op.input(most).Variadic) {
		return nil, fmt.Errorf("it has %d inputs, expected at most %d", len(n.Inputs), most)
	}
	node := &Node{AttrReader: n.Attrs.Reader(), Version: n.Version, Outputs: len(n.Outputs)}
	node.Inputs = make([]tensor.Type, max(len(n.Inputs), len(op.Inputs)))
	for i := range node.Inputs {
		input, v := op.input(i), n.Input(i)
		if v == nil {
			if !input.Optional {
				return nil, fmt.Errorf("input %d (%s) is missing", i, input.Name)
			}
			continue
		}
		node.Inputs[i] = v.Type
		allowed := input.Types
		if allowed == 0 {
			if node.T != 0 && node.T != v.Type {
				return nil, fmt.Errorf("input %d (%s) is %v, expected %v like those before it", i, input.Name, v.Type, node.T)
			}
			allowed, node.T = op.T, v.Type
		}
		if !allowed.Has(v.Type) {
			return nil, graph.Unsupportedf("input %d (%s) is %v, expected one of %v", i, input.Name, v.Type, allowed)
		}
	}
	return node, nil
}
