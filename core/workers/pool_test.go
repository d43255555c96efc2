package workers_test

import (
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/workers"
)

type body func(worker, i int)

func (b body) Do(worker, i int) { b(worker, i) }

func newPool(t *testing.T, size int) *workers.Pool {
	t.Helper()
	pool := workers.New(size)
	t.Cleanup(pool.Close)
	return pool
}

func TestEveryIterationRunsOnceForEveryCaller(t *testing.T) {
	pool := newPool(t, 3)
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			for round := range 2000 {
				counts, busy := make([]int, round%9), make([]atomic.Bool, pool.Size())
				pool.For(len(counts), body(func(worker, i int) {
					assert.False(t, busy[worker].Swap(true), "two iterations ran as one worker")
					counts[i]++
					busy[worker].Store(false)
				}))
				for _, count := range counts {
					assert.Equal(t, 1, count)
				}
			}
		})
	}
	callers.Wait()
}

// meet runs a loop whose iterations each wait for all the others, so that every worker takes one.
func meet(pool *workers.Pool, then func(worker int)) {
	var arrived sync.WaitGroup
	arrived.Add(pool.Size())
	pool.For(pool.Size(), body(func(worker, _ int) {
		arrived.Done()
		arrived.Wait()
		then(worker)
	}))
}

func TestParkedWorkersWake(t *testing.T) {
	pool := newPool(t, 4)
	var sum atomic.Int64
	for range 3 {
		time.Sleep(5 * time.Millisecond)
		meet(pool, func(worker int) { sum.Add(int64(worker)) })
	}
	assert.EqualValues(t, 3*(0+1+2+3), sum.Load())
}

func TestAnIdleCallerLeavesAnothersLoopOnceItIsWoken(t *testing.T) {
	pool := newPool(t, 2)
	started, release := make(chan struct{}, 100), make(chan struct{})
	var other sync.WaitGroup
	var byGuest atomic.Int32
	other.Go(func() {
		pool.For(100, body(func(worker, _ int) {
			if worker == pool.Seats()-1 {
				byGuest.Add(1)
				pool.Wake()
				return
			}
			started <- struct{}{}
			<-release
		}))
	})
	<-started
	<-started
	pool.Idle(pool.Mark())
	close(release)
	other.Wait()
	assert.EqualValues(t, 1, byGuest.Load())
}

func TestAPanicOnAWorkerReachesTheCallerAndSparesThePool(t *testing.T) {
	pool := newPool(t, 2)
	assert.PanicsWithValue(t, "fault", func() {
		meet(pool, func(worker int) {
			if worker == 1 {
				panic("fault")
			}
		})
	})
	assert.NotPanics(t, func() { meet(pool, func(int) {}) })
}
