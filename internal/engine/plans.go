package engine

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/executor"
)

// variant is all that a plan is built for, beside the model.
type variant struct {
	inputs  []int // those that are fed, in order; the others take their defaults
	outputs []int
	untied  bool // sizes of the same name may differ
}

func (v variant) key(key []byte) []byte {
	for _, list := range [][]int{v.inputs, v.outputs} {
		for _, position := range list {
			key = binary.AppendUvarint(key, uint64(position+1))
		}
		key = append(key, 0)
	}
	if v.untied {
		key = append(key, 1)
	}
	return key
}

// maxVariants bounds the plans that are kept beside the usual one. They all share their weights.
const maxVariants = 16

type planCache struct {
	usual    *executor.Executor // fixed once the session is open
	usualKey []byte

	mu     sync.Mutex // also guards the store
	others map[string]*executor.Executor
}

// executorFor returns the executor of a variant, which it plans if it is new.
func (s *Session) executorFor(v variant) (*executor.Executor, error) {
	cache, key := &s.plans, v.key(make([]byte, 0, 64))
	if bytes.Equal(key, cache.usualKey) {
		return cache.usual, nil
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if e := cache.others[string(key)]; e != nil {
		return e, nil
	}
	if err := s.source.checkUnchanged(); err != nil {
		return nil, err
	}
	e, _, err := s.build(v)
	if err != nil {
		return nil, err
	}
	if len(cache.others) == maxVariants || cache.others == nil {
		cache.closeOthers()
	}
	cache.others[string(key)] = e
	return e, nil
}

// build takes the model from its definition to an executor, and says what is known of the outputs.
func (s *Session) build(v variant) (*executor.Executor, []graph.Fact, error) {
	defer s.source.files.EvictAll()
	var folded device.Region
	defer folded.Free()

	g, err := s.link(v)
	if err != nil {
		return nil, nil, err
	}
	if err := s.scope.Run(g, &folded); err != nil {
		return nil, nil, err
	}
	s.source.files.EvictAll()
	results := make([]graph.Fact, len(g.Outputs))
	for i, output := range g.Outputs {
		results[i] = graph.Fact{Type: output.Type, Ranked: output.Ranked, Shape: output.Shape}
	}
	p, err := plan.Build(g, s.backend, s.store)
	if err != nil {
		return nil, nil, err
	}
	return executor.New(p, s.pool), results, nil
}

func (s *Session) link(v variant) (*graph.Graph, error) {
	def := *s.model.Main
	def.Outputs = nil
	for _, position := range v.outputs {
		def.Outputs = append(def.Outputs, s.ports.outputs[position])
	}
	names, facts := make([]string, len(v.inputs)), make([]graph.Fact, len(v.inputs))
	for i, position := range v.inputs {
		port := s.ports.inputs[position]
		// The ties that a run checks are those among the required inputs.
		names[i], facts[i] = port.Name, port.Fact(!v.untied && def.Constants[port.Name] == nil)
	}
	return graph.Link(&def, names, facts)
}

func (c *planCache) closeOthers() {
	for _, e := range c.others {
		e.Close()
	}
	c.others = map[string]*executor.Executor{}
}

func (c *planCache) close() {
	if c.usual != nil {
		c.usual.Close()
	}
	c.closeOthers()
}
