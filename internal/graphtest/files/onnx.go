package files

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ONNX returns the .onnx file of a model's main graph and functions. Each domain has the version of
// its first node, and what the format cannot hold is left out.
func ONNX(m *graph.Model) []byte {
	w := onnxWriter{opsets: map[string]int{}}
	file := slices.Concat(Integer(1, 10), w.graph(7, m.Main))
	for _, name := range slices.SortedFunc(maps.Keys(m.Functions), func(a, b graph.FunctionName) int { return cmp.Compare(a.String(), b.String()) }) {
		file = append(file, w.function(m.Functions[name])...)
	}
	for _, domain := range slices.Sorted(maps.Keys(w.opsets)) {
		file = append(file, Nested(8, Text(1, domain), Integer(2, int64(w.opsets[domain])))...)
	}
	if _, imported := w.opsets[""]; !imported {
		file = append(file, Nested(8, Integer(2, plaitfile.NewestOpset))...)
	}
	return file
}

// split parts the name of an operator.
func split(op graph.Op) (domain, name string) {
	dot := strings.LastIndex(string(op), ".")
	return string(op[:max(dot, 0)]), string(op[dot+1:])
}

func versionOf(n *graph.NodeDef) int { return min(n.Version, plaitfile.NewestOpset) }

type onnxWriter struct{ opsets map[string]int }

func (w onnxWriter) graph(number protowire.Number, def *graph.Def) []byte {
	constant := func(number protowire.Number, name string) []byte {
		return onnxTensor(number, name, def.Constants[name])
	}
	return Nested(number, several(1, def.Nodes, w.node), several(5, slices.Sorted(maps.Keys(def.Constants)), constant),
		several(11, def.Inputs, onnxPort), several(12, def.Outputs, onnxPort))
}

func (w onnxWriter) function(f *graph.Function) []byte {
	nodes := slices.Clone(f.Def.Nodes)
	for _, name := range slices.Sorted(maps.Keys(f.Def.Constants)) {
		nodes = append(nodes, graph.NodeDef{Op: "Constant", Version: graph.Newest, Outputs: []string{name}, Attrs: graph.Attrs{"value": f.Def.Constants[name]}})
	}
	domain, name := split(f.Name.Op)
	portName := func(number protowire.Number, p graph.Port) []byte { return Text(number, p.Name) }
	return Nested(25, Text(1, name), several(4, f.Def.Inputs, portName), several(5, f.Def.Outputs, portName),
		several(7, nodes, w.node), Text(10, domain), w.attributes(11, f.Defaults), Text(13, f.Name.Overload))
}

func (w onnxWriter) node(number protowire.Number, n graph.NodeDef) []byte {
	domain, name := split(n.Op)
	w.opsets[domain] = cmp.Or(w.opsets[domain], versionOf(&n))
	return Nested(number, several(1, n.Inputs, Text), several(2, n.Outputs, Text), Text(4, name),
		w.attributes(5, n.Attrs), Text(7, domain), Text(8, n.Overload))
}

func (w onnxWriter) attributes(number protowire.Number, attrs graph.Attrs) []byte {
	return several(number, slices.Sorted(maps.Keys(attrs)), func(number protowire.Number, name string) []byte {
		tagged := func(tag int64, value []byte) []byte { return Nested(number, Text(1, name), value, Integer(20, tag)) }
		switch value := attrs[name].(type) {
		case float32:
			return tagged(1, Single(2, value))
		case int64:
			return tagged(2, Integer(3, value))
		case string:
			return tagged(3, Text(4, value))
		case *tensor.Tensor:
			return tagged(4, onnxTensor(5, "", value))
		case *graph.Def:
			return tagged(5, w.graph(6, value))
		case []float32:
			return tagged(6, several(7, value, Single))
		case []int64:
			return tagged(7, several(8, value, Integer))
		case []string:
			return tagged(8, several(9, value, Text))
		case tensor.Type:
			return tagged(13, onnxType(14, graph.Port{Type: value}))
		case graph.Reference:
			return tagged(0, Text(21, string(value)))
		}
		return nil
	})
}

func onnxTensor(number protowire.Number, name string, t *tensor.Tensor) []byte {
	content := Nested(9, t.Data)
	if t.Type == tensor.String {
		content = several(6, tensor.Strings(t), Text)
	}
	return Nested(number, several(1, tensor.Int64s(t.Shape), Integer), Integer(2, int64(t.Type)), Text(8, name), content)
}

func onnxPort(number protowire.Number, p graph.Port) []byte {
	return Nested(number, Text(1, p.Name), onnxType(2, p))
}

func onnxType(number protowire.Number, p graph.Port) []byte {
	item := p
	item.Type = p.Type.Item()
	switch {
	case p.Type == 0:
		return nil
	case p.Type.IsOptional():
		return Nested(number, Nested(9, onnxType(1, item)))
	case p.Type.IsSequence():
		return Nested(number, Nested(4, onnxType(1, item)))
	case p.Type.IsMap():
		return Nested(number, Nested(5, Integer(1, int64(p.Type.Key())), onnxType(2, item)))
	case !p.Ranked:
		return Nested(number, Nested(1, Integer(1, int64(p.Type))))
	}
	return Nested(number, Nested(1, Integer(1, int64(p.Type)), Nested(2, several(1, p.Axes, func(number protowire.Number, a graph.Axis) []byte {
		if a.Size == graph.Free {
			return Nested(number, Text(2, a.Name))
		}
		return Nested(number, Integer(1, int64(a.Size)))
	}))))
}
