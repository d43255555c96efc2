package executor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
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
	inputs, outputs []string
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
	caller := slices.Index(t.callers, false)
	if caller < 0 {
		caller, t.callers = len(t.callers), append(t.callers, false)
	}
	t.callers[caller] = true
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
		s.events[0], before = mark(c.Stream)
	} else if worker > 0 {
		s.track = fmt.Sprint("worker ", worker)
	}
	err := c.Work.Launch(c)
	if s.end = time.Now(); on != nil {
		s.events[1], after = mark(c.Stream)
	}
	s.inputs, s.outputs = describe(c.Inputs), describe(c.Outputs)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spans = append(t.spans, s)
	return cmp.Or(err, before, after)
}

func describe(tensors []*tensor.Tensor) []string {
	described := make([]string, len(tensors))
	for i, t := range tensors {
		if t != nil {
			described[i] = fmt.Sprint(t.Type, t.Shape)
		}
	}
	return described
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
	if t.hasRoom() {
		t.spans = append(t.spans, t.whole)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.callers[t.caller] = false; !t.ended {
		t.Trace.spans = append(t.Trace.spans, t.spans...)
	}
}

// traceEvent is an entry of the Trace Event format, whose times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Process  int            `json:"pid"`
	Track    int            `json:"tid"`
	Args     map[string]any `json:"args"`
}

// End stops tracing, and writes the runs that have ended as an array of Trace Event JSON.
// If that fails, it may be called again.
func (t *Trace) End(w io.Writer) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.ended = true
	encoder, separator, process := json.NewEncoder(w), "[", os.Getpid()
	write := func(e traceEvent) error {
		_, err := io.WriteString(w, separator)
		separator, e.Process = ",", process
		return cmp.Or(err, encoder.Encode(e))
	}
	err := write(traceEvent{Name: "process_name", Phase: "M", Args: map[string]any{"name": "Plait", "dropped_spans": t.dropped}})
	tracks := map[string]int{}
	for _, s := range t.spans {
		if tracks[s.track] == 0 {
			tracks[s.track] = len(tracks) + 1
			err = cmp.Or(err, write(traceEvent{Name: "thread_name", Phase: "M", Track: tracks[s.track], Args: map[string]any{"name": s.track}}))
		}
		err = cmp.Or(err, write(s.event(t.start, tracks[s.track])))
	}
	_, closing := io.WriteString(w, "]\n")
	return cmp.Or(err, closing)
}

// Forget frees the spans of a trace that has been written.
func (t *Trace) Forget() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.spans = nil
}

func (s *span) event(origin time.Time, track int) traceEvent {
	microseconds := func(from, to time.Time) float64 { return float64(to.Sub(from)) / float64(time.Microsecond) }
	e := traceEvent{
		Name: "run", Category: "Session", Phase: "X", Track: track, Args: map[string]any{"mode": s.mode},
		Start: microseconds(origin, s.start), Duration: microseconds(s.start, s.end),
	}
	if n := s.node; n != nil {
		e.Name, e.Category = cmp.Or(n.Origin.Name, string(n.Origin.Op)), "Node"
		e.Args = map[string]any{"op_name": n.Origin.Op, "kernel": fmt.Sprint(n.Op, " ", n.Name), "inputs": s.inputs, "outputs": s.outputs}
	}
	return e
}
