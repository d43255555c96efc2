package ops

import (
	"errors"
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(constantOp, constantOfShape, rangeOp) }

var constantOp = Op{
	Name: "Constant", Since: 1,
	Build: func(n *Node) Operator {
		value := constantValue(n)
		if value == nil {
			return Operator{}
		}
		return Operator{
			Types: []tensor.Type{value.Type},
			Shape: func([]*graph.Fact) ([]graph.Shape, error) { return one(graph.ShapeOf(value.Shape)) },
			Run: func(c *kernel.Context) error {
				if value.Type == tensor.String {
					return c.Copy(0, value)
				}
				copy(c.Outputs[0].Data, value.Data)
				return nil
			},
		}
	},
}

// constantValue reads the first attribute that gives a value, and leaves others to be refused.
// It returns nil only for a node that will fail.
func constantValue(n *Node) *tensor.Tensor {
	switch {
	case n.Has("value_float"):
		return tensor.Scalar(n.Float("value_float", 0))
	case n.Has("value_floats"):
		return tensor.Vector(n.Floats("value_floats")...)
	case n.Has("value_int"):
		return tensor.Scalar(int64(n.Int("value_int", 0)))
	case n.Has("value_ints"):
		return tensor.Vector(tensor.Int64s(n.Ints("value_ints"))...)
	case n.Has("value_string"):
		return tensor.EncodeStrings(tensor.Shape{}, []string{n.Text("value_string", "")}).Tensor()
	case n.Has("value_strings"):
		elements := n.Texts("value_strings")
		return tensor.EncodeStrings(tensor.Shape{len(elements)}, elements).Tensor()
	case n.Has("sparse_value"): // The reader has made it dense.
		return tensorAttr(n, "sparse_value", Tensors)
	}
	n.Require("value")
	return tensorAttr(n, "value", Tensors)
}

// tensorAttr reads a tensor of one of the types, or nil.
func tensorAttr(n *Node, name string, allowed Types) *tensor.Tensor {
	value := n.Tensor(name)
	if value == nil {
		return nil
	}
	if !allowed.Has(value.Type) {
		n.Fail(graph.Unsupportedf("attribute %q is %v, expected one of %v", name, value.Type, allowed))
	} else if err := value.Check(); err != nil {
		n.Failf("attribute %q: %w", name, err)
	}
	return value
}

var constantOfShape = Op{
	Name: "ConstantOfShape", Since: 9, Inputs: []Input{{Name: "input", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		value := tensorAttr(n, "value", Any|Packed)
		if value == nil {
			value = tensor.Scalar[float32](0)
		}
		if value.Shape.Count() != 1 {
			n.Failf(`attribute "value" has shape %v, expected one element`, value.Shape)
		}
		value = value.Clone() // A run must not read the model's file.
		return Operator{
			Types: []tensor.Type{value.Type},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				shape, err := listedSizes("the shape", in[0])
				return []graph.Shape{shape}, err
			},
			Run: func(c *kernel.Context) error {
				fillWith(c.Outputs[0], value)
				return nil
			},
		}
	},
}

// fillWith repeats the only element of value.
func fillWith(output, value *tensor.Tensor) {
	if !output.Type.Packed() {
		copyLattice(output.Shape, dense(output), repeating(value, len(output.Shape)))
		return
	}
	code := tensor.Code(value, 0)
	for i := range output.Shape.Count() {
		tensor.SetCode(output, i, code)
	}
}

var rangeOp = Op{
	Name: "Range", Since: 11, T: Floats | Signed, AnyRank: true,
	Inputs: []Input{{Name: "start", Shapes: true}, {Name: "limit", Shapes: true}, {Name: "delta", Shapes: true}},
	Build: func(n *Node) Operator {
		n.Ignore("stash_type") // The elements are computed in float64 in any case.
		length := byWide(n.T, floatRangeLength, integerRangeLength, nil)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if err := holdOneElement(in, "start", "limit", "delta"); err != nil {
					return nil, err
				}
				if delta, known := in[2].Scalar(); known && delta == 0 {
					return nil, errors.New("delta is 0, so the range has no end")
				}
				size, err := length(in)
				return []graph.Shape{{size}}, err
			},
			Run: byWide(n.T, fillRange[float64], fillRange[int64], nil),
		}
	},
}

func floatRangeLength(in []*graph.Fact) (graph.Dim, error) {
	start, knowsStart := in[0].Scalar()
	limit, knowsLimit := in[1].Scalar()
	delta, knowsDelta := in[2].Scalar()
	if !knowsStart || !knowsLimit || !knowsDelta {
		return graph.UnknownSize(), nil
	}
	// The standard's own inference subtracts in the type of the inputs, and divides in float64.
	distance := byFloat(in[0].Type, float64(float32(limit-start)), limit-start)
	length := math.Ceil(distance / delta)
	switch {
	case math.IsNaN(length):
		return graph.Dim{}, fmt.Errorf("the range from %v to %v by %v has no length", start, limit, delta)
	case length > beyondAnySize:
		return graph.Dim{}, fmt.Errorf("the range from %v to %v by %v is %w", start, limit, delta, tensor.ErrTooLarge)
	}
	return graph.Fixed(int(max(length, 0))), nil
}

func integerRangeLength(in []*graph.Fact) (graph.Dim, error) {
	var settings []graph.Dim
	for _, fact := range in {
		dims, ok := fact.Dims()
		if !ok {
			return graph.UnknownSize(), nil
		}
		settings = append(settings, dims[0])
	}
	if numbers, known := graph.Shape(settings).Sizes(); known && numbers[2] != 0 {
		return graph.Fixed(stepsBetween(numbers[0], numbers[1], numbers[2])), nil
	}
	distance := settings[1].Sub(settings[0])
	delta, known := settings[2].Value()
	if delta < 0 {
		distance, delta = settings[0].Sub(settings[1]), -delta
	}
	if !known || delta <= 0 || !distance.NonNegative() {
		return graph.UnknownSize(), nil
	}
	return distance.CeilDiv(delta), nil
}

// stepsBetween counts start, start + step and so on while they are short of end. It saturates.
func stepsBetween(start, end, step int) int {
	if step < 0 {
		start, end = end, start
	}
	if start >= end {
		return 0
	}
	// Both the distance and the magnitude are exact once they are unsigned.
	return int(min((uint64(end-start)-1)/uint64(magnitude(int64(step)))+1, math.MaxInt64))
}

func fillRange[W tensor.Wide](c *kernel.Context) error {
	start, delta := elementOr[W](c.Inputs[0], 0), elementOr[W](c.Inputs[2], 0)
	output := c.Outputs[0]
	var buffer [chunk]W
	for first := 0; first < output.Shape[0]; first += chunk {
		elements := buffer[:min(chunk, output.Shape[0]-first)]
		for i := range elements {
			elements[i] = start + W(first+i)*delta
		}
		tensor.Store(output, first, elements)
	}
	return nil
}
