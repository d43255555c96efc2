package split

import (
	"iter"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// everyCut yields the starts of each way to cut so many nodes into stretches.
func everyCut(nodes, stages int) iter.Seq[[]int] {
	return func(yield func([]int) bool) {
		for set := 1; set < 1<<nodes; set += 2 {
			var starts []int
			for i := range nodes {
				if set>>i&1 == 1 {
					starts = append(starts, i)
				}
			}
			if len(starts) == stages && !yield(starts) {
				return
			}
		}
	}
}

// weigh returns what the heaviest stretch bears, and what crosses the cuts.
func (l line) weigh(starts []int) (heaviest int64, p price) {
	for i, end := range append(slices.Clone(starts[1:]), len(l.burdens)) {
		var borne int64
		for _, b := range slices.Compact(slices.Sorted(slices.Values(slices.Concat(l.burdens[starts[i]:end]...)))) {
			borne += l.sizes[b]
		}
		heaviest, p = max(heaviest, borne), p.plus(l.gaps[end], 1)
	}
	return heaviest, p
}

// lineOf returns a line of nodes that share nothing, and between which nothing crosses.
func lineOf(sizes ...int64) line {
	l := line{sizes: sizes, gaps: make([]price, len(sizes)+1)}
	for i := range sizes {
		l.burdens = append(l.burdens, []int{i})
	}
	return l
}

func TestNoNearlyBalancedCutsCrossFewerBytes(t *testing.T) {
	exact := 0
	for seed := range uint64(600) {
		r := rand.New(rand.NewPCG(seed, 0))
		nodes := 2 + r.IntN(10)
		l, stages := lineOf(make([]int64, nodes)...), 1+r.IntN(min(nodes, 4))
		for i := range nodes {
			l.sizes[i], l.gaps[i][sentBytes] = 1+r.Int64N([]int64{20, 1000, 1000}[r.IntN(3)]), int64(min(i, 1)*r.IntN(9))
			if shared := r.IntN(4 * nodes); shared < i {
				l.burdens[i] = append(l.burdens[i], shared)
			}
		}
		got := cut([]line{l}, stages)
		heaviest, p := l.weigh(got.starts)
		require.Equal(t, p, got.price, "seed %d", seed)

		lightest := int64(math.MaxInt64)
		for starts := range everyCut(nodes, stages) {
			other, _ := l.weigh(starts)
			lightest = min(lightest, other)
		}
		require.LessOrEqual(t, float64(heaviest), 1.04*float64(lightest), "seed %d", seed)
		if float64(slices.Max(l.sizes)) > 0.9*float64(lightest) {
			continue // It fills a stage, and the others are held to a tighter balance.
		}
		exact++
		for starts := range everyCut(nodes, stages) {
			if other, q := l.weigh(starts); float64(other) <= 1.04*float64(lightest) {
				require.False(t, q.less(p) || q == p && other < heaviest, "seed %d: %v is better than %v", seed, starts, got.starts)
			}
		}
	}
	assert.Greater(t, exact, 300)
}

func TestANodeBeyondItsShareFillsAStage(t *testing.T) {
	for name, c := range map[string]struct {
		line line
		want []int
	}{
		"and the others are balanced":       {lineOf(900, 100, 100, 100, 100), []int{0, 1, 3}},
		"and is given no more than it must": {lineOf(200, 1000, 250, 250, 250), []int{0, 1, 2}},
	} {
		assert.Equal(t, c.want, cut([]line{c.line}, 3).starts, name)
	}
}

func TestANodeThatFillsAStageHasTheSlackOfItsOwnSize(t *testing.T) {
	for kind, next := range map[int]int64{untypedValues: 400, fusedBytes: 70, sentBytes: 30} {
		l := lineOf(1000, next, 1, 1, 1)
		l.gaps[1][kind] = 1
		assert.Greater(t, cut([]line{l}, 2).starts[1], 1, "kind %d", kind)
	}
}

func TestEachKindOfPriceIsWorthSomeImbalance(t *testing.T) {
	for kind, worth := range map[int]int64{untypedValues: 500, fusedBytes: 80, sentBytes: 40} {
		// The even cut is after the third node, and only that has a price.
		for moved, want := range map[int64]int{worth - 1: 2, worth + 130: 3} {
			l := lineOf(200, 800-moved, moved, 640, 360)
			l.gaps[3][kind] = 1
			assert.Equal(t, []int{0, want}, cut([]line{l}, 2).starts, "kind %d, %d in 1000", kind, moved)
		}
	}
}
