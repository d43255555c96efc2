package ops

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(forest) }

// forest is the one form of all tree ensembles. It gives each row of X a score for each target.
//
// A node asks whether a feature lies within its two bounds, which NaN never does. Its links are that
// feature, the child for "no" and the child for "yes". A root or a child is the index of a node, or
// for a leaf the complement of the index of its first vote. A vote is a target, and whether the next
// vote is of the same leaf. The expansions refuse cycles and wrong indices with better messages, but
// a file may hold this operator too.
var forest = Op{
	Name: "plait.Forest", Since: 1, T: Floats,
	Inputs: []Input{
		{Name: "X"}, {Name: "roots", Types: 1 << tensor.Int32},
		{Name: "links", Types: 1 << tensor.Int32}, {Name: "bounds"},
		{Name: "votes", Types: 1 << tensor.Int32}, {Name: "weights"},
	},
	Build: func(n *Node) Operator {
		features, targets := n.Int("features", 0), n.Int("targets", 1)
		aggregate := n.Choice("aggregate", "SUM", "MIN", "MAX")
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				x, links, votes := in[0].Shape, in[2].Shape, in[4].Shape
				if len(x) != 2 || !isTable(links, 3) || !isTable(votes, 2) ||
					in[3].Shape.Differs(graph.Shape{links[0], graph.Fixed(2)}) || in[5].Shape.Differs(votes[:1]) {
					return nil, errDamagedForest
				}
				if columns, known := x[1].Value(); known && columns < features {
					return nil, fmt.Errorf("the trees read %d features, and the input has %d", features, columns)
				}
				return one(graph.Shape{x[0], graph.Fixed(targets)})
			},
			Run: byFloat(n.T, runForest[float32], runForest[float64])(aggregate),
		}
	},
}

var errDamagedForest = errors.New("its tables do not describe trees")

// isTable reports whether a shape may be that of a matrix with so many columns.
func isTable(shape graph.Shape, columns int) bool {
	return len(shape) == 2 && !shape[1].Differs(graph.Fixed(columns))
}

// Walks that advance side by side overlap their misses of the cache, and need no branch that could
// be mispredicted. A tile has many rows and few trees if it can, so that those stay in the cache.
const (
	forestRows  = 64
	forestWalks = 1 << 8
)

type trees[T tensor.Float] struct {
	roots     []int32
	links     [][3]int32
	bounds    [][2]T
	votes     [][2]int32
	weights   []T
	aggregate string
}

// recordsOf returns the rows of a matrix as arrays, without a copy.
func recordsOf[R any](t *tensor.Tensor) []R {
	return unsafe.Slice((*R)(unsafe.Pointer(unsafe.SliceData(t.Data))), t.Shape[0])
}

func runForest[T tensor.Float](aggregate string) Run {
	return func(c *kernel.Context) error {
		in := c.Inputs
		f := trees[T]{
			tensor.Elements[int32](in[1]), recordsOf[[3]int32](in[2]), recordsOf[[2]T](in[3]),
			recordsOf[[2]int32](in[4]), tensor.Elements[T](in[5]), aggregate,
		}
		x, y := tensor.Elements[T](in[0]), tensor.Elements[T](c.Outputs[0])
		rows, features, targets := in[0].Shape[0], in[0].Shape[1], c.Outputs[0].Shape[1]
		var damaged atomic.Bool
		inBlocks(c, (rows+forestRows-1)/forestRows, forestRows*len(f.roots), func(first, end int) {
			for row := first * forestRows; row < min(rows, end*forestRows); row += forestRows {
				count := min(forestRows, rows-row)
				if !f.score(c, y[row*targets:][:count*targets], x[row*features:][:count*features], count) {
					damaged.Store(true)
				}
			}
		})
		if damaged.Load() {
			return errDamagedForest
		}
		return nil
	}
}

// score fills y for some rows. Each takes its votes in the order of the trees, whatever the tile.
func (f *trees[T]) score(c *kernel.Context, y, x []T, rows int) (ok bool) {
	clear(y)
	if f.aggregate != "SUM" {
		for i := range y {
			y[i] = T(math.NaN())
		}
	}
	var walks treeWalks
	for roots := range slices.Chunk(f.roots, forestWalks/rows) {
		if c.Stopped() {
			return true
		}
		if !f.descend(&walks, roots, x, rows) || !f.collect(y, walks.at[:len(roots)*rows], rows) {
			return false
		}
	}
	for i, score := range y {
		if score != score && f.aggregate != "SUM" { // The target got no vote.
			y[i] = 0
		}
	}
	return true
}

// treeWalks has a walk for each row and tree of a tile, row by row.
type treeWalks struct {
	at    [forestWalks]int32 // a node, and in the end a leaf
	row   [forestWalks]int   // where the features start
	going [forestWalks]uint8 // the walks that are at no leaf
}

// descend takes each row to its leaf of each tree.
func (f *trees[T]) descend(walks *treeWalks, roots []int32, x []T, rows int) (ok bool) {
	going, features, w := 0, len(x)/rows, uint8(0)
	for row := range rows {
		for _, root := range roots {
			walks.at[w], walks.row[w], walks.going[uint8(going)] = root, row*features, w
			going, w = going+int(oneIf(root >= 0)), w+1
		}
	}
	for depth := 0; going > 0; depth++ {
		if going = stepDown(walks, going, f.links, f.bounds, x); going < 0 || depth > len(f.links) {
			return false
		}
	}
	return true
}

// stepDown advances the n walks that are going. It returns how many go on, or -1 for an index out of range.
func stepDown[T tensor.Float](walks *treeWalks, n int, links [][3]int32, bounds [][2]T, x []T) int {
	going, bounds := uint(0), bounds[:len(links)]
	for _, w := range walks.going[:n] {
		node := uint(uint32(walks.at[w]))
		if node >= uint(len(links)) {
			return -1
		}
		link := &links[node]
		feature := uint(walks.row[w] + int(link[0]))
		if feature >= uint(len(x)) {
			return -1
		}
		child := link[1+oneIf(x[feature] >= bounds[node][0])&oneIf(x[feature] <= bounds[node][1])]
		walks.at[w], walks.going[uint8(going)] = child, w
		going += uint(uint32(^child) >> 31)
	}
	return int(going)
}

// oneIf compiles to no branch.
func oneIf(holds bool) uint {
	if holds {
		return 1
	}
	return 0
}

// collect takes the votes of the leaves into the rows of y.
func (f *trees[T]) collect(y []T, leaves []int32, rows int) (ok bool) {
	targets, each := len(y)/rows, len(leaves)/rows
	votes, weights, sums, least := f.votes, f.weights[:len(f.votes)], f.aggregate == "SUM", f.aggregate == "MIN"
	for row := range rows {
		scores := y[row*targets:][:targets]
		for _, leaf := range leaves[row*each:][:each] {
			for v, more := uint(^leaf), true; more; v++ {
				if v >= uint(len(votes)) || uint(votes[v][0]) >= uint(len(scores)) {
					return false
				}
				switch score, weight := &scores[votes[v][0]], weights[v]; {
				case sums:
					*score += weight
				case *score != *score, least && weight < *score, !least && weight > *score:
					*score = weight
				}
				more = votes[v][1] != 0
			}
		}
	}
	return true
}
