package engine

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
)

// arranged returns a copy of an entry's graph that has the entry's outputs, and its inputs first.
// Nothing is renamed, since the entry's names may also be those of other values.
func arranged(named *graph.Entry) (*graph.Def, error) {
	def := *named.Def
	inputs, err := portsOf(named.Inputs, def.Inputs)
	if err != nil {
		return nil, fmt.Errorf("input %w", err)
	}
	if def.Outputs, err = portsOf(named.Outputs, def.Outputs); err != nil {
		return nil, fmt.Errorf("output %w", err)
	}
	taken := map[string]bool{}
	for _, alias := range named.Inputs {
		if taken[alias.Port] {
			return nil, fmt.Errorf("input %q stands for %q, as another does", alias.Name, alias.Port)
		}
		taken[alias.Port] = true
	}
	def.Inputs = append(inputs, slices.DeleteFunc(slices.Clone(def.Inputs), func(p graph.Port) bool { return taken[p.Name] })...)
	return &def, nil
}

func portsOf(aliases []graph.Alias, declared []graph.Port) ([]graph.Port, error) {
	found, positions, seen := make([]graph.Port, len(aliases)), positionsOf(declared), map[string]bool{}
	for i, alias := range aliases {
		position, ok := positions[alias.Port]
		switch {
		case !ok:
			return nil, fmt.Errorf("%q stands for %q, which the graph does not have as one", alias.Name, alias.Port)
		case seen[alias.Name]:
			return nil, fmt.Errorf("%q is named twice", alias.Name)
		}
		found[i], seen[alias.Name] = declared[position], true
	}
	return found, nil
}

func positionsOf(ports []graph.Port) map[string]int {
	positions := make(map[string]int, len(ports))
	for i, port := range ports {
		positions[port.Name] = i
	}
	return positions
}

// rename gives the ports of an arranged graph the names that its entry has for them.
func (p *ports) rename(named *graph.Entry) {
	for i, alias := range named.Inputs {
		p.inputs[i].Name = alias.Name
	}
	p.aliases = map[string]string{}
	for i, alias := range named.Outputs {
		p.outputs[i].Name, p.aliases[alias.Name] = alias.Name, alias.Port
	}
}

// value returns the graph's name for an output or an inner value, given the caller's.
func (p *ports) value(name string) (string, error) {
	if own, ok := p.aliases[name]; ok {
		return own, nil
	}
	if !p.values()[name] {
		return "", fmt.Errorf("unknown output %q: the model has %s, and no inner value of that name", name, names(p.outputs))
	}
	return name, nil
}

// resolve is value for a list. Without aliases, the result is the list itself.
func (p *ports) resolve(names []string) ([]string, error) {
	resolved := names
	if p.aliases != nil {
		resolved = slices.Clone(names)
	}
	for i, name := range names {
		own, err := p.value(name)
		if err != nil {
			return nil, err
		}
		if own != name {
			resolved[i] = own
		}
	}
	return resolved, nil
}
