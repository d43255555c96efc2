package simcuda_test

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/tests/simcuda"
)

// Results of cuda.h.
const (
	success           = 0
	invalidValue      = 1
	outOfMemory       = 2
	notInitialized    = 3
	stubLibrary       = 34
	noDevice          = 100
	invalidContext    = 201
	invalidPTX        = 218
	unsupportedPTX    = 222
	invalidHandle     = 400
	notFound          = 500
	notReady          = 600
	illegalAddress    = 700
	misalignedAddress = 716
)

// poison is what 4 bytes of fresh memory hold.
const poison uint32 = 0x7ffb7ffb

// client calls a private driver directly.
type client struct {
	*simcuda.Driver
	t       *testing.T
	library uintptr
}

func uninitialized(t *testing.T) client {
	d := simcuda.New(t)
	library, err := purego.Dlopen(d.Path, purego.RTLD_NOW)
	require.NoError(t, err)
	return client{d, t, library}
}

// open makes the first device's context current for the rest of the test.
func open(t *testing.T) client {
	c := uninitialized(t)
	c.must("cuInit", 0)
	runtime.LockOSThread()
	c.push(0)
	t.Cleanup(func() {
		c.pop()
		runtime.UnlockOSThread()
	})
	return c
}

//go:uintptrescapes
func (c client) call(function string, args ...uintptr) int {
	address, err := purego.Dlsym(c.library, function)
	if err != nil {
		panic(err)
	}
	result, _, _ := purego.SyscallN(address, args...)
	return int(int32(result))
}

//go:uintptrescapes
func (c client) must(function string, args ...uintptr) {
	c.t.Helper()
	assert.Equal(c.t, success, c.call(function, args...), function)
}

// create calls a function whose first parameter is the place for its result.
//
//go:uintptrescapes
func (c client) create(function string, args ...uintptr) (uintptr, int) {
	var pinner runtime.Pinner
	defer pinner.Unpin()
	made := new(uintptr)
	pinner.Pin(made)
	result := c.call(function, append([]uintptr{uintptr(unsafe.Pointer(made))}, args...)...)
	return *made, result
}

//go:uintptrescapes
func (c client) get(function string, args ...uintptr) uintptr {
	c.t.Helper()
	made, result := c.create(function, args...)
	assert.Equal(c.t, success, result, function)
	return made
}

//go:uintptrescapes
func (c client) try(function string, args ...uintptr) int {
	_, result := c.create(function, args...)
	return result
}

func (c client) push(device uintptr) {
	c.must("cuCtxPushCurrent_v2", c.get("cuDevicePrimaryCtxRetain", device))
}

func (c client) pop()            { c.must("cuCtxPopCurrent_v2", 0) }
func (c client) stream() uintptr { return c.get("cuStreamCreate", 1) }
func (c client) event() uintptr  { return c.get("cuEventCreate", 0) }
func (c client) memory() uintptr { return c.get("cuMemAlloc_v2", 4) }

func (c client) record(stream uintptr) uintptr {
	event := c.event()
	c.must("cuEventRecord", event, stream)
	return event
}

// follow makes one stream wait for what another has queued.
func (c client) follow(stream, other uintptr) {
	c.must("cuStreamWaitEvent", stream, c.record(other), 0)
}

// word returns a word of pinned memory that kernels can reach.
func (c client) word(value uint32) *uint32 {
	var word *uint32
	c.must("cuMemHostAlloc", uintptr(unsafe.Pointer(&word)), 4, 3)
	*word = value
	return word
}

func address(word *uint32) uintptr { return uintptr(unsafe.Pointer(word)) }

func (c client) up(to uintptr, from *uint32, stream uintptr) {
	c.must("cuMemcpyHtoDAsync_v2", to, address(from), 4, stream)
}

func (c client) down(to *uint32, from, stream uintptr) {
	c.must("cuMemcpyDtoHAsync_v2", address(to), from, 4, stream)
}

// read waits for a stream, and returns the word of device memory that it then sees.
func (c client) read(from, stream uintptr) uint32 {
	word := c.word(0)
	c.down(word, from, stream)
	c.must("cuStreamSynchronize", stream)
	return *word
}

// elsewhere calls f on another thread, which has no current context.
func elsewhere(f func() int) int {
	result := make(chan int)
	go func() {
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		result <- f()
	}()
	return <-result
}

// beside calls f on another thread, in the first device's context.
func (c client) beside(f func() int) int {
	return elsewhere(func() int {
		c.push(0)
		defer c.pop()
		return f()
	})
}

// rule is a use of the driver, the result of its last call, and a part of its one violation, if it has one.
type rule struct {
	name      string
	result    int
	violation string
	use       func(c client) int
}

func (r rule) check(t *testing.T, c client) {
	assert.Equal(t, r.result, r.use(c))
	violations := c.TakeViolations()
	if r.violation == "" {
		assert.Empty(t, violations)
	} else if assert.Len(t, violations, 1) {
		assert.Contains(t, violations[0], r.violation)
	}
}

func check(t *testing.T, rules []rule) {
	for _, r := range rules {
		t.Run(r.name, func(t *testing.T) { r.check(t, open(t)) })
	}
}
