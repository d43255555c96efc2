package cuda

import (
	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// registry holds the portable operators, and those that lowering makes.
var registry = ops.Portable

func (*target) Lower(*graph.Graph) error { return nil }

func (*target) Load(n *graph.Node) backend.Load { return backend.Estimate(n, n.Op) }
