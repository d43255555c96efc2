package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ports is a model's inputs and outputs. Elsewhere inputs go by their positions here.
type ports struct {
	inputs       []graph.Port
	inputsByName map[string]int
	ties         []tie
	signature
	// promised has the declared types of the outputs whose real types only a run can tell.
	promised map[string]tensor.Type
	// values tells the names that a run may ask for.
	values func() map[string]bool
}

// signature is what a run must be given, and what it gives unless it is asked for something else.
type signature struct {
	required      []int
	requiredPorts []graph.Port
	outputs       []graph.Port
	outputNames   []string
}

// tie is two axes of inputs that the model gives the same name, and so declares to be equal.
type tie struct{ first, second place }

type place struct{ input, axis int }

func newPorts(def *graph.Def) (ports, error) {
	p := ports{inputs: def.Inputs, inputsByName: map[string]int{}, signature: signature{outputs: slices.Clone(def.Outputs)}}
	p.promised = map[string]tensor.Type{}
	p.values = sync.OnceValue(func() map[string]bool { return valueNames(def) })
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
		for axis, declared := range ownAxes(&port) {
			if first, ok := named[declared.Name]; ok {
				p.ties = append(p.ties, tie{first, place{i, axis}})
			} else if declared.Name != "" {
				named[declared.Name] = place{i, axis}
			}
		}
	}
	for _, port := range p.outputs {
		p.outputNames = append(p.outputNames, port.Name)
	}
	return p, nil
}

// ownAxes returns the axes of the value itself. Those that a container declares are of each tensor in
// it, where one name may stand for different sizes.
func ownAxes(port *graph.Port) []graph.Axis {
	if port.Type.IsContainer() {
		return nil
	}
	return port.Axes
}

func valueNames(def *graph.Def) map[string]bool {
	names := map[string]bool{}
	for _, port := range def.Inputs {
		names[port.Name] = true
	}
	for name := range def.Constants {
		names[name] = true
	}
	for _, n := range def.Nodes {
		for _, name := range n.Outputs {
			names[name] = name != ""
		}
	}
	return names
}

func (p *ports) checkValue(name string) error {
	if !p.values()[name] {
		return fmt.Errorf("unknown output %q: the model has %s, and no inner value of that name", name, names(p.outputs))
	}
	return nil
}

func checkKind(port graph.Port) error {
	switch {
	case port.Kind != graph.KindTensor && !port.Type.IsContainer():
		return graph.Unsupportedf("it is a %s, which is not supported", port.Kind)
	case port.Type == 0:
		return errors.New("it has no type")
	case !port.Type.Supported():
		return graph.Unsupportedf("its type %v is not supported", port.Type)
	}
	return nil
}

func checkInputPort(port graph.Port) error {
	if err := checkKind(port); err != nil {
		return err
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
		// The standard is loose about whether a value that is there is optional.
		loose := port.Type == tensor.OptionalOf(result.Type) || result.Type == tensor.OptionalOf(port.Type)
		if port.Type != 0 && result.Type != 0 && port.Type != result.Type && !loose {
			return fmt.Errorf("output %q is declared as %v, but the graph computes %v", port.Name, port.Type, result.Type)
		}
		port.Type = cmp.Or(result.Type, port.Type)
		if result.Type == 0 && port.Type != 0 {
			p.promised[port.Name] = port.Type
		}
		if err := checkKind(*port); err != nil && (port.Type != 0 || port.Kind != graph.KindTensor) {
			return fmt.Errorf("output %q: %w", port.Name, err)
		}
		if port.Ranked || !result.Ranked || port.Type.IsContainer() {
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
