package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// Settings are the small inputs that direct an operator: bounds, sizes, axes and the like.

// beyondAnySize is at least the size of any axis, and far from overflow.
const beyondAnySize = 1 << 48

// holdOneElement fails unless each of the named inputs is absent or can have just one element.
// The standard asks for scalars, but exporters also write vectors.
func holdOneElement(in []*graph.Fact, names ...string) error {
	for i, name := range names {
		if fact := optional(in, i); fact != nil && fact.Shape.Count().Differs(graph.Fixed(1)) {
			return fmt.Errorf("%s has shape %v, expected one element", name, fact.Shape)
		}
	}
	return nil
}

// elementOr returns the only element of an input, or the fallback if the input is absent.
func elementOr[W tensor.Wide](t *tensor.Tensor, fallback W) W {
	if t == nil {
		return fallback
	}
	var element [1]W
	tensor.Load(element[:], t, 0, 1)
	return element[0]
}

// sizeOr returns the only element of an integer input as far as it is known, or the fallback if the
// input is absent.
func sizeOr(fact *graph.Fact, fallback graph.Dim) graph.Dim {
	if fact == nil {
		return fallback
	}
	if dims, _ := fact.Dims(); len(dims) == 1 && (fact.Const != nil || fact.Elems != nil) {
		return dims[0]
	}
	return graph.UnknownSize()
}

// listedSizes returns the elements of an input that lists sizes or counts, or ErrUnranked if not
// even their number is known. The caller must not change them.
func listedSizes(name string, fact *graph.Fact) (graph.Shape, error) {
	sizes, ok := fact.Dims()
	switch {
	case !ok:
		return nil, ErrUnranked
	case fact.Const == nil && fact.Elems == nil:
		return graph.UnknownShape(len(sizes)), nil
	case slices.ContainsFunc(sizes, isNegative):
		return nil, fmt.Errorf("%s is %v, expected nothing negative", name, graph.Shape(sizes))
	}
	return sizes, nil
}

func isNegative(d graph.Dim) bool {
	n, known := d.Value()
	return known && n < 0
}

// readDtype reads the attribute that names the type of the output.
func readDtype(n *Node, fallback tensor.Type, allowed Types) tensor.Type {
	number := n.Int("dtype", int(fallback))
	t := tensor.Type(number)
	if int(t) != number || !allowed.Has(t) {
		n.Fail(graph.Unsupportedf("its output would be %v, expected one of %v", t, allowed))
	}
	return t
}
