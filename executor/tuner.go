package executor

import (
	"slices"
	"sync"
	"time"

	"github.com/plait-runtime/plait/core/plan"
)

// Mode says whether the segments of a run may go to other threads. Kernels use them in any mode,
// and the results are the same bits.
type Mode int

// The modes.
const (
	Auto     Mode = iota // whichever of the others is faster, for each plan and set of shapes
	Serial               // all on the caller
	Parallel             // on any free worker
)

const (
	// Modes are compared by neighbouring runs, on which the machine's load weighs alike. They take
	// turns for the first few ratios, and the median of the latest decides.
	firstRatios, keptRatios = 5, 7

	timedRuns    = 3  // whose segments are timed
	maxHistories = 64 // sets of shapes that are remembered
	// A run this short is over before a parked worker has woken.
	tooShortToSpread = 30 * time.Microsecond
	// Parallel runs must be this much faster, since they take cores that others could use.
	worthSpreading = 0.98
)

// tuner times the runs of a plan, to choose their mode and to refine the ranks of its segments.
type tuner struct {
	mode  Mode
	ranks bool // there is more than one lane to order

	mu        sync.Mutex
	histories map[*plan.Layout]*history
	guess     bool // the last choice, which new shapes start with
}

// history is what the runs with one layout have shown.
type history struct {
	runs     int
	last     sample
	ratios   []float64 // of a parallel run's time to a serial one's
	parallel bool
	recheck  int             // the run in which the other mode gets another chance
	costs    []time.Duration // the least that each segment has taken
	ranks    []time.Duration // from those; replaced, and never changed
}

type sample struct {
	parallel bool
	time     time.Duration
}

// trial is how one run goes, and what it measures.
type trial struct {
	parallel bool
	ranks    []time.Duration // nil for the plan's own
	times    []time.Duration // by segment, if they are timed

	history *history // nil if there is nothing to learn
	layout  *plan.Layout
	start   time.Time
}

func (t *tuner) init(p *plan.Plan, o Options) {
	t.mode, t.ranks, t.histories = o.Mode, len(p.Main().Lanes) > 1, map[*plan.Layout]*history{}
	branches := slices.ContainsFunc(p.Functions, func(f *plan.Function) bool { return len(f.Lanes) > 1 })
	if !branches || o.Mode == Auto && o.Pool.Size() == 1 && len(p.Devices) == 1 {
		t.mode = Serial
	}
	var total, longest time.Duration
	for _, segment := range p.Main().Segments {
		total, longest = total+segment.Cost, max(longest, segment.Rank)
	}
	t.guess = total-longest > max(tooShortToSpread, total/3)
}

func (t *tuner) begin(run *trial, layout *plan.Layout) {
	*run = trial{parallel: t.mode == Parallel}
	if t.mode != Auto && !t.ranks {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	h := t.histories[layout]
	if h == nil {
		if len(t.histories) == maxHistories {
			clear(t.histories)
		}
		h = &history{parallel: t.guess}
		t.histories[layout] = h
	}
	// The first run pays for cold caches and fresh pages, so it shows nothing.
	if h.runs++; h.runs > 1 {
		run.history, run.layout, run.ranks, run.start = h, layout, h.ranks, time.Now()
	}
	if t.mode == Auto {
		run.parallel = h.choose()
	}
	if h.runs > 1 && h.runs <= 1+timedRuns && t.ranks {
		run.times = make([]time.Duration, len(layout.Function.Segments))
	}
}

func (h *history) choose() (parallel bool) {
	switch {
	case h.last.time == 0:
		return h.parallel
	case !h.last.parallel && h.last.time < tooShortToSpread:
		return false
	case len(h.ratios) < firstRatios:
		return !h.last.parallel
	}
	return h.parallel != (h.runs == h.recheck)
}

func (t *tuner) end(run *trial) {
	h := run.history
	if h == nil {
		return
	}
	elapsed := time.Since(run.start)
	t.mu.Lock()
	defer t.mu.Unlock()
	if run.times != nil {
		h.refine(run.layout.Function, run.times)
	}
	if t.mode == Auto && h.record(sample{run.parallel, max(elapsed, 1)}) {
		t.guess = h.parallel
	}
}

// refine ranks the segments by their measured times. On a stream, that is only the time to queue
// the work, so there the model's cost stands.
func (h *history) refine(f *plan.Function, times []time.Duration) {
	for index, earlier := range h.costs {
		times[index] = min(times[index], earlier)
	}
	h.costs = times
	h.ranks = f.Ranks(func(index int) time.Duration {
		if segment := &f.Segments[index]; f.Lanes[segment.Lane] != plan.Host {
			return segment.Cost
		}
		return times[index]
	})
}

// record notes the time of a run, and reports whether that gave a new comparison.
func (h *history) record(now sample) bool {
	before := h.last
	if h.last = now; before.time == 0 || before.parallel == now.parallel {
		h.recheck = max(h.recheck, h.runs+1)
		return false
	}
	ratio := float64(now.time) / float64(before.time)
	if before.parallel {
		ratio = 1 / ratio
	}
	if len(h.ratios) == keptRatios {
		h.ratios = slices.Delete(h.ratios, 0, 1)
	}
	h.ratios = append(h.ratios, ratio)
	sorted := append(make([]float64, 0, keptRatios), h.ratios...)
	slices.Sort(sorted)
	median := sorted[len(sorted)/2]
	// The machine's load changes, so the loser is tried again, as often as costs about 1%.
	h.parallel, h.recheck = median < worthSpreading, h.runs+int(min(8+100*(max(median, 1/median)-1), 4096))
	return true
}
