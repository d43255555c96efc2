package ops

import (
	"cmp"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(quantizeLinear, dequantizeLinear, dynamicQuantizeLinear) }

// Bytes is the operands of integer products.
const Bytes Types = 1<<tensor.Int8 | 1<<tensor.Uint8

const (
	codeTypes  = Bytes | Packed | Float8s&^(1<<tensor.Float8E8M0) | 1<<tensor.Int16 | 1<<tensor.Uint16 | 1<<tensor.Int32
	realTypes  = Float32s | Halves
	scaleTypes = realTypes | 1<<tensor.Float8E8M0
)

// CodeRange returns the least and the greatest value of an integer type of at most 32 bits.
func CodeRange(t tensor.Type) (lowest, highest float64) {
	count := float64(int(1) << t.Bits())
	if (Signed | 1<<tensor.Int4 | 1<<tensor.Int2).Has(t) {
		return -count / 2, count/2 - 1
	}
	return 0, count - 1
}

// typeAmong reads an attribute that names one of the allowed types. Its absence, or 0, is the fallback.
func typeAmong(n *Node, name string, allowed Types, fallback tensor.Type) tensor.Type {
	number := cmp.Or(n.Int(name, 0), int(fallback))
	t := tensor.Type(number)
	if int(t) != number || !allowed.Has(t) {
		n.Fail(graph.Unsupportedf("its %s is %v, expected one of %v", name, t, allowed))
		return fallback
	}
	return t
}

// shape is the shape rule of QuantizeLinear and DequantizeLinear.
func (g Granularity) shape(in []*graph.Fact) ([]graph.Shape, error) {
	return []graph.Shape{in[0].Shape}, g.check(in[0].Shape, in[1], optional(in, 2))
}

// inChunks calls body for each chunk of the first output, with room for its elements. A chunk starts
// at a whole byte, so threads share none of a packed type.
func inChunks(c *kernel.Context, body func(elements []float64, first int)) {
	count := c.Outputs[0].Shape.Count()
	inBlocks(c, (count+chunk-1)/chunk, chunk, func(first, end int) {
		buffer := make([]float64, min(chunk, count))
		for i := first * chunk; i < end*chunk; i += chunk {
			body(buffer[:min(chunk, count-i)], i)
		}
	})
}

var quantizeLinear = Op{
	Name: "QuantizeLinear", Since: 10, T: realTypes | 1<<tensor.Int32,
	Inputs: []Input{
		{Name: "x"},
		{Name: "y_scale", Types: scaleTypes | 1<<tensor.Int32},
		{Name: "y_zero_point", Types: codeTypes, Optional: true},
	},
	Build: func(n *Node) Operator {
		scale, zero := n.Inputs[1], n.Inputs[2]
		to := typeAmong(n, "output_dtype", codeTypes, cmp.Or(zero, tensor.Uint8))
		if zero != 0 && zero != to {
			n.Failf("its output_dtype is %v, but its zero point is %v", to, zero)
		}
		if !realTypes.Has(scale) {
			scale = tensor.Float64 // The other types of scale cannot hold a quotient.
		}
		q := quantizer{ReadGranularity(n.AttrReader), typeAmong(n, "precision", Floats|Halves, scale), n.Bool("saturate", true)}
		return Operator{Types: []tensor.Type{to}, Shape: q.shape, Run: func(c *kernel.Context) error {
			q.quantize(c, c.Inputs[1], c.Input(2))
			return nil
		}}
	},
}

type quantizer struct {
	Granularity
	precision tensor.Type // of the division
	saturate  bool
}

// quantize fills the first output from the first input.
func (q quantizer) quantize(c *kernel.Context, scale, zero *tensor.Tensor) {
	x, y := c.Inputs[0], c.Outputs[0]
	scales, zeros := q.overlay(scale, x.Shape), q.overlay(zero, x.Shape)
	inChunks(c, func(elements []float64, first int) {
		var buffer [chunk]float64
		parameters := buffer[:len(elements)]
		tensor.Load(elements, x, first, 1)
		scales.load(parameters, first)
		roundTo(q.precision, elements)
		roundTo(q.precision, parameters)
		for i, scale := range parameters {
			elements[i] /= scale
		}
		roundTo(q.precision, elements)
		zeros.load(parameters, first)
		q.store(y, first, elements, parameters)
	})
}

