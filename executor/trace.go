package executor

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// maxSpans bounds the memory of a trace. Later spans are only counted.
const maxSpans = 1 << 20

// Trace collects what ran where and when. It is safe for concurrent use.
type Trace struct {
	start time.Time

	mu      sync.Mutex
	ended   bool
	spans   []span
	kept    int // counting those of runs in progress
	dropped int
	callers []bool // the tracks of the runs in progress
}

type span struct {
	node            *plan.Node // nil for a whole run
	track           string
	start, end      time.Time
	inputs, outputs []tensor.Tensor // without data; of no type where absent
	mode            string

	events [2]device.Event // that tell start and end, on a stream
}

// NewTrace returns a trace that starts now.
func NewTrace() *Trace { return &Trace{start: time.Now()} }

// tracer traces one run. A nil one does nothing.
type tracer struct {
	*Trace
	caller int
	whole  span
	spans  []span // under the trace's lock
}

func (t *Trace) begin() *tracer {
	if t == nil {
		return nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return nil
	}
	if t.kept == maxSpans {
		t.dropped++
		return nil
	}
	caller := slices.Index(t.callers, false)
	if caller < 0 {
		caller, t.callers = len(t.callers), append(t.callers, false)
	}
	t.callers[caller], t.kept = true, t.kept+1
	return &tracer{Trace: t, caller: caller, whole: span{track: fmt.Sprint("caller ", caller), start: time.Now()}}
}

// hasRoom reports whether one more span may be kept.
func (t *Trace) hasRoom() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.kept == maxSpans {
		t.dropped++
		return false
	}
	t.kept++
	return true
}

func (t *tracer) launch(n *plan.Node, c *kernel.Context, on device.Device, worker int) error {
	if !t.hasRoom() {
		return c.Work.Launch(c)
	}
	s := span{node: n, track: t.whole.track, start: time.Now()}
	var before, after error
	if on != nil {
		s.track = fmt.Sprintf("%s stream %d of caller %d", on.Name(), n.Lane, t.caller)
		s.events[0], before = mark(c.Stream, true)
	} else if worker > 0 {
		s.track = fmt.Sprint("worker ", worker)
	}
	err := c.Work.Launch(c)
	if s.end = time.Now(); on != nil {
		s.events[1], after = mark(c.Stream, true)
	}
	t.add(s, c)
	return cmp.Or(err, before, after)
}

// control notes a node that has run bodies since the given time.
func (t *tracer) control(n *plan.Node, c *kernel.Context, start time.Time) {
	if t.hasRoom() {
		t.add(span{node: n, track: t.whole.track, start: start, end: time.Now()}, c)
	}
}

func (t *tracer) add(s span, c *kernel.Context) {
	s.inputs, s.outputs = forms(c.Inputs), forms(c.Outputs)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spans = append(t.spans, s)
}

func forms(tensors []*tensor.Tensor) []tensor.Tensor {
	kept := make([]tensor.Tensor, len(tensors))
	for i, t := range tensors {
		if t != nil {
			kept[i] = tensor.Tensor{Type: t.Type, Shape: slices.Clone(t.Shape)}
		}
	}
	return kept
}

// end adds the run's spans to the trace. The run's work is done, so its events are about to be.
func (t *tracer) end(parallel bool) {
	if t == nil {
		return
	}
	for i := range t.spans {
		s := &t.spans[i]
		for j, moment := range []*time.Time{&s.start, &s.end} {
			if event := s.events[j]; event != nil {
				_ = event.Await() // The run has reported any failure.
				*moment, s.events[j] = event.Time(), nil
				event.Close()
			}
		}
	}
	if t.whole.end, t.whole.mode = time.Now(), "serial"; parallel {
		t.whole.mode = "parallel"
	}
	t.spans = append(t.spans, t.whole)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.callers[t.caller] = false; !t.ended {
		t.Trace.spans = append(t.Trace.spans, t.spans...)
	}
}

// Launch is one time that a kernel ran.
type Launch struct {
	Node            *plan.Node
	Time            time.Duration
	Inputs, Outputs []tensor.Tensor // without data; of no type where absent
}

// Take returns the launches of the runs that have ended, and how many spans found no room. It leaves
// room for as many again.
func (t *Trace) Take() (launches []Launch, dropped int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, s := range t.spans {
		if s.node != nil && s.node.Control == nil {
			launches = append(launches, Launch{s.node, s.end.Sub(s.start), s.inputs, s.outputs})
		}
	}
	dropped, t.dropped, t.kept, t.spans = t.dropped, 0, t.kept-len(t.spans), nil
	return launches, dropped
}
