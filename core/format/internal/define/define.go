// Package define holds the rules that .onnx and .ort files share, being two encodings of one IR.
//
// It is implementation, not public API.
package define

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// MaxDepth is how deep graphs may lie in the attributes of other graphs.
const MaxDepth = 64

// ErrTooDeep is the error for graphs beyond MaxDepth.
var ErrTooDeep = graph.Unsupportedf("the model's graphs are nested more than %d deep", MaxDepth)

// Constant adds an initializer to a graph.
func Constant(def *graph.Def, name string, t *tensor.Tensor) error {
	if def.Constants[name] != nil {
		return fmt.Errorf("initializer %q is defined twice", name)
	}
	def.Constants[name] = t
	return nil
}

// Inputs gives its inputs to a graph that has all its initializers. Before IR version 4 every
// initializer had to be listed as an input, so there the listing does not make it one.
func Inputs(def *graph.Def, listed []graph.Port, irVersion int64) error {
	seen := make(map[string]bool, len(listed))
	for _, port := range listed {
		if seen[port.Name] {
			return fmt.Errorf("input %q is declared twice", port.Name)
		}
		seen[port.Name] = true
		if irVersion >= 4 || def.Constants[port.Name] == nil {
			def.Inputs = append(def.Inputs, port)
		}
	}
	return nil
}
