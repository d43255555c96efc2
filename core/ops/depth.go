package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(depthToSpace, spaceToDepth) }

var depthToSpace = Op{
	Name: "DepthToSpace", Since: 1, T: Any | Strings, Inputs: []Input{{Name: "input"}}, Form: Movement,
	Build: func(n *Node) Operator {
		block, depthFirst := readBlockSize(n), n.Choice("mode", "DCR", "CRD") == "DCR"
		return copying(
			func(in []*graph.Fact) ([]graph.Shape, error) {
				s, side := in[0].Shape, graph.Fixed(block)
				if len(s) != 4 || !mayDivide(block*block, s[1]) {
					return nil, fmt.Errorf("input has shape %v, expected 4 axes and channels that are a multiple of %d", s, block*block)
				}
				return one(graph.Shape{s[0], s[1].FloorDiv(block * block), s[2].Mul(side), s[3].Mul(side)})
			},
			func(in []*tensor.Tensor, out tensor.Shape) Source {
				s, channels := in[0].Shape, out[1]
				if depthFirst {
					return transposedAs(tensor.Shape{s[0], block, block, channels, s[2], s[3]}, 0, 3, 4, 1, 5, 2)
				}
				return transposedAs(tensor.Shape{s[0], channels, block, block, s[2], s[3]}, 0, 1, 4, 2, 5, 3)
			})
	},
}

var spaceToDepth = Op{
	Name: "SpaceToDepth", Since: 1, T: Any | Strings, Inputs: []Input{{Name: "input"}}, Form: Movement,
	Build: func(n *Node) Operator {
		block := readBlockSize(n)
		return copying(
			func(in []*graph.Fact) ([]graph.Shape, error) {
				s := in[0].Shape
				if len(s) != 4 || !mayDivide(block, s[2]) || !mayDivide(block, s[3]) {
					return nil, fmt.Errorf("input has shape %v, expected 4 axes and a height and width that are multiples of %d", s, block)
				}
				return one(graph.Shape{s[0], s[1].Mul(graph.Fixed(block * block)), s[2].FloorDiv(block), s[3].FloorDiv(block)})
			},
			func(in []*tensor.Tensor, _ tensor.Shape) Source {
				s := in[0].Shape
				return transposedAs(tensor.Shape{s[0], s[1], s[2] / block, block, s[3] / block, block}, 0, 3, 5, 1, 2, 4)
			})
	},
}

// readBlockSize reads the side of a block, whose square does not overflow.
func readBlockSize(n *Node) int {
	n.Require("blocksize")
	block := n.Int("blocksize", 1)
	if block < 1 || block > math.MaxInt32 {
		n.Failf(`attribute "blocksize" is %d, expected 1 to %d`, block, math.MaxInt32)
	}
	return block
}

// mayDivide reports whether a size can be a multiple of n.
func mayDivide(n int, dim graph.Dim) bool {
	size, known := dim.Value()
	return !known || size%n == 0
}

// transposedAs returns a transposition of an input that is seen in another shape.
func transposedAs(shape tensor.Shape, perm ...int) Source {
	return Source{Shape: transposed(shape, perm), Strides: transposed(shape.Strides(), perm)}
}
