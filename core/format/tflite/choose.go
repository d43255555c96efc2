package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		lowering{"TOPK_V2", 2, 2, func(n *node) {
			top := n.addMany("TopK", nil, 2, n.in[0], n.list(n.in[1]))
			n.give(top[0], n.cast(top[1], n.out[1].elem))
		}},
		lowering{"UNIQUE", 1, 2, func(n *node) {
			found := n.addMany("Unique", graph.Attrs{"sorted": int64(0)}, 3, n.in[0])
			n.give(found[0], n.cast(found[2], n.out[1].elem))
		}},
		lowering{"NON_MAX_SUPPRESSION_V4", 5, 2, func(n *node) {
			indices, _, count := n.suppressBoxes()
			n.give(indices, count)
		}},
		lowering{"NON_MAX_SUPPRESSION_V5", 6, 3, func(n *node) {
			if sigma := n.in[5].data; sigma == nil || slices.ContainsFunc(sigma.Data, func(b byte) bool { return b != 0 }) {
				n.lacks("with soft suppression")
			}
			n.give(n.suppressBoxes())
		}},
	)
}

// suppressBoxes returns the boxes that are kept and their scores, both filled up with zeros, and their number.
func (n *node) suppressBoxes() (indices, scores, count *value) {
	most := n.list(n.in[2])
	// LiteRT also drops a box whose overlap equals the threshold.
	overlap := n.add("Mul", nil, n.in[3], n.number(tensor.Float32, 1-0x1p-24))
	rows := n.add("NonMaxSuppression", nil, n.add("Unsqueeze", nil, n.in[0], n.ints(0)), n.add("Unsqueeze", nil, n.in[1], n.ints(0, 1)), most, overlap, n.in[4])
	kept := n.add("Gather", graph.Attrs{"axis": int64(1)}, rows, n.number(tensor.Int64, 2))
	filled := func(v *value) *value {
		return n.reshape(n.add("Pad", nil, v, n.list(n.ints(0), n.add("Sub", nil, most, n.size(kept, 0)).asList())), most)
	}
	return filled(n.cast(kept, tensor.Int32)), filled(n.add("Gather", nil, n.in[1], kept)), n.cast(n.add("Size", nil, kept), tensor.Int32)
}
