// Package ort reads .ort files, the flatbuffer form in which ONNX Runtime saves an optimized model.
//
// It is implementation, not public API.
package ort

import (
	"errors"
	"fmt"
	"math"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/ort/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Identifier is what the second four bytes of every .ort file spell.
const Identifier = fbs.SessionIdentifier

// Read returns the model that data holds. The slice must have no spare capacity, and the caller
// must recover from the bounds panic that an offset outside it causes.
func Read(data []byte) (*graph.Model, error) {
	r := reader{Budget: flat.NewBudget(len(data)), room: define.NewRoom(len(data))}
	model, err := r.model(fbs.GetRootAsSession(data, 0))
	if r.Fault() != nil {
		return nil, r.Fault()
	}
	return model, err
}

type reader struct {
	flat.Budget
	irVersion int64
	depth     int
	room      *define.Room
}

func (r *reader) model(session *fbs.Session) (*graph.Model, error) {
	if err := checkVersion(session); err != nil {
		return nil, err
	}
	model := session.Model(nil)
	if model == nil || model.Graph(nil) == nil {
		return nil, errors.New("the file has no graph")
	}
	r.irVersion = model.IrVersion()
	main, err := r.graph(model.Graph(nil))
	if err != nil {
		return nil, err
	}
	if len(main.Outputs) == 0 {
		return nil, errors.New("the model has no outputs")
	}
	return &graph.Model{Format: "ort", Producer: r.Text(model.Producer()), Metadata: r.metadata(model), Main: main}, nil
}

func (r *reader) metadata(model *fbs.Model) graph.Metadata {
	m := graph.Metadata{Domain: r.Text(model.Domain()), Description: r.Text(model.Description()), GraphDescription: r.Text(model.GraphDescription())}
	if model.Version() != math.MaxInt64 {
		m.Version = model.Version()
	}
	for property := range flat.Tables(&r.Budget, model.PropertiesLength(), model.Properties) {
		m.Set(r.Text(property.Key()), r.Text(property.Value()))
	}
	return m
}

// checkVersion also finds most cuts, and their size: the converter puts the version at the very end.
func checkVersion(session *fbs.Session) error {
	const slot, encodedSize = 4, 8 // a length, a digit and a terminator, padded
	table := session.Table()
	if field := flatbuffers.UOffsetT(table.Offset(slot)); field != 0 {
		if end := int(table.Indirect(table.Pos+field)) + encodedSize; end > len(table.Bytes) {
			return fmt.Errorf("the file is cut short: it has %d bytes, and should have at least %d", len(table.Bytes), end)
		}
	}
	version := session.Version()
	switch string(version) {
	case "4", "5", "6":
		return nil
	case "":
		return errors.New("the file is damaged: it has no format version")
	}
	return graph.Unsupportedf("the file has ORT format version %.16q, and Plait reads versions 4, 5 and 6", version)
}

func (r *reader) graph(g *fbs.Graph) (*graph.Def, error) {
	if r.depth > define.MaxDepth {
		r.Fail(define.ErrTooDeep)
	}
	r.depth++
	defer func() { r.depth-- }()

	def := &graph.Def{Constants: map[string]*tensor.Tensor{}}
	for initializer := range flat.Tables(&r.Budget, g.InitializersLength(), g.Initializers) {
		if err := r.addConstant(def, initializer); err != nil {
			return nil, err
		}
	}
	for initializer := range flat.Tables(&r.Budget, g.SparseInitializersLength(), g.SparseInitializers) {
		if err := r.addSparse(def, initializer); err != nil {
			return nil, err
		}
	}
	for node := range flat.Tables(&r.Budget, g.NodesLength(), g.Nodes) {
		if err := r.addNode(def, node); err != nil {
			return nil, err
		}
	}
	values := r.values(g)
	def.Outputs = r.ports(r.Texts(g.OutputsLength(), g.Outputs), values)
	return def, define.Inputs(def, r.ports(r.Texts(g.InputsLength(), g.Inputs), values), r.irVersion)
}

func (r *reader) addNode(def *graph.Def, n *fbs.Node) error {
	name, operator := r.Text(n.Name()), r.Text(n.Operator())
	if operator == "" {
		return fmt.Errorf("node %q has no operator", name)
	}
	def.Nodes = append(def.Nodes, graph.NodeDef{
		Name:    name,
		Op:      graph.OpIn(r.Text(n.Domain()), operator),
		Version: int(n.SinceVersion()),
		Inputs:  r.Texts(n.InputsLength(), n.Inputs),
		Outputs: r.Texts(n.OutputsLength(), n.Outputs),
		Attrs:   graph.Attrs{},
	})
	node := graph.Origin{NodeDef: &def.Nodes[len(def.Nodes)-1]}
	for a := range flat.Tables(&r.Budget, n.AttributesLength(), n.Attributes) {
		if err := define.Attr(node.Attrs, r.Text(a.Name()), func() (any, error) { return r.value(a) }); err != nil {
			return node.Blame(err)
		}
	}
	return nil
}

// value goes by the type tag alone, since a zero is stored as no field at all.
func (r *reader) value(a *fbs.Attribute) (any, error) {
	t := define.AttrType(a.Type())
	switch t {
	case define.AttrFloat:
		return a.Float(), nil
	case define.AttrInt:
		return a.Int(), nil
	case define.AttrString:
		return r.Text(a.Text()), nil
	case define.AttrFloats:
		return flat.Numbers(&r.Budget, a.FloatsLength(), a.Floats), nil
	case define.AttrInts:
		return flat.Numbers(&r.Budget, a.IntsLength(), a.Ints), nil
	case define.AttrStrings:
		return append([]string{}, r.Texts(a.TextsLength(), a.Texts)...), nil
	case define.AttrTensor:
		if a.Tensor(nil) == nil {
			return nil, define.ErrNoValue
		}
		_, value, err := r.tensor(a.Tensor(nil))
		return value, err
	case define.AttrGraph:
		if a.Graph(nil) == nil {
			return nil, define.ErrNoValue
		}
		return r.graph(a.Graph(nil))
	}
	return t.Opaque(), nil
}
