package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(gather, gatherElements, gatherND) }

var gather = Op{
	Name: "Gather", Since: 1, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "data"}, {Name: "indices", Types: Indices}},
	Build: func(n *Node) Operator {
		axis := n.Int("axis", 0)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				data := in[0].Shape
				axis, err := Axis(axis, len(data))
				if err != nil {
					return nil, err
				}
				return one(slices.Concat(data[:axis], in[1].Shape, data[axis+1:]))
			},
			Run: func(c *kernel.Context) error { return gatherAlong(c, position(axis, len(c.Inputs[0].Shape))) },
		}
	},
}

func gatherAlong(c *kernel.Context, axis int) error {
	data, indices, output := c.Inputs[0], c.Inputs[1], c.Outputs[0]
	outer, along, inner := Around(data.Shape, axis)
	count, rowSize := indices.Shape.Count(), inner*data.Type.Size()
	var buffer [chunk]int64
	for first := 0; first < count; first += chunk {
		rows := buffer[:min(chunk, count-first)]
		tensor.Load(rows, indices, first, 1)
		if err := resolveIndices(rows, data.Shape, axis); err != nil {
			return err
		}
		for i := range outer {
			pickRows(output.Data[(i*count+first)*rowSize:], data.Data[i*along*rowSize:], rows, rowSize)
		}
	}
	return nil
}

// resolveIndices makes positions of indices along an axis, which may count from its end.
func resolveIndices(indices []int64, shape tensor.Shape, axis int) error {
	size := int64(shape[axis])
	for i, index := range indices {
		if index < -size || index >= size {
			return fmt.Errorf("index %d is out of range for axis %d of size %d", index, axis, size)
		}
		if index < 0 {
			indices[i] += size
		}
	}
	return nil
}

// pickRows fills the start of dst with the listed rows of src, each of the given number of bytes.
func pickRows(dst, src []byte, rows []int64, size int) {
	switch size {
	case 1:
		pickElements[uint8](dst, src, rows)
	case 2:
		pickElements[uint16](dst, src, rows)
	case 4:
		pickElements[uint32](dst, src, rows)
	case 8:
		pickElements[uint64](dst, src, rows)
	default:
		for i, row := range rows {
			copy(dst[i*size:][:size], src[int(row)*size:])
		}
	}
}

func pickElements[E bitPattern](dst, src []byte, indices []int64) {
	to, from := tensor.As[E](dst), tensor.As[E](src)
	for i, index := range indices {
		to[i] = from[index]
	}
}

var gatherElements = Op{
	Name: "GatherElements", Since: 11, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "data"}, {Name: "indices", Types: Indices}},
	Build: func(n *Node) Operator {
		axis := n.Int("axis", 0)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				return []graph.Shape{in[1].Shape}, checkElementIndices(in[0].Shape, in[1].Shape, axis)
			},
			Run: func(c *kernel.Context) error {
				data, size := c.Inputs[0], c.Inputs[0].Type.Size()
				return locateElements(data.Shape, c.Inputs[1], axis, func(first int, places []int64) {
					pickRows(c.Outputs[0].Data[first*size:], data.Data, places, size)
				})
			},
		}
	},
}

// checkElementIndices fails unless the indices lie within the data on all axes but the given one.
func checkElementIndices(data, indices graph.Shape, axis int) error {
	axis, err := Axis(axis, len(data))
	if err != nil {
		return err
	}
	if len(indices) != len(data) {
		return fmt.Errorf("data %v and indices %v differ in rank", data, indices)
	}
	for i, dim := range indices {
		if i != axis && exceeds(dim, data[i]) {
			return fmt.Errorf("indices %v are larger than data %v along axis %d", indices, data, i)
		}
	}
	return nil
}

