package tflite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// quantization is the parameters of a tensor of codes, as DequantizeLinear takes them: scalars,
// vectors along an axis, or one for each block along it.
type quantization struct {
	scale, zero *tensor.Tensor // zero may be nil for blocks and for a bias
	axis, block int
}

// readQuantization gives a declaration its quantization, if it has one, whose blocks may refer to other tensors.
func (r *reader) readQuantization(d *declaration, encoded *fbs.Quantization, tensors []*declaration) error {
	if encoded == nil || !isInteger(d.elem) {
		return nil
	}
	if encoded.DetailsKind() != 0 {
		return r.readBlocks(d, encoded, tensors)
	}
	scales := flat.Numbers(&r.Budget, encoded.ScalesLength(), encoded.Scales)
	zeros := flat.Numbers(&r.Budget, encoded.ZeroPointsLength(), encoded.ZeroPoints)
	if len(scales) == 0 || len(scales) == 1 && scales[0] == 0 {
		return nil
	}
	shape, axis := tensor.Shape{}, 0
	if len(scales) > 1 {
		// Old files give a bias the axis of its weights.
		if shape = (tensor.Shape{len(scales)}); len(d.shape) > 1 {
			axis = int(encoded.Axis())
		}
		if axis < 0 || axis >= len(d.shape) || d.shape[axis] != len(scales) {
			return fmt.Errorf("it has %d scales for axis %d of shape %v", len(scales), axis, d.shape)
		}
	}
	if len(zeros) <= 1 {
		zeros = slices.Repeat(append(zeros, 0)[:1], len(scales))
	}
	if len(zeros) != len(scales) {
		return fmt.Errorf("it has %d scales and %d zero points", len(scales), len(zeros))
	}
	d.quantization = &quantization{scale: tensor.Of(shape, scales), zero: tensor.Narrow(d.elem, shape, zeros), axis: axis}
	if !slices.Equal(tensor.Widen[int64](d.quantization.zero), zeros) {
		return fmt.Errorf("it has a zero point outside the range of %v", d.elem)
	}
	return nil
}

func (r *reader) readBlocks(d *declaration, encoded *fbs.Quantization, tensors []*declaration) error {
	blockwise, blocks := byte(2), encoded.Details(nil)
	if r.circle {
		blockwise = 3
	}
	if encoded.DetailsKind() != blockwise || blocks == nil || blocks.ShapeLength() > 0 {
		d.lack = "with quantization that is not by tensor, by axis or by blocks along the last axis"
		return nil
	}
	q := &quantization{axis: len(d.shape) - 1, block: int(blocks.Size())}
	if q.axis < 0 || q.block < 1 {
		return fmt.Errorf("it has blocks of %d in shape %v", q.block, d.shape)
	}
	shape := append(slices.Clone(d.shape[:q.axis]), (d.shape[q.axis]+q.block-1)/q.block)
	parameter := func(index int32) *tensor.Tensor {
		if index < 0 || int(index) >= len(tensors) || tensors[index].data == nil || tensors[index].shape.Count() != shape.Count() {
			return nil
		}
		return tensors[index].data.Reshaped(shape)
	}
	if q.scale, q.zero = parameter(blocks.Scales()), parameter(blocks.ZeroPoints()); q.scale == nil || q.zero == nil && blocks.ZeroPoints() != absent {
		return errors.New("its scales and zero points are not constants with an element for each block")
	}
	d.quantization = q
	return nil
}

// single returns the scale and the zero point, if there is one of each for the whole tensor.
func (q *quantization) single() (scale float32, zero int64, ok bool) {
	if q == nil || len(q.scale.Shape) > 0 {
		return 0, 0, false
	}
	return tensor.Elements[float32](q.scale)[0], tensor.Widen[int64](q.zero)[0], true
}

func (b *builder) convert(op graph.Op, v *value, q *quantization) *value {
	attrs, scale := graph.Attrs{"axis": int64(q.axis), "block_size": int64(q.block)}, b.constant(q.scale)
	if q.zero == nil {
		return b.add(op, attrs, v, b.cast(scale, tensor.Float32))
	}
	return b.add(op, attrs, v, b.cast(scale, tensor.Float32), b.constant(q.zero))
}

// real returns the numbers that a value stands for, which is the value itself unless it is quantized.
func (b *builder) real(v *value) *value {
	if v == nil || v.quantization == nil {
		return v
	}
	if v.elem == tensor.Int64 { // Only a bias is so wide, and its zero point is 0.
		return b.add("Mul", nil, b.cast(v, tensor.Float32), b.constant(v.quantization.scale)).of(tensor.Float32, nil)
	}
	return b.convert("DequantizeLinear", v, v.quantization).of(tensor.Float32, nil)
}

// quantize is the inverse of real, for a tensor of the given declaration.
func (b *builder) quantize(y *value, as *declaration) *value {
	if as.quantization == nil {
		return y
	}
	return b.convert("QuantizeLinear", y, as.quantization).of(as.elem, as.quantization)
}

// requantize returns a value as a tensor of another declaration holds it.
func (b *builder) requantize(v *value, as *declaration) *value {
	if v.quantization == nil || as.quantization == nil || v.sameCodes(as) {
		return v
	}
	return b.quantize(b.real(v), as)
}

// sameCodes reports whether two tensors have one scale, by which each code stands for the same number.
func (d *declaration) sameCodes(e *declaration) bool {
	scale, zero, single := d.quantization.single()
	otherScale, otherZero, otherSingle := e.quantization.single()
	return single && otherSingle && d.elem == e.elem && scale == otherScale && zero == otherZero
}

// weights returns the weights that x is multiplied by, in the type that suits their product.
func (b *builder) weights(w, x *value) *value {
	_, zero, single := w.quantization.single()
	switch q := w.quantization; {
	case q == nil && isFloat(w.elem) && isFloat(x.realType()):
		return b.cast(w, x.realType())
	case single && zero == 0 && w.elem == tensor.Uint8 && w.data != nil && isFloat(x.elem):
		// The first hybrid files call their signed weights uint8.
		w = b.constant(&tensor.Tensor{Type: tensor.Int8, Shape: w.data.Shape, Data: w.data.Data})
		w.quantization = &quantization{scale: q.scale, zero: tensor.Scalar[int8](0)}
	case q != nil && q.block == 0 && w.elem.Packed() && x.quantization != nil && b.Spend(2*q.scale.Size()):
		// Integer products take whole bytes.
		w = b.cast(w, tensor.Int8)
		w.quantization = &quantization{scale: q.scale, zero: tensor.Narrow(tensor.Int8, q.zero.Shape, tensor.Widen[int64](q.zero)), axis: q.axis}
	}
	return w
}

// bias is real for what is added to the product of x and w, and may be absent. LiteRT adds a bias of
// integers to the sums of codes, whatever scale it declares.
func (b *builder) bias(bias, x, w *value) *value {
	if bias == nil {
		return nil
	}
	xScale, _, single := x.quantization.single()
	if !single || !isInteger(bias.elem) || w.quantization == nil || w.quantization.block > 0 {
		return b.real(b.weights(bias, x))
	}
	sums := *bias
	sums.quantization = &quantization{scale: b.scaled(w, func(scale float32) float32 { return xScale * scale }).quantization.scale}
	return b.real(&sums)
}

// zeroPoint returns the code that stands for 0, or nil unless a value has just one.
func (b *builder) zeroPoint(v *value) *value {
	if _, _, single := v.quantization.single(); !single {
		return nil
	}
	return b.constant(v.quantization.zero)
}
