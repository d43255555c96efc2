package cuda

import (
	"fmt"
	"slices"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
)

// fault is a way in which a node's data can be wrong. A kernel that meets it stays within its
// memory, and writes a word that its stream reports. To trap would poison the process's context.
type fault struct {
	origin graph.Origin
	format string // which takes the value that the kernel raised
}

// faultSite mirrors Fault in fault.cuh.
type faultSite struct {
	word pointer
	id   int64
}

const faultIDBits = 20

// fault returns a fault of the node.
func (s site) fault(format string) *fault { return &fault{s.node.Origin, format} }

// at returns the argument through which a launch raises the fault.
func (f *fault) at(c *kernel.Context) faultSite {
	s := c.Stream.(*stream)
	s.mu.Lock()
	defer s.mu.Unlock()
	index := slices.Index(s.faults, f)
	if index < 0 {
		index, s.faults = len(s.faults), append(s.faults, f)
	}
	return faultSite{addressOf(s.word.memory), int64(index + 1)}
}

func (s *stream) faultWord() *atomic.Int64 { return (*atomic.Int64)(unsafe.Pointer(&s.word.memory[0])) }

// raised returns the fault that one of the stream's kernels has raised, if any. It needs s.mu.
func (s *stream) raised() error {
	if s.word == nil || s.faultWord().Load() == 0 {
		return nil
	}
	word := s.faultWord().Load()
	f := s.faults[word&(1<<faultIDBits-1)-1]
	return f.origin.Blame(fmt.Errorf(f.format, word>>faultIDBits))
}