// locateElements finds the element of the data that each index selects: the one at the index's own
// place, but for the axis. It gives them to visit a chunk at a time, with the number of the first.
func locateElements(data tensor.Shape, indices *tensor.Tensor, axis int, visit func(first int, places []int64)) error {
	if indices.Shape.Count() == 0 {
		return nil
	}
	axis = position(axis, len(data))
	strides := data.Strides()
	stride := int64(strides[axis])
	strides[axis] = 0
	walk := NewWalk(indices.Shape, strides)
	length, step := walk.Length(), walk.Step(0)
	var buffer [chunk]int64
	for row := range walk.Rows() {
		offset := walk.Offset(0, row)
		for start := 0; start < length; start += chunk {
			first, places := row*length+start, buffer[:min(chunk, length-start)]
			tensor.Load(places, indices, first, 1)
			if err := resolveIndices(places, data, axis); err != nil {
				return err
			}
			for i, index := range places {
				places[i] = index*stride + int64(offset+(start+i)*step)
			}
			visit(first, places)
		}
	}
	return nil
}

var gatherND = Op{
	Name: "GatherND", Since: 11, T: Any | Strings, Form: Movement,
	Inputs: []Input{{Name: "data"}, {Name: "indices", Types: Indices}},
	Build: func(n *Node) Operator {
		batchAxes := n.Int("batch_dims", 0)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return tuplesShape(in[0].Shape, in[1].Shape, batchAxes) },
			Run:   func(c *kernel.Context) error { return gatherTuples(c, batchAxes) },
		}
	},
}

func tuplesShape(data, indices graph.Shape, batchAxes int) ([]graph.Shape, error) {
	if batchAxes < 0 || batchAxes >= min(len(data), len(indices)) {
		return nil, fmt.Errorf("batch_dims is %d, expected 0 or more and less than the ranks of data %v and indices %v", batchAxes, data, indices)
	}
	shape := slices.Clone(indices[:len(indices)-1])
	if !mergeSizes(shape[:batchAxes], data[:batchAxes]) {
		return nil, fmt.Errorf("data %v and indices %v differ in their first %d axes", data, indices, batchAxes)
	}
	depth, known := indices[len(shape)].Value()
	if !known {
		return nil, ErrUnranked
	}
	if most := len(data) - batchAxes; depth < 1 || depth > most {
		return nil, fmt.Errorf("indices %v have a last size of %d, expected 1 to %d for data %v", indices, depth, most, data)
	}
	return one(append(shape, data[batchAxes+depth:]...))
}

// gatherTuples sees the data as rows, each of which a batch and a tuple of indices select.
func gatherTuples(c *kernel.Context, batchAxes int) error {
	data, indices, output := c.Inputs[0], c.Inputs[1], c.Outputs[0]
	last := len(indices.Shape) - 1
	depth, count, perBatch := indices.Shape[last], indices.Shape[:last].Count(), indices.Shape[batchAxes:last].Count()
	rowSize := data.Shape[batchAxes+depth:].Count() * data.Type.Size()
	var buffer [chunk]int64
	for first := 0; first < count; first += chunk {
		rows := buffer[:min(chunk, count-first)]
		for batch, i := first/perBatch, 0; i < len(rows); batch++ {
			for end := min(len(rows), (batch+1)*perBatch-first); i < end; i++ {
				rows[i] = int64(batch)
			}
		}
		if err := locateTuples(rows, data.Shape, indices, first, batchAxes); err != nil {
			return err
		}
		pickRows(output.Data[first*rowSize:], data.Data, rows, rowSize)
	}
	return nil
}

// locateTuples turns the batch of each tuple of indices, from the first given, into the row of the
// data that it selects. It takes a chunk at most.
func locateTuples(rows []int64, data tensor.Shape, indices *tensor.Tensor, first, batchAxes int) error {
	var buffer [chunk]int64
	depth := indices.Shape[len(indices.Shape)-1]
	for j := range depth {
		column, axis := buffer[:len(rows)], batchAxes+j
		tensor.Load(column, indices, first*depth+j, depth)
		if err := resolveIndices(column, data, axis); err != nil {
			return err
		}
		for i, index := range column {
			rows[i] = rows[i]*int64(data[axis]) + index
		}
	}
	return nil
}
