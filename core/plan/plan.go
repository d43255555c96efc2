// Package plan turns a graph into a Plan: functions, each an acyclic graph of segments, each a
// straight list of steps on one lane.
//
// A Plan fixes order, lifetimes and permitted overlaps, not sizes. Those are in a Layout, of which
// a function has one for each set of input shapes. Neither changes once made, so any number of runs
// share them.
//
// It is implementation, not public API.
package plan

import (
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Plan is a graph made ready to run.
type Plan struct {
	// Functions holds the main graph, and then the bodies that it may run.
	Functions []*Function
	// Devices holds the device of each place. The first is nil, for the Host.
	Devices []device.Device
}

// Main returns the function that a run starts with.
func (p *Plan) Main() *Function { return p.Functions[0] }

// Host is the place of the CPU and its memory. The other places are devices.
const Host = 0

// Function is one graph of a plan.
type Function struct {
	Name    string
	Index   int // in Plan.Functions
	Slots   []Slot
	Inputs  []int // slots
	Outputs []int // slots
	// Nodes holds every node, in an order in which they could run.
	Nodes []*Node

	// Lanes has the place of each lane. The segments of a lane run one after another; a lane on a
	// device is a stream.
	Lanes []int
	// Events has the lane that records each event.
	Events []int
	// Segments trigger only later ones.
	Segments []Segment

	options *Options
	sizing  []*Node // an order in which their shapes follow from each other, if Nodes is none
	kinds   int     // of nodes that are alike
	layouts layoutCache
}

// Absent stands for the slot of an optional input that is left out.
const Absent = -1

// Slot is the place of one value in a run's frame.
type Slot struct {
	// Tensor has the type, unless only a run can tell. It has the shape too if that is Fixed, and the
	// data of a constant that a launch reads.
	tensor.Tensor
	Fixed bool
	Place int
	// Buffer is the slot whose memory this one shows: itself, unless it is a view.
	Buffer int
	// Home is where the memory of a buffer lies, and Output which output it is, if it is one.
	Home   Home
	Output int
	// LastUses holds nodes that use the buffer, through any view. Once they are done, all are.
	LastUses []*Node
	Producer *Node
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

// Node is a kernel, a copy or a piece of control flow, and the slots that it works on.
type Node struct {
	*kernel.Kernel
	Action  Action // Launch, Alias, Copy, If, Loop or Call
	Op      graph.Op
	Attrs   graph.Attrs // for its back end to tell its Load; the data of their tensors may be gone
	Origin  graph.Origin
	Inputs  []int
	Outputs []int
	Control *graph.Control
	Bodies  []*Function

	Place  int
	Class  Class
	Timing Timing
	Cost   time.Duration // by the back end's model

	Index int // in Function.Nodes
	Lane  int

	cheap bool         // sure to cost less than dispatching it would save
	small bool         // its outputs are sure to be few bytes
	joins *Node        // the reader whose lane it shares, being cheap
	kind  int          // that it has in common with those that are like it
	work  *kernel.Work // of a Static node
	after clock        // what is done before it starts, on the other lanes
}

// Class says what the shapes of a node's outputs follow from.
type Class uint8

// The classes.
const (
	Static     Class = iota // nothing that varies: it is prepared with the plan
	FromShapes              // the shapes of its inputs
	FromValues              // the elements of an input, which is kept on the host
	Counted                 // its result, which it counts before it writes
	FromResult              // its result, as for control flow and custom operators
)

func (c Class) String() string {
	return [...]string{"static", "from shapes", "from values", "counted", "from result"}[c]
}

// Timing says when a node is prepared and launched.
type Timing uint8

// The timings.
const (
	// Planned nodes are prepared before the run, since the function's input shapes decide theirs.
	Planned Timing = iota
	// Early nodes are launched with the layout too, and never in a run. They are shape arithmetic.
	Early
	// Late nodes are prepared during the run, since their shapes depend on data.
	Late
)

// Segment is a straight list of steps on one lane, unless it has a Region.
type Segment struct {
	Lane     int
	Region   *Region
	Steps    []Step
	Waits    int   // how many segments trigger this one
	Triggers []int // the segments that wait for this one
	// Cost is that of its nodes, and Rank that of the longest path from its start to the end.
	Cost, Rank time.Duration
}

// Step is one thing that the executor does.
type Step struct {
	Action Action
	Lane   int
	Node   *Node // that it is for
	Event  int   // for Record, Wait and Await
	Slot   int   // for Release
}

// Action is a kind of step.
type Action uint8

// The actions.
const (
	Launch  Action = iota // run a kernel, or queue it on the lane's stream
	Alias                 // give a view the data of its input
	Copy                  // launch a copy, which between places is an upload or a download
	If                    // run the chosen body
	Loop                  // run the body over and over, in one frame
	Call                  // run the body in a frame of its own
	Prepare               // size a late node, and allocate its outputs
	Record                // record an event on the lane's stream
	Wait                  // make the lane's stream wait for an event
	Await                 // go on only once an event is done; these come first in a segment
	Release               // end one of the last uses of a buffer of the pool
)

func (a Action) String() string {
	return [...]string{"launch", "alias", "copy", "if", "loop", "call", "prepare", "record", "wait", "await", "release"}[a]
}

// Timing returns that of the node that computes a slot. Inputs and constants count as planned.
func (f *Function) Timing(slot int) Timing {
	if slot == Absent || f.Slots[slot].Producer == nil {
		return Planned
	}
	return f.Slots[slot].Producer.Timing
}

// Ranks returns the rank of each segment, given what each costs.
func (f *Function) Ranks(cost func(segment int) time.Duration) []time.Duration {
	ranks := make([]time.Duration, len(f.Segments))
	for index := len(ranks) - 1; index >= 0; index-- {
		for _, next := range f.Segments[index].Triggers {
			ranks[index] = max(ranks[index], ranks[next])
		}
		ranks[index] += cost(index)
	}
	return ranks
}
