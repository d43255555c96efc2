// Package npy reads and writes tensors in NumPy's .npy and .npz files.
//
// It is implementation, not public API.
package npy

import (
	"fmt"
	"io"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// Write writes a tensor as a .npy file.
func Write(w io.Writer, t *tensor.Tensor) error {
	if _, err := w.Write(formatHeader(t)); err != nil {
		return err
	}
	_, err := w.Write(t.Data)
	return err
}

// read reads a .npy file of the given size, which bounds what its header can make us allocate.
func read(r io.Reader, size int64) (*tensor.Tensor, error) {
	h, headerSize, err := readHeader(r)
	if err != nil {
		return nil, err
	}
	needed, err := h.shape.Bytes(h.elements)
	if err != nil {
		return nil, err
	}
	if left := size - int64(headerSize); left != int64(needed) {
		fault := "the file is cut short"
		if left > int64(needed) {
			fault = "the file holds more than its array"
		}
		return nil, fmt.Errorf("%s: %v %v takes %d bytes, and there are %d", fault, h.elements, h.shape, needed, left)
	}

	t := &tensor.Tensor{Type: h.elements, Shape: h.shape}
	if t.Data, err = device.Make(needed); err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(r, t.Data); err != nil {
		return nil, cutShort(err)
	}
	if h.bigEndian {
		for element := range slices.Chunk(t.Data, t.Type.Size()) {
			slices.Reverse(element)
		}
	}
	if h.fortran {
		t.Data, err = rowMajor(t)
	}
	return t, err
}

// rowMajor returns the elements of t, which are stored with the first axis varying fastest.
func rowMajor(t *tensor.Tensor) ([]byte, error) {
	data, err := device.Make(len(t.Data))
	if err != nil {
		return nil, err
	}
	width, strides := t.Type.Size(), t.Shape.Strides()
	index, offset := make([]int, len(t.Shape)), 0
	for element := range slices.Chunk(t.Data, width) {
		copy(data[offset*width:], element)
		for axis, size := range t.Shape {
			index[axis]++
			offset += strides[axis]
			if index[axis] < size {
				break
			}
			index[axis] = 0
			offset -= size * strides[axis]
		}
	}
	return data, nil
}
