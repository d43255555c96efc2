package ops

import (
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Infer checks a node and sets the facts of its outputs. It is a graph.Inference.
// A node that is Untyped is checked only as far as that needs no types.
func (r Registry) Infer(n *graph.Node) error {
	if n.Control != nil {
		return inferControl(n)
	}
	if n.Untyped() {
		for _, v := range n.Outputs {
			v.Fact = graph.Fact{}
		}
		_, err := r.find(n)
		return err
	}
	operator, err := r.Build(n)
	if err != nil {
		return err
	}
	in, ranked := make([]*graph.Fact, len(n.Inputs)), true
	for i, v := range n.Inputs {
		if v != nil {
			in[i], ranked = &v.Fact, ranked && v.Ranked
		}
	}
	for i, v := range n.Outputs {
		v.Fact = graph.Fact{Type: operator.Types[i]}
	}
	if !ranked && !operator.op.AnyRank {
		return nil
	}
	shapes, err := operator.shapes(in)
	if errors.Is(err, ErrUnranked) {
		return nil
	}
	if err != nil {
		return err
	}
	for i, v := range n.Outputs {
		v.Ranked, v.Shape = true, shapes[i]
	}
	if out := n.Outputs[0]; ranked && len(n.Outputs) == 1 && (Indices | Bools).Has(out.Type) && isSmall(out.Shape) {
		out.Elems, err = operator.elems(in, out.Shape)
	}
	return err
}

// shapes applies the shape rule, and refuses results that no tensor can have.
func (o *Operator) shapes(in []*graph.Fact) ([]graph.Shape, error) {
	for i, fact := range in {
		if fact == nil || !fact.Ranked || !o.op.input(i).Shapes {
			continue
		}
		if count, known := fact.Shape.Count().Value(); known && count > max(graph.MaxElems, len(o.Types)) {
			return nil, fmt.Errorf("input %d (%s) has %d elements, far too many", i, o.op.input(i).Name, count)
		}
	}
	shapes, err := o.Shape(in)
	if err != nil {
		return nil, err
	}
	shapes = shapes[:len(o.Types)]
	for i, shape := range shapes {
		least := make(tensor.Shape, len(shape))
		for axis, dim := range shape {
			if size, known := dim.Value(); known {
				least[axis] = size
			}
		}
		if _, err := least.Bytes(o.Types[i]); err != nil {
			return nil, fmt.Errorf("output %d: %w", i, err)
		}
	}
	return shapes, nil
}

func isSmall(shape graph.Shape) bool {
	sizes, known := shape.Sizes()
	return known && sizes.Count() <= graph.MaxElems
}

// elems follows the elements of a small output symbolically, which lets shape arithmetic fold.
func (o *Operator) elems(in []*graph.Fact, out graph.Shape) ([]graph.Dim, error) {
	symbolic := slices.ContainsFunc(in, func(f *graph.Fact) bool { return f != nil && f.Elems != nil })
	switch {
	case o.op.Form == Measure || symbolic && o.Elems != nil:
		return o.Elems(in, out), nil
	case o.op.Form == View:
		return in[0].Elems, nil
	case o.op.Form == Movement && symbolic && o.Types[0] == tensor.Int64:
		return o.moveElems(in)
	}
	return nil, nil
}

// moveElems numbers the symbolic elements, and lets the kernel move the numbers.
func (o *Operator) moveElems(in []*graph.Fact) ([]graph.Dim, error) {
	var numbered []graph.Dim
	inputs := make([]*tensor.Tensor, len(in))
	for i, fact := range in {
		switch {
		case fact == nil:
		case o.op.input(i).Types != 0 && fact.Const != nil:
			inputs[i] = fact.Const
		case o.op.input(i).Types != 0 || !isSmall(fact.Shape):
			return nil, nil
		default:
			dims, _ := fact.Dims()
			numbers := make([]int64, len(dims))
			for j := range numbers {
				numbers[j] = int64(len(numbered) + j)
			}
			sizes, _ := fact.Shape.Sizes()
			inputs[i], numbered = tensor.Of(sizes, numbers), append(numbered, dims...)
		}
	}
	outputs, err := o.Kernel().Evaluate(inputs, o.Types, device.Make)
	if err != nil {
		return nil, err
	}
	var elems []graph.Dim
	for _, number := range tensor.Elements[int64](outputs[0]) {
		elems = append(elems, numbered[number])
	}
	return elems, nil
}
