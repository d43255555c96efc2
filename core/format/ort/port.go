package ort

import (
	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/ort/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// values returns the declared types of a graph's values, by name. An undeclared one is nil.
func (r *reader) values(g *fbs.Graph) map[string]*fbs.Type {
	types := map[string]*fbs.Type{}
	for value := range tables(&r.budget, g.ValuesLength(), g.Values) {
		types[r.text(value.Name())] = value.Type(nil)
	}
	return types
}

func (r *reader) ports(names []string, types map[string]*fbs.Type) []graph.Port {
	var ports []graph.Port
	for _, name := range names {
		p := graph.Port{Name: name}
		if t := types[name]; t != nil {
			r.declare(&p, t)
		}
		ports = append(ports, p)
	}
	return ports
}

func (r *reader) declare(p *graph.Port, t *fbs.Type) {
	switch t.Kind() {
	case fbs.KindTensor:
		if declared := t.Tensor(nil); declared != nil {
			r.declareTensor(p, declared)
		}
	case fbs.KindSequence:
		p.Kind = graph.KindSequence
	case fbs.KindMap:
		p.Kind = graph.KindMap
	}
}

func (r *reader) declareTensor(p *graph.Port, t *fbs.TensorType) {
	p.Type = tensor.Type(t.Element())
	if shape := t.Shape(nil); shape != nil {
		p.Ranked = true
		for axis := range tables(&r.budget, shape.AxesLength(), shape.Axes) {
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
			return graph.Axis{Size: graph.Free, Name: r.text(size.Name())}
		}
	}
	return graph.Axis{Size: graph.Free}
}
