package ort

import (
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/ort/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// values returns the declared types of a graph's values, by name. An undeclared one is nil.
func (r *reader) values(g *fbs.Graph) map[string]*fbs.Type {
	types := map[string]*fbs.Type{}
	for value := range flat.Tables(&r.Budget, g.ValuesLength(), g.Values) {
		types[r.Text(value.Name())] = value.Type(nil)
	}
	return types
}

func (r *reader) ports(names []string, types map[string]*fbs.Type) []graph.Port {
	var ports []graph.Port
	for _, name := range names {
		p := graph.Port{Name: name}
		r.declare(&p, types[name], 0)
		ports = append(ports, p)
	}
	return ports
}

// declare reads a type, or nil, that lies within so many containers.
func (r *reader) declare(p *graph.Port, t *fbs.Type, depth int) {
	var content flatbuffers.Table
	if depth > define.MaxContainers {
		p.Type = define.Unread
		return
	}
	if t == nil || !t.Content(&content) {
		return
	}
	switch t.ContentType() {
	case fbs.ContentTensorType:
		var declared fbs.TensorType
		declared.Init(content.Bytes, content.Pos)
		r.declareTensor(p, &declared)
	case fbs.ContentSequenceType:
		var declared fbs.SequenceType
		declared.Init(content.Bytes, content.Pos)
		r.declare(p, declared.Item(nil), depth+1)
		define.Contain(p, tensor.SequenceOf)
	case fbs.ContentMapType:
		var declared fbs.MapType
		declared.Init(content.Bytes, content.Pos)
		r.declare(p, declared.Value(nil), depth+1)
		define.Contain(p, define.MapFrom(int64(declared.Key())))
	}
}

func (r *reader) declareTensor(p *graph.Port, t *fbs.TensorType) {
	p.Type = tensor.Numbered(int64(t.Element()))
	if shape := t.Shape(nil); shape != nil {
		p.Ranked = true
		for axis := range flat.Tables(&r.Budget, shape.AxesLength(), shape.Axes) {
			p.Axes = append(p.Axes, r.axis(axis.Size(nil)))
		}
	}
}

func (r *reader) axis(size *fbs.Size) graph.Axis {
	if size != nil {
		switch size.Kind() {
		case fbs.SizeKindFixed:
			return define.Axis(size.Value())
		case fbs.SizeKindNamed:
			return graph.Axis{Size: graph.Free, Name: r.Text(size.Name())}
		}
	}
	return graph.Axis{Size: graph.Free}
}
