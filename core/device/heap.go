package device

import (
	"fmt"
	"sync/atomic"
)

// Heap is the working memory of one device, which it measures and may limit.
// It is safe for concurrent use.
type Heap struct {
	Device Device // nil for the host
	Limit  int    // 0 for none
	// Reclaim, if set, is asked to free what is idle before an allocation is refused.
	Reclaim func()

	used, peak atomic.Int64
}

// Alloc returns a block, which the caller must Free. Only the host's are zeroed.
func (h *Heap) Alloc(size int) (block Block, err error) {
	err = h.take(size, func() (err error) {
		if h.Device == nil {
			block, err = Alloc(size)
		} else {
			block.Bytes, err = h.Device.Alloc(size)
		}
		return err
	})
	if err != nil {
		return Block{}, err
	}
	block.heap = h
	return block, nil
}

// Hold counts bytes that are about to be put on Go's heap, until Drop. A nil Heap only probes for them.
func (h *Heap) Hold(size int) error {
	if h == nil {
		return Probe(size)
	}
	return h.take(size, func() error { return Probe(size) })
}

// Drop ends a Hold of that size.
func (h *Heap) Drop(size int) {
	if h != nil {
		h.used.Add(-int64(size))
	}
}

// take counts what get obtains.
func (h *Heap) take(size int, get func() error) error {
	err := h.try(size, get)
	if err != nil && h.Reclaim != nil {
		h.Reclaim()
		return h.try(size, get)
	}
	return err
}

func (h *Heap) try(size int, get func() error) error {
	used, ok := h.count(int64(size))
	if !ok {
		return fmt.Errorf("%w: %d more bytes are needed on %s, where %d are in use and the memory limit is %d",
			ErrNoMemory, size, Name(h.Device), used, h.Limit)
	}
	if err := get(); err != nil {
		h.Drop(size)
		return err
	}
	for peak := h.peak.Load(); used > peak && !h.peak.CompareAndSwap(peak, used); {
		peak = h.peak.Load()
	}
	return nil
}

// count adds a size to what is used, unless that would pass the limit, and returns the sum.
func (h *Heap) count(size int64) (used int64, ok bool) {
	for {
		if used = h.used.Load(); h.Limit > 0 && used+size > int64(h.Limit) {
			return used, false
		}
		if h.used.CompareAndSwap(used, used+size) {
			return used + size, true
		}
	}
}

func (h *Heap) free(bytes []byte) {
	if h.Device != nil {
		h.Device.Free(bytes)
	}
	h.Drop(len(bytes))
}

// Reserve makes a block at least as large as size, and does not keep its content. Unless there is a
// limit, one that grows gets room to spare, since a text generator needs a little more at every step.
func (h *Heap) Reserve(block *Block, size int) (err error) {
	if size <= len(block.Bytes) && (h.Limit == 0 || size == len(block.Bytes)) {
		return nil
	}
	if h.Limit == 0 {
		size = max(size, len(block.Bytes)+len(block.Bytes)/2)
	}
	block.Free()
	*block, err = h.Alloc(size)
	return err
}

// Used returns the bytes that are allocated.
func (h *Heap) Used() int { return int(h.used.Load()) }

// Peak returns the most bytes that ever were.
func (h *Heap) Peak() int { return int(h.peak.Load()) }
