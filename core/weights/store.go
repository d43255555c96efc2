// Package weights holds the store of prepared weights.
//
// Kernels do not own what they pack. They ask the store, which packs each weight once for all the
// nodes and plans of a session, and lets the pages of its source go.
//
// It is implementation, not public API.
package weights

import (
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// Recipe names a way to lay out a constant, with all that the layout depends on but the constant.
type Recipe struct {
	Name    string
	Version int
}

// Store holds pointer-free bytes by source and recipe. It is not safe for concurrent use, but what
// it returns never changes.
type Store struct {
	evict    func(source []byte)
	memory   device.Region
	prepared map[key][]byte
}

// key knows a source by its content, so that what two plans fold separately is still held once.
type key struct {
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
	k := key{recipe, source.Type, source.Shape.String(), s.digest(source.Data)}
	if bytes, ok := s.prepared[k]; ok {
		return bytes, nil
	}
	bytes, err := s.memory.Alloc(size)
	if err != nil {
		return nil, err
	}
	pack(bytes)
	s.evict(source.Data)
	s.prepared[k] = bytes
	return bytes, nil
}

// Keep returns an aligned copy of a constant that lasts as long as the store. Runs read only what
// the store holds, so nothing that later happens to the model's file can reach them.
func (s *Store) Keep(source *tensor.Tensor) (*tensor.Tensor, error) {
	bytes, err := s.Prepare(source, Recipe{"copy", 1}, len(source.Data), func(dst []byte) {
		s.stream(source.Data, func(piece []byte) { dst = dst[copy(dst, piece):] })
	})
	return &tensor.Tensor{Type: source.Type, Shape: source.Shape, Data: bytes}, err
}

// Close frees all that the store has returned.
func (s *Store) Close() {
	s.memory.Free()
	clear(s.prepared)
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
