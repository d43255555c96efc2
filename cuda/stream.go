package cuda

import (
	"cmp"
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// stream is a device.Stream. One goroutine at a time queues work on it, while any may settle it.
type stream struct {
	gpu      *gpu
	handle   driver.Stream
	launcher driver.Launcher
	capture  *capture // that takes its work instead, if any
	// sources holds it and the streams that it has ever waited for. It is replaced, and never changed.
	sources []*stream

	mu        sync.Mutex
	transfers []transfer // the oldest first
	word      *pinned    // to which its kernels raise faults; nil once it is closed
	faults    []*fault
}

func (g *gpu) NewStream() (_ device.Stream, err error) {
	s := &stream{gpu: g}
	if s.word, err = g.takePinned(8); err != nil {
		return nil, err
	}
	if s.handle, err = g.Context.NewStream(); err != nil {
		g.returnPinned(s.word)
		return nil, err
	}
	s.faultWord().Store(0)
	s.sources = []*stream{s}
	return s, nil
}

func (s *stream) Device() device.Device { return s.gpu }

// launch queues the kernel that its launcher describes.
func (s *stream) launch() error {
	if s.capture != nil {
		return s.capture.launch(s)
	}
	return s.gpu.Launch(s.handle, &s.launcher)
}

// Copy uses a kernel. A graph's kernels hold bare addresses, and so stay right where the caller frees
// a buffer and gets another in the same place, which the driver does not promise of a graph's copies.
func (s *stream) Copy(dst, src []byte) error {
	const most = 1 << 30 // bytes, which a kernel counts in 32 bits
	c, whole := &kernel.Context{Stream: s}, len(src)&^(widestUnit-1)
	for start := 0; start < len(src); {
		size := cmp.Or(min(whole-start, most), len(src)-whole)
		unit := unitOf(1, size)
		args := stridedArgs{y: addressOf(dst[start:][:size]), x: addressOf(src[start:]), unit: int32(unit), count: int32(size / unit), walk: walk{outerStride: 1}}
		if err := copyStrided.launch(c, eachOf(size/unit), args); err != nil {
			return err
		}
		start += size
	}
	return nil
}

func (s *stream) Record(e device.Event) error {
	own := e.(*event)
	if s.capture != nil {
		s.capture.record(s, own)
		return nil
	}
	own.sources = s.sources
	return s.gpu.Record(s.handle, own.handle)
}

func (s *stream) Wait(e device.Event) error {
	own := e.(*event)
	if s.capture != nil {
		s.capture.wait(s, own)
		return nil
	}
	for _, source := range own.sources {
		if !slices.Contains(s.sources, source) {
			s.sources = append(slices.Clip(s.sources), source)
		}
	}
	return s.gpu.Wait(s.handle, own.handle)
}

func (s *stream) Sync() error {
	err := cmp.Or(s.gpu.Sync(s.handle), settle(s.sources))
	s.faultWord().Store(0)
	return err
}

// settle finishes the transfers of these streams that the device has done, and returns the first failure.
func settle(streams []*stream) (err error) {
	for _, s := range streams {
		err = cmp.Or(err, s.settle())
	}
	return err
}

func (s *stream) settle() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.finishTransfers(), s.raised())
}

func (s *stream) Close() {
	_ = s.Sync() // Its pinned memory will serve others.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.gpu.returnPinned(s.word)
	s.word = nil
	s.gpu.CloseStream(s.handle)
}
