package tflite

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
)

// lowering defines an operator of the file by nodes of the IR.
type lowering struct {
	name string
	// inputs and outputs count the first ones, which an operator must have.
	inputs, outputs int
	// lower ends with give, giveReal, lacks or failf.
	lower func(n *node)
}

// lowerings holds them by operator. Each family's file registers its own.
var lowerings = map[opcode]lowering{}

func register(list ...lowering) { registerAs(false, list) }

func registerCustom(list ...lowering) { registerAs(true, list) }

func registerAs(custom bool, list []lowering) {
	for _, l := range list {
		code := opcode{l.name, custom}
		if _, taken := lowerings[code]; taken {
			panic("two lowerings of " + l.name)
		}
		lowerings[code] = l
	}
}

// node is an operator as its lowering sees it. Its inputs are as the file holds them: an operator that
// only moves elements moves codes, and one that computes takes real of each, and ends with giveReal.
//
// The nodes that it adds check their own inputs, and shape and ranked are only hints. So a lowering
// checks no more than what it indexes by.
type node struct {
	*program
	*operator
	in  []*value
	out []*declaration

	graph   *subgraph
	step    float32 // what 1 stands for among the real numbers of the first output
	results []*value
	lack    string
}

// input returns the i-th input, or nil if it is absent.
func (n *node) input(i int) *value {
	if i >= len(n.in) {
		return nil
	}
	return n.in[i]
}

// required returns an input that must be there, though some before it need not.
func (n *node) required(i int) *value {
	if n.input(i) == nil {
		n.failf("its input %d is absent", i)
		return &value{}
	}
	return n.in[i]
}

// give sets the outputs. Those that the operator lacks are dropped.
func (n *node) give(values ...*value) { n.results = values[:min(len(values), len(n.out))] }

// giveReal is give for real numbers, which it quantizes where an output is declared so.
func (n *node) giveReal(values ...*value) {
	n.give(slices.Clone(values)...)
	for i, v := range n.results {
		n.results[i] = n.quantize(v, n.out[i])
	}
}

// failf reports a fault of the file.
func (n *node) failf(format string, args ...any) {
	n.Fail(fmt.Errorf("node %q: %w", n.label, fmt.Errorf(format, args...)))
}

// lacks says that Plait does not have this form of the operator, in words that follow its name:
// "with shuffled weights". It is then listed among the operators that the model needs.
func (n *node) lacks(format string, args ...any) {
	if n.lack == "" {
		n.lack = fmt.Sprintf(format, args...)
	}
}

// rank returns that of a tensor of the file, and lacks the operator if the file does not tell.
func (n *node) rank(v *value) int {
	if !v.ranked {
		n.lacks("on a tensor of unknown rank")
	}
	return len(v.shape)
}

// setting returns an input that must be one constant integer, such as an axis.
func (n *node) setting(v *value, name string) int {
	elements, known := n.known(v)
	switch {
	case !known:
		n.lacks("with a computed %s", name)
	case len(elements) != 1:
		n.failf("its %s has %d elements, expected 1", name, len(elements))
	default:
		return elements[0]
	}
	return 0
}

// run lowers the operator, and leaves a value for each of its outputs unless the file has a fault.
func (n *node) run() {
	l, known := lowerings[n.opcode]
	for _, v := range n.in {
		if v != nil && v.lack != "" {
			n.lacks("%s", v.lack)
		}
	}
	if known {
		n.checkComplex()
	}
	switch {
	case !known || n.lack != "":
	case len(n.in) < l.inputs || slices.Contains(n.in[:l.inputs], nil):
		n.failf("it must have its first %d inputs", l.inputs)
	case len(n.out) < l.outputs:
		n.failf("it has %d outputs, expected %d", len(n.out), l.outputs)
	default:
		l.lower(n)
	}
	if !known || n.lack != "" {
		n.leave()
	} else if len(n.results) != len(n.out) {
		n.failf("it has %d outputs, expected %d", len(n.out), len(n.results))
	}
}

// leave adds the operator as it is, for the caller to define or else for the engine to refuse.
func (n *node) leave() {
	name, attrs := n.name, graph.Attrs{}
	if n.lack != "" {
		name += " " + n.lack
	}
	if n.custom && len(n.customOptions) > 0 {
		var isMap bool
		if attrs, isMap = readFlexMap(&n.Budget, n.customOptions); !isMap {
			attrs = graph.Attrs{"options": n.Text(n.customOptions)}
		}
	}
	n.Spend(len(name))
	n.give(n.addMany(graph.OpIn("tflite", name), attrs, len(n.out), n.in...)...)
}
