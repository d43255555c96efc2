package simcuda_test

import (
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestACopyUsesHostMemoryWhenItRuns(t *testing.T) {
	c := open(t)
	memory, from, to, stream := c.memory(), c.word(1), c.word(0), c.stream()
	c.up(memory, from, stream)
	c.down(to, memory, stream)
	*from = 2
	assert.Zero(t, *to)
	c.must("cuStreamSynchronize", stream)
	assert.Equal(t, uint32(2), *to)
}

func TestAWaitRunsOnlyWhatItMust(t *testing.T) {
	c := open(t)
	word, a, b := c.word(1), c.stream(), c.stream()
	c.up(c.memory(), word, a)
	event := c.record(a)
	c.up(c.memory(), word, a)
	c.up(c.memory(), word, b)
	c.must("cuEventSynchronize", event)
	assert.Equal(t, 2, c.Counts().Pending)
}

func TestPollingEndsInTheEnd(t *testing.T) {
	c := open(t)
	for range 5 {
		c.up(c.memory(), c.word(1), 0)
	}
	event, polls := c.record(0), 1
	for c.call("cuEventQuery", event) == notReady {
		polls++
	}
	assert.GreaterOrEqual(t, polls, 5)
	assert.Zero(t, c.Counts().Pending)
}

func TestThePerThreadStreamFollowsTheLegacyOneAndOthersDoNot(t *testing.T) {
	const perThread = 2
	c := open(t)
	memory := c.memory()
	c.up(memory, c.word(1), 0)
	assert.Equal(t, poison, c.read(memory, c.stream()))
	assert.Equal(t, uint32(1), c.read(memory, perThread))
}

func TestTheSeedsExposeAMissingWait(t *testing.T) {
	for dropped, want := range []map[uint32]bool{{1: true}, {1: true, poison: true}} {
		c, seen := open(t), map[uint32]bool{}
		for seed := range 8 {
			c.SetSeed(seed)
			memory, from, to, producer, consumer := c.memory(), c.word(1), c.word(0), c.stream(), c.stream()
			c.up(memory, from, producer)
			c.DropWait(dropped)
			c.follow(consumer, producer)
			c.down(to, memory, consumer)
			c.follow(producer, consumer)
			c.must("cuStreamSynchronize", producer)
			seen[*to] = true
		}
		assert.Equal(t, want, seen)
	}
}

func TestAHoldBlocksAWaitUntilItIsReleased(t *testing.T) {
	c := open(t)
	c.Hold()
	c.up(c.memory(), c.word(1), 0)
	event := c.record(0)
	result := make(chan int)
	go func() { result <- c.beside(func() int { return c.call("cuEventSynchronize", event) }) }()
	assert.Eventually(t, func() bool { return c.Counts().Blocked == 1 }, time.Minute, time.Millisecond)
	assert.Equal(t, notReady, c.call("cuEventQuery", event))
	c.Release()
	assert.Equal(t, success, <-result)
	assert.Zero(t, c.Counts().Pending)
}

func TestThreadsWorkSideBySide(t *testing.T) {
	c := open(t)
	c.SetSeed(3)
	var threads sync.WaitGroup
	for thread := range uint32(8) {
		threads.Go(func() {
			c.beside(func() int {
				memory, stream := c.memory(), c.stream()
				for i := range uint32(50) {
					c.up(memory, c.word(100*thread+i), stream)
					assert.Equal(t, 100*thread+i, c.read(memory, stream))
				}
				return success
			})
		})
	}
	threads.Wait()
}
