package executor

import (
	"math/bits"

	"github.com/plait-runtime/plait/core/device"
)

// recycler holds the buffers whose sizes are known only during a run. It rounds each up to a power
// of two, which costs no more than address space, and keeps it for the next of its class.
type recycler struct {
	taken map[int]device.Block // by slot
	spare [64][]device.Block   // by class
}

func class(size int) int { return bits.Len(uint(max(size, device.Alignment) - 1)) }

func (r *recycler) take(slot, size int) (_ []byte, err error) {
	var block device.Block
	if spare := &r.spare[class(size)]; len(*spare) > 0 {
		block, *spare = (*spare)[len(*spare)-1], (*spare)[:len(*spare)-1]
	} else if block, err = device.Alloc(1 << class(size)); err != nil {
		return nil, err
	}
	if r.taken == nil {
		r.taken = map[int]device.Block{}
	}
	r.taken[slot] = block
	return block.Bytes[:size:size], nil
}

func (r *recycler) release(slot int) {
	block := r.taken[slot]
	delete(r.taken, slot)
	spare := &r.spare[class(len(block.Bytes))]
	*spare = append(*spare, block)
}

func (r *recycler) releaseAll() {
	for slot := range r.taken {
		r.release(slot)
	}
}

func (r *recycler) free() {
	for _, blocks := range r.spare {
		for i := range blocks {
			blocks[i].Free()
		}
	}
	*r = recycler{}
}
