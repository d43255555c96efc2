// Package define holds the rules that .onnx and .ort files share, being two encodings of one IR.
//
// It is implementation, not public API.
package define

import (
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// MaxDepth is how deep graphs may lie in the attributes of other graphs.
const MaxDepth = 64

// ErrTooDeep is the error for graphs beyond MaxDepth.
var ErrTooDeep = graph.Unsupportedf("the model's graphs are nested more than %d deep", MaxDepth)

// ErrSparse is the error for a graph with sparse initializers.
var ErrSparse = graph.Unsupportedf("sparse initializers are not supported")

// Tensor returns a checked tensor. It calls load with the size that the data must have, and not at
// all for a type that Plait does not compute with.
func Tensor(name string, t tensor.Type, shape tensor.Shape, load func(size int) ([]byte, error)) (*tensor.Tensor, error) {
	result := &tensor.Tensor{Type: t, Shape: shape}
	if err := fill(result, load); err != nil {
		if name == "" {
			return nil, err
		}
		return nil, fmt.Errorf("tensor %q: %w", name, err)
	}
	return result, nil
}

func fill(t *tensor.Tensor, load func(size int) ([]byte, error)) error {
	if t.Type <= 0 {
		return errors.New("it has no element type")
	}
	size, err := t.Shape.Bytes(t.Type)
	if err != nil || t.Type.Size() == 0 {
		return err
	}
	data, err := load(size)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		t.Data = data[:len(data):len(data)]
	}
	return t.Check()
}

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

// Axis returns the axis of a declared size. Some exporters write a free one as a negative number.
func Axis(size int64) graph.Axis {
	if size < 0 {
		return graph.Axis{Size: graph.Free}
	}
	return graph.Axis{Size: int(size)}
}
