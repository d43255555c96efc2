package graph

import (
	"errors"
	"fmt"
	"slices"
)

// Link returns a new graph of the definition, with its nodes in order and its outputs as they are
// declared. The caller names the inputs, and says what it knows of each; the defaults of the other
// inputs become constants.
func Link(def *Def, names []string, facts []Fact) (*Graph, error) {
	s, inputs := newScope(def, nil), make([]*Value, len(names))
	for i, name := range names {
		inputs[i] = &Value{Fact: facts[i]}
		s.own[name] = inputs[i]
	}
	g, err := s.link(def)
	if err != nil {
		return nil, err
	}
	g.Inputs = inputs
	return g, nil
}

// LinkBody is Link for the graph of an attribute or a function. It takes a value for each declared
// input, and for each name that the graph captures, where nil is an absent one. The caller sets the
// Inputs of the result.
func LinkBody(def *Def, inputs []*Value, captured map[string]*Value) (*Graph, error) {
	s := newScope(def, captured)
	for i, port := range def.Inputs {
		s.own[port.Name] = inputs[i]
	}
	return s.link(def)
}

// scope holds the values of a graph by name. Its own hide those of the graphs around it.
type scope struct{ own, outer map[string]*Value }

func newScope(def *Def, outer map[string]*Value) scope {
	s := scope{make(map[string]*Value, len(def.Constants)+len(def.Nodes)), outer}
	for name, t := range def.Constants {
		s.own[name] = Constant(t)
	}
	return s
}

func (s scope) find(name string) (v *Value, defined bool) {
	if name == "" {
		return nil, true
	}
	if v, defined = s.own[name]; !defined {
		v, defined = s.outer[name]
	}
	return v, defined
}

func (s scope) link(def *Def) (g *Graph, err error) {
	nodes := make([]*Node, len(def.Nodes))
	for i := range def.Nodes {
		d := &def.Nodes[i]
		nodes[i] = &Node{Op: d.Op, Version: d.Version, Attrs: d.Attrs, Origin: Origin{d}, Captures: d.captures()}
		if err := s.defineOutputs(nodes[i]); err != nil {
			return nil, nodes[i].Origin.Blame(err)
		}
	}
	for _, n := range nodes {
		if err := s.findInputs(n); err != nil {
			return nil, n.Origin.Blame(err)
		}
	}
	g = &Graph{}
	for _, port := range def.Outputs {
		v, _ := s.find(port.Name)
		if v == nil {
			return nil, fmt.Errorf("nothing defines output %q", port.Name)
		}
		g.Outputs = append(g.Outputs, v)
	}
	g.Nodes, err = sorted(nodes)
	return g, err
}

func (s scope) defineOutputs(n *Node) error {
	for _, name := range trimAbsent(n.Origin.Outputs) {
		v := &Value{Producer: n}
		n.Outputs = append(n.Outputs, v)
		if name == "" {
			continue
		}
		if _, defined := s.own[name]; defined {
			return fmt.Errorf("its output %q is defined twice", name)
		}
		s.own[name] = v
	}
	return nil
}

func (s scope) findInputs(n *Node) error {
	for _, name := range n.Origin.Inputs {
		v, defined := s.find(name)
		if !defined {
			return fmt.Errorf("nothing defines its input %q", name)
		}
		n.Inputs = append(n.Inputs, v)
	}
	n.Inputs = trimAbsent(n.Inputs)
	for _, name := range n.Captures {
		v, defined := s.find(name)
		if !defined {
			return fmt.Errorf("nothing defines %q, which a graph in its attributes reads", name)
		}
		n.Inputs = append(n.Inputs, v)
	}
	return nil
}

// captures returns the names that the graphs in a node's attributes read, at any depth, and do not
// define themselves.
func (n *NodeDef) captures() []string {
	var names []string
	for _, def := range n.Attrs.graphs() {
		own := map[string]bool{"": true}
		for _, port := range def.Inputs {
			own[port.Name] = true
		}
		var read []string
		for i := range def.Nodes {
			inner := &def.Nodes[i]
			read = append(append(read, inner.Inputs...), inner.captures()...)
			for _, name := range inner.Outputs {
				own[name] = true
			}
		}
		for _, port := range def.Outputs {
			read = append(read, port.Name)
		}
		names = append(names, slices.DeleteFunc(read, func(name string) bool { return own[name] || def.Constants[name] != nil })...)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// trimAbsent drops the empty names, or the nil values, at the end of a list.
func trimAbsent[E comparable](list []E) []E {
	var absent E
	for len(list) > 0 && list[len(list)-1] == absent {
		list = list[:len(list)-1]
	}
	return list
}

// sorted puts producers before consumers, and leaves nodes that already stand so in their order.
// It keeps its own stack, since a file decides the depth.
func sorted(nodes []*Node) ([]*Node, error) {
	const unseen, open, placed = 0, 1, 2
	state := make(map[*Node]int, len(nodes))
	order := make([]*Node, 0, len(nodes))
	stack := slices.Clone(nodes)
	slices.Reverse(stack)
	for len(stack) > 0 {
		n := stack[len(stack)-1]
		if state[n] != unseen {
			if state[n] == open {
				order = append(order, n)
			}
			state[n], stack = placed, stack[:len(stack)-1]
			continue
		}
		state[n] = open
		for _, v := range slices.Backward(n.Inputs) {
			if v == nil || v.Producer == nil {
				continue
			}
			if state[v.Producer] == open {
				return nil, n.Origin.Blame(errors.New("it depends on its own result"))
			}
			stack = append(stack, v.Producer)
		}
	}
	return order, nil
}
