package tflite

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(lowering{"PAD", 2, 1, pad}, lowering{"PADV2", 2, 1, pad}, lowering{"MIRROR_PAD", 2, 1, mirrorPad})
}

// pads turns a row of two for each axis into the IR's list: all the starts, and then all the ends.
func (b *builder) pads(rows *value) *value { return b.list(b.transpose(rows, 1, 0)) }

func pad(n *node) {
	x, filler := n.in[0], n.input(2)
	if filler == nil {
		filler = n.zeroPoint(x)
	}
	n.give(n.add("Pad", nil, x, n.pads(n.in[1]), filler))
}

func mirrorPad(n *node) {
	y, rows := n.in[0], n.in[1]
	if symmetric := n.options.flag(0); !symmetric {
		n.give(n.add("Pad", graph.Attrs{"mode": "reflect"}, y, n.pads(rows)))
		return
	}
	// The IR's mirror does not repeat the edge, so this one gathers along each axis.
	one := n.number(tensor.Int64, 1)
	for axis := range n.rank(y) {
		before, after := n.item(rows, 2*axis), n.item(rows, 2*axis+1)
		if both, _ := n.known(n.list(before, after)); slices.Equal(both, []int{0, 0}) {
			continue
		}
		size := n.size(y, axis)
		places := n.add("Range", nil, n.reshape(n.add("Neg", nil, before)), n.reshape(n.add("Add", nil, size, after)), one)
		mirrored := n.add("Sub", nil, n.ints(-1), places)
		places = n.add("Min", nil, n.add("Max", nil, places, mirrored), n.add("Add", nil, mirrored, n.add("Add", nil, size, size)))
		y = n.add("Gather", graph.Attrs{"axis": int64(axis)}, y, places)
	}
	n.give(y)
}
