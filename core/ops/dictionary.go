package ops

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(zipMap, mapValues) }

var zipMap = Op{
	Name: "ai.onnx.ml.ZipMap", Since: 1, T: Float32s, Inputs: []Input{{Name: "X"}}, Form: Counted,
	Build: func(n *Node) Operator {
		keys := ReadList(n.AttrReader, "classlabels_int64s", "classlabels_strings")
		item := tensor.MapOf(keys.Type, tensor.Float32)
		return Operator{
			Types: []tensor.Type{tensor.SequenceOf(item)},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if x := in[0].Shape; len(x) < 1 || len(x) > 2 || x[len(x)-1].Differs(graph.Fixed(keys.Shape[0])) {
					return nil, fmt.Errorf("it has %d labels, for scores of shape %v", keys.Shape[0], x)
				}
				return one(graph.Shape{})
			},
			Run: func(c *kernel.Context) error {
				x, size := c.Inputs[0], keys.Shape[0]*tensor.Float32.Size()
				// All the maps have one layout, so each is written as a blank, and then gets its values.
				blank := tensor.EncodeItems(item, keys, &tensor.Tensor{Type: tensor.Float32, Shape: keys.Shape}).Tensor()
				rows := len(x.Data) / size
				blanks := tensor.Indexed(rows, func(int) *tensor.Tensor { return blank })
				if err := c.Emit(0, tensor.EncodeEach(tensor.SequenceOf(item), blanks)); err != nil {
					return err
				}
				for row := range rows {
					copy(tensor.Item(tensor.Item(c.Outputs[0], row), 1).Data, x.Data[row*size:])
				}
				return nil
			},
		}
	},
}

// ReadList reads, as a vector, the one of some attributes that is given and not empty. It may be a
// list of any kind, or a tensor. The operators of ai.onnx.ml have such an attribute for each type.
// After a failure, it returns a vector of one integer.
func ReadList(r *graph.AttrReader, names ...string) *tensor.Tensor {
	var lists []*tensor.Tensor
	for _, name := range names {
		var list *tensor.Tensor
		switch attr := graph.ReadAttr[any](r, name, "", nil).(type) {
		case nil:
		case []int64:
			list = tensor.Vector(attr...)
		case []float32:
			list = tensor.Vector(attr...)
		case []string:
			list = tensor.EncodeStrings(tensor.Shape{len(attr)}, attr).Tensor()
		case *tensor.Tensor:
			list = attr.Reshaped(tensor.Shape{attr.Shape.Count()}).Clone()
		default:
			r.Fail(fmt.Errorf("attribute %q must be a list", name))
		}
		if list != nil && list.Shape[0] > 0 && (Floats | Signed | Strings).Has(list.Type) {
			lists = append(lists, list)
		}
	}
	if len(lists) != 1 {
		r.Fail(fmt.Errorf("exactly one of the attributes %v must list numbers or strings", tensor.List(names)))
		return tensor.Vector[int64](0)
	}
	return lists[0]
}

// mapValues gives one row of a map's values: those of the given keys, or else all by ascending key.
// For a key that the map lacks it gives 0, or the string `fill`.
var mapValues = Op{
	Name: "plait.MapValues", Since: 1, T: Maps, Form: Counted,
	Inputs: []Input{{Name: "X"}, {Name: "keys", Types: Int64s | Strings, Optional: true}},
	Build: func(n *Node) Operator {
		fill := n.Text("fill", "")
		if key := cmp.Or(n.Inputs[1], tensor.Int64); key != n.T.Key() || !(Any | Strings).Has(n.T.Item()) {
			n.Failf("its input is %v, expected a map with keys of %v", n.T, key)
		}
		return Operator{
			Types: []tensor.Type{n.T.Item()},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if keys := optional(in, 1); keys != nil {
					return one(graph.Shape{graph.Fixed(1), keys.Shape.Count()})
				}
				return one(graph.Shape{graph.Fixed(1), graph.UnknownSize()})
			},
			Run: func(c *kernel.Context) error { return pickMapValues(c, fill) },
		}
	},
}

func pickMapValues(c *kernel.Context, fill string) error {
	keys, values := tensor.Item(c.Inputs[0], 0), tensor.Item(c.Inputs[0], 1)
	keys, order := SortKeys(keys)
	wanted := cmp.Or(c.Input(1), keys)
	shape, find := tensor.Shape{1, wanted.Shape.Count()}, finder(wanted, keys)
	if values.Type == tensor.String {
		texts, row := tensor.Strings(values), slices.Repeat([]string{fill}, shape[1])
		for i := range row {
			if place, found := find(i); found {
				row[i] = texts[order[place]]
			}
		}
		return c.Emit(0, tensor.EncodeStrings(shape, row))
	}
	row, err := c.Allocate(0, values.Type, shape)
	if err != nil {
		return err
	}
	clear(row.Data)
	for i, size := 0, values.Type.Size(); i < shape[1]; i++ {
		if place, found := find(i); found {
			copy(row.Data[i*size:][:size], values.Data[order[place]*size:])
		}
	}
	return nil
}
