package engine

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
)

// Variables describes the variables of all the model's graphs, each once.
func (s *Session) Variables() (all []graph.Port) {
	seen := map[string]bool{}
	for _, def := range s.model.Defs() {
		positions := positionsOf(def.Inputs)
		for _, v := range def.Variables {
			if position, ok := positions[v.Input]; ok && !seen[v.Input] {
				all, seen[v.Input] = append(all, def.Inputs[position]), true
			}
		}
	}
	return all
}

// findVariables checks the graph's variables, and notes the position of each among its inputs.
func (p *ports) findVariables() error {
	p.variables = map[int]graph.Variable{}
	positions := positionsOf(p.def.Inputs)
	for _, v := range p.def.Variables {
		position, ok := positions[v.Input]
		if !ok {
			return fmt.Errorf("variable %q is not an input of the graph", v.Input)
		}
		if err := p.checkVariable(v, position); err != nil {
			return fmt.Errorf("variable %q: %w", v.Input, err)
		}
		p.variables[position] = v
	}
	return nil
}

func (p *ports) checkVariable(v graph.Variable, position int) error {
	port, initial := p.def.Inputs[position], p.def.Constants[v.Input]
	switch _, twice := p.variables[position]; {
	case twice:
		return errors.New("it is listed twice")
	case initial == nil:
		return errors.New("it has no initial value")
	case v.Output != "" && !p.values()[v.Output]:
		return fmt.Errorf("nothing defines its next value, %q", v.Output)
	}
	return cmp.Or(checkKind(port), checkForm(&port, initial))
}
