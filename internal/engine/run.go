package engine

import (
	"context"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
)

// Request is what a run is given and asked for.
type Request struct {
	InputNames  []string // if nil, the inputs are in the order of Session.Inputs
	Inputs      []*tensor.Tensor
	OutputNames []string // if nil, all
	// Alloc gives the memory of each requested output, once. If it is nil, the Go heap does.
	Alloc executor.Alloc
}

// Run runs the model. The shapes of the results are shared, and must not be changed.
func (s *Session) Run(ctx context.Context, r *Request) (outputs []tensor.Tensor, err error) {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.closed {
		return nil, Errorf(InvalidArgument, "the session is closed")
	}
	inputs, v, err := s.ports.match(r)
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	// Models often give one name to sizes that are free to differ. So a broken tie calls for a plan
	// that does not rely on it, and is the caller's fault only if the run then fails.
	brokenTie := s.ports.checkTies(inputs)
	v.untied = brokenTie != nil

	alloc := r.Alloc
	if alloc == nil {
		alloc = func(_ int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) { return device.Make(size) }
	}
	inputs = slices.DeleteFunc(inputs, func(t *tensor.Tensor) bool { return t == nil })
	outputs = make([]tensor.Tensor, len(v.outputs))
	err = withCode(Guard(func() error {
		e, err := s.executorFor(v)
		if err != nil {
			return err
		}
		return e.Run(ctx, inputs, outputs, alloc)
	}), RunFailed)
	switch {
	case err == nil:
		return outputs, nil
	case brokenTie != nil && CodeOf(err) == RunFailed && ctx.Err() == nil:
		return nil, Errorf(InvalidArgument, "%w; %s", brokenTie, err.Error())
	}
	return nil, err
}

// match checks a request. It returns the tensor for each of the model's inputs, which is nil where
// the default stands, and the variant that serves it.
func (p *ports) match(r *Request) ([]*tensor.Tensor, variant, error) {
	v := variant{inputs: p.required, outputs: p.allOutputs}
	inputs, err := p.placeInputs(r)
	if err != nil {
		return nil, v, err
	}
	if len(r.Inputs) > len(p.required) {
		v.inputs = nil
		for position, t := range inputs {
			if t != nil {
				v.inputs = append(v.inputs, position)
			}
		}
	}
	if r.OutputNames != nil {
		v.outputs = make([]int, len(r.OutputNames))
		for i, name := range r.OutputNames {
			var ok bool
			if v.outputs[i], ok = p.outputsByName[name]; !ok {
				return nil, v, fmt.Errorf("unknown output %q: the model has %s", name, names(p.outputs))
			}
		}
	}
	return inputs, v, nil
}

func (p *ports) placeInputs(r *Request) ([]*tensor.Tensor, error) {
	if r.InputNames == nil && len(r.Inputs) > len(p.required) {
		return nil, fmt.Errorf("got %s, but the model has %s", count(len(r.Inputs), "input"), names(p.requiredPorts))
	}
	inputs := make([]*tensor.Tensor, len(p.inputs))
	for i, t := range r.Inputs {
		var position int
		var ok bool
		if r.InputNames == nil {
			position = p.required[i]
		} else if position, ok = p.inputsByName[r.InputNames[i]]; !ok {
			return nil, fmt.Errorf("unknown input %q: the model has %s", r.InputNames[i], names(p.requiredPorts))
		}
		port := &p.inputs[position]
		if inputs[position] != nil {
			return nil, fmt.Errorf("input %q is given twice", port.Name)
		}
		if err := checkInput(port, t); err != nil {
			return nil, fmt.Errorf("input %q: %w", port.Name, err)
		}
		inputs[position] = t
	}
	var missing []graph.Port
	for _, position := range p.required {
		if inputs[position] == nil {
			missing = append(missing, p.inputs[position])
		}
	}
	switch len(missing) {
	case 0:
		return inputs, nil
	case 1:
		return nil, fmt.Errorf("input %q is missing: the model needs %s", missing[0].Name, names(p.requiredPorts))
	}
	return nil, fmt.Errorf("inputs %s are missing: the model needs %s", names(missing), names(p.requiredPorts))
}

func checkInput(port *graph.Port, t *tensor.Tensor) error {
	if t.Type != port.Type {
		return fmt.Errorf("type %v, expected %v", t.Type, port.Type)
	}
	if port.Ranked && !slices.EqualFunc(port.Axes, t.Shape, func(declared graph.Axis, size int) bool {
		return declared.Size == graph.Free || declared.Size == size
	}) {
		return fmt.Errorf("shape %v, expected %s", t.Shape, tensor.List(port.Axes))
	}
	return t.Check()
}

// checkTies describes the first pair of sizes that have the same name and differ.
func (p *ports) checkTies(inputs []*tensor.Tensor) error {
	for _, t := range p.ties {
		first, second := &p.inputs[t.first.input], &p.inputs[t.second.input]
		if size, shape := inputs[t.first.input].Shape[t.first.axis], inputs[t.second.input].Shape; shape[t.second.axis] != size {
			return fmt.Errorf("input %q: shape %v, but %q set %s = %d", second.Name, shape, first.Name, first.Axes[t.first.axis].Name, size)
		}
	}
	return nil
}
