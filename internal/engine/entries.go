package engine

import (
	"fmt"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/executor"
)

// entry is a way to run a model: its main graph, or one of its Entries. All the sessions of one
// share it, and it lasts as long as the model.
type entry struct {
	graph int // its position among the model's Defs
	ports ports
	plans planCache
}

// entryCache holds the entries that have been planned.
type entryCache struct {
	building sync.Mutex
	ready    sync.Map // from a *graph.Entry, which is nil for the main graph, to its *entry
}

func (c *entryCache) each(do func(*executor.Executor)) {
	for _, e := range c.ready.Range {
		e.(*entry).plans.each(do)
	}
}

func (c *entryCache) trim() { c.each((*executor.Executor).Trim) }

// Entries returns the names of the model's entries.
func (s *Session) Entries() []string {
	names := make([]string, len(s.model.Entries))
	for i, e := range s.model.Entries {
		names[i] = e.Name
	}
	return names
}

// Entry returns another session of the model, which runs the entry of that name. The two share
// their weights, threads, working memory and trace, and may be closed in either order.
func (s *Session) Entry(name string) (*Session, error) {
	other := &Session{loaded: s.loaded}
	err := s.use(func() error {
		i := slices.Index(s.Entries(), name)
		if i < 0 && len(s.model.Entries) == 0 {
			return Errorf(InvalidArgument, "unknown entry %q: the model has none", name)
		} else if i < 0 {
			return Errorf(InvalidArgument, "unknown entry %q: the model has %s", name, quoted(s.Entries()))
		}
		if err := other.enter(&s.model.Entries[i]); err != nil {
			return s.source.blame(fmt.Errorf("entry %q: %w", name, err))
		}
		s.sessions.Add(1)
		return nil
	})
	if err != nil {
		return nil, withCode(err, InvalidModel)
	}
	return other, nil
}

// enter makes a new session one of a named entry, which it plans unless another session has.
func (s *Session) enter(named *graph.Entry) error {
	s.entries.building.Lock()
	defer s.entries.building.Unlock()
	if e, ok := s.entries.ready.Load(named); ok {
		s.entry = e.(*entry)
		return nil
	}
	if err := s.source.checkUnchanged(); err != nil {
		return err
	}
	return s.load(named.Def, named)
}

// Def returns the graph that the session runs. Its ports have the graph's own names.
func (s *Session) Def() *graph.Def { return s.ports.def }
