package engine

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// ports is an entry's inputs and outputs. Elsewhere inputs go by their positions here.
type ports struct {
	def          *graph.Def             // whose ports are in the same order, under the graph's own names
	inputs       []graph.Port           // under the caller's names, as the outputs are
	inputsByName map[string]int         // without the variables
	variables    map[int]graph.Variable // by input
	aliases      map[string]string      // the graph's name for each output of a named entry
	every        []int                  // position
	ties         []tie
	signature
	// promised has the declared types of the outputs whose real types only a run can tell.
	promised map[string]tensor.Type
	// values tells the graph's names that a run may ask for.
	values func() map[string]bool
}

// signature is what a run must be given, and what it gives unless it is asked for something else.
type signature struct {
	required      []int
	requiredPorts []graph.Port
	outputs       []graph.Port
	outputNames   []string // the graph's own
}

// tie is two axes of inputs that the model gives the same name, and so declares to be equal.
type tie struct{ first, second place }

type place struct{ input, axis int }

// newPorts returns the ports of a graph, as an entry names them unless that is nil.
func newPorts(def *graph.Def, named *graph.Entry) (p ports, err error) {
	if named != nil {
		if def, err = arranged(named); err != nil {
			return p, err
		}
	}
	p = ports{def: def, inputs: slices.Clone(def.Inputs), signature: signature{outputs: slices.Clone(def.Outputs)}}
	p.inputsByName, p.promised, p.every = map[string]int{}, map[string]tensor.Type{}, tensor.FirstAxes(len(def.Inputs))
	p.values = sync.OnceValue(func() map[string]bool { return valueNames(def) })
	for _, port := range def.Outputs {
		p.outputNames = append(p.outputNames, port.Name)
	}
	if named != nil {
		p.rename(named)
	}
	if err := p.findVariables(); err != nil {
		return p, err
	}
	err = p.indexInputs()
	return p, err
}

func (p *ports) indexInputs() error {
	named := map[string]place{}
	for i, port := range p.inputs {
		if _, hidden := p.variables[i]; hidden {
			continue
		}
		if other, ok := p.inputsByName[port.Name]; ok && p.def.Inputs[other].Name != p.def.Inputs[i].Name {
			return fmt.Errorf("input %q is named twice", port.Name)
		}
		p.inputsByName[port.Name] = i
		if p.defaultOf(i) != nil {
			continue
		}
		if err := cmp.Or(checkInputPort(port), checkQuantization(port)); err != nil {
			return fmt.Errorf("input %q: %w", port.Name, err)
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
	return nil
}

// defaultOf returns the value of an input that is not fed, or nil if it must be.
func (p *ports) defaultOf(input int) *tensor.Tensor { return p.def.Constants[p.def.Inputs[input].Name] }

// Accepted returns the names of the inputs that a run may be given, those with defaults among them.
func (s *Session) Accepted() []string { return slices.Sorted(maps.Keys(s.ports.inputsByName)) }

// Overridable describes the inputs that have defaults, and so are not among Inputs.
func (s *Session) Overridable() (list []graph.Port) {
	for i, port := range s.ports.inputs {
		if _, hidden := s.ports.variables[i]; !hidden && s.ports.defaultOf(i) != nil {
			port.Quantization = nil // It was not checked.
			list = append(list, port)
		}
	}
	return list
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

// checkQuantization holds what callers are told against the port, since they index by it.
func checkQuantization(port graph.Port) error {
	switch q := port.Quantization; {
	case q == nil:
	case len(q.Scales) == 0 || len(q.Scales) != len(q.ZeroPoints):
		return fmt.Errorf("it has %s and %s", count(len(q.Scales), "scale"), count(len(q.ZeroPoints), "zero point"))
	case slices.ContainsFunc(q.Scales, func(scale float32) bool { return !(math.Abs(float64(scale)) <= math.MaxFloat32) }):
		return errors.New("it has a scale that is not finite")
	case q.Axis < 0 || len(q.Scales) > 1 && port.Ranked &&
		(q.Axis >= len(port.Axes) || port.Axes[q.Axis].Size != graph.Free && port.Axes[q.Axis].Size != len(q.Scales)):
		return fmt.Errorf("it has %s along axis %d, but its shape is %s", count(len(q.Scales), "scale"), q.Axis, tensor.List(port.Axes))
	}
	return nil
}

// settleOutputs holds the declared outputs against what inference found, and fills in what the
// model leaves undeclared.
func (p *ports) settleOutputs(results []graph.Fact) error {
	for i, result := range results {
		port := &p.outputs[i]
		if err := checkQuantization(*port); err != nil {
			return fmt.Errorf("output %q: %w", port.Name, err)
		}
		// The standard is loose about whether a value that is there is optional.
		loose := port.Type == tensor.OptionalOf(result.Type) || result.Type == tensor.OptionalOf(port.Type)
		if port.Type != 0 && result.Type != 0 && port.Type != result.Type && !loose {
			return fmt.Errorf("output %q is declared as %v, but the graph computes %v", port.Name, port.Type, result.Type)
		}
		port.Type = cmp.Or(result.Type, port.Type)
		if result.Type == 0 && port.Type != 0 {
			p.promised[p.outputNames[i]] = port.Type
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
	list := make([]string, len(ports))
	for i, port := range ports {
		list[i] = port.Name
	}
	return quoted(list)
}

func quoted(names []string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return tensor.List(list)
}
