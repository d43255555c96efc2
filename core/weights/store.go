// Package weights holds the store of prepared weights.
//
// Kernels do not own what they pack. They ask the store, which packs each weight once for all the
// nodes and plans of a session and lets the pages of its source go, or finds it in a .plait file.
//
// It is implementation, not public API.
package weights

import (
	"errors"
	"sync"
	"sync/atomic"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/tensor"
)

// Recipe names a way to lay out a constant, with all that the layout depends on but the constant.
// Files hold what it has made, so its Version must rise whenever the same Name gives other bytes.
type Recipe struct {
	Name    string
	Version int
}

// plain is the recipe of Keep.
var plain = Recipe{"copy", 1}

// Store holds pointer-free bytes by source and recipe. It is safe for concurrent use, and what it
// returns never changes.
type Store struct {
	evict plaitfile.Evict
	size  atomic.Int64
	file  mounted

	mu       sync.Mutex
	memory   device.Region
	prepared map[key][]byte
	order    []key // in which they were first asked for
}

// key knows a source by its content, so that what two plans fold separately is still held once.
type key struct {
	device device.Device // nil for the host
	plaitfile.Key
}

// NewStore returns an empty store, which calls evict for each source that it has done with.
func NewStore(evict func(source []byte)) *Store {
	return &Store{evict: evict, prepared: map[key][]byte{}}
}

// Prepare returns a constant as the recipe lays it out. If the store lacks it, pack fills zeroed
// memory of the given size. Only pack may read a large source.
//
// The result has that size and is aligned. It may come from a damaged file, so the safety of memory
// must not rest on its content.
func (s *Store) Prepare(source *tensor.Tensor, recipe Recipe, size int, pack func(dst []byte)) ([]byte, error) {
	return s.once(nil, recipe, source, size, func() ([]byte, error) {
		bytes, err := s.memory.Alloc(size)
		if err == nil {
			pack(bytes)
		}
		return bytes, err
	})
}

// PrepareOn is Prepare for a device, to which it uploads what pack has made.
func (s *Store) PrepareOn(on device.Device, source *tensor.Tensor, recipe Recipe, size int, pack func(dst []byte)) ([]byte, error) {
	return s.once(on, recipe, source, size, func() ([]byte, error) {
		packed, err := device.Alloc(size)
		if err != nil {
			return nil, err
		}
		defer packed.Free()
		pack(packed.Bytes)
		return upload(on, packed.Bytes)
	})
}

var errAbsent = errors.New("the file has this constant only as other kernels pack it")

func (s *Store) once(on device.Device, recipe Recipe, source *tensor.Tensor, size int, prepare func() ([]byte, error)) (_ []byte, err error) {
	blob, known := s.file.sources[plaitfile.SpanOf(source.Data)]
	if !known {
		blob.Digest = s.evict.Sum(source.Data)
	}
	k := key{on, plaitfile.Key{Recipe: recipe.Name, Version: recipe.Version, Type: source.Type, Shape: source.Shape.String(), Source: blob.Digest}}
	s.mu.Lock()
	defer s.mu.Unlock()
	if bytes, ok := s.prepared[k]; ok {
		return bytes, nil
	}
	bytes, ok := s.file.find(k)
	if !ok || len(bytes) != size {
		if blob.Absent {
			return nil, errAbsent
		}
		if bytes, err = prepare(); err != nil {
			return nil, err
		}
		s.evict(source.Data)
	}
	s.prepared[k], s.order = bytes, append(s.order, k)
	s.size.Add(int64(len(bytes)))
	return bytes, nil
}

// Keep returns a constant on a device, or on the host for nil, aligned and for as long as the store
// lasts. It is a copy, unless it lies in a file that is mounted in place.
func (s *Store) Keep(source *tensor.Tensor, on device.Device) (_ *tensor.Tensor, err error) {
	kept := &tensor.Tensor{Type: source.Type, Shape: source.Shape}
	if on != nil {
		kept.Data, err = s.once(on, plain, source, len(source.Data), func() ([]byte, error) { return upload(on, source.Data) })
		return kept, err
	}
	kept.Data, err = s.Prepare(source, plain, len(source.Data), func(dst []byte) {
		for piece := range s.evict.Pieces(source.Data) {
			dst = dst[copy(dst, piece):]
		}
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

// Size returns the bytes that the store has returned, those in a file among them.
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
	s.file, s.order = mounted{}, nil
	s.size.Store(0)
}
