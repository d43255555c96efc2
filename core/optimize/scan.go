package optimize

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// expandScan makes an OpLoop of a Scan. That goes forwards along first axes, so the sequences that
// do not are rearranged before it and after it.
func (x expander) expandScan(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	if n.Version < 9 {
		return x.expandBatchScan(p, n)
	}
	attrs := n.Attrs.Reader()
	attrs.Require("body", "num_scan_inputs")
	l, sequences := loop{node: n, body: attrs.Graph("body")}, attrs.Int("num_scan_inputs", 0)
	attrs.Ignore("scan_input_axes", "scan_input_directions", "scan_output_axes", "scan_output_directions")
	if err := attrs.Done(); err != nil {
		return nil, err
	}
	named, _ := arguments(n)
	if sequences < 1 || sequences > len(named) {
		return nil, fmt.Errorf(`attribute "num_scan_inputs" is %d, expected 1 to %d`, sequences, len(named))
	}
	carried := len(named) - sequences
	l.carried, l.sliced = named[:carried], slices.Clone(named[carried:])
	if err := l.check(len(named), 0); err != nil {
		return nil, err
	}
	in := readCourses(attrs, "scan_input", l.body.Inputs[carried:])
	out := readCourses(attrs, "scan_output", l.body.Outputs[carried:])
	if err := attrs.Done(); err != nil {
		return nil, err
	}

	for i, c := range in {
		l.sliced[i] = c.orient(p, c.move(p, l.sliced[i], func(toFront tensor.Perm) tensor.Perm { return toFront }))
	}
	values, err := x.addLoop(p, l)
	if err != nil {
		return nil, err
	}
	for i, c := range out {
		values[carried+i] = c.move(p, c.orient(p, values[carried+i]), tensor.Perm.Inverse)
	}
	return values, nil
}

// course is the way in which a Scan goes through one of its sequences.
type course struct {
	axis      int
	backwards bool
	element   graph.Port // as the body declares it
}

func readCourses(attrs *graph.AttrReader, prefix string, elements []graph.Port) []course {
	read := func(name string) []int {
		list := attrs.Ints(name)
		if len(list) == len(elements) {
			return list
		}
		if len(list) > 0 {
			attrs.Fail(fmt.Errorf("attribute %q has %d elements, expected %d", name, len(list), len(elements)))
		}
		return make([]int, len(elements))
	}
	axes, directions := read(prefix+"_axes"), read(prefix+"_directions")
	courses := make([]course, len(elements))
	for i, element := range elements {
		if directions[i] != 0 && directions[i] != 1 {
			attrs.Fail(fmt.Errorf("attribute %q has %d, expected 0 or 1", prefix+"_directions", directions[i]))
		}
		courses[i] = course{axes[i], directions[i] == 1, element}
	}
	return courses
}

// orient reverses a sequence along its first axis, if the course is backwards.
func (c course) orient(p *graph.Patch, v *graph.Value) *graph.Value {
	if !c.backwards {
		return v
	}
	return p.Add("Slice", nil, v, graph.Ints(-1), graph.Ints(math.MinInt64), graph.Ints(0), graph.Ints(-1))
}

// move transposes a sequence by what order makes of the Perm that brings the axis to the front.
func (c course) move(p *graph.Patch, v *graph.Value, order func(toFront tensor.Perm) tensor.Perm) *graph.Value {
	rank := len(v.Shape)
	switch {
	case v.Ranked:
	case c.axis == 0:
		return v
	case c.element.Ranked:
		rank = 1 + len(c.element.Axes)
	default:
		p.Fail(graph.Unsupportedf("it scans along axis %d of a value whose rank the model does not tell", c.axis))
		return v
	}
	axis, err := ops.Axis(c.axis, rank)
	if p.Fail(err); axis == 0 {
		return v
	}
	return p.Transpose(v, order(slices.Insert(slices.Delete(tensor.Unpermuted(rank), axis, axis+1), 0, axis)))
}
