package simcuda_test

import (
	"runtime"
	"runtime/debug"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/tests/simcuda"
)

func TestStartingUp(t *testing.T) {
	for _, r := range []rule{
		{"nothing works before cuInit", notInitialized, "cuInit", func(c client) int { return c.try("cuDeviceGetCount") }},
		{"cuInit gives the result that is set", stubLibrary, "", func(c client) int {
			c.SetInitResult(stubLibrary)
			return c.call("cuInit", 0)
		}},
		{"cuInit needs a device", noDevice, "", func(c client) int {
			c.SetDevices(0)
			return c.call("cuInit", 0)
		}},
		{"the last release objects to a leak", success, "1 things not freed", func(c client) int {
			c.must("cuInit", 0)
			return c.beside(func() int {
				c.memory()
				return c.call("cuDevicePrimaryCtxRelease_v2", 0)
			})
		}},
	} {
		t.Run(r.name, func(t *testing.T) { r.check(t, uninitialized(t)) })
	}
}

func TestContextsAndHandles(t *testing.T) {
	check(t, []rule{
		{"a thread needs a context", invalidContext, "no current context", func(c client) int {
			return elsewhere(func() int { return c.try("cuMemAlloc_v2", 4) })
		}},
		{"a pop needs a push", invalidContext, "no current context", func(c client) int {
			return elsewhere(func() int { return c.call("cuCtxPopCurrent_v2", 0) })
		}},
		{"a stream is of one context", invalidHandle, "another context", func(c client) int {
			stream := c.stream()
			c.push(1)
			defer c.pop()
			return c.call("cuStreamSynchronize", stream)
		}},
		{"memory is of one context", invalidValue, "another context", func(c client) int {
			memory := c.memory()
			c.push(1)
			defer c.pop()
			return c.call("cuMemFree_v2", memory)
		}},
		{"a destroyed event is refused", invalidHandle, "destroyed", func(c client) int {
			event := c.event()
			c.must("cuEventDestroy_v2", event)
			return c.call("cuEventRecord", event, 0)
		}},
		{"an event is no stream", invalidHandle, "no stream", func(c client) int { return c.call("cuStreamSynchronize", c.event()) }},
		{"a wait needs a record", success, "never been recorded", func(c client) int {
			return c.call("cuStreamWaitEvent", c.stream(), c.event(), 0)
		}},
		{"a time needs finished events", notReady, "", func(c client) int {
			return c.try("cuEventElapsedTime", c.record(0), c.record(0))
		}},
		{"poison sticks to its context alone", illegalAddress, "", func(c client) int {
			c.Poison(0, illegalAddress)
			c.push(1)
			c.memory()
			c.pop()
			return c.try("cuEventCreate", 0)
		}},
	})
}

func TestAThreadMustPopBeforeItEnds(t *testing.T) {
	c := open(t)
	var leak func()
	leak = func() {
		runtime.LockOSThread() // so that the thread ends with the goroutine, as all but the main one do
		if unix.Gettid() == unix.Getpid() {
			defer runtime.UnlockOSThread()
			elsewhere(func() int { leak(); return success })
			return
		}
		c.push(0)
	}
	go leak()
	assert.EventuallyWithT(t, func(t *assert.CollectT) {
		assert.Equal(t, []string{"cuCtxPushCurrent_v2: a thread ended without popping its context"}, c.TakeViolations())
	}, time.Minute, time.Millisecond)
}

func TestMemory(t *testing.T) {
	check(t, []rule{
		{"a copy needs pinned memory", invalidValue, "not in live pinned memory", func(c client) int {
			return c.call("cuMemcpyHtoDAsync_v2", c.memory(), uintptr(unsafe.Pointer(new(uint32))), 4, 0)
		}},
		{"a copy stays in its allocation", invalidValue, "pass the end", func(c client) int {
			return c.call("cuMemcpyHtoDAsync_v2", c.memory()+1, address(c.word(0)), 4, 0)
		}},
		{"memory is freed once", invalidValue, "live allocation", func(c client) int {
			memory := c.memory()
			c.must("cuMemFree_v2", memory)
			assert.NotEqual(c.t, memory, c.memory())
			return c.call("cuMemFree_v2", memory)
		}},
		{"freeing does not wait for a user", illegalAddress, "has been freed", func(c client) int {
			memory := c.memory()
			c.up(memory, c.word(1), 0)
			c.must("cuMemFree_v2", memory)
			assert.Len(c.t, c.TakeViolations(), 1)
			return c.call("cuStreamSynchronize", 0)
		}},
		{"memory runs out at its cap", outOfMemory, "", func(c client) int {
			c.SetMemory(7)
			c.must("cuMemFree_v2", c.memory())
			c.memory()
			return c.try("cuMemAlloc_v2", 4)
		}},
		{"any pointer may be asked about", invalidValue, "", func(c client) int {
			const memoryType, rangeStart = 2, 11
			memory := c.memory()
			assert.Equal(c.t, memory, c.get("cuPointerGetAttribute", rangeStart, memory+3))
			return c.try("cuPointerGetAttribute", memoryType, memory+4)
		}},
	})
}

func TestFreshMemoryIsPoisoned(t *testing.T) {
	c := open(t)
	var pinned *uint32
	c.must("cuMemHostAlloc", uintptr(unsafe.Pointer(&pinned)), 4, 0)
	assert.Equal(t, poison, *pinned)
	assert.Equal(t, poison, c.read(c.memory(), 0))
}

func TestTheHostFaultsOnDeviceMemoryAndOnFreedPinnedMemory(t *testing.T) {
	c := open(t)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	var onDevice *uint32
	c.must("cuMemAlloc_v2", uintptr(unsafe.Pointer(&onDevice)), 4)
	freed := c.word(1)
	c.must("cuMemFreeHost", address(freed))
	assert.Panics(t, func() { *onDevice++ })
	assert.Panics(t, func() { *freed++ })
}

func TestAPlannedFailureStrikesOnce(t *testing.T) {
	for function, want := range map[string][]int{
		"cuEventCreate":    {success, success, outOfMemory, success},
		simcuda.Allocation: {success, outOfMemory, success, success},
	} {
		t.Run(function, func(t *testing.T) {
			c := open(t)
			c.Fail(function, 2, outOfMemory)
			assert.Equal(t, want, []int{
				c.try("cuEventCreate", 0), c.try("cuMemAlloc_v2", 4), c.try("cuEventCreate", 0), c.try("cuEventCreate", 0),
			})
			assert.Equal(t, 1, c.Counts().InjectedFailures)
			assert.Equal(t, 3, c.Calls("cuEventCreate"))
		})
	}
}

func TestEachInstanceCountsItsOwn(t *testing.T) {
	other, c := simcuda.New(t), open(t)
	memory, word, a, b := c.memory(), c.word(1), c.stream(), c.stream()
	c.must("cuMemFree_v2", c.memory())
	c.up(memory, word, a)
	c.follow(b, a)
	c.down(word, memory, b)
	c.up(memory, word, b)
	c.must("cuStreamSynchronize", b)
	assert.Equal(t, simcuda.Counts{
		Live:     simcuda.Live{Allocations: 1, Bytes: 4, PinnedBlocks: 1, PinnedBytes: 4, Streams: 2, Events: 1},
		Retained: 1, Pushed: 1, BytesUp: 8, BytesDown: 4, PeakBytes: 8, PeakBusyStreams: 2,
	}, c.Counts())
	assert.Zero(t, other.Counts())
}
