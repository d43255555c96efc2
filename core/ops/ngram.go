package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(countGrams) }

// GramEdge returns the key of the edge by which a token leaves a node of a trie of n-grams.
// Node 0 is the root, and the i-th of the ascending keys leads to node i+1.
func GramEdge(node int, token int64) int64 { return int64(node)<<32 | token }

// countGrams counts, in each row of tokens, the n-grams of a trie. Up to `max_skip_count` tokens may
// lie between those of an n-gram, the same number between all. For each edge, `columns` has the
// column that counts the n-gram which ends there, or -1.
var countGrams = Op{
	Name: "plait.CountGrams", Since: 1, T: Int64s, Inputs: []Input{{Name: "X"}, {Name: "edges"}, {Name: "columns"}},
	Build: func(n *Node) Operator {
		width, skips := n.Int("width", 0), n.Int("max_skip_count", 0)
		if skips < 0 {
			n.Failf("max_skip_count is %d", skips)
		}
		return Operator{
			Types: []tensor.Type{tensor.Float32},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				x := in[0].Shape
				if len(x) < 1 || len(x) > 2 {
					return nil, fmt.Errorf("its input has shape %v, expected 1 or 2 axes", x)
				}
				if in[1].Shape.Differs(in[2].Shape) {
					return nil, fmt.Errorf("it has edges of shape %v, and columns of shape %v", in[1].Shape, in[2].Shape)
				}
				return one(append(slices.Clone(x[:len(x)-1]), graph.Fixed(width)))
			},
			Run: func(c *kernel.Context) error {
				ints, y := tensor.Elements[int64], tensor.Elements[float32](c.Outputs[0])
				x, edges, columns := ints(c.Inputs[0]), ints(c.Inputs[1]), ints(c.Inputs[2])
				rows := len(y) / width
				length := len(x) / rows
				c.Spend(len(x), min(skips, length))
				inBlocks(c, rows, width/8+32*length, func(first, end int) {
					for row := first; row < end; row++ {
						tokens, counts := x[row*length:][:length], y[row*width:][:width]
						clear(counts)
						for skip := 0; skip <= min(skips, length) && !c.Stopped(); skip++ {
							countSpaced(counts, tokens, edges, columns, skip+1)
						}
					}
				})
				return nil
			},
		}
	},
}

// countSpaced counts the n-grams whose tokens are step apart. A single token counts at step 1 alone.
func countSpaced(counts []float32, tokens, edges, columns []int64, step int) {
	for start := range tokens {
		for at, node := start, 0; at < len(tokens); at += step {
			edge, found := slices.BinarySearch(edges, GramEdge(node, tokens[at]))
			if !found {
				break
			}
			if column := columns[edge]; column >= 0 && column < int64(len(counts)) && (step == 1 || at > start) {
				counts[column]++
			}
			node = edge + 1
		}
	}
}
