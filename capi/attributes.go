package main

// #include "exports.h"
import "C"

import (
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

// attribute returns an attribute in the form that plait.h gives it, or nil if it is absent.
func (l *launch) attribute(name string) (*tensor.Tensor, error) {
	switch a := l.attrs[name].(type) {
	case nil:
		return nil, nil
	case int64:
		return tensor.Scalar(a), nil
	case float32:
		return tensor.Scalar(a), nil
	case []int64:
		return tensor.Vector(a...), nil
	case []float32:
		return tensor.Vector(a...), nil
	case string:
		return tensor.Vector([]byte(a + "\x00")[:len(a)]...), nil
	case []string:
		return l.rows(a)
	case *tensor.Tensor:
		if !a.Type.Supported() {
			return nil, engine.Errorf(engine.Unsupported, "attribute %q is a tensor of %v, which is not supported", name, a.Type)
		}
		return a, nil
	}
	return nil, engine.Errorf(engine.Unsupported, "attribute %q is not a number, a string, a list of them or a tensor", name)
}

// rows returns strings as the rows of a matrix, each with at least one zero after it.
func (l *launch) rows(texts []string) (*tensor.Tensor, error) {
	width := 1
	for _, s := range texts {
		width = max(width, len(s)+1)
	}
	matrix, err := l.temporary(tensor.Uint8, tensor.Shape{len(texts), width})
	if err != nil {
		return nil, err
	}
	clear(matrix.Data)
	for i, s := range texts {
		copy(matrix.Data[i*width:], s)
	}
	return matrix, nil
}

//export core_context_attribute
func core_context_attribute(h *C.const_context, chars *C.const_char, out *C.plait_tensor) *C.plait_status {
	return callLocked(handleOf(h), func(l *launch) error {
		name, err := text("name", chars)
		if err != nil {
			return err
		}
		t, err := l.attribute(name)
		if err != nil {
			return err
		}
		return l.show(t, out)
	})
}
