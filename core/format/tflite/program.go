package tflite

import (
	"fmt"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// program is a subgraph that a caller can run, with all that it calls.
type program struct {
	builder
	def   *graph.Def
	taken map[string]bool // the titles that values have as their names
	depth int             // of the subgraph that is being lowered
}

// programOf returns that of a subgraph, which it lowers if it has not done so before.
func (r *reader) programOf(g *subgraph) *program {
	if p := r.programs[g]; p != nil {
		return p
	}
	def := &graph.Def{Constants: map[string]*tensor.Tensor{}}
	p := &program{builder: builder{reader: r, constants: def.Constants, block: newBlock(def, nil)}, def: def, taken: map[string]bool{"": true}}
	r.programs[g] = p

	s := &scope{program: p, subgraph: g, values: map[int]*value{}}
	for _, index := range g.inputs {
		d := g.tensors[index]
		if s.values[index] != nil {
			r.Fail(fmt.Errorf("input %q is declared twice", d.title))
		}
		s.values[index] = &value{name: s.nameFor(d), declaration: *d}
		s.values[index].data = nil
		def.Inputs = append(def.Inputs, r.port(d, s.values[index].name))
	}
	for i, v := range s.run() {
		port := r.port(g.tensors[g.outputs[i]], v.name)
		// Converters declare no sizes for what a custom operator gives, so inference tells a scalar.
		port.Ranked = len(port.Axes) > 0
		def.Outputs = append(def.Outputs, port)
	}
	return p
}

// scope holds the values of a subgraph's tensors, for one use of it.
type scope struct {
	*program
	*subgraph
	values map[int]*value
}

// nameFor returns the name of a tensor's value. Those that a caller can ask for have their titles.
func (s *scope) nameFor(d *declaration) string {
	if s.depth > 0 || s.taken[d.title] {
		return s.newName(d.title)
	}
	s.taken[d.title] = true
	return d.title
}

// run lowers the operators, and returns the outputs.
func (s *scope) run() []*value {
	s.lowering = true
	defer func(label string) { s.lowering, s.label = false, label }(s.label)
	for i := 0; i < len(s.operators) && s.Spend(flat.ItemCost+len(s.operators[i].name)); i++ {
		op := &s.operators[i]
		if s.label = fmt.Sprintf("%s #%d", op.name, i); s.index > 0 {
			s.label += fmt.Sprint(" of subgraph ", s.index)
		}
		n := &node{program: s.program, operator: op, graph: s.subgraph, step: 1, in: s.read(op.inputs)}
		for _, index := range op.outputs {
			n.out = append(n.out, s.tensors[index])
		}
		if s.Spend(len(op.outputs)) {
			n.run()
		}
		for j, v := range n.results {
			if s.Fault() == nil {
				s.write(op.outputs[j], v)
			}
		}
	}
	return s.read(s.outputs)
}

func (s *scope) read(indices []int) []*value {
	s.Spend(len(indices))
	values := make([]*value, len(indices))
	for i, index := range indices {
		if index != absent {
			values[i] = s.value(index)
		}
	}
	return values
}

func (s *scope) value(index int) *value {
	if v := s.values[index]; v != nil {
		return v
	}
	d := s.tensors[index]
	if d.stateful {
		return s.readVariable(s.variableOf(d), d)
	}
	v := &value{name: s.nameFor(d), declaration: *d}
	switch {
	case d.data != nil:
	case d.lack != "":
		v.data = tensor.Vector[float32]() // Whatever reads it is refused.
	case d.shape.Count() == 0 && d.elem.Supported(): // An empty constant has no buffer to tell it by.
		v.data = &tensor.Tensor{Type: d.elem, Shape: d.shape}
	default:
		s.Fail(fmt.Errorf("subgraph %d reads tensor %q, which has no data, before any operator writes it", s.index, d.title))
	}
	s.constants[v.name], s.values[index] = v.data, v
	return v
}

func (s *scope) write(index int, v *value) {
	d := s.tensors[index]
	if d.stateful && s.values[index] == nil {
		s.assign(s.variableOf(d), v, d)
		return
	}
	if s.depth == 0 && v.variable == nil {
		v = s.named(v, s.nameFor(d))
	}
	s.values[index] = v.as(d)
}

// as returns a value as a tensor of the file.
func (v *value) as(d *declaration) *value {
	w := &value{name: v.name, declaration: *d, variable: v.variable}
	if v.madeUp, w.data = false, nil; v.data != nil && v.data.Type == d.elem {
		w.data, w.shape = v.data, v.data.Shape
	}
	return w
}

// call lowers a subgraph where the builder is, and returns its outputs.
func (n *node) call(index int, arguments []*value, outputs int) []*value {
	g, err := n.subgraph(index)
	switch {
	case err != nil:
		n.failf("%w", err)
	case len(g.inputs) != len(arguments) || len(g.outputs) != outputs:
		n.failf("subgraph %d has %d inputs and %d outputs, expected %d and %d", index, len(g.inputs), len(g.outputs), len(arguments), outputs)
	case g.lowering:
		n.lacks("that runs its own subgraph")
	case n.depth >= define.MaxDepth:
		n.Fail(define.ErrTooDeep)
	case n.Spend(flat.ItemCost * len(arguments)):
		n.depth++
		defer func() { n.depth-- }()
		s := &scope{program: n.program, subgraph: g, values: map[int]*value{}}
		for i, v := range arguments {
			if v == nil {
				n.failf("its input for input %d of subgraph %d is absent", i, index)
				break
			}
			s.values[g.inputs[i]] = v.as(g.tensors[g.inputs[i]])
		}
		return s.run()
	}
	results := make([]*value, outputs)
	for i := range results {
		results[i] = &value{}
	}
	return results
}
