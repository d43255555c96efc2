package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestEinsum(t *testing.T) {
	of := func(name, equation string, want *tensor.Tensor, in ...*tensor.Tensor) example {
		return example{name: name, op: "Einsum", attrs: attrs{"equation": equation}, in: in, want: tensors{want}}
	}
	refused := func(name, equation, err string, in ...*tensor.Tensor) example {
		return example{name: name, op: "Einsum", attrs: attrs{"equation": equation}, in: in, err: err}
	}
	square, wide, pair := f32(shape{2, 2}, 1, 2, 3, 4), f32(shape{2, 3}, 1, 2, 3, 4, 5, 6), f32(shape{2}, 1, 10)
	cube := f32(shape{2, 2, 2}, 1, 2, 3, 4, 5, 6, 7, 8)
	check(t, []example{
		of("a product, transposed", "ij, jk -> ki", f32(shape{3, 2}, 9, 19, 12, 26, 15, 33), square, wide),
		of("an implicit output is sorted, capitals first", "aB", f32(shape{3, 2}, 1, 4, 2, 5, 3, 6), wide),
		of("a trace", "ii", f32(shape{}, 5), square),
		of("a diagonal of three axes", "iii->i", f32(shape{2}, 1, 8), cube),
		of("a diagonal around an ellipsis", "i...i->...i", f32(shape{2, 2}, 1, 6, 3, 8), cube),
		of("an outer product", "i,j", f32(shape{2, 2}, 1, 10, 10, 100), pair, pair),
		of("two inner axes", "ijk,kj->i", f32(shape{2}, 29, 69), cube, square),
		of("a label of one operand is summed", "ij,i->i", f32(shape{2}, 6, 150), wide, pair),
		of("three operands", "i,ij,j", f32(shape{}, 451), pair, square, pair),
		of("ellipses broadcast", "...i,...i->...", f32(shape{2, 2}, 5, 25, 17, 53), cube, square),
		of("an inner size of 1 broadcasts", "ij,j->i", f32(shape{2}, 11, 22), f32(shape{2, 1}, 1, 2), pair),
		of("an empty sum is 0", "ijk,jk->i", f32(shape{2}, 0, 0), f32(shape{2, 0, 3}), f32(shape{0, 3})),
		of("bytes wrap", "i,i", tensor.Scalar[uint8](44), tensor.Vector[uint8](10, 20), tensor.Vector[uint8](10, 10)),

		refused("too few operands", "i,j", "has 2 operands, and the node has 1", pair),
		refused("too few labels", "i", "does not fit input 0 of shape [2, 2]", square),
		refused("two ellipses", "...i...", "does not fit", cube),
		refused("an unknown output", "i->j", "must have labels of its operands", pair),
		refused("a repeated output", "i->ii", "each at most once", pair),
		refused("a diagonal of an oblong", "ii", "cannot reshape", wide),
		refused("inner sizes that only have the same product", "ij,ji", "cannot broadcast", wide, wide),
	})
}
