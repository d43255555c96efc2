package split

import (
	"slices"
	"sort"
)

// price is what crosses a cut, or several. Each kind counts for more than all those after it.
type price [len(slacks)]int64

const (
	untypedValues = iota // which no port can declare
	fusedBytes           // of values that the whole model never writes, or knows more of
	sentBytes
)

// slacks has how much heavier the heaviest stage may become, for less of each kind.
var slacks = [...]float64{untypedValues: 0.5, fusedBytes: 0.08, sentBytes: 0.04}

func (p price) plus(q price, times int64) price {
	for kind := range p {
		p[kind] += times * q[kind]
	}
	return p
}

func (p price) less(q price) bool { return slices.Compare(p[:], q[:]) < 0 }

// line is a row of nodes, which is to be cut into stretches.
type line struct {
	burdens [][]int // of each node, as positions in sizes; a stretch bears each once
	sizes   []int64
	gaps    []price // before each node, and after the last
}

// cuts is a way to cut one of several lines.
type cuts struct {
	line   int
	starts []int // of the stretches
	price  price
}

// cut takes lines of the same nodes, at least one for each stage. Of the cuts that are nearly the best
// balanced it returns the cheapest, and of those the best balanced.
func cut(lines []line, stages int) cuts {
	cheapest := func(limit int64) (best cuts) {
		for i, l := range lines {
			if starts, p := l.cheapest(stages, limit); starts != nil && (best.starts == nil || p.less(best.price)) {
				best = cuts{i, starts, p}
			}
		}
		return best
	}
	var limit, largest int64
	for _, size := range lines[0].sizes {
		limit, largest = limit+size, max(largest, size)
	}
	// tighten lowers the limit as far as that does not raise the first kinds of the price.
	tighten := func(kinds int) {
		goal := cheapest(limit).price
		limit = int64(sort.Search(int(limit), func(lower int) bool {
			if int64(lower) <= largest/10 { // Two burdens that each fill a stretch would fit in one.
				return false
			}
			c := cheapest(int64(lower))
			return c.starts != nil && slices.Equal(c.price[:kinds], goal[:kinds])
		}))
	}
	tighten(0)
	for kind, slack := range slacks {
		if kind != sentBytes { // Those alone are not worth the balance among the lighter stages.
			limit = max(limit, largest)
		}
		limit += share(limit, slack)
		tighten(kind + 1)
	}
	return cheapest(limit)
}

func share(size int64, fraction float64) int64 { return int64(fraction * float64(size)) }

// earliest returns for each end of a stretch the first start at which it bears no more than a limit.
//
// A burden that alone is beyond the limit only fills its stretch, but for the least slack. So the
// limit can fall below a large embedding, and the other stages are balanced among themselves.
func (l line) earliest(limit int64) []int {
	size := func(b int) int64 { return min(l.sizes[b], limit-share(l.sizes[b], slacks[sentBytes])) }
	starts, bearers := make([]int, len(l.gaps)), make([]int, len(l.sizes))
	start, borne := 0, int64(0)
	for i, burdens := range l.burdens {
		for _, b := range burdens {
			if bearers[b]++; bearers[b] == 1 {
				borne += size(b)
			}
		}
		for ; borne > limit; start++ {
			for _, b := range l.burdens[start] {
				if bearers[b]--; bearers[b] == 0 {
					borne -= size(b)
				}
			}
		}
		starts[i+1] = start
	}
	return starts
}

// way is the cheapest one to cut the nodes before its end into some number of stretches.
type way struct {
	end    int
	price  price
	before *way
}

// cheapest returns the starts of the stretches that bear no more than a limit each and have the
// least between them, or nil if there are none.
func (l line) cheapest(stages int, limit int64) ([]int, price) {
	// A stretch that started before this would leave too much for itself and the later ones.
	earliest, starts := l.earliest(limit), make([]int, stages+1)
	starts[stages] = len(l.burdens)
	for i := stages; i > 0; i-- {
		starts[i-1] = earliest[starts[i]]
	}
	if starts[0] > 0 {
		return nil, price{}
	}
	ways := []way{{}}
	for _, least := range starts[1:] {
		ways = l.extend(ways, least, earliest)
	}
	for i, w := stages-1, ways[0].before; w != nil; i, w = i-1, w.before {
		starts[i] = w.end
	}
	return starts[:stages], ways[0].price
}

// extend returns the ways that have one more stretch, to each end from the least on.
func (l line) extend(ways []way, least int, earliest []int) (longer []way) {
	var window []*way // They rise both in their ends and in their prices.
	for end := max(least, ways[0].end+1); end < len(l.gaps); end++ {
		for ; len(ways) > 0 && ways[0].end < end; ways = ways[1:] {
			for len(window) > 0 && !window[len(window)-1].price.less(ways[0].price) {
				window = window[:len(window)-1]
			}
			window = append(window, &ways[0])
		}
		for len(window) > 0 && window[0].end < earliest[end] {
			window = window[1:]
		}
		if len(window) == 0 {
			break
		}
		longer = append(longer, way{end, window[0].price.plus(l.gaps[end], 1), window[0]})
	}
	return longer
}
