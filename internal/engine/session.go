// Package engine is the session: it wires the readers, the optimizer, the planner, a back end and
// the executor together, for the root package, the C library and the command line.
//
// It is implementation, not public API.
package engine

import (
	"sync"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/core/workers"
	"github.com/plait-runtime/plait/cpu"
)

// Session is a model that is ready to run. It is safe for concurrent use.
type Session struct {
	source source
	model  *graph.Model
	scope  optimize.Scope
	ports  ports

	pool    *workers.Pool
	backend backend.Backend
	store   *weights.Store
	plans   planCache

	open   sync.RWMutex // held for reading by each run
	closed bool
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
	s := &Session{pool: workers.New(o.threads()), backend: cpu.New(o.threads())}
	s.source.name, s.store = name, weights.NewStore(s.source.files.Evict)
	err := Guard(func() error {
		if err := read(s); err != nil {
			return s.source.blame(err)
		}
		s.scope = optimize.Scope{Ops: ops.Portable, Model: s.model}
		if err := checkOperators(name, s.scope); err != nil {
			return err
		}
		return s.source.blame(s.load())
	})
	if err != nil {
		s.Close()
		return nil, withCode(err, InvalidModel)
	}
	return s, nil
}

// load builds the plan for the usual run, which checks the whole model.
func (s *Session) load() (err error) {
	if s.ports, err = newPorts(s.model.Main); err != nil {
		return err
	}
	usual := variant{inputs: s.ports.required, outputs: s.ports.allOutputs}
	var results []graph.Fact
	if s.plans.usual, results, err = s.build(usual); err != nil {
		return err
	}
	s.plans.usualKey = usual.key(nil)
	return s.ports.settleOutputs(results)
}

// Inputs describes the inputs that a run must be given. The caller must not change the result.
func (s *Session) Inputs() []graph.Port { return s.ports.requiredPorts }

// Outputs describes the outputs. The caller must not change the result.
func (s *Session) Outputs() []graph.Port { return s.ports.outputs }

// Model returns the model as its file has it. The data of its tensors lasts until Close.
func (s *Session) Model() *graph.Model { return s.model }

// Threads returns how many threads compute.
func (s *Session) Threads() int { return s.pool.Size() }

// Close waits for the runs in progress, and gives all memory back. Later runs fail.
func (s *Session) Close() {
	s.open.Lock()
	defer s.open.Unlock()
	if s.closed {
		return
	}
	s.closed = true
	s.plans.close()
	s.pool.Close()
	s.store.Close()
	s.source.close()
}
