package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(lowering{"SPACE_TO_BATCH_ND", 3, 1, spaceToBatch}, lowering{"BATCH_TO_SPACE_ND", 3, 1, batchToSpace})
}

// batchBlock returns the sizes of the block, which has a spatial axis for each, and the order that
// takes [batch, blocks, within a block, blocks, within a block, …, channels] to one whose batch
// follows the places within a block.
func (n *node) batchBlock() (block []int, perm tensor.Perm) {
	block, known := n.known(n.in[1])
	switch {
	case !known:
		n.lacks("with a computed block")
		return nil, nil
	case n.rank(n.in[0]) != len(block)+2 || len(block) == 0 || slices.Min(block) < 1:
		n.failf("it has blocks of %s for shape %v", tensor.List(block), n.in[0].shape)
		return nil, nil
	}
	perm = tensor.Perm{0}
	for i := range block {
		perm = append(slices.Insert(perm, i, 2+2*i), 1+2*i)
	}
	return block, append(perm, len(perm))
}

func spaceToBatch(n *node) {
	block, perm := n.batchBlock()
	if block == nil {
		return
	}
	x := n.move("Pad", nil, n.in[0], n.pads(n.in[2]), n.zeroPoint(n.in[0]), n.ints(tensor.FirstAxes(len(block) + 1)[1:]...))
	parted := []*value{n.size(x, 0)}
	joined := []*value{n.add("Mul", nil, parted[0], n.ints(tensor.Shape(block).Count())).asList()}
	for i, side := range block {
		blocks := n.add("Div", nil, n.size(x, 1+i), n.ints(side)).asList()
		parted, joined = append(parted, blocks, n.ints(side)), append(joined, blocks)
	}
	n.give(n.reshape(n.transpose(n.reshape(x, append(parted, n.size(x, -1))...), perm...), append(joined, n.size(x, -1))...))
}

func batchToSpace(n *node) {
	block, perm := n.batchBlock()
	if block == nil {
		return
	}
	x := n.in[0]
	joined := []*value{n.add("Div", nil, n.size(x, 0), n.ints(tensor.Shape(block).Count())).asList()}
	for i, side := range block {
		joined = append(joined, n.add("Mul", nil, n.size(x, 1+i), n.ints(side)).asList())
	}
	parted := n.reshape(x, n.ints(block...), joined[0], n.sizes(x, 1, tensor.MaxRank))
	y := n.reshape(n.transpose(parted, perm.Inverse()...), append(joined, n.size(x, -1))...)
	// Negative pads crop.
	n.give(n.add("Pad", nil, y, n.add("Neg", nil, n.pads(n.in[2])), nil, n.ints(tensor.FirstAxes(len(block) + 1)[1:]...)))
}
