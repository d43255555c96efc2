package cpu

import (
	"sync"
	"sync/atomic"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
)

const (
	// shareCycles is the least work that is worth handing to another thread.
	shareCycles = 4_000
	// taskCycles is about the most that one call of a cheap kernel should take, since assembly cannot be
	// preempted, and a slow thread should hold up little.
	taskCycles = 12_000
)

// launcher is the Launch of a kernel.Work.
type launcher = func(c *kernel.Context) error

// spread returns the launch that does the given units of work, of about so many cycles each, in
// ranges. Small work stays on the caller. Threads have even shares of other work, so that each takes the
// same part of an image from one layer to the next.
func spread(units int, cycles float64, body func(c *kernel.Context, worker, first, end int)) launcher {
	total := float64(units) * cycles
	most := min(units, int(total/shareCycles))
	if most <= 1 {
		return func(c *kernel.Context) error {
			body(c, 0, 0, units)
			return nil
		}
	}
	grain, least := 1, max(1, int(total/taskCycles))
	if cycles < cacheLineFloats {
		grain = cacheLineFloats // Where units are elements, no two tasks share a line.
	}
	tasks := func(c *kernel.Context) partition {
		return partitionOf(units, grain, min(most, roundUp(least, c.Run.Pool.Size())))
	}
	task := func(c *kernel.Context, worker, i int) {
		own := tasks(c).part(i)
		body(c, worker, own.first, own.end)
	}
	return func(c *kernel.Context) error {
		c.Parallel(tasks(c).parts, task)
		return nil
	}
}

// interval is the numbers from first up to end.
type interval struct{ first, end int }

func (i interval) size() int { return i.end - i.first }

// partition cuts the numbers below size, at multiples of grain, into parts as even as can be.
type partition struct{ size, grain, parts int }

func partitionOf(size, grain, parts int) partition { return partition{size, grain, 1}.into(parts) }

// into returns the partition into so many parts, or as near that as it can have.
func (p partition) into(parts int) partition {
	p.parts = max(1, min(parts, p.grains()))
	return p
}

func (p partition) grains() int { return ceilDiv(p.size, p.grain) }

// most returns the size of the largest part.
func (p partition) most() int { return min(p.size, ceilDiv(p.grains(), p.parts)*p.grain) }

func (p partition) part(i int) interval {
	if p.parts == 1 {
		return interval{0, p.size}
	}
	grains := p.grains()
	return interval{i * grains / p.parts * p.grain, min(p.size, (i+1)*grains/p.parts*p.grain)}
}

// then returns the launch that does one thing after another.
func then(first, second launcher) launcher {
	return func(c *kernel.Context) error {
		if err := first(c); err != nil {
			return err
		}
		return second(c)
	}
}

// lazily returns a launch that is made when it is first needed, with a table of up to so many entries.
// A file can declare any size, so no table may grow with an image until that has been given memory.
func lazily(entries int, build func() launcher) launcher {
	const entrySize = 128 // with the room that appending takes
	var built atomic.Bool
	launch := sync.OnceValue(build)
	return func(c *kernel.Context) error {
		if !built.Load() {
			if err := device.Probe(entries * entrySize); err != nil {
				return err
			}
			built.Store(true)
		}
		return launch()(c)
	}
}

const (
	floatSize       = 4
	cacheLineFloats = 16
)

func ceilDiv(a, b int) int { return (a + b - 1) / b }
func roundUp(a, b int) int { return ceilDiv(a, b) * b }
