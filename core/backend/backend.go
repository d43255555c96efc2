// Package backend says what a back end offers the planner.
//
// It is implementation, not public API.
package backend

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/weights"
)

// Backend turns portable nodes into kernels for one kind of processor.
type Backend interface {
	// Lower rewrites a portable graph into the layouts and private operators that run best.
	Lower(g *graph.Graph) error
	// Build returns the kernel of a lowered node. It keeps no constant's data but from the store.
	Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error)
}

// Portable is the back end that runs every operator's plain kernel, on any processor.
type Portable struct{}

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
