package kernel

import (
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/workers"
)

// Context is what a launch sees. The outputs have their shapes and their memory, whose content,
// like that of scratch memory, is arbitrary. A launch keeps none of it.
type Context struct {
	Inputs  []*tensor.Tensor // nil where an optional input is absent
	Outputs []*tensor.Tensor

	pool    *workers.Pool
	work    *Work
	scratch []byte
	loop    loop
}

// ScratchSize returns the scratch memory that Launch needs to run the work on the pool.
func ScratchSize(w *Work, pool *workers.Pool) int {
	return device.Align(w.Scratch) + pool.Size()*device.Align(w.WorkerScratch)
}

// Launch runs prepared work on the context's inputs and outputs. A nil pool is the caller alone.
func (c *Context) Launch(w *Work, pool *workers.Pool, scratch []byte) error {
	for _, output := range c.Outputs {
		if len(output.Data) > 0 {
			c.pool, c.work, c.scratch = pool, w, scratch
			return w.Launch(c)
		}
	}
	return nil
}

// Input returns the i-th input, or nil if it is absent.
func (c *Context) Input(i int) *tensor.Tensor {
	if i >= len(c.Inputs) {
		return nil
	}
	return c.Inputs[i]
}

// Scratch returns the memory that Work.Scratch asked for.
func (c *Context) Scratch() []byte { return c.scratch[:c.work.Scratch] }

// WorkerScratch returns a worker's share of the memory that Work.WorkerScratch asked for.
func (c *Context) WorkerScratch(worker int) []byte {
	size := c.work.WorkerScratch
	return c.scratch[device.Align(c.work.Scratch)+worker*device.Align(size):][:size]
}

// Body is the body of a parallel loop. No two bodies run with the same worker at once.
// One that is made when the kernel is prepared, and finds its data through c, costs no allocation.
type Body func(c *Context, worker, i int)

// Parallel calls body for each i below n, on as many workers as are free, and waits for them.
// The result must not depend on which worker takes which i.
func (c *Context) Parallel(n int, body Body) {
	c.loop = loop{c, body}
	c.pool.For(n, &c.loop)
}

type loop struct {
	c    *Context
	body Body
}

func (l *loop) Do(worker, i int) { l.body(l.c, worker, i) }
