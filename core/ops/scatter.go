package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(scatterElements, scatterND) }

var scatterInputs = []Input{{Name: "data"}, {Name: "indices", Types: Indices}, {Name: "updates"}}

var scatterElements = Op{
	Name: "ScatterElements", Since: 11, T: Any | Strings, Inputs: scatterInputs,
	Build: func(n *Node) Operator {
		axis, update := n.Int("axis", 0), readUpdater(n)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if err := checkElementIndices(in[0].Shape, in[1].Shape, axis); err != nil {
					return nil, err
				}
				return scatteredShape(in, in[1].Shape)
			},
			Run: func(c *kernel.Context) error {
				output := c.Outputs[0]
				copy(output.Data, c.Inputs[0].Data)
				return locateElements(output.Shape, c.Inputs[1], axis, func(first int, places []int64) {
					update(output, c.Inputs[2], first, places, 1)
				})
			},
		}
	},
}

var scatterND = Op{
	Name: "ScatterND", Since: 11, T: Any | Strings, Inputs: scatterInputs,
	Build: func(n *Node) Operator {
		update := readUpdater(n)
		return Operator{Shape: scatteredTuplesShape, Run: func(c *kernel.Context) error { return scatterTuples(c, update) }}
	},
}

// scatteredShape returns the shape of the data, if the updates have that of what the indices select.
func scatteredShape(in []*graph.Fact, selected graph.Shape) ([]graph.Shape, error) {
	if updates := in[2].Shape; !mergeSizes(slices.Clone(updates), selected) {
		return nil, fmt.Errorf("updates has shape %v, expected %v for indices %v", updates, selected, in[1].Shape)
	}
	return sameShape(in)
}

func scatteredTuplesShape(in []*graph.Fact) ([]graph.Shape, error) {
	data, indices := in[0].Shape, in[1].Shape
	if len(data) == 0 || len(indices) == 0 {
		return nil, fmt.Errorf("data %v and indices %v must each have an axis", data, indices)
	}
	selected, err := tuplesShape(data, indices, 0)
	if errors.Is(err, ErrUnranked) {
		return sameShape(in)
	}
	if err != nil {
		return nil, err
	}
	return scatteredShape(in, selected[0])
}

func scatterTuples(c *kernel.Context, update updater) error {
	indices, output := c.Inputs[1], c.Outputs[0]
	copy(output.Data, c.Inputs[0].Data)
	last := len(indices.Shape) - 1
	count, length := indices.Shape[:last].Count(), output.Shape[indices.Shape[last]:].Count()
	var buffer [chunk]int64
	for first := 0; first < count; first += chunk {
		rows := buffer[:min(chunk, count-first)]
		clear(rows)
		if err := locateTuples(rows, output.Shape, indices, first, 0); err != nil {
			return err
		}
		update(output, c.Inputs[2], first, rows, length)
	}
	return nil
}

// updater applies rows of updates, from the first given, to the listed rows of the output, in order.
type updater func(output, updates *tensor.Tensor, first int, rows []int64, length int)

func readUpdater(n *Node) updater {
	reduction := n.Choice("reduction", "none", "add", "mul", "max", "min")
	if n.T == tensor.String && (reduction == "add" || reduction == "mul") {
		n.Fail(graph.Unsupportedf("reduction %q is not supported for strings", reduction))
	}
	switch reduction {
	case "add":
		return byWide(n.T, combining(plus[float64]), combining(plus[int64]), combining(plus[uint64]))
	case "mul":
		return byWide(n.T, combining(times[float64]), combining(times[int64]), combining(times[uint64]))
	case "max":
		return byWide(n.T, combining(greatest[float64]), combining(greatest[int64]), combining(greatest[uint64]))
	case "min":
		return byWide(n.T, combining(least[float64]), combining(least[int64]), combining(least[uint64]))
	}
	return replaceRows
}

func replaceRows(output, updates *tensor.Tensor, first int, rows []int64, length int) {
	size := length * output.Type.Size()
	for i, row := range rows {
		copy(output.Data[int(row)*size:][:size], updates.Data[(first+i)*size:])
	}
}

func combining[W tensor.Wide](f func(a, b W) W) updater {
	return func(output, updates *tensor.Tensor, first int, rows []int64, length int) {
		var resultChunk, xs [chunk]W
		for i, row := range rows {
			for start := 0; start < length; start += chunk {
				results, offset := resultChunk[:min(chunk, length-start)], int(row)*length+start
				tensor.Load(results, output, offset, 1)
				tensor.Load(xs[:len(results)], updates, (first+i)*length+start, 1)
				for j, result := range results {
					results[j] = f(result, xs[j])
				}
				tensor.Store(output, offset, results)
			}
		}
	}
}
