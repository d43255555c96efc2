package expand_test

import (
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestLosses(t *testing.T) {
	const nll = "NegativeLogLikelihoodLoss"
	x, weights := f32(shape{3, 2}, -1, -2, -3, -4, float32(math.Inf(-1)), -6), f32(shape{2}, 1, 3)
	labels, oneIgnored := tensor.Vector[int32](0, 1, 1), tensor.Vector[int64](0, 1, -100)
	check(t, []example{
		{name: "is a mean by default", op: nll, in: tensors{x, labels}, want: tensors{f32(shape{}, 11.0/3)}},
		{name: "weighs a sum", op: nll, attrs: attrs{"reduction": "sum"}, in: tensors{x, labels, weights}, want: tensors{f32(shape{}, 31)}},
		{name: "divides by the weights that count", op: nll, attrs: attrs{"ignore_index": -100}, in: tensors{x, oneIgnored, weights}, want: tensors{f32(shape{}, 13.0/4)}},
		{name: "is 0 where the label is ignored", op: nll, attrs: attrs{"ignore_index": -100, "reduction": "none"}, in: tensors{x, oneIgnored}, want: tensors{f32(shape{3}, 1, 4, 0)}},
		{name: "takes a softmax first", op: "SoftmaxCrossEntropyLoss", in: tensors{f32(shape{1, 2, 1}, 5, 5), tensor.Of(shape{1, 1}, []int64{1})},
			want: tensors{f32(shape{}, math.Ln2), f32(shape{1, 2, 1}, -math.Ln2, -math.Ln2)}},
		{name: "needs a known reduction", op: nll, attrs: attrs{"reduction": "max"}, in: tensors{x, labels}, err: `attribute "reduction" is "max"`},
	})
}
