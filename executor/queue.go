package executor

import "time"

// readyQueue is a binary heap of the tasks that may run, with the highest rank on top.
// It is written out because container/heap allocates for each push.
type readyQueue struct{ heap []ranked }

type ranked struct {
	task
	rank time.Duration
}

func (q *readyQueue) size() int { return len(q.heap) }

func (q *readyQueue) reset() { q.heap = q.heap[:0] }

func (q *readyQueue) push(t task, rank time.Duration) {
	at := len(q.heap)
	q.heap = append(q.heap, ranked{})
	for ; at > 0 && q.heap[(at-1)/2].rank < rank; at = (at - 1) / 2 {
		q.heap[at] = q.heap[(at-1)/2]
	}
	q.heap[at] = ranked{t, rank}
}

func (q *readyQueue) pop() task {
	top, last := q.heap[0], len(q.heap)-1
	moved, at := q.heap[last], 0
	for child := 1; child < last; at, child = child, 2*child+1 {
		if child+1 < last && q.heap[child+1].rank > q.heap[child].rank {
			child++
		}
		if q.heap[child].rank <= moved.rank {
			break
		}
		q.heap[at] = q.heap[child]
	}
	q.heap[at] = moved
	q.heap = q.heap[:last]
	return top.task
}
