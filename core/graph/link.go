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
	g := &Graph{}
	values := make(map[string]*Value, len(def.Constants)+len(def.Nodes))
	for name, t := range def.Constants {
		values[name] = Constant(t)
	}
	for i, name := range names {
		values[name] = &Value{Fact: facts[i]}
		g.Inputs = append(g.Inputs, values[name])
	}

	nodes := make([]*Node, len(def.Nodes))
	for i := range def.Nodes {
		d := &def.Nodes[i]
		nodes[i] = &Node{Op: d.Op, Version: d.Version, Attrs: d.Attrs, Origin: Origin{d}}
		if err := defineOutputs(nodes[i], values); err != nil {
			return nil, nodes[i].Origin.Blame(err)
		}
	}
	for _, n := range nodes {
		for _, name := range trimAbsent(n.Origin.Inputs) {
			if name == "" {
				n.Inputs = append(n.Inputs, nil)
			} else if v := values[name]; v != nil {
				n.Inputs = append(n.Inputs, v)
			} else {
				return nil, n.Origin.Blame(fmt.Errorf("nothing defines its input %q", name))
			}
		}
	}
	for _, port := range def.Outputs {
		if values[port.Name] == nil {
			return nil, fmt.Errorf("nothing defines output %q", port.Name)
		}
		g.Outputs = append(g.Outputs, values[port.Name])
	}

	var err error
	g.Nodes, err = sorted(nodes)
	return g, err
}

func defineOutputs(n *Node, values map[string]*Value) error {
	for _, name := range trimAbsent(n.Origin.Outputs) {
		v := &Value{Producer: n}
		n.Outputs = append(n.Outputs, v)
		if name == "" {
			continue
		}
		if values[name] != nil {
			return fmt.Errorf("its output %q is defined twice", name)
		}
		values[name] = v
	}
	return nil
}

func trimAbsent(names []string) []string {
	for len(names) > 0 && names[len(names)-1] == "" {
		names = names[:len(names)-1]
	}
	return names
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
