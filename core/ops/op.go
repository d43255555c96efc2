// Package ops defines the portable operators, a file for each family.
//
// An operator says everything about itself in one Op: its versions, inputs, attributes, shape rule
// and plain kernel. That kernel is the reference that back ends are tested against, the constant
// folder, and the fallback wherever there is no tuned one.
//
// It is implementation, not public API.
package ops

import (
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Op defines an operator.
type Op struct {
	Name graph.Op
	// Since is the first version of the domain in which the operator means what is defined here.
	// Build tells later versions apart by Node.Version.
	Since int
	// T is the types allowed for those inputs that state none. A node's all have the same one.
	//
	// An operator whose T has both Strings and int64 must only move or compare elements. For strings,
	// it runs on int64 numbers that stand for them (numbering.go), and 0 is the empty string. One that
	// reads the text of strings, and takes int64 too, states the Types of its inputs instead.
	T      Types
	Inputs []Input
	// MaxOutputs is the most outputs that a node may have, if that is more than one.
	MaxOutputs int
	// AnyRank says that the shape rule takes inputs of unknown rank. Others never see one.
	AnyRank bool
	// Form tells the optimizer and the planner how the outputs relate to the inputs.
	Form Form
	// Build reads a node's attributes, and reports faults through its Fail.
	Build func(n *Node) Operator
}

// Many is the MaxOutputs of an operator that has no limit.
const Many = 1 << 30

// Form is a family of operators that passes treat alike.
type Form int

// The forms. Most operators have none of them.
const (
	// Elementwise computes each element of its one output from those at the same place in its
	// inputs, which it broadcasts. It may overwrite an input that has the shape of the output.
	Elementwise Form = iota + 1
	// Movement only copies elements of its inputs of type T, as its other inputs direct.
	Movement
	// View gives its first input another shape. It has no Run.
	View
	// Measure reads only the shape of its input.
	Measure
	// Counted has output shapes that depend on all the data. Its shape rule gives what is known
	// without them, and its Run allocates the outputs. So does the Run of any form, for a node that
	// has an Encoded output.
	Counted
	// Custom is a user's operator. Its Run allocates the outputs, and may give other results for the
	// same inputs, so it is never folded.
	Custom
	// Random gives other results at each launch, and its kernel counts them. So it is never folded,
	// merged with its like or computed with a layout, and its work is its own.
	Random
)

// Input describes one input of an operator.
type Input struct {
	Name     string
	Types    Types // if not the operator's T
	Optional bool
	Variadic bool // stands for one or more inputs, and is the last
	Shapes   bool // its elements decide the output shapes
	// AttrBefore is the version that made an input of what had been an attribute, which is called
	// Attr if not Name. Inference turns that attribute into a constant input, so that builders and
	// patterns meet one form.
	AttrBefore int
	Attr       string
}

// Node is a node as Build sees it. The number and the types of its inputs have been checked.
type Node struct {
	*graph.AttrReader
	Version int
	T       tensor.Type
	Inputs  []tensor.Type // 0 where an input is absent
	Outputs int
}

// Failf reports a fault of the node. Build may go on, and what it returns is dropped.
func (n *Node) Failf(format string, args ...any) { n.Fail(fmt.Errorf(format, args...)) }

// Operator is an operator with its attributes read.
type Operator struct {
	// Types holds the type of each output. If it is nil, they are all T. A Custom operator has 0,
	// or no entry, where only a run tells.
	Types []tensor.Type
	Shape ShapeRule
	Run   Run
	// Tile takes the place of Run in an operator that has something to work out once for each shape.
	Tile Tiling
	// Elems, if set, returns the elements of the output in terms of sizes, or nil. It is asked at
	// load, for a small output. Movement and View operators need none.
	Elems func(in []*graph.Fact, out graph.Shape) []graph.Dim
	// Source is set where the output is evenly spaced elements of the first input, and tells which.
	Source SourceRule

	op       *Op
	numbered *Operator // for int64, if that serves this one's strings
}

// ShapeRule checks the shapes of the inputs, of which an absent one is nil, and returns those of the
// outputs. It runs at load, where it must refuse only what no run could accept, and whenever shapes
// change, where all sizes are numbers and each input marked Shapes is a constant. Kernels rely on
// what it accepted then.
type ShapeRule func(in []*graph.Fact) ([]graph.Shape, error)

// Run is a plain kernel. It checks only what a shape rule cannot, such as indices that are data.
type Run func(c *kernel.Context) error

// ErrUnranked is what a shape rule returns at load if it cannot tell the rank of its outputs.
var ErrUnranked = errors.New("the rank is not known")

// one returns the result of a shape rule that has one output.
func one(shape graph.Shape) ([]graph.Shape, error) { return []graph.Shape{shape}, nil }

// sameShape is the shape rule of an operator whose output is shaped like its first input.
func sameShape(in []*graph.Fact) ([]graph.Shape, error) { return one(in[0].Shape) }

// optional returns the i-th input, or nil if it is absent.
func optional(in []*graph.Fact, i int) *graph.Fact {
	if i >= len(in) {
		return nil
	}
	return in[i]
}
