package kernel

import (
	"context"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/workers"
)

// Context is what a launch sees. The outputs have their shapes and their memory, whose content,
// like that of scratch memory, is arbitrary. A launch keeps none of it.
type Context struct {
	Inputs  []*tensor.Tensor // nil where an optional input is absent
	Outputs []*tensor.Tensor
	// Stream is where a device's kernel queues its work, and is nil on the host.
	Stream device.Stream

	// The rest is set by whoever launches.
	Run       *Run
	Work      *Work
	Memory    []byte    // of the size that ScratchSize gives
	Allocator Allocator // for a kernel that Allocates
	// Apart, if set, has each worker's scratch memory in place of its share of Memory, for guard pages.
	Apart [][]byte

	loop loop
}

// Run is what all the launches of a run share.
type Run struct {
	Pool    *workers.Pool // nil for the caller alone
	Context context.Context
	// Heap is the host's working memory, or nil outside a session's run. A launch that cannot ask for
	// scratch memory, and uses Go's heap in proportion to its data, holds as much here meanwhile.
	Heap *device.Heap
	// Meter, if set, is told the steps that a plain kernel is about to take, and may end the Context.
	Meter func(steps float64)
}

// Allocator returns the memory of the i-th output, of the given size. It must not change the shape.
type Allocator func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error)

// ScratchSize returns the scratch memory that the work needs, on a pool with that many seats.
func ScratchSize(w *Work, seats int) int {
	return device.Align(w.Scratch) + seats*device.Align(w.WorkerScratch)
}

// Input returns the i-th input, or nil if it is absent.
func (c *Context) Input(i int) *tensor.Tensor {
	if i >= len(c.Inputs) {
		return nil
	}
	return c.Inputs[i]
}

// Allocate gives the i-th output its type, its shape, which it keeps, and memory. A kernel that
// Allocates calls it once for each output.
func (c *Context) Allocate(i int, t tensor.Type, shape tensor.Shape) (*tensor.Tensor, error) {
	size, err := shape.Bytes(t)
	if err != nil {
		return nil, err
	}
	return c.allocate(i, t, shape, size)
}

// Emit is Allocate for an output of an Encoded type, which it also writes.
func (c *Context) Emit(i int, e tensor.Encoding) error {
	output, err := c.allocate(i, e.Type, e.Shape, e.Size)
	if err == nil {
		e.Write(output.Data)
	}
	return err
}

// Copy is Allocate for an output that is a copy of a value of any type.
func (c *Context) Copy(i int, value *tensor.Tensor) error {
	output, err := c.allocate(i, value.Type, value.Shape, len(value.Data))
	if err == nil {
		copy(output.Data, value.Data)
	}
	return err
}

func (c *Context) allocate(i int, t tensor.Type, shape tensor.Shape, size int) (*tensor.Tensor, error) {
	data, err := c.Allocator(i, t, shape, size)
	if err != nil {
		return nil, err
	}
	*c.Outputs[i] = tensor.Tensor{Type: t, Shape: shape, Data: data}
	return c.Outputs[i], nil
}

// Scratch returns the memory that Work.Scratch asked for.
func (c *Context) Scratch() []byte { return c.Memory[:c.Work.Scratch] }

// WorkerScratch returns a worker's share of the memory that Work.WorkerScratch asked for.
func (c *Context) WorkerScratch(worker int) []byte {
	if c.Apart != nil {
		return c.Apart[worker]
	}
	size := c.Work.WorkerScratch
	return c.Memory[device.Align(c.Work.Scratch)+worker*device.Align(size):][:size]
}

// Stopped reports whether the run was cancelled, or is past its deadline. A long launch may then
// return at once, since nothing will read its outputs.
func (c *Context) Stopped() bool { return c.Run.Context.Err() != nil }

// Spend announces the work on so many items, each of about that many steps. A plain kernel calls it
// before work that the size of its outputs does not bound, and then heeds Stopped.
func (c *Context) Spend(items, steps int) {
	if c.Run.Meter != nil {
		c.Run.Meter(float64(items) * float64(steps))
	}
}

// Body is the body of a parallel loop. No two bodies run with the same worker at once.
// One that is made when the kernel is prepared, and finds its data through c, costs no allocation.
type Body func(c *Context, worker, i int)

// Parallel calls body for each i below n, on as many workers as are free, and waits for them.
// The result must not depend on which worker takes which i. Once the run is stopped, it skips the rest.
func (c *Context) Parallel(n int, body Body) {
	c.loop = loop{c, body}
	c.Run.Pool.For(n, &c.loop)
}

type loop struct {
	c    *Context
	body Body
}

func (l *loop) Do(worker, i int) {
	if !l.c.Stopped() {
		l.body(l.c, worker, i)
	}
}