// store adds the zero points to the quotients, and writes them as codes.
func (q quantizer) store(y *tensor.Tensor, first int, quotients, zeros []float64) {
	if AllFloats.Has(y.Type) {
		for i, quotient := range quotients {
			if zeros[i] != 0 { // Adding 0 would take the sign from -0.
				quotient += zeros[i]
			}
			tensor.SetCode(y, first+i, y.Type.Encode(quotient, q.saturate))
		}
		return
	}
	lowest, highest := CodeRange(y.Type)
	for i, quotient := range quotients {
		quotients[i] = saturated(math.RoundToEven(quotient)+zeros[i], lowest, highest)
	}
	tensor.Store(y, first, quotients)
}

// saturated holds x within a range. NaN becomes the lowest value.
func saturated(x, lowest, highest float64) float64 {
	switch {
	case x > highest:
		return highest
	case x > lowest:
		return x
	}
	return lowest
}

// roundTo rounds each element to the nearest value of a floating-point type.
func roundTo(t tensor.Type, elements []float64) {
	switch {
	case t == tensor.Float32:
		for i, x := range elements {
			elements[i] = float64(float32(x))
		}
	case t != tensor.Float64:
		for i, x := range elements {
			elements[i] = t.Decode(t.Encode(x, false))
		}
	}
}

var dequantizeLinear = Op{
	Name: "DequantizeLinear", Since: 10, T: codeTypes,
	Inputs: []Input{{Name: "x"}, {Name: "x_scale", Types: scaleTypes}, {Name: "x_zero_point", Optional: true}},
	Build: func(n *Node) Operator {
		g := ReadGranularity(n.AttrReader)
		to := typeAmong(n, "output_dtype", realTypes, n.Inputs[1])
		return Operator{Types: []tensor.Type{to}, Shape: g.shape, Run: func(c *kernel.Context) error {
			x := g.quantized(c.Inputs[0], c.Inputs[1], c.Input(2))
			inChunks(c, func(elements []float64, first int) {
				x.load(elements, first)
				tensor.Store(c.Outputs[0], first, elements)
			})
			return nil
		}}
	},
}

var dynamicQuantizeLinear = Op{
	Name: "DynamicQuantizeLinear", Since: 11, T: Float32s, Inputs: []Input{{Name: "x"}}, MaxOutputs: 3,
	Build: func(*Node) Operator {
		return Operator{
			Types: []tensor.Type{tensor.Uint8, tensor.Float32, tensor.Uint8},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) { return []graph.Shape{in[0].Shape, {}, {}}, nil },
			Run:   quantizeToRange,
		}
	},
}

// SpreadCodes returns the parameters that spread uint8 over a range that has 0 in it, or over 0 to 1
// if that is a point.
func SpreadCodes(least, greatest float32) (scale float32, zero uint8) {
	scale = cmp.Or(greatest-least, 1) / math.MaxUint8
	return scale, uint8(saturated(math.RoundToEven(float64(-least/scale)), 0, math.MaxUint8))
}

func quantizeToRange(c *kernel.Context) error {
	var least, greatest float32
	for _, x := range tensor.Elements[float32](c.Inputs[0]) {
		least, greatest = min(least, x), max(greatest, x)
	}
	scale, zero := SpreadCodes(least, greatest)
	parameters := []*tensor.Tensor{tensor.Scalar(scale), tensor.Scalar(zero)}
	quantizer{precision: tensor.Float32}.quantize(c, parameters[0], parameters[1])
	for i, output := range c.Outputs[1:] {
		copy(output.Data, parameters[i].Data)
	}
	return nil
}
