package engine

import (
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ports is a model's inputs and outputs. Elsewhere they go by their positions here.
type ports struct {
	inputs, outputs []graph.Port
	inputsByName    map[string]int
	outputsByName   map[string]int
	required        []int // the inputs that have no default
	requiredPorts   []graph.Port
	allOutputs      []int
	ties            []tie
}

// tie is two axes of inputs that the model gives the same name, and so declares to be equal.
type tie struct{ first, second place }

type place struct{ input, axis int }

func newPorts(def *graph.Def) (ports, error) {
	p := ports{
		inputs: def.Inputs, outputs: slices.Clone(def.Outputs),
		inputsByName: map[string]int{}, outputsByName: map[string]int{},
	}
	named := map[string]place{}
	for i, port := range p.inputs {
		p.inputsByName[port.Name] = i
		if def.Constants[port.Name] != nil {
			continue
		}
		if err := checkInputPort(port); err != nil {
			return p, fmt.Errorf("input %q: %w", port.Name, err)
		}
		p.required, p.requiredPorts = append(p.required, i), append(p.requiredPorts, port)
		for axis, declared := range port.Axes {
			if first, ok := named[declared.Name]; ok {
				p.ties = append(p.ties, tie{first, place{i, axis}})
			} else if declared.Name != "" {
				named[declared.Name] = place{i, axis}
			}
		}
	}
	for i, port := range p.outputs {
		p.outputsByName[port.Name], p.allOutputs = i, append(p.allOutputs, i)
	}
	return p, nil
}

func checkInputPort(port graph.Port) error {
	switch {
	case port.Kind != graph.KindTensor:
		return graph.Unsupportedf("it is a %s, and only tensors are supported", port.Kind)
	case port.Type == 0:
		return errors.New("it has no type")
	case port.Type.Size() == 0:
		return graph.Unsupportedf("its type %v is not supported", port.Type)
	}
	least := make(tensor.Shape, len(port.Axes))
	for axis, declared := range port.Axes {
		least[axis] = max(declared.Size, 0)
	}
	_, err := least.Bytes(port.Type)
	return err
}

// settleOutputs holds the declared outputs against what inference found, and fills in what the
// model leaves undeclared.
func (p *ports) settleOutputs(results []graph.Fact) error {
	for i, result := range results {
		port := &p.outputs[i]
		switch {
		case port.Kind != graph.KindTensor || result.Type.Size() == 0:
			return graph.Unsupportedf("output %q: only tensors of numbers and bools are supported", port.Name)
		case port.Type != 0 && port.Type != result.Type:
			return fmt.Errorf("output %q is declared as %v, but the graph computes %v", port.Name, port.Type, result.Type)
		}
		port.Type = result.Type
		if port.Ranked || !result.Ranked {
			continue
		}
		port.Ranked, port.Axes = true, make([]graph.Axis, len(result.Shape))
		for axis, dim := range result.Shape {
			port.Axes[axis].Size = graph.Free
			if size, known := dim.Value(); known {
				port.Axes[axis].Size = size
			} else if dim.Equal(graph.Named(dim.String())) {
				port.Axes[axis].Name = dim.String()
			}
		}
	}
	return nil
}

// names lists ports for a message.
func names(ports []graph.Port) string {
	quoted := make([]string, len(ports))
	for i, port := range ports {
		quoted[i] = strconv.Quote(port.Name)
	}
	return tensor.List(quoted)
}
