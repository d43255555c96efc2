// Package simdevice is an asynchronous device for tests, which makes every mistake of order show.
//
// Its streams put their work off for as long as they may, and a seed picks among them. Its memory
// faults when the host touches it, and is poisoned when it is fresh and when it is freed.
//
// It is implementation, not public API.
package simdevice

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/device"
)

// Device is a device.Device.
type Device struct {
	t    testing.TB
	name string

	mu      sync.Mutex
	random  *rand.Rand
	blocks  []*block
	streams []*stream
	events  int // that are open
	entered int
	counts  Counts
	// failAlloc, if above 0, counts down to the allocation that fails.
	failAlloc int
	// gate, while it is open, holds back all work.
	gate chan struct{}
}

// Counts is what a device has been asked to do.
type Counts struct {
	Uploaded, Downloaded int // bytes
	Launched             int // kernels that were queued
	Queued               int // pieces of work that are not yet done
	MostQueued           int
	Streams              int // the most that were open at once
}

// block is addresses that fault, and the memory that they stand for.
type block struct {
	addresses, memory []byte
	freed             bool
}

const poison = 0xff // a NaN as a float, and -1 as an integer

// New returns a device, which must be left idle and empty at the end of the test.
func New(t testing.TB, name string, seed uint64) *Device {
	d := &Device{t: t, name: name, random: rand.New(rand.NewPCG(seed, 7))}
	t.Cleanup(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		assert.Empty(t, d.streams, "streams are left open")
		assert.Zero(t, d.events, "events are left open")
		assert.Zero(t, d.entered, "Enter and Leave do not match")
		for _, b := range d.blocks {
			assert.True(t, b.freed, "%d bytes are left allocated", len(b.memory))
			assert.NoError(t, unix.Munmap(b.addresses))
		}
	})
	return d
}

// Name returns the name that it was given.
func (d *Device) Name() string { return d.name }

// Counts returns what it has done so far.
func (d *Device) Counts() Counts {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.counts
}

// FailAlloc makes the n-th allocation from now fail, and those after it, or none for 0.
func (d *Device) FailAlloc(n int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.failAlloc = n
}

// Hold keeps all work from being done, and those who await it waiting, until release is called.
func (d *Device) Hold() (release func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.gate = make(chan struct{})
	return sync.OnceFunc(func() {
		d.mu.Lock()
		defer d.mu.Unlock()
		close(d.gate)
		d.gate = nil
	})
}

// Alloc never reuses an address, so that a stale one is always noticed.
func (d *Device) Alloc(size int) ([]byte, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.failAlloc == 1 {
		return nil, fmt.Errorf("%w on %s", device.ErrNoMemory, d.name)
	}
	d.failAlloc = max(d.failAlloc-1, 0)
	addresses, err := unix.Mmap(-1, 0, size+1, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, err
	}
	b := &block{addresses: addresses, memory: make([]byte, size)}
	b.spoil()
	d.blocks = append(d.blocks, b)
	return addresses[:size], nil
}

func (b *block) spoil() {
	for i := range b.memory {
		b.memory[i] = poison
	}
}

// Free poisons the memory.
func (d *Device) Free(memory []byte) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if b, _ := d.find(memory); assert.True(d.t, b != nil && !b.freed, "what is freed is not allocated") {
		b.freed = true
		b.spoil()
	}
}

func (d *Device) find(data []byte) (*block, int) {
	for _, b := range d.blocks {
		offset := uintptr(unsafe.Pointer(unsafe.SliceData(data))) - uintptr(unsafe.Pointer(unsafe.SliceData(b.addresses)))
		if offset < uintptr(len(b.addresses)) {
			return b, int(offset)
		}
	}
	return nil, 0
}

// reach returns the memory that addresses stand for. It is called as the work is done.
func (d *Device) reach(data []byte) ([]byte, error) {
	if len(data) == 0 {
		return nil, nil
	}
	b, offset := d.find(data)
	if b == nil || b.freed || offset+len(data) > len(b.memory) {
		d.t.Errorf("%s was given memory that is freed, or not its own", d.name)
		return nil, fmt.Errorf("%s met an illegal address", d.name)
	}
	return b.memory[offset:][:len(data)], nil
}

// Enter allows work to be queued.
func (d *Device) Enter() { d.enter(1) }

// Leave undoes Enter.
func (d *Device) Leave() { d.enter(-1) }

func (d *Device) enter(change int) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.entered += change
}
