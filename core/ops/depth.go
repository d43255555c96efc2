package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(depthToSpace, spaceToDepth) }

var depthToSpace = Op{
	Name: "DepthToSpace", Since: 1, T: Any | Strings, Inputs: []Input{{Name: "input"}}, Form: Movement,
	Build: func(n *Node) Operator {
		block, depthFirst := readBlockSize(n), n.Choice("mode", "DCR", "CRD") == "DCR"
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				s, side := in[0].Shape, graph.Fixed(block)
				if len(s) != 4 || !mayDivide(block*block, s[1]) {
					return nil, fmt.Errorf("input has shape %v, expected 4 axes and channels that are a multiple of %d", s, block*block)
				}
				return one(graph.Shape{s[0], s[1].FloorDiv(block * block), s[2].Mul(side), s[3].Mul(side)})
			},
			Run: func(c *kernel.Context) error {
				s, channels := c.Inputs[0].Shape, c.Outputs[0].Shape[1]
				if depthFirst {
					transposeAs(c, tensor.Shape{s[0], block, block, channels, s[2], s[3]}, 0, 3, 4, 1, 5, 2)
				} else {
					transposeAs(c, tensor.Shape{s[0], channels, block, block, s[2], s[3]}, 0, 1, 4, 2, 5, 3)
				}
				return nil
			},
		}
	},
}

var spaceToDepth = Op{
	Name: "SpaceToDepth", Since: 1, T: Any | Strings, Inputs: []Input{{Name: "input"}}, Form: Movement,
	Build: func(n *Node) Operator {
		block := readBlockSize(n)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				s := in[0].Shape
				if len(s) != 4 || !mayDivide(block, s[2]) || !mayDivide(block, s[3]) {
					return nil, fmt.Errorf("input has shape %v, expected 4 axes and a height and width that are multiples of %d", s, block)
				}
				return one(graph.Shape{s[0], s[1].Mul(graph.Fixed(block * block)), s[2].FloorDiv(block), s[3].FloorDiv(block)})
			},
			Run: func(c *kernel.Context) error {
				s := c.Inputs[0].Shape
				transposeAs(c, tensor.Shape{s[0], s[1], s[2] / block, block, s[3] / block, block}, 0, 3, 5, 1, 2, 4)
				return nil
			},
		}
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

// transposeAs fills the output with a transposition of the input, seen in another shape.
func transposeAs(c *kernel.Context, shape tensor.Shape, perm ...int) {
	moved := transposed(shape, perm)
	copyInBlocks(c, moved, dense(c.Outputs[0].Reshaped(moved)), lattice{c.Inputs[0], 0, transposed(shape.Strides(), perm)})
}
