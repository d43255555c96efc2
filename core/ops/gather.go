package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(gather, gatherND) }

var gather = Op{
	Name: "Gather", Since: 1, T: Any, Form: Movement,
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

var gatherND = Op{
	Name: "GatherND", Since: 11, T: Any, Form: Movement,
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
	var rowBuffer, indexBuffer [chunk]int64
	for first := 0; first < count; first += chunk {
		rows := rowBuffer[:min(chunk, count-first)]
		for batch, i := first/perBatch, 0; i < len(rows); batch++ {
			for end := min(len(rows), (batch+1)*perBatch-first); i < end; i++ {
				rows[i] = int64(batch)
			}
		}
		for j := range depth {
			column, axis := indexBuffer[:len(rows)], batchAxes+j
			tensor.Load(column, indices, first*depth+j, depth)
			if err := resolveIndices(column, data.Shape, axis); err != nil {
				return err
			}
			for i, index := range column {
				rows[i] = rows[i]*int64(data.Shape[axis]) + index
			}
		}
		pickRows(output.Data[first*rowSize:], data.Data, rows, rowSize)
	}
	return nil
}
