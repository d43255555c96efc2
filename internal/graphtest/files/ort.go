package files

import (
	"maps"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ORT returns the .ort file of a model's main graph. What the format cannot hold is left out.
func ORT(m *graph.Model) []byte {
	return Flatbuffer("ORTM", Table{0: "6", 1: Table{0: int64(10), 7: ortGraph(m.Main)}})
}

func each[T, V any](values []V, encode func(V) T) (encoded []T) {
	for _, value := range values {
		encoded = append(encoded, encode(value))
	}
	return encoded
}

func ortGraph(def *graph.Def) Table {
	name := func(p graph.Port) string { return p.Name }
	return Table{
		0: each(slices.Sorted(maps.Keys(def.Constants)), func(name string) Table { return ORTTensor(name, def.Constants[name]) }),
		1: each(slices.Concat(def.Outputs, def.Inputs), func(p graph.Port) Table { return Table{0: p.Name, 2: ortType(p)} }),
		2: each(def.Nodes, ortNode), 5: each(def.Inputs, name), 6: each(def.Outputs, name),
	}
}

func ortNode(n graph.NodeDef) Table {
	domain, name := split(n.Op)
	return Table{2: domain, 3: versionOf(&n), 5: name, 8: n.Inputs, 9: n.Outputs, 10: each(slices.Sorted(maps.Keys(n.Attrs)), func(name string) Table {
		switch value := n.Attrs[name].(type) {
		case float32:
			return Table{0: name, 2: 1, 3: value}
		case int64:
			return Table{0: name, 2: 2, 4: value}
		case string:
			return Table{0: name, 2: 3, 5: value}
		case *tensor.Tensor:
			return Table{0: name, 2: 4, 6: ORTTensor("", value)}
		case *graph.Def:
			return Table{0: name, 2: 5, 7: ortGraph(value)}
		case []float32:
			return Table{0: name, 2: 6, 8: value}
		case []int64:
			return Table{0: name, 2: 7, 9: value}
		case []string:
			return Table{0: name, 2: 8, 10: value}
		}
		return Table{0: name}
	})}
}

// ORTTensor returns a tensor as an .ort file has it.
func ORTTensor(name string, t *tensor.Tensor) Table {
	if t.Type == tensor.String {
		return Table{0: name, 2: tensor.Int64s(t.Shape), 3: int(t.Type), 5: tensor.Strings(t)}
	}
	return Table{0: name, 2: tensor.Int64s(t.Shape), 3: int(t.Type), 4: t.Data}
}

func ortType(p graph.Port) Table {
	item := p
	item.Type = p.Type.Item()
	switch {
	case p.Type.IsSequence():
		return Table{1: byte(2), 2: Table{0: ortType(item)}}
	case p.Type.IsMap():
		return Table{1: byte(3), 2: Table{0: int(p.Type.Key()), 1: ortType(item)}}
	case !p.Ranked:
		return Table{1: byte(1), 2: Table{0: int(p.Type)}}
	}
	return Table{1: byte(1), 2: Table{0: int(p.Type), 1: Table{0: each(p.Axes, func(a graph.Axis) Table {
		if a.Size == graph.Free {
			return Table{0: Table{0: byte(2), 2: a.Name}}
		}
		return Table{0: Table{0: byte(1), 1: int64(a.Size)}}
	})}}}
}
