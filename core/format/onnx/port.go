package onnx

import (
	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func port(message field) graph.Port {
	var p graph.Port
	for f := range message.fields() {
		switch f.number {
		case valueInfoName:
			p.Name = f.text()
		case valueInfoType:
			declare(&p, f, 0)
		}
	}
	return p
}

// declare reads a type that lies within so many containers.
func declare(p *graph.Port, message field, depth int) {
	if depth > define.MaxContainers {
		p.Type = define.Unread
		return
	}
	for f := range message.fields() {
		switch f.number {
		case typeTensor:
			declareTensor(p, f)
		case typeSequence:
			declare(p, f.last(containerItem), depth+1)
			define.Contain(p, tensor.SequenceOf)
		case typeOptional:
			declare(p, f.last(containerItem), depth+1)
			define.Contain(p, tensor.OptionalOf)
		case typeMap:
			declareMap(p, f, depth)
		case typeSparseTensor:
			p.Kind = graph.KindSparse
		case typeOpaque:
			p.Kind = graph.KindCustom
		}
	}
}

func declareMap(p *graph.Port, message field, depth int) {
	var key int64
	for f := range message.fields() {
		switch f.number {
		case mapKey:
			key = f.int()
		case mapValue:
			declare(p, f, depth+1)
		}
	}
	define.Contain(p, define.MapFrom(key))
}

func declareTensor(p *graph.Port, message field) {
	for f := range message.fields() {
		switch f.number {
		case tensorTypeElement:
			p.Type = tensor.Numbered(f.int())
		case tensorTypeShape:
			p.Ranked = true
			for dim := range f.fields() {
				if dim.number == shapeDim {
					p.Axes = append(p.Axes, axis(dim))
				}
			}
		}
	}
}

func axis(message field) graph.Axis {
	a := graph.Axis{Size: graph.Free}
	for f := range message.fields() {
		switch f.number {
		case dimValue:
			a = define.Axis(f.int())
		case dimParam:
			a = graph.Axis{Size: graph.Free, Name: f.text()}
		}
	}
	return a
}
