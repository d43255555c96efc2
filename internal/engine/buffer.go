package engine

import (
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// buffer is a tensor in working memory, which may have room to spare.
type buffer struct {
	tensor.Tensor
	block device.Block
	place int
}

// reserve gives a buffer the type and the shape of a tensor, and memory at a place. That is zeroed
// if the buffer is new and on the host.
func (s *Session) reserve(b *buffer, form tensor.Tensor, size, place int) error {
	if b.place != place {
		b.block.Free()
	}
	b.Tensor, b.place = form, place
	if err := s.running.Heaps[place].Reserve(&b.block, size); err != nil {
		return err
	}
	b.Data = b.block.Bytes[:size]
	return nil
}

// move brings a buffer to a place, by way of the host. A state needs that only for its first value,
// and when another plan computes it elsewhere.
func (s *Session) move(b *buffer, place int) error {
	for b.place != place {
		var moved buffer
		on, copyOn := place, device.Stream.Upload
		if b.place != plan.Host {
			on, copyOn = b.place, device.Stream.Download
		} else {
			moved.place = place
		}
		err := s.reserve(&moved, b.Tensor, len(b.Data), moved.place)
		if err == nil {
			err = device.Now(s.running.Heaps[on].Device, func(stream device.Stream) error { return copyOn(stream, moved.Data, b.Data) })
		}
		b.block.Free()
		if *b = moved; err != nil {
			return err
		}
	}
	return nil
}
