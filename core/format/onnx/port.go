package onnx

import (
	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// kindCustom is the kind of what ONNX calls an opaque type, which only a custom operator can use.
const kindCustom graph.Kind = "custom type"

func port(message field) graph.Port {
	var p graph.Port
	for f := range message.fields() {
		switch f.number {
		case valueInfoName:
			p.Name = f.text()
		case valueInfoType:
			declareKind(&p, f)
		}
	}
	return p
}

func declareKind(p *graph.Port, message field) {
	for f := range message.fields() {
		switch f.number {
		case typeTensor:
			declareTensor(p, f)
		case typeSequence:
			p.Kind = graph.KindSequence
		case typeMap:
			p.Kind = graph.KindMap
		case typeOptional:
			p.Kind = graph.KindOptional
		case typeSparseTensor:
			p.Kind = graph.KindSparse
		case typeOpaque:
			p.Kind = kindCustom
		}
	}
}

func declareTensor(p *graph.Port, message field) {
	for f := range message.fields() {
		switch f.number {
		case tensorTypeElement:
			p.Type = tensor.Type(f.int())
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
