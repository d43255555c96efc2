package define

import (
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/tensor"
)

// Content is how a format gets at the elements of a tensor.
type Content struct {
	// Bytes is given the size that the data must have.
	Bytes   func(size int) ([]byte, error)
	Strings func() []string
}

// Tensor returns a checked tensor. One of a type that is not Supported gets no data.
func Tensor(name string, element int64, shape tensor.Shape, content Content) (*tensor.Tensor, error) {
	t := &tensor.Tensor{Type: tensor.Numbered(element), Shape: shape}
	if err := fill(t, content); err != nil {
		return nil, blameTensor(name, err)
	}
	return t, nil
}

func blameTensor(name string, err error) error {
	if name == "" {
		return err
	}
	return fmt.Errorf("tensor %q: %w", name, err)
}

func fill(t *tensor.Tensor, content Content) error {
	if t.Type == 0 {
		return errors.New("it has no element type")
	}
	size, err := t.Shape.Bytes(t.Type)
	if err != nil || !t.Type.Supported() {
		return err
	}
	if t.Type == tensor.String {
		elements := content.Strings()
		if len(elements) != t.Shape.Count() {
			return fmt.Errorf("shape %v takes %d strings, but there are %d", t.Shape, t.Shape.Count(), len(elements))
		}
		*t = *tensor.EncodeStrings(t.Shape, elements).Tensor()
		return nil
	}
	data, err := content.Bytes(size)
	if err != nil {
		return err
	}
	if len(data) > 0 {
		t.Data = data[:len(data):len(data)]
	}
	return t.Check()
}
