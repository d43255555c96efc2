package executor

import "math/bits"

// readyQueue holds the segments that may run, and gives the lowest first.
type readyQueue struct {
	words []uint64 // a bit for each segment
	first int      // no word before this one has a bit set
}

func newReadyQueue(segments int) readyQueue {
	return readyQueue{words: make([]uint64, (segments+63)/64)}
}

func (q *readyQueue) reset() { clear(q.words) }

func (q *readyQueue) push(segment int) {
	q.words[segment/64] |= 1 << (segment % 64)
	q.first = min(q.first, segment/64)
}

func (q *readyQueue) pop() (segment int, ok bool) {
	for ; q.first < len(q.words); q.first++ {
		if word := q.words[q.first]; word != 0 {
			q.words[q.first] = word & (word - 1)
			return q.first*64 + bits.TrailingZeros64(word), true
		}
	}
	return 0, false
}
