package driver

import "unsafe"

type (
	// Draft is a CUgraph.
	Draft uintptr
	// Node is a CUgraphNode.
	Node uintptr
	// Graph is a CUgraphExec.
	Graph uintptr
)

// NewGraph returns the graph of the kernels that add gives to a draft.
//
// The driver could capture them from streams. But while it does, any thread that waits for the whole
// GPU gets an error, as from torch.cuda.synchronize().
func (c *Context) NewGraph(add func(Draft) error) (g Graph, err error) {
	var d Draft
	if err := c.do(graphCreate, uintptr(unsafe.Pointer(&d)), 0); err != nil {
		return 0, err
	}
	defer c.destroy(graphDestroy, uintptr(d))
	if err = add(d); err == nil {
		err = c.do(graphInstantiate, uintptr(unsafe.Pointer(&g)), uintptr(d), 0)
	}
	return g, err
}

// Add adds a kernel that follows some nodes, of which none may be listed twice.
func (c *Context) Add(d Draft, after []Node, l *Launcher) (n Node, err error) {
	err = c.do(graphAddKernelNode, uintptr(unsafe.Pointer(&n)), uintptr(d),
		uintptr(unsafe.Pointer(unsafe.SliceData(after))), uintptr(len(after)), uintptr(unsafe.Pointer(&l.launch)))
	return n, err
}

// Replay queues a graph.
func (c *Context) Replay(s Stream, g Graph) error { return c.do(graphLaunch, uintptr(g), uintptr(s)) }

// CloseGraph destroys a graph, once its launches are done.
func (c *Context) CloseGraph(g Graph) { c.destroy(graphExecDestroy, uintptr(g)) }
