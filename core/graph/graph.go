package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Graph is an acyclic graph of nodes, each of which stands after those that it reads.
// An output may be any value: an input, a constant, or another output.
type Graph struct {
	Inputs  []*Value
	Outputs []*Value
	Nodes   []*Node
}

// Value is an input, a constant, or the output of one node.
type Value struct {
	Fact
	Producer *Node // nil for inputs and constants

	uses      int    // by nodes and as outputs; kept during Rewrite
	successor *Value // that Rewrite put in its place
}

// Latest returns the value that stands for v after the rewrites so far. Its producer is no longer
// in the graph if rules have bypassed it.
func (v *Value) Latest() *Value {
	for v.successor != nil {
		v = v.successor
	}
	return v
}

// Constant returns a value that is always t.
func Constant(t *tensor.Tensor) *Value { return &Value{Fact: FactOf(t)} }

// Ints returns a constant list of integers, such as axes or sizes.
func Ints(elements ...int) *Value {
	return Constant(tensor.Vector(tensor.Int64s(elements)...))
}

// Number returns a constant scalar of the given type.
func Number(t tensor.Type, value float32) *Value {
	if t.Bits() == 0 {
		t = tensor.Float32 // The node that is given both reports the mismatch.
	}
	return Constant(tensor.Narrow(t, tensor.Shape{}, []float64{float64(value)}))
}

// From returns the node that computes v if it is one of the given operators, or else nil.
func (v *Value) From(ops ...Op) *Node {
	if v != nil && v.Producer != nil && slices.Contains(ops, v.Producer.Op) {
		return v.Producer
	}
	return nil
}

// UsedOnce reports whether one input of one node, and nothing else, reads v. It is for the rules
// of Rewrite, to tell whether replacing that node lets the producer of v go too.
func (v *Value) UsedOnce() bool { return v.uses == 1 }

// UsedTwice is UsedOnce for two inputs.
func (v *Value) UsedTwice() bool { return v.uses == 2 }

// Newest is the Version of the nodes that rewrites add.
const Newest = math.MaxInt32

// Node applies an operator.
type Node struct {
	Op      Op
	Version int
	Attrs   Attrs
	Inputs  []*Value // nil where an optional input is absent
	Outputs []*Value
	Origin  Origin
	Control *Control // for OpIf, OpLoop and OpCall
	// Captures names the values that the graphs in Attrs read from outside. They are the last Inputs.
	Captures []string

	premises []Fact // of the inputs, when Rewrite last inferred it
}

// Untyped reports whether the type of an input is known only during a run, as that of a custom
// operator's output may be. Nothing is then known of the node's outputs.
func (n *Node) Untyped() bool {
	return slices.ContainsFunc(n.Inputs, func(v *Value) bool { return v != nil && v.Type == 0 })
}

// Input returns the i-th input, or nil if it is absent.
func (n *Node) Input(i int) *Value {
	if i >= len(n.Inputs) {
		return nil
	}
	return n.Inputs[i]
}

// Origin is the node of the file that a node stands for, however it was rewritten.
type Origin struct{ *NodeDef }

// Blame returns err as this node's failure.
func (o Origin) Blame(err error) error { return fmt.Errorf("%v: %w", o, err) }

func (o Origin) String() string {
	if o.Name == "" && len(o.Outputs) > 0 {
		return fmt.Sprintf("node for %q (%s)", o.Outputs[0], o.Op)
	}
	return fmt.Sprintf("node %q (%s)", o.Name, o.Op)
}
