package expand

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(Op{Name: "TfIdfVectorizer", Since: 9, Required: 1, Expand: tfIdfVectorizer}) }

// gram is an n-gram of the pool: the tokens that are not yet in the trie, and the node of the others.
type gram struct {
	rest   []int64
	node   int
	column int64
}

// tfIdfVectorizer takes the weights to be in the order of the output's columns, as ONNX's reference
// and ONNX Runtime do. The standard's text has them in that of the pool.
func tfIdfVectorizer(n *Node) []*graph.Value {
	n.Require("mode", "min_gram_length", "max_gram_length", "max_skip_count", "ngram_counts", "ngram_indexes")
	pool, columns := ops.ReadList(n.AttrReader, "pool_int64s", "pool_strings"), int64List(n, "ngram_indexes")
	if len(columns) == 0 || slices.Min(columns) < 0 || slices.Max(columns) >= math.MaxInt32 {
		return refuse(n, errors.New("ngram_indexes must list columns of the output"))
	}
	vocabulary, _ := ops.SortKeys(pool)
	grams, err := readGrams(n, ops.PlacesAmong(pool, vocabulary), columns)
	if err != nil {
		return refuse(n, err)
	}
	edges, ends := gramTrie(grams)
	attrs := graph.Attrs{"width": slices.Max(columns) + 1, "max_skip_count": int64(n.Int("max_skip_count", 0))}
	y := n.Add("plait.CountGrams", attrs, findAmong(n, n.Inputs[0], vocabulary, nil),
		graph.Constant(tensor.Vector(edges...)), graph.Constant(tensor.Vector(ends...)))

	mode, weights := n.Choice("mode", "TF", "IDF", "TFIDF"), n.Floats("weights")
	if mode == "IDF" {
		y = n.Add("Min", nil, y, n.Number(y, 1))
	}
	if mode == "TF" || len(weights) == 0 {
		return only(y)
	}
	width := int(slices.Max(columns)) + 1
	if len(weights) < width {
		return refuse(n, fmt.Errorf("it has %d weights for %d columns", len(weights), width))
	}
	return only(n.Add("Mul", nil, y, graph.Constant(tensor.Vector(weights[:width]...))))
}

// readGrams returns the n-grams of the pool that have a length that is counted.
func readGrams(n *Node, pool, columns []int64) (grams []gram, err error) {
	shortest, longest := n.Int("min_gram_length", 1), n.Int("max_gram_length", 1)
	if shortest < 1 || longest < shortest {
		return nil, fmt.Errorf("it counts n-grams of %d to %d tokens", shortest, longest)
	}
	starts := append(n.Ints("ngram_counts"), len(pool))
	if starts[0] < 0 || !slices.IsSorted(starts) {
		return nil, fmt.Errorf("ngram_counts must rise from 0 to at most %d, the size of the pool", len(pool))
	}
	for length := 1; length < len(starts); length++ {
		for tokens := range slices.Chunk(pool[starts[length-1]:starts[length]], length) {
			if len(tokens) < length || len(columns) == 0 {
				return nil, fmt.Errorf("its pool does not hold whole %d-grams, each with an entry in ngram_indexes", length)
			}
			if length >= shortest && length <= longest {
				grams = append(grams, gram{rest: tokens, column: columns[0]})
			}
			columns = columns[1:]
		}
	}
	return grams, nil
}

// gramTrie returns the tables of plait.CountGrams. Level by level, the edges come in ascending order.
func gramTrie(grams []gram) (edges, ends []int64) {
	next := func(g gram) int64 { return ops.GramEdge(g.node, g.rest[0]) }
	for len(grams) > 0 {
		slices.SortFunc(grams, func(a, b gram) int { return cmp.Or(cmp.Compare(next(a), next(b)), cmp.Compare(a.column, b.column)) })
		longer := grams[:0]
		for _, g := range grams {
			if len(edges) == 0 || edges[len(edges)-1] != next(g) {
				edges, ends = append(edges, next(g)), append(ends, -1)
			}
			if len(g.rest) == 1 {
				ends[len(ends)-1] = g.column
			} else {
				longer = append(longer, gram{g.rest[1:], len(edges), g.column})
			}
		}
		grams = longer
	}
	return edges, ends
}
