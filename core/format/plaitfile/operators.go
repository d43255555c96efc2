package plaitfile

import (
	"strings"

	"github.com/plait-runtime/plait/core/graph"
)

// checkFrozen keeps Plait's own operators out of the portable part. One that a file may hold must keep
// its meaning for good, and so must be listed in the format's manual and held by a sample file.
func checkFrozen(op graph.Op) error {
	if strings.HasPrefix(string(op), "plait.") {
		return graph.Unsupportedf("its operator is private to this release, and a .plait file cannot hold it")
	}
	return nil
}

// NewestOpset is what graph.Newest stands for in ONNX's own domain, and newestML in ai.onnx.ml.
const (
	NewestOpset = 27
	newestML    = 5
)

// versionOf returns a number that keeps the meaning of a node when Plait learns later versions.
func versionOf(n *graph.NodeDef) int {
	switch {
	case n.Version != graph.Newest:
		return n.Version
	case !strings.Contains(string(n.Op), "."):
		return NewestOpset
	case strings.HasPrefix(string(n.Op), "ai.onnx.ml."):
		return newestML
	}
	return 1
}
