// Package engine is the session: it wires the readers, the optimizer, the planner, a back end and
// the executor together, for the root package, the C library and the command line.
//
// It is implementation, not public API.
package engine

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/executor"
)

// Session is an entry of a model that is ready to run. It is safe for concurrent use.
type Session struct {
	*loaded
	*entry

	open   sync.RWMutex // held for reading by each use
	closed bool
}

// loaded is a model, with all that the sessions of its entries share.
type loaded struct {
	source    source
	model     *graph.Model
	custom    []string // describes the custom operators that it names
	fallback  error    // why it is not on the first of the devices that were listed
	precision backend.Precision

	// What each stage is given.
	optimizing optimize.Scope
	planning   plan.Options
	running    executor.Options

	entries  entryCache
	tracing  tracing
	turns    *semaphore.Weighted // of runs, if there is a memory limit
	sessions atomic.Int64        // that are open
	restores atomic.Int64        // of plans from a file's own graphs
}

// Open opens a model file.
func Open(path string, o Options) (*Session, error) {
	return open(path, o, func(s *Session) (err error) {
		s.model, err = s.source.readFile(path, o.WeightsDir)
		return err
	})
}

// OpenBytes opens a model in memory, of which it makes a copy.
func OpenBytes(model []byte, o Options) (*Session, error) {
	return open("the model", o, func(s *Session) (err error) {
		s.model, err = s.source.readBytes(model, o.WeightsDir)
		return err
	})
}

func open(name string, o Options, read func(s *Session) error) (*Session, error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	fallback, err := o.chooseDevice()
	if err != nil {
		return nil, err
	}
	s := newSession(name, o)
	s.fallback, s.precision = fallback, precisions[o.Precision]
	err = Guard(func() error {
		if err := read(s); err != nil {
			return s.source.blame(err)
		}
		if err := checkNodes(s.model); err != nil {
			return s.source.blame(err)
		}
		s.optimizing.Model = s.model
		if err := checkOperators(name, s.optimizing); err != nil {
			return err
		}
		if s.source.plait != nil {
			s.source.plait.ReadPrepared(s.source.files.Reserve)
		}
		s.mount(o.Operators)
		return s.source.blame(s.load(s.model.Main, nil))
	})
	if err != nil {
		defer s.Close()
		return nil, withCode(cmp.Or(s.source.checkUnchanged(), err), InvalidModel)
	}
	return s, nil
}

func newSession(name string, o Options) *Session {
	s := &Session{loaded: &loaded{source: source{name: name}, tracing: tracing{prefix: o.TracePrefix}}}
	s.sessions.Store(1)
	s.running = executor.Options{Pool: workers.New(o.threads()), Mode: o.Execution}
	if o.TracePrefix != "" {
		s.running.Trace = executor.NewTrace()
	}
	if o.MemoryLimit > 0 {
		s.turns = semaphore.NewWeighted(allTurns)
	}
	s.planning = plan.Options{Places: o.places(), Store: weights.NewStore(s.source.files.Evict), Seats: s.running.Pool.Seats()}
	for _, place := range s.planning.Places {
		s.running.Heaps = append(s.running.Heaps, &device.Heap{Device: place.Device(), Limit: o.MemoryLimit, Reclaim: s.entries.trim})
	}
	s.optimizing.Ops, s.planning.Ops = registries(o.Operators)
	return s
}

// load builds the plan for the usual run, which checks the whole graph. The main one has no names.
func (s *Session) load(def *graph.Def, named *graph.Entry) (err error) {
	s.entry = &entry{graph: slices.Index(s.model.Defs(), def)}
	if s.ports, err = newPorts(def, named); err != nil {
		return err
	}
	usual := variant{inputs: s.ports.required, outputs: s.ports.outputNames}
	var results []graph.Fact
	if s.plans.usual, results, err = s.build(usual); err != nil {
		return err
	}
	s.plans.usualVariant = usual
	if err = s.ports.settleOutputs(results); err == nil {
		s.entries.ready.Store(named, s.entry)
	}
	return err
}

// use calls f under a Guard, unless the session is closed, and keeps it open meanwhile.
func (s *Session) use(f func() error) error {
	s.open.RLock()
	defer s.open.RUnlock()
	if s.closed {
		return Errorf(InvalidArgument, "the session is closed")
	}
	if err := Guard(f); err != nil {
		return cmp.Or(s.source.watch.check(), err) // Any failure may come of a file that has changed.
	}
	return nil
}

// Inputs describes the inputs that a run must be given. The caller must not change the result.
func (s *Session) Inputs() []graph.Port { return s.ports.requiredPorts }

// Outputs describes the outputs. The caller must not change the result.
func (s *Session) Outputs() []graph.Port { return s.ports.outputs }

// Model returns the model as its file has it. The data of its tensors lasts until Close.
func (s *Session) Model() *graph.Model { return s.model }

// Threads returns how many threads compute.
func (s *Session) Threads() int { return s.running.Pool.Size() }

// Usage is a session's memory, in bytes, on all devices together.
type Usage struct {
	Weights int
	Working int // held now, by runs, for the next runs, and by states
	Peak    int // the most that was ever held so
}

// Usage returns the session's memory.
func (s *Session) Usage() Usage {
	usage := Usage{Weights: s.planning.Store.Size()}
	for _, heap := range s.running.Heaps {
		usage.Working, usage.Peak = usage.Working+heap.Used(), usage.Peak+heap.Peak()
	}
	return usage
}

// Trim frees the working memory that is held only for the next runs.
func (s *Session) Trim() { s.entries.trim() }

// Close waits for the session's runs, and fails later ones. The last of a model's sessions to be
// closed gives all memory back.
func (s *Session) Close() {
	s.open.Lock()
	defer s.open.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	if s.sessions.Add(-1) > 0 {
		return
	}
	s.entries.each((*executor.Executor).Close)
	s.running.Pool.Close()
	s.planning.Store.Close()
	s.source.close()
}
