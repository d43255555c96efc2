// Package graph holds the one intermediate representation, which has ONNX semantics.
//
// A reader produces a Model, whose Def refers to values by name and never changes. Link makes a
// fresh Graph of it, whose values are pointers and which Rewrite changes in place.
//
// It is implementation, not public API.
package graph

import (
	"fmt"
	"iter"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// Model is what a file holds.
type Model struct {
	Format   string // as the extension of its files, without the dot
	Producer string
	Metadata Metadata
	Main     *Def // what a run runs, unless it names one of the Entries
	Entries  []Entry
	// Functions holds the operators that the file itself defines.
	Functions map[FunctionName]*Function
}

// MaxNodes is the most nodes that a model may define, in all its graphs and functions.
const MaxNodes = 1 << 22

// ErrTooManyNodes is the error for a model beyond MaxNodes.
var ErrTooManyNodes = Unsupportedf("the model has more than %d nodes", MaxNodes)

// Metadata is what a file says about its model. No run depends on it.
type Metadata struct {
	GraphName, Domain             string
	Description, GraphDescription string
	Version                       int64
	Custom                        map[string]string // whose values may be any bytes
}

// Set gives a custom key its value, in place of any earlier one.
func (m *Metadata) Set(key, value string) {
	if m.Custom == nil {
		m.Custom = map[string]string{}
	}
	m.Custom[key] = value
}

// Entry is a named way to run a model, which LiteRT calls a signature.
type Entry struct {
	Name string
	Def  *Def // which may be Main, or that of another entry
	// Inputs and Outputs are ports of Def, in the entry's own order.
	Inputs, Outputs []Alias
}

// Alias is the name that an entry gives to a port.
type Alias struct{ Name, Port string }

// Defs returns Main, and then each other graph of an entry once.
func (m *Model) Defs() []*Def {
	defs, seen := []*Def{m.Main}, map[*Def]bool{m.Main: true}
	for _, entry := range m.Entries {
		if !seen[entry.Def] {
			defs, seen[entry.Def] = append(defs, entry.Def), true
		}
	}
	return defs
}

// Def is a graph as a file defines it. Its nodes may stand in any order.
type Def struct {
	Inputs  []Port
	Outputs []Port
	// Constants holds the initializers. One that has the name of an input is that input's default.
	// A tensor of a type that is not Supported has no data.
	Constants map[string]*tensor.Tensor
	Nodes     []NodeDef
	// Variables holds the state that the graph reads or writes. Only the Defs of a Model have any.
	Variables []Variable
}

// Variable is a value that lasts from one run to the next. Callers see neither of its ends as a port.
// Those of a model's graphs that have the same Input are one variable.
type Variable struct {
	Input  string // one of the graph's Inputs, whose default is the initial value
	Output string // the value that is the next run's Input, or "" if the graph only reads; never among its Outputs
}

// NodeDef is a node as a file defines it. An empty name stands for an absent input or output.
type NodeDef struct {
	Name    string
	Op      Op
	Version int // the version of the operator's domain that gives it its meaning
	Inputs  []string
	Outputs []string
	Attrs   Attrs
	// Overload picks one of the model's functions of the same Op.
	Overload string
}

// Op names an operator: "Conv" in the standard domain, and "com.microsoft.Gelu" in another.
type Op string

// OpIn returns the name of an operator of the given domain.
func OpIn(domain, name string) Op {
	if domain == "" || domain == "ai.onnx" {
		return Op(name)
	}
	return Op(domain + "." + name)
}

// Port is an input or an output as a file declares it. The axes of a container are those of the
// tensors in it.
type Port struct {
	Name   string
	Kind   Kind
	Type   tensor.Type // 0 if undeclared
	Ranked bool        // whether Axes is declared
	Axes   []Axis
	// Quantization is nil unless the file states one. It is for callers: the graph has its own copy.
	Quantization *Quantization
}

// Quantization says that each integer of a tensor stands for (integer − zero point) × scale.
type Quantization struct {
	// There are as many Scales as ZeroPoints: one, or one for each place along Axis.
	Scales     []float32
	ZeroPoints []int64
	Axis       int
}

// Fact returns what the declaration promises. Axes of the same name are equal only if tied.
func (p Port) Fact(tied bool) Fact {
	if p.Type.IsContainer() {
		return Fact{Type: p.Type, Ranked: true, Shape: Shape{}}
	}
	fact := Fact{Type: p.Type, Ranked: p.Ranked, Shape: UnknownShape(len(p.Axes))}
	for axis, declared := range p.Axes {
		if declared.Size != Free {
			fact.Shape[axis] = Fixed(declared.Size)
		} else if declared.Name != "" && tied {
			fact.Shape[axis] = Named(declared.Name)
		}
	}
	return fact
}

// Kind names the values that a file can declare, and that have no tensor.Type.
type Kind string

// The kinds of value.
const (
	KindTensor Kind = "" // or a container: its Type says all
	KindSparse Kind = "sparse tensor"
	KindCustom Kind = "custom type" // which ONNX calls opaque
)

// Axis is a declared size: fixed, or Free and perhaps named.
type Axis struct {
	Size int
	Name string
}

// Free is the Size of an axis that may change from run to run.
const Free = -1

func (a Axis) String() string {
	switch {
	case a.Size != Free:
		return fmt.Sprint(a.Size)
	case a.Name != "":
		return a.Name
	}
	return "?"
}

// AllNodes yields the nodes of the graph and of the graphs in their attributes, at any depth.
func (d *Def) AllNodes() iter.Seq[*NodeDef] { return nodesOf(d) }

func nodesOf(defs ...*Def) iter.Seq[*NodeDef] {
	return func(yield func(*NodeDef) bool) {
		for queue := slices.Clip(defs); len(queue) > 0; queue = queue[1:] {
			for i := range queue[0].Nodes {
				node := &queue[0].Nodes[i]
				if !yield(node) {
					return
				}
				queue = append(queue, node.Attrs.graphs()...)
			}
		}
	}
}
