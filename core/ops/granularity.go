package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Granularity says which elements of a quantized tensor share a scale and a zero point. If those
// have one element, all do. Otherwise, where Block is 0, those at one place along Axis do; and else
// each Block of neighbours along Axis.
type Granularity struct{ Axis, Block int }

// ReadGranularity reads that of a QuantizeLinear or a DequantizeLinear.
func ReadGranularity(r *graph.AttrReader) Granularity { return readGranularity(r, "axis", 0) }

func readGranularity(r *graph.AttrReader, axis string, block int) Granularity {
	g := Granularity{r.Int(axis, 1), r.Int("block_size", block)}
	if g.Block < 0 {
		r.Fail(fmt.Errorf(`attribute "block_size" is %d, expected 0 or more`, g.Block))
	}
	return g
}

// parameterShape returns the shape of a scale or a zero point that has more than one element.
func (g Granularity) parameterShape(x graph.Shape) (graph.Shape, error) {
	axis, err := Axis(g.Axis, len(x))
	if err != nil {
		return nil, err
	}
	if g.Block == 0 {
		return graph.Shape{x[axis]}, nil
	}
	shape := slices.Clone(x)
	shape[axis] = x[axis].CeilDiv(g.Block)
	return shape, nil
}

// check fails unless a scale, and a zero point if there is one, suit a tensor of shape x.
func (g Granularity) check(x graph.Shape, scale, zero *graph.Fact) error {
	if zero != nil && zero.Shape.Differs(scale.Shape) && (!mayBeSingle(zero.Shape) || !mayBeSingle(scale.Shape)) {
		return fmt.Errorf("the zero point has shape %v, expected %v like the scale", zero.Shape, scale.Shape)
	}
	if mayBeSingle(scale.Shape) {
		return nil
	}
	want, err := g.parameterShape(x)
	if err == nil && scale.Shape.Differs(want) {
		return fmt.Errorf("the scale has shape %v, expected one element or %v, for %v with axis = %d and block_size = %d",
			scale.Shape, want, x, g.Axis, g.Block)
	}
	return err
}

func mayBeSingle(shape graph.Shape) bool { return !shape.Count().Differs(graph.Fixed(1)) }

// overlay is a scale or a zero point, as each element of a tensor sees it.
type overlay struct {
	parameter    *tensor.Tensor
	along, inner int // as Around gives them for the tensor; 0 if the parameter has one element
	block        int
	blocks       int     // the parameter's size along the axis, which may have room to spare
	groups       []int32 // if not nil, the block of each place along the last axis
}

var noZeroPoint = tensor.Scalar[int8](0)

// overlay lays a parameter that check has accepted over a tensor of shape x. An absent one is 0.
func (g Granularity) overlay(parameter *tensor.Tensor, x tensor.Shape) overlay {
	if parameter == nil {
		parameter = noZeroPoint
	}
	s := overlay{parameter: parameter, block: g.Block}
	if parameter.Shape.Count() != 1 {
		_, s.along, s.inner = Around(x, g.Axis)
		if g.Block > 0 {
			_, s.blocks, _ = Around(parameter.Shape, g.Axis)
		}
	}
	return s
}

// load fills dst with the parameters of the tensor's elements from first on.
func (s *overlay) load(dst []float64, first int) {
	for len(dst) > 0 {
		offset, step, length := s.run(first)
		length = min(length, len(dst))
		tensor.Load(dst[:length], s.parameter, offset, step)
		dst, first = dst[length:], first+length
	}
}

// run returns where the parameter of the i-th element lies, and for how many elements from that one
// on the parameters are a step apart.
func (s *overlay) run(i int) (offset, step, length int) {
	if s.along == 0 {
		return 0, 0, math.MaxInt
	}
	outer, place, within := i/s.inner/s.along, i/s.inner%s.along, i%s.inner
	switch {
	case s.groups != nil:
		return outer*s.blocks + int(s.groups[place]), 0, 1
	case s.block == 0 && s.inner == 1:
		return place, 1, s.along - place
	case s.block == 0:
		return place, 0, s.inner - within
	case s.inner == 1:
		return outer*s.blocks + place/s.block, 0, min(s.block-place%s.block, s.along-place)
	}
	return (outer*s.blocks+place/s.block)*s.inner + within, 1, s.inner - within
}

// quantized is a tensor with its scales and zero points.
type quantized struct {
	codes       *tensor.Tensor
	scale, zero overlay
}

func (g Granularity) quantized(codes, scale, zero *tensor.Tensor) *quantized {
	return &quantized{codes, g.overlay(scale, codes.Shape), g.overlay(zero, codes.Shape)}
}

// load fills dst, of at most a chunk, with what the elements from first on stand for.
func (q *quantized) load(dst []float64, first int) {
	var buffer [chunk]float64
	parameters := buffer[:len(dst)]
	tensor.Load(dst, q.codes, first, 1)
	q.zero.load(parameters, first)
	for i, zero := range parameters {
		dst[i] = float64(float32(dst[i] - zero))
	}
	q.scale.load(parameters, first)
	for i, scale := range parameters {
		dst[i] *= scale
	}
}
