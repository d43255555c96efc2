package simcuda

import (
	"testing"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// Driver controls one loaded copy of the simulated driver. Any goroutine may use it.
type Driver struct {
	// Path is what the code under test must load.
	Path string

	t             testing.TB
	library       uintptr
	set           func(name string, value int64) int32
	fail          func(function string, n, code int32)
	poison        func(device, code int32) int32
	count         func(name string) int64
	calls         func(function string) int64
	takeViolation func(text []byte, size uintptr) int32
}

func load(t testing.TB, path string) *Driver {
	t.Helper()
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	require.NoError(t, err)
	d := &Driver{Path: path, t: t, library: library}
	purego.RegisterLibFunc(&d.set, library, "simcuda_set")
	purego.RegisterLibFunc(&d.fail, library, "simcuda_fail")
	purego.RegisterLibFunc(&d.poison, library, "simcuda_poison")
	purego.RegisterLibFunc(&d.count, library, "simcuda_count")
	purego.RegisterLibFunc(&d.calls, library, "simcuda_calls")
	purego.RegisterLibFunc(&d.takeViolation, library, "simcuda_take_violation")
	return d
}

func (d *Driver) change(setting string, value int) {
	assert.Zero(d.t, d.set(setting, int64(value)), "%s cannot be %d", setting, value)
}

// SetSeed picks the order in which queued work runs. With an even seed, such as the default of 0, nothing runs
// before it is waited for or queried; with an odd one some does. Seed 0 favours newer streams, 2 older ones, and
// the rest change their minds.
func (d *Driver) SetSeed(seed int) { d.change("seed", seed) }

// SetMemory sets the bytes that each device has: 8 GiB by default.
func (d *Driver) SetMemory(bytes int) { d.change("memory", bytes) }

// SetVersion sets the driver's version: 12000 by default.
func (d *Driver) SetVersion(version int) { d.change("version", version) }

// SetDevices sets the number of devices, up to 8: 2 by default. With none, cuInit fails.
func (d *Driver) SetDevices(count int) { d.change("devices", count) }

// SetCapability sets the devices' compute capability: 86 by default.
func (d *Driver) SetCapability(capability int) { d.change("capability", capability) }

// SetMultiprocessors sets how many multiprocessors each device reports: 28 by default.
func (d *Driver) SetMultiprocessors(count int) { d.change("multiprocessors", count) }

// SetInitResult sets what cuInit returns.
func (d *Driver) SetInitResult(code int) { d.change("init", code) }

// Hold keeps all copies and kernels from running until [Driver.Release]. Whoever waits for one blocks.
func (d *Driver) Hold() { d.change("hold", 1) }

// Release ends a [Driver.Hold].
func (d *Driver) Release() { d.change("hold", 0) }

// DropWait plants a fault: the n-th cuStreamWaitEvent from now, counting from 1, succeeds and does nothing.
func (d *Driver) DropWait(n int) { d.change("drop_wait", n) }

// Allocation stands for all functions that make memory, pinned memory, a stream, an event, a module or a graph.
const Allocation = "allocation"

// Fail makes the n-th call from now of a function return code, counting from 1; an n of 0 takes that back.
// The function has its exported name, such as "cuMemAlloc_v2", or is [Allocation].
func (d *Driver) Fail(function string, n, code int) {
	d.checkExported(function)
	d.fail(function, int32(n), int32(code))
}

// Calls returns how often a function, named as for [Driver.Fail], has been called.
func (d *Driver) Calls(function string) int {
	d.checkExported(function)
	return int(d.calls(function))
}

func (d *Driver) checkExported(function string) {
	if function != Allocation {
		_, err := purego.Dlsym(d.library, function)
		assert.NoError(d.t, err)
	}
}

// Poison makes all later calls in a device's context return code, as a kernel's fault does.
func (d *Driver) Poison(device, code int) {
	assert.Zero(d.t, d.poison(int32(device), int32(code)), "there is no device %d", device)
}

// TakeViolations returns and forgets each misuse of the driver so far: refused calls, faults of kernels and
// copies, and what the real driver lets pass but no right program does.
func (d *Driver) TakeViolations() []string {
	var violations []string
	text := make([]byte, 4096)
	for d.takeViolation(text, uintptr(len(text))) != 0 {
		violations = append(violations, unix.ByteSliceToString(text))
	}
	return violations
}

// Live counts what exists on all devices. It is zero when everything has been freed.
type Live struct {
	Allocations, Bytes        int
	PinnedBlocks, PinnedBytes int
	Streams, Events           int
	Graphs                    int // executable ones too
}

// Counts is what the driver holds now, and what it has done so far.
type Counts struct {
	Live
	Modules          int
	Retained, Pushed int // contexts
	Pending          int // copies and kernels that have not run
	Blocked          int // threads that wait for the end of a hold

	DirectKernels, GraphKernels, GraphLaunches int // queued
	BytesUp, BytesDown                         int // copied
	InjectedFailures, DroppedWaits             int
	PeakBytes                                  int
	PeakBusyStreams                            int // that had pending work at once; a graph is in one stream
}

// Counts reads the counts, one after another.
func (d *Driver) Counts() Counts {
	var c Counts
	for name, field := range map[string]*int{
		"allocations": &c.Allocations, "bytes": &c.Bytes,
		"pinned_blocks": &c.PinnedBlocks, "pinned_bytes": &c.PinnedBytes,
		"streams": &c.Streams, "events": &c.Events, "graphs": &c.Graphs, "modules": &c.Modules,
		"retained": &c.Retained, "pushed": &c.Pushed, "pending": &c.Pending, "blocked": &c.Blocked,
		"direct_kernels": &c.DirectKernels, "graph_kernels": &c.GraphKernels, "graph_launches": &c.GraphLaunches,
		"bytes_up": &c.BytesUp, "bytes_down": &c.BytesDown,
		"injected_failures": &c.InjectedFailures, "dropped_waits": &c.DroppedWaits,
		"peak_bytes": &c.PeakBytes, "peak_busy_streams": &c.PeakBusyStreams,
	} {
		*field = int(d.count(name))
	}
	return c
}
