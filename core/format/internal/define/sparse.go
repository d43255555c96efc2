package define

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// A few bytes can describe a sparse tensor of any size. Those of one file may fill a fixed room, and
// so much for each of its bytes that float32 weights fit if one in a thousand is not zero.
const (
	fixedRoom   = 256 << 20
	roomPerByte = 512
	stringCost  = 24 // of an empty string, in a list and then encoded
)

// Sparse is a tensor that lists its elements other than zero.
type Sparse struct {
	Name  string
	Shape tensor.Shape
	// Indices has, for each of the Values, its position among all elements or a row of coordinates.
	Values, Indices *tensor.Tensor
}

// Room is the memory that the sparse tensors of a file may yet take.
type Room struct{ left int }

// NewRoom returns the room for a file of that size.
func NewRoom(fileSize int) *Room { return &Room{fixedRoom + roomPerByte*fileSize} }

// Dense returns the tensor with all its elements.
func (r *Room) Dense(s Sparse) (*tensor.Tensor, error) {
	t, err := r.dense(s)
	if err != nil {
		return nil, blameTensor(s.Name, err)
	}
	return t, nil
}

func (r *Room) dense(s Sparse) (*tensor.Tensor, error) {
	if s.Values == nil {
		return nil, errors.New("a sparse tensor has no values")
	}
	t := &tensor.Tensor{Type: s.Values.Type, Shape: s.Shape}
	size, err := t.Shape.Bytes(t.Type)
	if err != nil || !t.Type.Supported() {
		return t, err
	}
	if t.Type.Packed() {
		return nil, graph.Unsupportedf("a sparse tensor of %v is not supported", t.Type)
	}
	positions, err := s.positions()
	if err != nil {
		return nil, err
	}
	if t.Type == tensor.String {
		size = t.Shape.Count() * stringCost
	}
	if r.left -= size; r.left < 0 {
		return nil, graph.Unsupportedf("it is sparse, and its %d bytes are too many to make dense for a file of this size", size)
	}
	if t.Type == tensor.String {
		elements := make([]string, t.Shape.Count())
		for i, value := range tensor.Strings(s.Values) {
			elements[positions[i]] = value
		}
		return tensor.EncodeStrings(t.Shape, elements).Tensor(), nil
	}
	if t.Data, err = device.Make(size); err != nil {
		return nil, err
	}
	width := t.Type.Size()
	for i, position := range positions {
		copy(t.Data[position*width:], s.Values.Data[i*width:][:width])
	}
	return t, nil
}

// positions returns where each value lies among all the elements.
func (s Sparse) positions() ([]int, error) {
	count := s.Values.Shape.Count()
	if count == 0 {
		return nil, nil
	}
	// ONNX Runtime writes the narrowest type that holds them.
	if s.Indices == nil || !slices.Contains([]tensor.Type{tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64}, s.Indices.Type) {
		return nil, errors.New("it is sparse, and has no indices of a signed integer type")
	}
	axes := s.Shape
	if slices.Equal(s.Indices.Shape, tensor.Shape{count}) {
		axes = tensor.Shape{s.Shape.Count()}
	} else if rows := (tensor.Shape{count, len(axes)}); !slices.Equal(s.Indices.Shape, rows) {
		return nil, fmt.Errorf("its indices have shape %v, expected [%d] or %v", s.Indices.Shape, count, rows)
	}
	positions, index := make([]int, count), make([]int64, len(axes))
	for i := range positions {
		tensor.Load(index, s.Indices, i*len(axes), 1)
		for axis, size := range axes {
			if index[axis] < 0 || index[axis] >= int64(size) {
				return nil, fmt.Errorf("its index %v is outside its shape %v", tensor.List(index), s.Shape)
			}
			positions[i] = positions[i]*size + int(index[axis])
		}
	}
	return positions, nil
}
