package simcuda_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatInvalidatesACapture(t *testing.T) {
	for _, test := range []struct {
		name      string
		result    int
		violation string
		use       func(c client, stream, earlier uintptr) int
	}{
		{"allocating", unsupported, "thread that is capturing", func(c client, _, _ uintptr) int { return c.try("cuMemAlloc_v2", 4) }},
		{"loading", unsupported, "thread that is capturing", func(c client, _, _ uintptr) int {
			_, result := c.load(increment)
			return result
		}},
		{"querying", unsupported, "thread that is capturing", func(c client, _, earlier uintptr) int {
			return c.call("cuEventQuery", earlier)
		}},
		{"synchronizing any stream", unsupported, "thread that is capturing", func(c client, _, _ uintptr) int {
			return c.call("cuStreamSynchronize", 0)
		}},
		{"synchronizing it on another thread", unsupported, "stream is capturing", func(c client, stream, _ uintptr) int {
			return c.beside(func() int { return c.call("cuStreamSynchronize", stream) })
		}},
		{"beginning again", illegalState, "already", func(c client, stream, _ uintptr) int {
			return c.call("cuStreamBeginCapture_v2", stream, 1)
		}},
		{"waiting for an earlier event", isolation, "outside the capture", func(c client, stream, earlier uintptr) int {
			return c.call("cuStreamWaitEvent", stream, earlier, 0)
		}},
		{"another thread's wait for its event", capturedEvent, "another thread", func(c client, stream, _ uintptr) int {
			event := c.record(stream)
			return c.beside(func() int { return c.call("cuStreamWaitEvent", c.stream(), event, 0) })
		}},
		{"ending it on another thread", wrongThread, "another thread", func(c client, stream, _ uintptr) int {
			return c.beside(func() int { return c.endResult(stream) })
		}},
	} {
		t.Run(test.name, func(t *testing.T) {
			c := open(t)
			earlier, stream := c.record(0), c.begin()
			rule{test.name, test.result, test.violation, func(c client) int { return test.use(c, stream, earlier) }}.check(t, c)
			assert.Equal(t, invalidated, c.call("cuEventRecord", earlier, stream))
			assert.Equal(t, invalidated, c.endResult(stream))
			c.must("cuStreamSynchronize", stream)
		})
	}
}

func (c client) endResult(stream uintptr) int {
	_, result := c.end(stream)
	return result
}

func TestEndingACapture(t *testing.T) {
	check(t, []rule{
		{"other threads are free meanwhile", success, "", func(c client) int {
			stream := c.begin()
			c.beside(func() int { return int(c.read(c.memory(), c.stream())) })
			return c.endResult(stream)
		}},
		{"a fork must join", unjoined, "not joined", func(c client) int {
			stream := c.begin()
			c.follow(c.stream(), stream)
			return c.endResult(stream)
		}},
		{"work after the join must join too", unjoined, "not joined", func(c client) int {
			memory, word, side, stream := c.memory(), c.word(1), c.stream(), c.begin()
			c.follow(side, stream)
			c.follow(stream, side)
			c.up(memory, word, side)
			return c.endResult(stream)
		}},
		{"only the origin ends it", unmatched, "another stream", func(c client) int {
			side, stream := c.stream(), c.begin()
			c.follow(side, stream)
			return c.endResult(side)
		}},
		{"a stream that did not fork is left out", success, "left out of the graph", func(c client) int {
			memory, word, stream := c.memory(), c.word(1), c.begin()
			c.up(memory, word, c.stream())
			return c.endResult(stream)
		}},
		{"its events are of no use afterwards", capturedEvent, "has ended", func(c client) int {
			stream := c.begin()
			event := c.record(stream)
			c.instantiate(stream)
			return c.call("cuStreamWaitEvent", stream, event, 0)
		}},
		{"a failed end frees the stream and the thread", success, "", func(c client) int {
			stream := c.begin()
			c.Fail("cuStreamEndCapture", 1, outOfMemory)
			assert.Equal(c.t, outOfMemory, c.endResult(stream))
			return c.call("cuStreamSynchronize", stream)
		}},
		{"a graph does not keep its memory alive", illegalAddress, "has been freed", func(c client) int {
			memory, word, stream := c.memory(), c.word(1), c.begin()
			c.up(memory, word, stream)
			graph := c.instantiate(stream)
			c.must("cuMemFree_v2", memory)
			c.must("cuGraphLaunch", graph, stream)
			return c.call("cuStreamSynchronize", stream)
		}},
	})
}
