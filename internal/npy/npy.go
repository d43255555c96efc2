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
	if t.Type == tensor.String {
		return writeStrings(w, t)
	}
	code, ok := typeCodes[t.Type]
	if !ok {
		return fmt.Errorf("NumPy's files cannot hold %v", t.Type)
	}
	if _, err := w.Write(formatHeader(code, t.Shape)); err != nil {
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
	needed, err := h.dataSize()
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

	data, err := device.Make(needed)
	if err != nil {
		return nil, err
	}
	if _, err := io.ReadFull(r, data); err != nil {
		return nil, cutShort(err)
	}
	if h.bigEndian {
		for unit := range slices.Chunk(data, h.unit) {
			slices.Reverse(unit)
		}
	}
	if h.fortran {
		if data, err = rowMajor(h, data); err != nil {
			return nil, err
		}
	}
	if h.elements == tensor.String {
		return decodeStrings(h, data)
	}
	return &tensor.Tensor{Type: h.elements, Shape: h.shape, Data: data}, nil
}

// rowMajor returns elements that are stored with the first axis varying fastest.
func rowMajor(h header, stored []byte) ([]byte, error) {
	data, err := device.Make(len(stored))
	if err != nil {
		return nil, err
	}
	strides, index, offset := h.shape.Strides(), make([]int, len(h.shape)), 0
	for element := range slices.Chunk(stored, h.width) {
		copy(data[offset*h.width:], element)
		for axis, size := range h.shape {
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
