package onnx

import (
	"encoding/binary"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/tensor"
)

// locationExternal is the data_location of a tensor whose data is in another file.
const locationExternal = 1

func (r *reader) tensor(message field) (name string, t *tensor.Tensor, err error) {
	var element int64
	var strings []string
	var raw []byte
	var isExternal bool
	var where external
	shape := tensor.Shape{}
	for f := range message.fields() {
		switch f.number {
		case tensorName:
			name = f.text()
		case tensorDataType:
			element = f.int()
		case tensorDims:
			shape = appendSizes(shape, f)
		case tensorStringData:
			strings = append(strings, f.text())
		case tensorRawData:
			raw = f.as(protowire.BytesType)
		case tensorDataLocation:
			isExternal = f.int() == locationExternal
		case tensorExternalData:
			where.set(f)
		}
	}
	load := func(size int) ([]byte, error) {
		switch {
		case isExternal:
			return r.externalData(where, size)
		case len(raw) > 0:
			return raw, nil
		}
		return typedData(message, tensor.Numbered(element), size), nil
	}
	t, err = define.Tensor(name, element, shape, define.Content{Bytes: load, Strings: func() []string { return strings }})
	return name, t, err
}

// sparse returns a sparse tensor as a dense one.
func (r *reader) sparse(message field) (name string, t *tensor.Tensor, err error) {
	s := define.Sparse{Shape: tensor.Shape{}}
	for f := range message.fields() {
		switch f.number {
		case sparseValues:
			s.Name, s.Values, err = r.tensor(f)
		case sparseIndices:
			_, s.Indices, err = r.tensor(f)
		case sparseDims:
			s.Shape = appendSizes(s.Shape, f)
		}
		if err != nil {
			return "", nil, err
		}
	}
	t, err = r.room.Dense(s)
	return s.Name, t, err
}

func appendSizes(shape tensor.Shape, list field) tensor.Shape {
	for size := range list.varints() {
		shape = append(shape, int(size))
	}
	return shape
}

// typedData returns the elements from the list that the standard assigns to their type.
func typedData(message field, t tensor.Type, size int) []byte {
	switch t {
	case tensor.Float32:
		return fixedData(message, tensorFloatData, protowire.Fixed32Type)
	case tensor.Float64:
		return fixedData(message, tensorDoubleData, protowire.Fixed64Type)
	case tensor.Int64:
		return varintData(message, tensorInt64Data, t, size)
	case tensor.Uint32, tensor.Uint64:
		return varintData(message, tensorUint64Data, t, size)
	}
	return varintData(message, tensorInt32Data, t, size)
}

// fixedData copies only a list that comes in several pieces: a packed one is its own data.
func fixedData(message field, number protowire.Number, wire protowire.Type) []byte {
	var data []byte
	for f := range message.fields() {
		if f.number != number {
			continue
		}
		if piece := f.as(wire, protowire.BytesType); data == nil {
			data = slices.Clip(piece)
		} else {
			data = append(data, piece...)
		}
	}
	return data
}

func varintData(message field, number protowire.Number, t tensor.Type, size int) []byte {
	// An item of the list holds the bits of a narrow float, or a whole byte of packed elements.
	width := max(t.Size(), 1)
	// The shape is only a claim, but each item takes at least a byte of the message.
	data := make([]byte, 0, min(size, len(message.value)*width))
	var wide [8]byte
	for f := range message.fields() {
		if f.number != number {
			continue
		}
		for element := range f.varints() {
			if t == tensor.Bool && element != 0 {
				element = 1
			}
			binary.LittleEndian.PutUint64(wide[:], uint64(element))
			data = append(data, wide[:width]...)
		}
	}
	return data
}
