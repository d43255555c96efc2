package main

// #include "exports.h"
import "C"

import (
	"slices"
	"sync"
	"unsafe"
)

type queue struct {
	counted
	session  handle // borrowed by each job, so that an idle queue keeps no release waiting
	capacity C.size_t

	mu              sync.Mutex
	changed         sync.Cond
	jobs            []*job // pushed and not popped, the oldest first
	ended, released bool
}

func (*queue) kind() string { return "queue" }

func (q *queue) interrupt() {
	q.change(func() {
		q.released = true
		for _, j := range q.jobs {
			j.cancel()
		}
	})
}

func (q *queue) free() {
	for _, j := range q.jobs {
		<-j.ended
		j.discard()
	}
}

// change wakes the threads that wait, after a change to what they wait for.
func (q *queue) change(how func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	how()
	q.changed.Broadcast()
}

// push makes its job only once there is room: until then it must keep no release waiting.
func (q *queue) push(makeJob func() (*job, error)) error {
	q.mu.Lock()
	defer q.mu.Unlock()
	for C.size_t(len(q.jobs)) == q.capacity && !q.ended && !q.released {
		q.changed.Wait()
	}
	switch {
	case q.released:
		return released(q)
	case q.ended:
		return invalid("the queue was ended, and takes no more runs")
	}
	j, err := makeJob()
	if err != nil {
		return err
	}
	before := q.lastWith(j.state)
	q.jobs = append(q.jobs, j)
	q.changed.Broadcast()
	go func() {
		if before != nil {
			<-before.ended
		}
		j.perform()
		q.change(func() {})
	}()
	return nil
}

// lastWith returns the newest job that has a state, or nil.
func (q *queue) lastWith(st *state) *job {
	if st == nil {
		return nil
	}
	for _, j := range slices.Backward(q.jobs) {
		if j.state == st {
			return j
		}
	}
	return nil
}

// pop takes the oldest job once it has ended. At the end of the queue it returns nil.
func (q *queue) pop(outputCount int) (*job, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for ; !q.released; q.changed.Wait() {
		if len(q.jobs) == 0 {
			if q.ended {
				return nil, nil
			}
			continue
		}
		oldest := q.jobs[0]
		if len(oldest.outputs) != outputCount {
			return nil, invalid("output_count is %d, expected %d, as the oldest run was pushed with",
				outputCount, len(oldest.outputs))
		}
		if oldest.hasEnded() {
			q.jobs[0], q.jobs = nil, q.jobs[1:]
			q.changed.Broadcast()
			return oldest, nil
		}
	}
	return nil, released(q)
}

//export core_queue_create
func core_queue_create(h *C.plait_session, capacity C.size_t, out **C.plait_queue) *C.plait_status {
	return callOn(handleOf(h), func(*session) error {
		return create(unsafe.Pointer(out), func() (*queue, error) {
			if capacity == 0 {
				return nil, invalid("the argument capacity is 0, expected at least 1")
			}
			q := &queue{session: handleOf(h), capacity: capacity}
			q.changed.L = &q.mu
			return q, nil
		})
	})
}

//export core_queue_push
func core_queue_push(h *C.plait_queue, runOptions *C.const_run_options,
	inputNames *C.const_name, inputs *C.const_value_handle, inputCount C.size_t,
	outputNames *C.const_name, outputs *C.const_value_handle, outputCount C.size_t,
) *C.plait_status {
	return callOn(handleOf(h), func(q *queue) error {
		a := arguments{q.session, handleOf(runOptions), inputNames, outputNames, inputs, inputCount}
		return q.push(func() (*job, error) { return newJob(&a, outputs, outputCount) })
	})
}

//export core_queue_end
func core_queue_end(h *C.plait_queue) *C.plait_status {
	return callOn(handleOf(h), func(q *queue) error {
		q.change(func() { q.ended = true })
		return nil
	})
}

//export core_queue_pop
func core_queue_pop(h *C.plait_queue, outputValues **C.plait_value, outputCount C.size_t,
	popped *C.bool,
) *C.plait_status {
	return call(func() error {
		if popped == nil {
			return null("popped")
		}
		*popped = false
		outputs, err := array[handle]("outputs", unsafe.Pointer(outputValues), outputCount, maxValues)
		if err != nil {
			return err
		}
		q, err := acquire[*queue](handleOf(h))
		if err != nil {
			return err
		}
		defer q.done()
		j, err := q.pop(len(outputs))
		if j == nil {
			return err
		}
		*popped = true
		if j.err == nil {
			j.deliver(j.outputs)
			copy(outputs, j.outputs)
		}
		return j.err
	})
}

//export core_queue_release
func core_queue_release(h *C.plait_queue) { release[*queue](handleOf(h)) }
