package cuda

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// A copy from or to ordinary memory would block the host, so each goes through pinned memory, in
// pieces: the host copies one while the device copies another.
const (
	leastPinned  = 4 << 10
	pieceSize    = 1 << 20
	maxTransfers = 64       // under way on one stream
	maxIdle      = 64 << 20 // bytes of pinned memory that are kept, since it is slow to get
)

// pinned is a block of pinned memory, and the event of its last use.
type pinned struct {
	memory []byte
	event  driver.Event
}

type staging struct {
	sync.Mutex
	idle  []*pinned
	bytes int
}

func (g *gpu) takePinned(size int) (_ *pinned, err error) {
	size = max(1<<bits.Len(uint(size-1)), leastPinned)
	if p := g.staging.reuse(size); p != nil {
		return p, nil
	}
	p := &pinned{}
	if p.memory, err = g.Pin(size); err != nil {
		return nil, err
	}
	if p.event, err = g.Context.NewEvent(false); err != nil {
		g.Unpin(p.memory)
		return nil, err
	}
	return p, nil
}

func (s *staging) reuse(size int) *pinned {
	s.Lock()
	defer s.Unlock()
	for i, p := range slices.Backward(s.idle) {
		if len(p.memory) == size {
			s.idle, s.bytes = slices.Delete(s.idle, i, i+1), s.bytes-size
			return p
		}
	}
	return nil
}

// returnPinned takes back a block that the device has done with.
func (g *gpu) returnPinned(p *pinned) {
	s := &g.staging
	s.Lock()
	defer s.Unlock()
	s.idle, s.bytes = append(s.idle, p), s.bytes+len(p.memory)
	for s.bytes > maxIdle {
		g.CloseEvent(s.idle[0].event)
		g.Unpin(s.idle[0].memory)
		s.idle, s.bytes = s.idle[1:], s.bytes-len(s.idle[0].memory)
	}
}

// transfer is a piece of a copy that is queued.
type transfer struct {
	*pinned
	dst []byte // to which a download has yet to go
}

func (s *stream) Upload(dst, src []byte) error {
	return s.inPieces(dst, src, func(t *transfer, dst, src []byte) error {
		return s.gpu.Upload(s.handle, dst, t.memory[:copy(t.memory, src)])
	})
}

func (s *stream) Download(dst, src []byte) error {
	return s.inPieces(dst, src, func(t *transfer, dst, src []byte) error {
		t.dst = dst
		return s.gpu.Download(s.handle, t.memory, src)
	})
}

func (s *stream) inPieces(dst, src []byte, queue func(t *transfer, dst, src []byte) error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	for start := 0; start < len(src); start += pieceSize {
		end := min(start+pieceSize, len(src))
		if len(s.transfers) == maxTransfers {
			if err := cmp.Or(s.gpu.Await(s.transfers[0].event), s.finishTransfers()); err != nil {
				return err
			}
		}
		p, err := s.gpu.takePinned(end - start)
		if err != nil {
			return err
		}
		t := transfer{pinned: p}
		if err := cmp.Or(queue(&t, dst[start:end], src[start:end]), s.gpu.Record(s.handle, p.event)); err != nil {
			_ = s.gpu.Sync(s.handle) // Half of it may be queued.
			s.gpu.returnPinned(p)
			return err
		}
		s.transfers = append(s.transfers, t)
	}
	return nil
}

// finishTransfers ends those that the device has done. It needs s.mu.
func (s *stream) finishTransfers() (failure error) {
	for len(s.transfers) > 0 {
		t := s.transfers[0]
		done, err := s.gpu.Done(t.event)
		if !done {
			break
		}
		s.transfers = slices.Delete(s.transfers, 0, 1)
		if failure = cmp.Or(failure, err); err == nil {
			copy(t.dst, t.memory)
		}
		s.gpu.returnPinned(t.pinned)
	}
	return failure
}
