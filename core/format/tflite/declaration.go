package tflite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// declaration is what the file says of a tensor.
type declaration struct {
	title  string
	elem   tensor.Type
	ranked bool
	// shape is as it was during conversion. Of axes, some may be Free.
	shape        tensor.Shape
	axes         []graph.Axis
	quantization *quantization  // nil unless its integers stand for real numbers
	data         *tensor.Tensor // nil unless it is constant
	stateful     bool           // an operator changes it in place, and it lasts from run to run
	lack         string         // if set, what keeps Plait from reading it, as node.lacks takes that
}

// The types that the IR numbers, and cannot hold.
const (
	complex64Type  tensor.Type = 14
	complex128Type tensor.Type = 15
)

var elementTypes = map[int8]tensor.Type{
	0: tensor.Float32, 1: tensor.Float16, 2: tensor.Int32, 3: tensor.Uint8, 4: tensor.Int64, 5: tensor.String,
	6: tensor.Bool, 7: tensor.Int16, 8: complex64Type, 9: tensor.Int8, 10: tensor.Float64, 11: complex128Type,
	12: tensor.Uint64, 15: tensor.Uint32, 16: tensor.Uint16, 17: tensor.Int4, 18: tensor.BFloat16, 19: tensor.Int2,
	20: tensor.Uint4, 21: tensor.Float8E4M3FN, 22: tensor.Float8E5M2,
	-1: tensor.Uint4, // Circle's
}

func (r *reader) declarations(g *fbs.Subgraph) []*declaration {
	var list []*declaration
	for encoded := range flat.Tables(&r.Budget, g.TensorsLength(), g.Tensors) {
		d := &declaration{title: r.Text(encoded.Name())}
		r.titles[d.title], list = true, append(list, d)
		r.blame(d, r.declare(d, encoded))
	}
	// In a file that never states a rank, no sizes mean a scalar.
	statesRanks, i := slices.ContainsFunc(list, func(d *declaration) bool { return d.ranked }), 0
	for encoded := range flat.Tables(&r.Budget, len(list), g.Tensors) {
		d := list[i]
		d.ranked = d.ranked || len(d.shape) > 0 || d.data != nil || !statesRanks
		r.blame(d, r.readQuantization(d, encoded.Quantization(nil), list))
		i++
	}
	return list
}

func (r *reader) blame(d *declaration, err error) {
	if err != nil {
		r.Fail(fmt.Errorf("tensor %q: %w", d.title, err))
	}
}

func (r *reader) declare(d *declaration, encoded *fbs.Tensor) error {
	d.ranked, d.stateful, d.elem = encoded.HasRank(), encoded.IsVariable(), tensor.Numbered(-1)
	if t, known := elementTypes[encoded.Element()]; known {
		d.elem = t
	}
	d.shape = r.int32s(encoded.ShapeLength(), encoded.Shape)
	signature := r.int32s(encoded.SignatureLength(), encoded.Signature)
	if len(signature) != len(d.shape) {
		signature = d.shape
	}
	for axis, size := range signature {
		d.axes = append(d.axes, define.Axis(int64(size)))
		if d.shape[axis] < 0 {
			d.shape[axis] = 1
		}
	}
	if _, err := d.shape.Bytes(d.elem); err != nil {
		return err
	}
	// The two formats have put different things in this slot.
	const storage = 10
	if own := (fields{table: encoded.Table()}); r.circle && own.flag(storage) {
		d.lack = "with compressed weights"
	} else if !r.circle && own.integer(storage) != 0 {
		d.lack = "with weights in another file"
	}
	switch buffer := int(encoded.Buffer()); {
	case buffer == 0 || d.lack != "":
	case buffer >= len(r.buffers):
		return fmt.Errorf("it refers to buffer %d, and the file has %d", buffer, len(r.buffers))
	case len(r.buffers[buffer]) > 0 || encoded.Sparsity(nil) != nil:
		return r.fill(d, r.buffers[buffer], encoded)
	}
	return nil
}

func (r *reader) fill(d *declaration, data []byte, encoded *fbs.Tensor) (err error) {
	switch sparsity := encoded.Sparsity(nil); {
	case !d.elem.Supported():
		d.lack = fmt.Sprint("with a constant of type ", encoded.Element())
		if d.elem > 0 {
			d.lack = fmt.Sprint("with a constant of ", d.elem)
		}
	case d.elem == tensor.String:
		d.data, err = r.strings(d.shape, data)
	case sparsity != nil && d.elem.Packed():
		d.lack = fmt.Sprint("with sparse weights of ", d.elem)
	case sparsity != nil:
		d.data, err = r.dense(d, data, sparsity)
	default:
		d.data = &tensor.Tensor{Type: d.elem, Shape: d.shape, Data: data}
		err = d.data.Check()
	}
	return err
}

// strings reads a count, where each string starts and the last one ends, and then their bytes.
func (r *reader) strings(shape tensor.Shape, data []byte) (*tensor.Tensor, error) {
	words, count := tensor.As[int32](data), shape.Count()
	if len(words) < count+2 || int(words[0]) != count {
		return nil, fmt.Errorf("it does not hold the %d strings of shape %v", count, shape)
	}
	bounds := words[1:][:count+1]
	if !slices.IsSorted(bounds) || bounds[0] < 0 || int(bounds[count]) > len(data) {
		return nil, errors.New("its strings lie outside its data")
	}
	if !r.Spend(2 * len(data)) {
		return nil, r.Fault()
	}
	return tensor.EncodeTexts(shape, tensor.Indexed(count, func(i int) []byte { return data[bounds[i]:bounds[i+1]] })).Tensor(), nil
}

func (r *reader) port(d *declaration, name string) graph.Port {
	port := graph.Port{Name: name, Type: d.elem, Ranked: d.ranked, Axes: d.axes}
	if q := d.quantization; q != nil && q.block == 0 && r.Spend(2*q.scale.Size()) {
		port.Quantization = &graph.Quantization{Scales: tensor.Elements[float32](q.scale), ZeroPoints: tensor.Widen[int64](q.zero), Axis: q.axis}
	}
	return port
}

// realType returns the type of the numbers that the tensor stands for.
func (d *declaration) realType() tensor.Type {
	if d.quantization != nil {
		return tensor.Float32
	}
	return d.elem
}

func isFloat(t tensor.Type) bool {
	return t == tensor.Float32 || t == tensor.Float64 || t == tensor.Float16 || t == tensor.BFloat16
}

func isInteger(t tensor.Type) bool {
	return t.Packed() || slices.Contains([]tensor.Type{
		tensor.Int8, tensor.Int16, tensor.Int32, tensor.Int64, tensor.Uint8, tensor.Uint16, tensor.Uint32, tensor.Uint64,
	}, t)
}
