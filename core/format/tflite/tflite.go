// Package tflite reads LiteRT's .tflite files, and Circle's .circle files, which extend them.
//
// It first decodes the file's tables, and then lowers each operator to nodes of the IR. Each family
// of operators has a file, and node.go is their contract.
//
// It is implementation, not public API.
package tflite

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
)

// What the second four bytes of each file spell.
const (
	Identifier       = "TFL3"
	CircleIdentifier = "CIR0"
)

// Read returns the model that data holds. The slice must have no spare capacity, and the caller
// must recover from the bounds panic that an offset outside it causes.
func Read(data []byte) (*graph.Model, error) {
	r := &reader{
		Budget: flat.NewBudget(len(data)), room: define.NewRoom(len(data)),
		file: data, circle: string(data[4:8]) == CircleIdentifier,
		titles: map[string]bool{}, variables: map[any]*variable{}, programs: map[*subgraph]*program{},
	}
	model := r.model(fbs.GetRootAsModel(data, 0))
	if r.Fault() != nil {
		return nil, r.Fault()
	}
	return model, nil
}

type reader struct {
	flat.Budget
	room   *define.Room
	file   []byte
	circle bool

	opcodes   []opcode
	buffers   [][]byte
	subgraphs []*subgraph
	titles    map[string]bool // of all tensors

	names     int // that have been made up
	variables map[any]*variable
	programs  map[*subgraph]*program
}

func (r *reader) model(encoded *fbs.Model) *graph.Model {
	model, version := &graph.Model{Format: "tflite", Producer: r.Text(encoded.Description())}, uint32(3)
	if r.circle {
		model.Format, version = "circle", 0
	}
	if encoded.Version() != version {
		r.Fail(graph.Unsupportedf("the file has %s schema version %d, and Plait reads version %d", model.Format, encoded.Version(), version))
	}
	r.decode(encoded)
	if len(r.subgraphs) == 0 {
		r.Fail(errors.New("the file has no graph"))
	}
	if r.Fault() != nil {
		return nil
	}
	model.Metadata = r.metadata(encoded)
	if model.Main = r.programOf(r.subgraphs[0]).def; len(model.Main.Outputs) == 0 {
		r.Fail(errors.New("the model has no outputs"))
	}
	named := map[string]bool{}
	for signature := range flat.Tables(&r.Budget, encoded.SignaturesLength(), encoded.Signatures) {
		entry, err := r.entry(signature)
		if err == nil && named[entry.Name] {
			err = errors.New("it is defined twice")
		}
		if err != nil {
			r.Fail(fmt.Errorf("signature %q: %w", entry.Name, err))
		}
		model.Entries, named[entry.Name] = append(model.Entries, entry), true
	}
	// Any of the graphs may have told a variable's initial value.
	for _, g := range r.subgraphs {
		if p := r.programs[g]; p != nil && r.Fault() == nil {
			p.declareVariables()
		}
	}
	return model
}

// metadata passes over a key without a buffer, since no run needs it.
func (r *reader) metadata(model *fbs.Model) graph.Metadata {
	var main fbs.Subgraph
	model.Subgraphs(&main, 0)
	m := graph.Metadata{GraphName: r.Text(main.Name()), Description: r.Text(model.Description())}
	for property := range flat.Tables(&r.Budget, model.PropertiesLength(), model.Properties) {
		if index := int(property.Buffer()); index < len(r.buffers) {
			m.Set(r.Text(property.Key()), r.Text(r.buffers[index]))
		}
	}
	return m
}

func (r *reader) entry(signature *fbs.Signature) (entry graph.Entry, err error) {
	entry.Name = r.Text(signature.Name())
	g, err := r.subgraph(int(signature.Subgraph()))
	if err != nil {
		return entry, err
	}
	if entry.Def = r.programOf(g).def; r.Fault() != nil {
		return entry, r.Fault()
	}
	aliases := func(length int, at func(*fbs.Alias, int) bool, tensors []int, ports []graph.Port) (list []graph.Alias) {
		named := map[string]bool{}
		for alias := range flat.Tables(&r.Budget, length, at) {
			name, position := r.Text(alias.Name()), slices.Index(tensors, int(alias.Tensor()))
			if r.Spend(len(tensors)); position < 0 || named[name] {
				err = fmt.Errorf("%q must name one port of its subgraph", name)
				break
			}
			list, named[name] = append(list, graph.Alias{Name: name, Port: ports[position].Name}), true
		}
		return list
	}
	entry.Inputs = aliases(signature.InputsLength(), signature.Inputs, g.inputs, entry.Def.Inputs)
	entry.Outputs = aliases(signature.OutputsLength(), signature.Outputs, g.outputs, entry.Def.Outputs)
	return entry, err
}

func (r *reader) subgraph(index int) (*subgraph, error) {
	if index < 0 || index >= len(r.subgraphs) {
		return nil, fmt.Errorf("it refers to subgraph %d, and the file has %d", index, len(r.subgraphs))
	}
	return r.subgraphs[index], nil
}
