package engine

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Request is what a run is given and asked for.
type Request struct {
	InputNames []string // if nil, the inputs are in the order of Inputs, or of those of PortsWith
	Inputs     []*tensor.Tensor
	// OutputNames may name any value of the session's graph. If it is nil, they are those of Outputs.
	OutputNames []string
	// Alloc gives the memory of each requested output, once. If it is nil, the Go heap does.
	Alloc    kernel.Allocator
	State    *State    // nil for none
	Resident *Resident // nil if all lie on the host
}

func (r *Request) isResident(input *tensor.Tensor) bool {
	return r.Resident != nil && slices.ContainsFunc(r.Resident.Inputs, func(i int) bool { return r.Inputs[i] == input })
}

// placeInputs checks a request's inputs, and returns the tensor for each of the model's, or nil.
// Those go in room, which is empty, if it is large enough.
func (p *ports) placeInputs(r *Request, wanted *signature, room []*tensor.Tensor) ([]*tensor.Tensor, error) {
	if r.InputNames == nil && len(r.Inputs) > len(wanted.required) {
		return nil, fmt.Errorf("got %s, but the model has %s", count(len(r.Inputs), "input"), names(wanted.requiredPorts))
	}
	inputs := append(room, make([]*tensor.Tensor, len(p.inputs))...)
	for i, t := range r.Inputs {
		var position int
		var ok bool
		if r.InputNames == nil {
			position = wanted.required[i]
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
	for _, position := range wanted.required {
		switch port := &p.inputs[position]; {
		case inputs[position] != nil:
		case port.Type.IsOptional():
			inputs[position] = tensor.EncodeItems(port.Type).Tensor()
		default:
			missing = append(missing, *port)
		}
	}
	switch len(missing) {
	case 0:
		return inputs, nil
	case 1:
		return nil, fmt.Errorf("input %q is missing: the model needs %s", missing[0].Name, names(wanted.requiredPorts))
	}
	return nil, fmt.Errorf("inputs %s are missing: the model needs %s", names(missing), names(wanted.requiredPorts))
}

// checkInput holds a value against a declaration, and so all that it holds.
func checkInput(port *graph.Port, t *tensor.Tensor) error {
	if err := checkForm(port, t); err != nil {
		return err
	}
	if !t.Type.IsContainer() {
		return t.Check()
	}
	inner, items := *port, tensor.ItemCount(t)
	switch {
	case t.Type.IsOptional() && items > 1:
		return fmt.Errorf("an optional of %s", count(items, "item"))
	case t.Type.IsMap():
		return checkMap(tensor.Items(t))
	}
	inner.Type = t.Type.Item()
	for i := range items {
		if err := checkInput(&inner, tensor.Item(t, i)); err != nil {
			return fmt.Errorf("item %d: %w", i, err)
		}
	}
	return nil
}

func checkMap(items []*tensor.Tensor) error {
	if len(items) != 2 || len(items[0].Shape) != 1 || !slices.Equal(items[0].Shape, items[1].Shape) {
		return errors.New("a map needs a vector of keys, and one of as many values")
	}
	return cmp.Or(items[0].Check(), items[1].Check())
}

// checkForm holds the type and the shape of a value against a declaration. It reads no data.
func checkForm(port *graph.Port, t *tensor.Tensor) error {
	if t.Type != port.Type {
		return fmt.Errorf("type %v, expected %v", t.Type, port.Type)
	}
	if port.Ranked && !slices.EqualFunc(ownAxes(port), t.Shape, func(declared graph.Axis, size int) bool {
		return declared.Size == graph.Free || declared.Size == size
	}) {
		return fmt.Errorf("shape %v, expected %s", t.Shape, tensor.List(port.Axes))
	}
	_, err := t.Shape.Bytes(t.Type)
	return err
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

// checkPromises holds outputs whose types were open against their declarations.
func (p *ports) checkPromises(names []string, outputs []tensor.Tensor) error {
	if len(p.promised) == 0 {
		return nil
	}
	for i, name := range names {
		if declared, ok := p.promised[name]; ok && declared != outputs[i].Type {
			return fmt.Errorf("output %q is declared as %v, but the graph computed %v", name, declared, outputs[i].Type)
		}
	}
	return nil
}

// fed returns the positions of the inputs that are there, and those inputs.
func (p *ports) fed(inputs []*tensor.Tensor) ([]int, []*tensor.Tensor) {
	if !slices.Contains(inputs, nil) {
		return p.every, inputs
	}
	var positions []int
	var present []*tensor.Tensor
	for position, t := range inputs {
		if t != nil {
			positions, present = append(positions, position), append(present, t)
		}
	}
	return positions, present
}
