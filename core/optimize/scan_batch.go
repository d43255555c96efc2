package optimize

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// expandBatchScan makes an OpLoop of a Scan of opset 8, whose values all have a batch axis first. It
// scans that axis, with a body in which a Scan of today goes through one row.
func (x expander) expandBatchScan(p *graph.Patch, n *graph.Node) ([]*graph.Value, error) {
	attrs := n.Attrs.Reader()
	attrs.Require("body", "num_scan_inputs")
	body, sequences := attrs.Graph("body"), attrs.Int("num_scan_inputs", 0)
	directions := attrs.Ints("directions")
	if err := attrs.Done(); err != nil {
		return nil, err
	}
	named, _ := arguments(n)
	if sequences < 1 || sequences >= len(named) {
		return nil, fmt.Errorf(`attribute "num_scan_inputs" is %d, expected 1 to %d`, sequences, len(named)-1)
	}
	l, lengths := loop{node: n, body: body, sliced: named[1:]}, named[0]
	if err := l.check(len(l.sliced), 0); err != nil {
		return nil, err
	}

	row := rowScan{prefix: fmt.Sprint(n.Captures)}
	row.Constants = map[string]*tensor.Tensor{}
	carried := len(l.sliced) - sequences
	inputs := row.declare(len(l.sliced))
	var fill string
	if lengths != nil {
		l.sliced = append(slices.Clip(l.sliced), lengths)
		fill = row.shorten(inputs[carried:], row.declare(1)[0])
	}
	scanAttrs := graph.Attrs{"body": body, "num_scan_inputs": int64(sequences), "scan_input_directions": tensor.Int64s(directions)}
	for i, name := range row.add("Scan", scanAttrs, len(body.Outputs), inputs...) {
		if i >= carried && lengths != nil {
			name = row.add("Pad", nil, 1, name, fill, "", row.ints(0))[0]
		}
		row.Outputs = append(row.Outputs, graph.Port{Name: name})
	}
	l.body = &row.Def
	return x.addLoop(p, l)
}

// rowScan builds the body for one row of a batch.
type rowScan struct {
	graph.Def
	// prefix starts each name. It holds all those that the Scan captures, and so hides none of them.
	prefix string
	names  int
}

func (r *rowScan) newNames(count int) (names []string) {
	for range count {
		names, r.names = append(names, fmt.Sprint(r.prefix, r.names)), r.names+1
	}
	return names
}

func (r *rowScan) declare(inputs int) []string {
	names := r.newNames(inputs)
	for _, name := range names {
		r.Inputs = append(r.Inputs, graph.Port{Name: name})
	}
	return names
}

func (r *rowScan) ints(elements ...int64) string {
	name := r.newNames(1)[0]
	r.Constants[name] = tensor.Vector(elements...)
	return name
}

func (r *rowScan) add(op graph.Op, attrs graph.Attrs, outputs int, inputs ...string) []string {
	names := r.newNames(outputs)
	r.Nodes = append(r.Nodes, graph.NodeDef{Name: "one row", Op: op, Version: graph.Newest, Attrs: attrs, Inputs: inputs, Outputs: names})
	return names
}

// shorten cuts each of the sequences to a length, and returns the pads that make up for it.
// It splits, since a Slice would let a length that is out of range pass.
func (r *rowScan) shorten(sequences []string, length string) (pads string) {
	one := func(op graph.Op, attrs graph.Attrs, inputs ...string) string {
		return r.add(op, attrs, 1, inputs...)[0]
	}
	first := graph.Attrs{"axis": int64(0)}
	length = one("Reshape", nil, length, r.ints(1))
	rest := one("Sub", nil, one("Shape", graph.Attrs{"end": int64(1)}, sequences[0]), length)
	split := one("Concat", first, length, rest)
	for i, name := range sequences {
		sequences[i] = r.add("Split", first, 2, name, split)[0]
	}
	return one("Concat", first, r.ints(0), rest)
}
