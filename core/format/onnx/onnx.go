// Package onnx reads .onnx files. It walks the protobuf encoding itself, so that weights stay where
// they are in the file.
//
// It is implementation, not public API.
package onnx

import (
	"errors"
	"fmt"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Recognize reports whether data is an ONNX model or the beginning of one. The format has no magic
// number, so this goes by whether the outermost fields are those of a model.
func Recognize(data []byte) bool {
	root := open(data)
	var hasVersion, hasGraph bool
	for f := range root.fields() {
		switch f.number {
		case modelIRVersion:
			hasVersion = f.wire == protowire.VarintType
		case modelProducerName, modelProducerVersion, modelDomain, modelDocString, modelGraph, modelOpsetImport:
			if f.wire != protowire.BytesType {
				return false
			}
			hasGraph = hasGraph || f.number == modelGraph
		}
		if hasVersion && hasGraph {
			return true
		}
	}
	return hasVersion && (root.file.fault == nil || errors.Is(root.file.fault, errCut))
}

// Read returns the model that data holds. It calls files once for each file of external weights.
func Read(data []byte, files func(location string) ([]byte, error)) (*graph.Model, error) {
	r := reader{opsets: map[string]int{}, files: files, opened: map[string][]byte{}, room: define.NewRoom(len(data))}
	root := open(data)
	model, err := r.model(root)
	if root.file.fault != nil {
		return nil, root.file.fault
	}
	return model, err
}

type reader struct {
	irVersion  int64
	opsets     map[string]int // by domain, of which the standard one is ""
	depth      int
	inFunction bool
	files      func(location string) ([]byte, error)
	opened     map[string][]byte
	room       *define.Room
}

func (r *reader) model(message field) (*graph.Model, error) {
	model := &graph.Model{Format: "onnx"}
	var main field
	var functions []field
	for f := range message.fields() {
		switch f.number {
		case modelIRVersion:
			r.irVersion = f.int()
		case modelProducerName:
			model.Producer = f.text()
		case modelDomain:
			model.Metadata.Domain = f.text()
		case modelVersion:
			model.Metadata.Version = f.int()
		case modelDocString:
			model.Metadata.Description = f.text()
		case modelMetadata:
			model.Metadata.Set(f.last(entryKey).text(), f.last(entryValue).text())
		case modelOpsetImport:
			importOpset(r.opsets, f)
		case modelFunction:
			functions = append(functions, f)
		case modelGraph:
			if main.present() {
				return nil, errors.New("the file is damaged: it has two graphs")
			}
			main = f
		}
	}
	// A file that is cut between two fields is still well-formed protobuf.
	if !main.present() {
		return nil, errors.New("the file has no graph: it is cut short, or not an ONNX model")
	}
	if len(r.opsets) == 0 {
		return nil, errors.New("the file has no opset import: it may be cut short")
	}
	model.Metadata.GraphName, model.Metadata.GraphDescription = main.last(graphName).text(), main.last(graphDocString).text()
	var err error
	if model.Main, err = r.graph(main); err != nil {
		return nil, err
	}
	if len(model.Main.Outputs) == 0 {
		return nil, errors.New("the model has no outputs")
	}
	for _, f := range functions {
		if err := r.addFunction(model, f); err != nil {
			return nil, err
		}
	}
	return model, nil
}

func importOpset(opsets map[string]int, message field) {
	var domain string
	var version int
	for f := range message.fields() {
		switch f.number {
		case opsetDomain:
			domain = domainOf(f)
		case opsetVersion:
			version = int(f.int())
		}
	}
	// The standard binds a node to the highest version that is imported.
	opsets[domain] = max(opsets[domain], version)
}

func domainOf(f field) string {
	if domain := f.text(); domain != "ai.onnx" {
		return domain
	}
	return ""
}

func (r *reader) graph(message field) (*graph.Def, error) {
	if r.depth > define.MaxDepth {
		message.file.fail(define.ErrTooDeep)
	}
	r.depth++
	defer func() { r.depth-- }()

	countNodes(message, graphNode)
	def := &graph.Def{Constants: map[string]*tensor.Tensor{}}
	var inputs []graph.Port
	for f := range message.fields() {
		var err error
		switch f.number {
		case graphNode:
			err = r.addNode(def, f)
		case graphInitializer:
			err = addConstant(def, r.tensor, f)
		case graphInput:
			inputs = append(inputs, port(f))
		case graphOutput:
			def.Outputs = append(def.Outputs, port(f))
		case graphSparseInitializer:
			err = addConstant(def, r.sparse, f)
		}
		if err != nil {
			return nil, err
		}
	}
	return def, define.Inputs(def, inputs, r.irVersion)
}

// countNodes refuses too many before any of them takes memory.
func countNodes(message field, number protowire.Number) {
	for f := range message.fields() {
		if f.number != number {
			continue
		}
		if f.file.nodes++; f.file.nodes > graph.MaxNodes {
			f.file.fail(graph.ErrTooManyNodes)
		}
	}
}

func addConstant(def *graph.Def, read func(field) (string, *tensor.Tensor, error), message field) error {
	name, t, err := read(message)
	if err != nil {
		return err
	}
	return define.Constant(def, name, t)
}

func (r *reader) addNode(def *graph.Def, message field) error {
	def.Nodes = append(def.Nodes, graph.NodeDef{Attrs: graph.Attrs{}})
	node := &def.Nodes[len(def.Nodes)-1]
	var domain, opType string
	var attrs []field
	for f := range message.fields() {
		switch f.number {
		case nodeInput:
			node.Inputs = append(node.Inputs, f.text())
		case nodeOutput:
			node.Outputs = append(node.Outputs, f.text())
		case nodeName:
			node.Name = f.text()
		case nodeOpType:
			opType = f.text()
		case nodeDomain:
			domain = domainOf(f)
		case nodeOverload:
			node.Overload = f.text()
		case nodeAttribute:
			attrs = append(attrs, f)
		}
	}
	if opType == "" {
		return fmt.Errorf("node %q has no operator", node.Name)
	}
	node.Op = graph.OpIn(domain, opType)

	var imported bool
	if node.Version, imported = r.opsets[domain]; !imported {
		if domain == "" {
			return graph.Origin{NodeDef: node}.Blame(errors.New("the file has no opset import for the standard domain"))
		}
		node.Version = 1
	}
	for _, attr := range attrs {
		if err := r.addAttribute(node.Attrs, attr); err != nil {
			return graph.Origin{NodeDef: node}.Blame(err)
		}
	}
	if domain == "" && node.Version < 6 {
		delete(node.Attrs, "consumed_inputs") // It told Caffe2 which inputs it could overwrite.
	}
	return nil
}
