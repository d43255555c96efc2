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

func register(ops ...Op) {
	for _, op := range ops {
		Portable[op.Name] = &op
	}
}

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
	op, err := r.find(n)
	if err != nil {
		return nil, err
	}
	node, err := op.checkTypes(n)
	if err != nil {
		return nil, err
	}
	operator := op.build(node)
	if op.isNumbered(node) {
		operator.numbered = op.build(op.withNumbers(*node))
	}
	if err := node.Done(); err != nil {
		return nil, err
	}
	return operator, nil
}

func (op *Op) build(node *Node) *Operator {
	operator := op.Build(node)
	types := slices.Repeat([]tensor.Type{node.T}, node.Outputs)
	copy(types, operator.Types)
	operator.op, operator.Types = op, types
	return &operator
}

// find returns the operator of a node, and does the part of Build that needs no types.
func (r Registry) find(n *graph.Node) (*Op, error) {
	op := r[n.Op]
	if op == nil {
		return nil, graph.Unsupportedf("Plait lacks operator %s", n.Op)
	}
	if n.Version < op.Since {
		return nil, graph.Unsupportedf("it is of opset %d, and Plait has %s from opset %d on", n.Version, n.Op, op.Since)
	}
	if len(n.Captures) > 0 {
		return nil, graph.Unsupportedf("it has a graph that reads %q from outside, as only those of If, Loop and Scan may", n.Captures[0])
	}
	if err := op.promoteAttrs(n); err != nil {
		return nil, err
	}
	return op, op.checkCounts(n)
}

// input returns the description of the i-th input of a node, which checkCounts has found to have one.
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
			if n.Inputs[0].Type == 0 {
				return graph.Unsupportedf("attribute %q takes the type of input 0, which only a run tells", name)
			}
			if n.Inputs[0].Type.Bits() == 0 {
				return fmt.Errorf("attribute %q is a number, but input 0 is %v", name, n.Inputs[0].Type)
			}
			constant = tensor.Narrow(n.Inputs[0].Type, tensor.Shape{}, []float64{float64(attr)})
		default:
			return fmt.Errorf("attribute %q is of the wrong kind", name)
		}
		n.Inputs = append(n.Inputs, make([]*graph.Value, max(0, i+1-len(n.Inputs)))...)
		n.Inputs[i], n.Attrs = graph.Constant(constant), n.Attrs.Without(name)
	}
	return nil
}

// checkCounts holds the number of a node's inputs and outputs against the definition.
func (op *Op) checkCounts(n *graph.Node) error {
	if most := max(op.MaxOutputs, 1); len(n.Outputs) == 0 || len(n.Outputs) > most {
		return graph.Unsupportedf("it has %d outputs, expected 1 to %d", len(n.Outputs), most)
	}
	if most := len(op.Inputs); len(n.Inputs) > most && (most == 0 || !op.input(most).Variadic) {
		return fmt.Errorf("it has %d inputs, expected at most %d", len(n.Inputs), most)
	}
	for i := range max(len(n.Inputs), len(op.Inputs)) {
		if input := op.input(i); n.Input(i) == nil && !input.Optional {
			return fmt.Errorf("input %d (%s) is missing", i, input.Name)
		}
	}
	return nil
}

// checkTypes holds the types of a node's inputs against the definition.
func (op *Op) checkTypes(n *graph.Node) (*Node, error) {
	node := &Node{AttrReader: n.Attrs.Reader(), Version: n.Version, Outputs: len(n.Outputs)}
	node.Inputs = make([]tensor.Type, max(len(n.Inputs), len(op.Inputs)))
	for i := range node.Inputs {
		input, v := op.input(i), n.Input(i)
		if v == nil {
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
