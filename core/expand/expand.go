// Package expand defines the operators that have no kernel, being written in other operators: the
// standard's functions, old versions of operators, and what other runtimes' tools leave in files.
// Back ends fuse in their own way, and so meet only the portable operators.
//
// It is implementation, not public API.
package expand

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Op defines an operator by others.
type Op struct {
	Name graph.Op
	// Since is the first version of the domain that it covers. Before, unless it is 0, is the first
	// that it does not, from which on a portable operator of the same name takes over.
	Since, Before int
	// Required counts the first inputs, which a node must have, and Optional those that may follow.
	Required, Optional int
	// Expand returns a value for each output, or nil for one that is not supported.
	Expand func(n *Node) []*graph.Value
}

// All holds the operators by name. Each family's file registers its own.
var All = map[graph.Op]*Op{}

func register(ops ...Op) {
	for _, op := range ops {
		All[op.Name] = &op
	}
}

// Of returns the definition that a node is to be expanded by, or nil.
func Of(n *graph.Node) *Op {
	if op := All[n.Op]; op != nil && (op.Before == 0 || n.Version < op.Before) {
		return op
	}
	return nil
}

// Rule is the graph.Rule that expands a node. The nodes that it adds need no expansion.
func Rule(p *graph.Patch, n *graph.Node) []*graph.Value {
	op := Of(n)
	if op == nil {
		return nil
	}
	// The names of the outputs are those of the file only if the node is.
	named := func(i int) bool { return n.Origin.Op != n.Op || n.Origin.Outputs[i] != "" }
	return op.apply(&Node{Version: n.Version, Inputs: n.Inputs, Outputs: len(n.Outputs), patch: p, named: named}, n.Attrs)
}

func (op *Op) apply(n *Node, attrs graph.Attrs) []*graph.Value {
	var values []*graph.Value
	n.AttrReader, n.attrs = attrs.Reader(), attrs
	switch {
	case n.Version < op.Since:
		n.Fail(graph.Unsupportedf("it is of opset %d, and Plait has %s from opset %d on", n.Version, op.Name, op.Since))
	case len(n.Inputs) < op.Required || len(n.Inputs) > op.Required+op.Optional || slices.Contains(n.Inputs[:op.Required], nil):
		n.Failf("it must have %d to %d inputs", op.Required, op.Required+op.Optional)
	default:
		values = op.Expand(n)
	}
	values = append(values, make([]*graph.Value, max(0, n.Outputs-len(values)))...)
	for i := range n.Outputs {
		if values[i] == nil && n.Wants(i) {
			n.Fail(graph.Unsupportedf("its output %d is not supported", i))
		}
		if values[i] == nil {
			values[i] = graph.Ints() // Nothing can read an output that has no name.
		}
	}
	n.patch.Fail(n.Done())
	return values
}

// Node is a node as its expansion sees it. Nothing is known of its inputs but their number: any may
// be of unknown rank, or even of unknown type. Each node that is added checks its own.
//
// After a failure the expansion may go on or return nil. The values that it adds then know nothing.
type Node struct {
	*graph.AttrReader
	Version int
	Inputs  []*graph.Value
	Outputs int

	attrs graph.Attrs
	patch *graph.Patch
	named func(i int) bool
}

// Input returns the i-th input, or nil if it is absent.
func (n *Node) Input(i int) *graph.Value {
	if i >= len(n.Inputs) {
		return nil
	}
	return n.Inputs[i]
}

// Wants reports whether the node has the i-th output.
func (n *Node) Wants(i int) bool { return i < n.Outputs && n.named(i) }

// Failf reports a fault of the node.
func (n *Node) Failf(format string, args ...any) { n.Fail(fmt.Errorf(format, args...)) }

// Fail reports a fault of the node, ahead of those that it causes in the nodes that are added.
func (n *Node) Fail(err error) { n.patch.Fail(err) }

// Add adds a node of one output, in the operator's newest version, and returns that output.
func (n *Node) Add(op graph.Op, attrs graph.Attrs, inputs ...*graph.Value) *graph.Value {
	return n.AddMany(op, attrs, 1, inputs...)[0]
}

// AddMany is Add for a node of several outputs.
func (n *Node) AddMany(op graph.Op, attrs graph.Attrs, outputs int, inputs ...*graph.Value) []*graph.Value {
	n.Fail(n.Err())
	if inner := Of(&graph.Node{Op: op, Version: graph.Newest}); inner != nil {
		all := func(int) bool { return true }
		return inner.apply(&Node{Version: graph.Newest, Inputs: inputs, Outputs: outputs, patch: n.patch, named: all}, attrs)
	}
	return n.patch.AddMany(op, attrs, outputs, inputs...)
}

// Transpose adds a Transpose.
func (n *Node) Transpose(v *graph.Value, perm tensor.Perm) *graph.Value {
	return n.patch.Transpose(v, perm)
}

// Cast returns a value in another type.
func (n *Node) Cast(v *graph.Value, t tensor.Type) *graph.Value { return Cast(n.patch, v, t) }

// Cast adds a Cast to a patch, unless the value has the type.
func Cast(p *graph.Patch, v *graph.Value, t tensor.Type) *graph.Value {
	if v != nil && v.Type == t {
		return v
	}
	return p.Add("Cast", graph.Attrs{"to": int64(t)}, v)
}

// Plus returns y + addend, or y if there is no addend.
func (n *Node) Plus(y, addend *graph.Value) *graph.Value {
	if addend == nil {
		return y
	}
	return n.Add("Add", nil, y, addend)
}

// Number returns a scalar of the type of y, even if only a run tells that. For halves it is a cast,
// and the nodes that are widened read through the casts that expansions add.
func (n *Node) Number(y *graph.Value, value float32) *graph.Value {
	if y.Type == 0 || ops.Halves.Has(y.Type) {
		return n.Add("CastLike", nil, graph.Number(tensor.Float32, value), y)
	}
	return graph.Number(y.Type, value)
}

// PassOn returns all the attributes but the named ones, for an operator that will check them.
func (n *Node) PassOn(except ...string) graph.Attrs {
	attrs := n.attrs.Without(except...)
	for name := range attrs {
		n.Ignore(name)
	}
	return attrs
}

// aliasOf is the expansion of another name for an operator of one output.
func aliasOf(op graph.Op) func(n *Node) []*graph.Value {
	return func(n *Node) []*graph.Value { return only(n.Add(op, n.PassOn(), n.Inputs...)) }
}

// refuse ends an expansion with an error, unless reading its attributes failed, which is the cause.
func refuse(n *Node, err error) []*graph.Value {
	n.Fail(cmp.Or(n.Err(), err))
	return nil
}

// only returns the values of a node that has one output.
func only(v *graph.Value) []*graph.Value { return []*graph.Value{v} }
