package split

import (
	"math"
	"slices"
	"sort"
)

// How much heavier than it must be the heaviest stage may become.
const (
	slackForFusions = 0.12
	slackForBytes   = 0.04
)

// line is a row of nodes, which is to be cut into stretches.
type line struct {
	burdens [][]int // of each node, as positions in sizes; a stretch bears each once
	sizes   []int64
	gaps    []gap // before each node, and after the last
}

// gap is what crosses a cut, or several.
type gap struct {
	barred  int // values that no port can declare
	fusions int // values that the whole model never writes
	bytes   int64
}

func (g *gap) add(h gap, sign int) {
	g.barred, g.fusions, g.bytes = g.barred+sign*h.barred, g.fusions+sign*h.fusions, g.bytes+int64(sign)*h.bytes
}

func (g gap) less(h gap) bool {
	return g.fusions < h.fusions || g.fusions == h.fusions && g.bytes < h.bytes
}

// score is how good some cuts are. That of none is zero.
type score struct {
	heaviest int64
	gap
}

// beats reports whether cuts are clearly better than others.
func (s score) beats(t score) bool {
	if s.heaviest == 0 || t.heaviest == 0 {
		return s.heaviest != 0
	}
	return widened(s.heaviest, slackForFusions) < t.heaviest || s.heaviest <= widened(t.heaviest, slackForBytes) && s.less(t.gap)
}

func widened(limit int64, slack float64) int64 { return limit + int64(slack*float64(limit)) }

// cut returns where each stretch starts, or nil if too many gaps are barred. Of the cuts that are
// nearly the best balanced, it takes those through the fewest fusions, then those across the fewest
// bytes, and then the best balanced.
func (l line) cut(stages int) ([]int, score) {
	total := l.level(stages)
	// lowest returns the least limit up to another at which the cheapest cuts are good enough.
	lowest := func(most int64, enough func(gap) bool) int64 {
		return int64(sort.Search(int(most), func(limit int) bool {
			starts, price := l.cheapest(stages, int64(limit))
			return starts != nil && enough(price)
		}))
	}
	best := lowest(total, func(gap) bool { return true })
	starts, price := l.cheapest(stages, widened(best, slackForFusions))
	if starts == nil {
		return nil, score{}
	}
	limit := lowest(widened(best, slackForFusions), func(g gap) bool { return g.fusions <= price.fusions })
	limit = min(widened(limit, slackForBytes), widened(best, slackForFusions))
	_, price = l.cheapest(stages, limit)
	limit = lowest(limit, func(g gap) bool { return !price.less(g) })
	starts, price = l.cheapest(stages, limit)
	return starts, score{limit, price}
}

// level cuts down each burden that is more than a stage's share to that share, and returns the sum
// of all. Such a burden then fills its stage, and the other stages are balanced among themselves.
func (l line) level(stages int) (total int64) {
	for _, size := range l.sizes {
		total += size
	}
	rest, share := total, int64(math.MaxInt64)
	for _, size := range slices.Backward(slices.Sorted(slices.Values(l.sizes))) {
		if stages == 1 || size <= rest/int64(stages) {
			break
		}
		rest, stages = rest-size, stages-1
		share = max(rest/int64(stages), 1)
	}
	for i, size := range l.sizes {
		l.sizes[i] = min(size, share)
	}
	return total
}

// earliest returns for each end of a stretch the first start at which it bears no more than a limit.
func (l line) earliest(limit int64) []int {
	starts, bearers := make([]int, len(l.gaps)), make([]int, len(l.sizes))
	start, borne := 0, int64(0)
	for i, burdens := range l.burdens {
		for _, b := range burdens {
			if bearers[b]++; bearers[b] == 1 {
				borne += l.sizes[b]
			}
		}
		for ; borne > limit; start++ {
			for _, b := range l.burdens[start] {
				if bearers[b]--; bearers[b] == 0 {
					borne -= l.sizes[b]
				}
			}
		}
		starts[i+1] = start
	}
	return starts
}

// cheapest returns the starts of the stretches that bear no more than a limit each and have the
// least between them, or nil if there are none.
func (l line) cheapest(stages int, limit int64) ([]int, gap) {
	// way is the cheapest one to cut the nodes before its end into some number of stretches.
	type way struct {
		end    int
		price  gap
		before *way
	}
	earliest, ways := l.earliest(limit), []*way{{}}
	for range stages {
		var longer, window []*way // The ways in the window rise both in their ends and in their prices.
		for end := ways[0].end + 1; end < len(l.gaps) && len(ways)+len(window) > 0; end++ {
			for ; len(ways) > 0 && ways[0].end < end; ways = ways[1:] {
				for len(window) > 0 && !window[len(window)-1].price.less(ways[0].price) {
					window = window[:len(window)-1]
				}
				window = append(window, ways[0])
			}
			for len(window) > 0 && window[0].end < earliest[end] {
				window = window[1:]
			}
			if len(window) > 0 && l.gaps[end].barred == 0 {
				next := &way{end, window[0].price, window[0]}
				next.price.add(l.gaps[end], 1)
				longer = append(longer, next)
			}
		}
		if ways = longer; ways == nil {
			return nil, gap{}
		}
	}
	last := ways[len(ways)-1]
	if last.end != len(l.burdens) {
		return nil, gap{}
	}
	var starts []int
	for w := last.before; w != nil; w = w.before {
		starts = append(starts, w.end)
	}
	slices.Reverse(starts)
	return starts, last.price
}
