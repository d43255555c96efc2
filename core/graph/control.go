package graph

import "github.com/plait-runtime/plait/core/tensor"

// The operators that run other graphs. The optimizer makes them of the standard's If, Loop and Scan
// and of calls, and the executor runs them. A body reads nothing but its own inputs: the values
// that it captured from outer graphs come last among those, as they do among the node's.
const (
	// OpIf takes a condition and the captured values. Each of its two bodies, for true and then for
	// false, takes all the captured values, and gives the node's outputs.
	OpIf Op = "plait.If"
	// OpLoop takes the most iterations and a condition, either of which may be absent, and then the
	// carried, the sliced and the captured values. Its body takes the iteration's number, the
	// condition, the carried values, a slice along the first axis of each sliced one, and the
	// captured ones. The body gives a new condition if it Stops, new carried values, and values to
	// stack. The node gives the last carried values, and the stacks. The slices of a sequence are its
	// items, and a stack of sequences is the one sequence that has all their items.
	OpLoop Op = "plait.Loop"
	// OpCall has the inputs and outputs of its body, which may call itself.
	OpCall Op = "plait.Call"
)

// The positions among the inputs of an OpLoop, and of its body.
const (
	LoopTrips = iota // in the body, the iteration's number
	LoopCondition
	LoopCarried
)

// Control is what a node that runs other graphs needs beside its inputs.
type Control struct {
	Bodies []*Body

	// The rest is for OpLoop.
	Carried, Sliced int
	Stops           bool           // the body gives a condition
	Empty           []tensor.Shape // of each stack, after no iterations
}

// Body is a graph that nodes run. Any number of calls may share one. That of an OpIf or an
// OpLoop belongs to one node, and Rewrite cuts it down to what is read of that node.
//
// The first two inputs of a loop's body have fixed shapes of one element.
type Body struct {
	Name string
	*Graph
}
