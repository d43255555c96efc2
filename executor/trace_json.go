package executor

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/plait-runtime/plait/core/tensor"
)

// traceEvent is an entry of the Trace Event format, whose times are microseconds.
type traceEvent struct {
	Name     string         `json:"name"`
	Category string         `json:"cat,omitempty"`
	Phase    string         `json:"ph"`
	Start    float64        `json:"ts"`
	Duration float64        `json:"dur"`
	Process  int            `json:"pid"`
	Track    int            `json:"tid"`
	ID       int            `json:"id,omitempty"`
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
	for i, s := range t.spans {
		if tracks[s.track] == 0 {
			tracks[s.track] = len(tracks) + 1
			err = cmp.Or(err, write(traceEvent{Name: "thread_name", Phase: "M", Track: tracks[s.track], Args: map[string]any{"name": s.track}}))
		}
		e := s.event(t.start, tracks[s.track])
		if s.node != nil && s.node.Control != nil {
			// It is on no one thread from start to end, which makes it an asynchronous span.
			end := e.Start + e.Duration
			e.Phase, e.ID, e.Duration = "b", i+1, 0
			err = cmp.Or(err, write(e))
			e.Phase, e.Start = "e", end
		}
		err = cmp.Or(err, write(e))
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
		e.Args = map[string]any{"op_name": n.Origin.Op, "kernel": fmt.Sprint(n.Op, " ", n.Name), "inputs": describe(s.inputs), "outputs": describe(s.outputs)}
	}
	return e
}

func describe(tensors []tensor.Tensor) []string {
	described := make([]string, len(tensors))
	for i, t := range tensors {
		if t.Type != 0 {
			described[i] = fmt.Sprint(t.Type, t.Shape)
		}
	}
	return described
}
