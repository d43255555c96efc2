// Package backend says what a back end offers the planner.
//
// It is implementation, not public API.
package backend

import (
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/weights"
)

// Backend turns portable nodes into kernels for one kind of processor.
type Backend interface {
	// Device returns where its kernels run and its values lie, or nil for the host.
	Device() device.Device
	// Supports reports whether it can run a portable node. The host's back end can run any, and
	// every back end is given the views of its values.
	Supports(n *graph.Node) bool
	// Load estimates the work of a node, before or after lowering. It is exact where all sizes are numbers.
	Load(n *graph.Node) Load
	// Cost estimates how long a node takes, before or after lowering.
	Cost(n *graph.Node) time.Duration
	// Transfer estimates how long it takes to copy so many bytes between the host and the device.
	Transfer(bytes float64) time.Duration
	// Lower rewrites its part of a graph into the layouts and private operators that run best.
	Lower(g *graph.Graph) error
	// Build returns the kernel of a lowered node. It keeps no constant's data but from the store.
	// A device's kernel is given the inputs that decide its shapes on the host, and the rest on the
	// device. Its launch queues work on the context's stream, which names the node if it fails.
	Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error)
}

// Portable is the back end that runs every operator's plain kernel, on any processor.
type Portable struct{}

// Device returns the host.
func (Portable) Device() device.Device { return nil }

// Supports accepts every node.
func (Portable) Supports(*graph.Node) bool { return true }

// Load is that of the node's own operator.
func (Portable) Load(n *graph.Node) Load { return Estimate(n, n.Op) }

// Cost is that of plain Go.
func (p Portable) Cost(n *graph.Node) time.Duration { return p.Load(n).Time(2, 4) }

// Transfer takes no time.
func (Portable) Transfer(float64) time.Duration { return 0 }

// Lower leaves the graph as it is.
func (Portable) Lower(*graph.Graph) error { return nil }

// Build returns the plain kernel.
func (Portable) Build(n *graph.Node, _ *weights.Store) (*kernel.Kernel, error) {
	operator, err := ops.Portable.Build(n)
	if err != nil {
		return nil, err
	}
	return operator.Kernel(), nil
}
