// Package plan turns a graph into a Plan: kernels in segments, and the lifetimes of their buffers.
//
// A Plan fixes order and lifetimes, not sizes. Those are in a Layout, of which there is one for
// each set of input shapes. Neither changes once made, so any number of runs share them.
//
// It is implementation, not public API.
package plan

import (
	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// Plan is a graph made ready to run.
type Plan struct {
	Slots   []Slot
	Inputs  []int // slots
	Outputs []int // slots
	// Nodes holds every kernel, in the order of execution.
	Nodes []*Node
	// Segments are numbered in the order that memory is planned for: of those that are ready, the
	// lowest runs first.
	Segments []Segment

	layouts layoutCache
}

// Absent stands for the slot of an optional input that is left out.
const Absent = -1

// Slot is the place of one value in a run's frame.
type Slot struct {
	// Tensor has the type. For a constant it has the shape too, and the data if a launch reads it.
	tensor.Tensor
	// Buffer is the slot whose memory this one shows: itself, unless it is a view.
	Buffer int
	// Home is where the memory of a buffer lies, and Output which output it is, if it is one.
	Home   Home
	Output int

	producer *Node
	lastUse  *Node // of the buffer, through any view
}

// Home is where the memory of a buffer lies.
type Home uint8

// The homes.
const (
	InCaller Home = iota // an input
	InStore              // a constant
	InLayout             // computed from shapes alone
	InArena              // at an offset that the layout gives
	InPool               // sized during the run, and released after its last use
	InOutput             // allocated for the caller
)

// Node is a kernel and the slots that it works on.
type Node struct {
	*kernel.Kernel
	Index   int // in Plan.Nodes
	Inputs  []int
	Outputs []int
	Timing  Timing
	Origin  graph.Origin
}

// Timing says when a node is prepared and launched.
type Timing uint8

// The timings.
const (
	// Planned nodes are prepared with the layout, since the input shapes decide theirs.
	Planned Timing = iota
	// Early nodes are launched with the layout too, and never in a run. They are shape arithmetic.
	Early
	// Late nodes are prepared during the run, since their shapes depend on data.
	Late
)

// Segment is a straight list of steps.
type Segment struct {
	Steps    []Step
	Waits    int   // how many segments trigger this one
	Triggers []int // the segments that wait for this one
}

// Step is one thing that the executor does.
type Step struct {
	Action Action
	Node   *Node // for all but Release
	Slot   int   // for Release
}

// Action is a kind of step.
type Action uint8

// The actions.
const (
	Launch  Action = iota // run the node's kernel
	Alias                 // give a view the data of its input
	Prepare               // size a late node, and allocate its outputs
	Release               // give a buffer back to the pool
)

// Build plans a portable graph, which it changes. The plan's constants all lie in the store.
func Build(g *graph.Graph, target backend.Backend, store *weights.Store) (*Plan, error) {
	if err := target.Lower(g); err != nil {
		return nil, err
	}
	p, err := buildKernels(g, target, store)
	if err != nil {
		return nil, err
	}
	p.classify()
	p.deliverOutputs()
	chains := p.chain()
	p.markLastUses()
	p.addSegments(chains)
	return p, nil
}
