package engine

import (
	"cmp"
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// binding is how the runs of one entry use a state. It never changes.
type binding struct {
	signature // without the ports that are paired
	feeds     []feed
	written   []string // the next value of each of the first feeds; the others are only read
}

// feed is a cell of a state, and the input that it is to one entry.
type feed struct {
	*cell
	input   int
	initial *tensor.Tensor // the input's default, if it has one
	refusal string         // says that a new value does not suit the input
}

// Ports describes what a run must be given, and what it gives unless it names other values.
type Ports interface {
	Inputs() []graph.Port
	Outputs() []graph.Port
}

func (b *binding) Inputs() []graph.Port  { return b.requiredPorts }
func (b *binding) Outputs() []graph.Port { return b.outputs }

// PortsWith returns the ports of the session's runs with a state.
func (s *Session) PortsWith(st *State) (b Ports, err error) {
	err = s.use(func() (err error) {
		b, err = st.bindingOf(s)
		return err
	})
	return b, err
}

func (st *State) bindingOf(s *Session) (*binding, error) {
	if b, ok := st.bindings.Load(s.entry); ok {
		return b.(*binding), nil
	}
	if st.model != s.loaded {
		return nil, Errorf(InvalidArgument, "the state belongs to another session")
	}
	b, err := st.bind(s)
	if err != nil {
		return nil, withCode(err, InvalidArgument)
	}
	st.bindings.Store(s.entry, b)
	return b, nil
}

func (st *State) bind(s *Session) (*binding, error) {
	b, p := &binding{}, &s.ports
	paired, fed, types := map[string]bool{}, map[int]bool{}, map[string]tensor.Type{}
	for i, name := range p.outputNames {
		types[name] = p.outputs[i].Type
	}
	for i := range st.pairs {
		pair := &st.pairs[i]
		// Another entry than the one that the state was made for need not have the output.
		if value, err := p.value(pair.output); err == nil {
			if err := b.addPair(p, pair, value, types[value], fed); err != nil {
				return nil, err
			}
			paired[pair.output] = true
		}
	}
	var read []feed
	for position := range p.inputs {
		if v, ok := p.variables[position]; ok && v.Output == "" {
			read = append(read, feed{cell: st.variables[v.Input], input: position})
		} else if ok {
			refusal := fmt.Sprintf("variable %q cannot take its new value", v.Input)
			b.feeds, b.written = append(b.feeds, feed{cell: st.variables[v.Input], input: position, refusal: refusal}), append(b.written, v.Output)
		}
	}
	b.feeds = append(b.feeds, read...)
	for i := range b.feeds {
		fed[b.feeds[i].input] = true
		if err := s.keepInitial(&b.feeds[i]); err != nil {
			return nil, err
		}
	}

	for _, position := range p.required {
		if !fed[position] {
			b.required, b.requiredPorts = append(b.required, position), append(b.requiredPorts, p.inputs[position])
		}
	}
	for i, port := range p.outputs {
		if !paired[port.Name] {
			b.outputs, b.outputNames = append(b.outputs, port), append(b.outputNames, p.outputNames[i])
		}
	}
	return b, nil
}

// addPair is given the type of the value, or 0, and notes the input among those that are fed.
func (b *binding) addPair(p *ports, pair *pair, value string, given tensor.Type, fed map[int]bool) error {
	position, ok := p.inputsByName[pair.input]
	if !ok {
		return fmt.Errorf("the state feeds output %q to unknown input %q: the model has %s", pair.output, pair.input, names(p.requiredPorts))
	}
	if fed[position] {
		return fmt.Errorf("input %q is paired twice", pair.input)
	}
	fed[position] = true
	wanted := p.inputs[position].Type
	if cmp.Or(given, wanted) != wanted {
		return fmt.Errorf("output %q is %v, but input %q is %v", pair.output, given, pair.input, wanted)
	}
	refusal := fmt.Sprintf("output %q cannot become input %q", pair.output, pair.input)
	b.feeds, b.written = append(b.feeds, feed{cell: &pair.cell, input: position, refusal: refusal}), append(b.written, value)
	return nil
}

func (s *Session) keepInitial(f *feed) (err error) {
	port, initial := s.ports.inputs[f.input], s.ports.defaultOf(f.input)
	if initial == nil {
		return nil
	}
	if err := cmp.Or(checkKind(port), checkForm(&port, initial), s.source.checkUnchanged()); err != nil {
		return fmt.Errorf("input %q: %w", port.Name, err)
	}
	f.initial, err = s.planning.Store.Keep(initial, nil)
	return err
}
