package graph

import (
	"cmp"
	"iter"
	"slices"
)

// FunctionName tells apart the functions of a model.
type FunctionName struct {
	Op       Op
	Overload string
}

func (n FunctionName) String() string {
	if n.Overload == "" {
		return string(n.Op)
	}
	return string(n.Op) + ":" + n.Overload
}

// Function is an operator that a file defines by a graph, which reads nothing but its inputs.
type Function struct {
	Name     FunctionName
	Def      *Def
	Defaults Attrs
}

// AllNodes yields the nodes of the function's graph and of the graphs in its defaults, at any depth.
func (f *Function) AllNodes() iter.Seq[*NodeDef] {
	return nodesOf(append(f.Defaults.graphs(), f.Def)...)
}

// Reference is an attribute, within a function, that stands for the call's attribute of this name.
type Reference string

// Bind returns the function's graph for a call that has the given attributes. A Reference to one
// that neither the call nor the defaults have leaves its attribute out.
func (f *Function) Bind(attrs Attrs) *Def { return f.bind(f.Def, attrs) }

// bind returns the definition itself if nothing in it is a Reference.
func (f *Function) bind(def *Def, attrs Attrs) *Def {
	bound := def
	for i, node := range def.Nodes {
		for name, value := range node.Attrs {
			switch attr := value.(type) {
			case Reference:
				value = cmp.Or(attrs[string(attr)], f.Defaults[string(attr)])
			case *Def:
				if value = f.bind(attr, attrs); value == attr {
					continue
				}
			default:
				continue
			}
			if bound == def {
				bound = &Def{Inputs: def.Inputs, Outputs: def.Outputs, Constants: def.Constants, Nodes: slices.Clone(def.Nodes)}
			}
			if n := &bound.Nodes[i]; value == nil {
				n.Attrs = n.Attrs.Without(name)
			} else {
				n.Attrs = n.Attrs.With(name, value)
			}
		}
	}
	return bound
}
