package device

import (
	"fmt"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"
)

// A system that overcommits grants more than it has, and kills the process when that is used.
// So what is granted is held against the capacity here.

// reserveShare is the part of the capacity, 1 in so many, that is left to what nothing counts:
// code, page tables, and what is allocated between two looks.
const reserveShare = 64

// capacity is the memory that the process may have, and whose it is.
type capacity struct {
	bytes int
	owner string
}

// The sources of the capacity, which tests replace.
var (
	containerLimit = memlimit.FromCgroup
	systemInfo     = unix.Sysinfo
)

var (
	lastCapacity atomic.Pointer[capacity]
	claimed      atomic.Int64 // bytes that are granted, which may be yet to be touched
	unweighed    atomic.Int64 // claimed since the process was last weighed
)

func readCapacity() *capacity {
	var info unix.Sysinfo_t
	_ = systemInfo(&info) // Fails only for a bad pointer.
	memory, swap, owner := info.Totalram*uint64(info.Unit), info.Totalswap*uint64(info.Unit), "machine"
	if limit, err := containerLimit(); err == nil && limit > 0 && limit < memory {
		memory, owner = limit, "container"
	}
	c := &capacity{int(memory + swap), owner}
	lastCapacity.Store(c)
	return c
}

// capacityFor reads the capacity anew before a refusal, since a container may be given more.
func capacityFor(size int) *capacity {
	if c := lastCapacity.Load(); c != nil && size <= c.bytes {
		return c
	}
	return readCapacity()
}

// CheckSize refuses more than the machine has, or the container.
func CheckSize(size int) error {
	if c := capacityFor(size); size > c.bytes {
		return fmt.Errorf("%w: %d bytes are needed, and the %s has %d", ErrNoMemory, size, c.owner, c.bytes)
	}
	return nil
}

// Claim counts memory that is about to be allocated, until Release. It refuses what does not fit
// beside the other claims and Go's heap, or beside all that the process holds.
func Claim(size int) error {
	if size < mappedFrom {
		return nil
	}
	if err := CheckSize(size); err != nil {
		return err
	}
	others, c := int(claimed.Add(int64(size)))-size, lastCapacity.Load()
	if int(unweighed.Add(int64(size))) < c.bytes/reserveShare/4 {
		return nil
	}
	if !c.holds(inUse(others) + size) {
		debug.FreeOSMemory()
		if used, c := inUse(others), readCapacity(); !c.holds(used + size) {
			Release(size)
			return fmt.Errorf("%w: %d more bytes are needed, where %d are in use and the %s has %d", ErrNoMemory, size, used, c.owner, c.bytes)
		}
	}
	unweighed.Store(0)
	return nil
}

// Release ends a Claim of that size.
func Release(size int) {
	if size >= mappedFrom {
		claimed.Add(-int64(size))
	}
}

func (c *capacity) holds(size int) bool { return size <= c.bytes-c.bytes/reserveShare }

// inUse returns the least that the process needs, given its claims. No file backs what it counts.
func inUse(claims int) int {
	var pages, resident, shared int
	statm, _ := os.ReadFile("/proc/self/statm") // Without it, the host's own memory is not seen.
	_, _ = fmt.Sscan(string(statm), &pages, &resident, &shared)
	return max(claims+goHeap(), (resident-shared)*os.Getpagesize())
}

func goHeap() int {
	sample := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(sample)
	return int(sample[0].Value.Uint64())
}

// Gauge watches work that piles small things up on Go's heap, as reading a graph does.
// The zero Gauge is ready. It is not safe for concurrent use.
type Gauge struct {
	steps, start int
	fault        error
}

// gaugeSteps take a few megabytes.
const gaugeSteps = 1 << 14

// Step is called for each few things. It fails, and for good, unless the heap has room to grow by
// as much as it has so far, which the collector will let it do.
func (g *Gauge) Step(things int) error {
	if g.steps += things; g.steps >= gaugeSteps && g.fault == nil {
		g.look()
	}
	return g.fault
}

func (g *Gauge) look() {
	heap := goHeap()
	if g.start == 0 || heap < g.start {
		g.start = heap
	}
	g.steps, g.fault = 0, Probe(heap-g.start)
}
