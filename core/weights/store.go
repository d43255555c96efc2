// Package weights holds the store of prepared weights.
//
// Kernels do not own what they pack. They ask the store, which packs each weight once for all the
// nodes and plans of a session, and lets the pages of its source go.
//
// It is implementation, not public API.
package weights

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// Recipe names a way to lay out a constant, with all that the layout depends on but the constant.
type Recipe struct {
	Name    string
	Version int
}

// Store holds pointer-free bytes by source and recipe. It is safe for concurrent use, and what it
// returns never changes.
type Store struct {
	evict func(source []byte)
	size  atomic.Int64

	mu       sync.Mutex
	memory   device.Region
	prepared map[key][]byte
}

// key knows a source by its content, so that what two plans fold separately is still held once.
type key struct {
	device  device.Device // nil for the host
	recipe  Recipe
	element tensor.Type
	shape   string
	digest  xxh3.Uint128
}

// NewStore returns an empty store, which calls evict for each source that it has done with.
func NewStore(evict func(source []byte)) *Store {
	return &Store{evict: evict, prepared: map[key][]byte{}}
}

// Prepare returns a constant as the recipe lays it out. If the store lacks it, pack fills zeroed
// memory of the given size.
func (s *Store) Prepare(source *tensor.Tensor, recipe Recipe, size int, pack func(dst []byte)) ([]byte, error) {
	return s.once(nil, recipe, source, func() ([]byte, error) {
		bytes, err := s.memory.Alloc(size)
		if err == nil {
			pack(bytes)
		}
		return bytes, err
	})
}

func (s *Store) once(on device.Device, recipe Recipe, source *tensor.Tensor, prepare func() ([]byte, error)) ([]byte, error) {
	k := key{on, recipe, source.Type, source.Shape.String(), s.digest(source.Data)}
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes, ok := s.prepared[k]; ok {
		return bytes, nil
	}
	bytes, err := prepare()
	if err != nil {
		return nil, err
	}
	s.evict(source.Data)
	s.prepared[k] = bytes
	s.size.Add(int64(len(bytes)))
	return bytes, nil
}

// Keep returns an aligned copy of a constant on a device, or on the host for nil, that lasts as long
// as the store. Runs read only what the store holds, so what happens to the model's file cannot
// reach them.
func (s *Store) Keep(source *tensor.Tensor, on device.Device) (_ *tensor.Tensor, err error) {
	kept, plain := &tensor.Tensor{Type: source.Type, Shape: source.Shape}, Recipe{"copy", 1}
	if on != nil {
		kept.Data, err = s.once(on, plain, source, func() ([]byte, error) { return upload(on, source.Data) })
		return kept, err
	}
	kept.Data, err = s.Prepare(source, plain, len(source.Data), func(dst []byte) {
		s.stream(source.Data, func(piece []byte) { dst = dst[copy(dst, piece):] })
	})
	return kept, err
}

func upload(to device.Device, source []byte) ([]byte, error) {
	bytes, err := to.Alloc(len(source))
	if err != nil {
		return nil, err
	}
	if err := device.Now(to, func(s device.Stream) error { return s.Upload(bytes, source) }); err != nil {
		to.Free(bytes)
		return nil, err
	}
	return bytes, nil
}

// Size returns the bytes that the store holds.
func (s *Store) Size() int { return int(s.size.Load()) }

// Close frees all that the store has returned. Nothing else may be using it.
func (s *Store) Close() {
	for k, bytes := range s.prepared {
		if k.device != nil {
			k.device.Free(bytes)
		}
	}
	s.memory.Free()
	clear(s.prepared)
	s.size.Store(0)
}

func (s *Store) digest(source []byte) xxh3.Uint128 {
	if len(source) <= pieceSize {
		return xxh3.Hash128(source)
	}
	hasher := xxh3.New()
	s.stream(source, func(piece []byte) { _, _ = hasher.Write(piece) }) // It cannot fail.
	return hasher.Sum128()
}

// pieceSize is how much of a large source is in memory at a time.
const pieceSize = 16 << 20

func (s *Store) stream(source []byte, read func(piece []byte)) {
	for piece := range slices.Chunk(source, pieceSize) {
		read(piece)
		s.evict(piece)
	}
}
