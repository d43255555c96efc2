// Package kernel says what a kernel is, and what it sees while it runs.
//
// A kernel has three moments. It is built once, from a node's attributes and constants. It is
// prepared when its input shapes change. It is launched in every run. Neither a Kernel nor its
// Work changes once made, so any number of runs share them.
//
// It is implementation, not public API.
package kernel

import "github.com/plait-runtime/plait/core/tensor"

// Kernel computes one node.
type Kernel struct {
	Traits
	// Name tells, in plans and traces, how it computes: "plain", or an instruction set.
	Name string
	// Packed has, by position, what a launch is given in place of the data of a constant input.
	Packed map[int][]byte
	// Prepare checks the input shapes and returns the work for them. An absent input is nil, and
	// only those in ShapeInputs are sure to have data.
	//
	// On the host, nodes that differ only in constants larger than SmallConstant share their work.
	// So a launch must find such a constant through its context. And where its elements, or the sizes
	// known at load, choose between ways to compute or to pack, each way must have a Name of its own.
	Prepare func(inputs []*tensor.Tensor) (Work, error)
}

// SmallConstant is the most bytes of a constant that a kernel may build into its work.
const SmallConstant = 64

// Traits is what the planner must know of a kernel. The lists hold positions of inputs.
type Traits struct {
	// ShapeInputs are the inputs whose elements, and not only shapes, decide the output shapes.
	ShapeInputs []int
	// Unread are the inputs whose elements a launch does not read.
	Unread []int
	// InPlace are the inputs that the first output may overwrite, if it has their type and count.
	InPlace []int
	// View says that the only output is the data of the first input. There is nothing to launch.
	View bool
	// Allocates says that only the launch can tell the output shapes, or their sizes where they are
	// Encoded. It calls Context.Allocate, Emit or Copy for each output, and its Work has no Outputs.
	Allocates bool
}

// Work is a kernel prepared for one set of input shapes.
type Work struct {
	Outputs []tensor.Shape
	// Types has the types of the outputs, where they were not known when the kernel was built.
	Types []tensor.Type
	// Scratch is the bytes that a launch needs for itself, and WorkerScratch those for each worker.
	Scratch, WorkerScratch int
	// Launch fills the outputs. It is nil if there is nothing to do, as where they are all empty.
	Launch func(c *Context) error
}
