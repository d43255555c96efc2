// Package device holds memory and mapped files, and says what a device with streams must offer.
//
// Go ends the process when its heap cannot grow, so whatever a model or an input makes large lives
// in mapped memory, where a shortage is an error.
//
// It is implementation, not public API.
package device

import (
	"errors"
	"fmt"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Alignment is that of every block: one cache line.
const Alignment = 64

// HugePage is the size of the pages that large blocks ask for.
const HugePage = 2 << 20

// mappedFrom is the size below which blocks come from the Go heap.
const mappedFrom = 64 << 10

// ErrNoMemory marks an allocation that the machine cannot satisfy.
var ErrNoMemory = errors.New("out of memory")

// Block is aligned memory that holds no Go pointers. The zero Block is empty.
type Block struct {
	Bytes   []byte
	mapping []byte
	heap    *Heap // that counts it, if any
}

// Alloc returns a zeroed block of the host's memory, which the caller must Free.
func Alloc(size int) (Block, error) {
	if size < mappedFrom {
		return Block{Bytes: aligned(make([]byte, size+Alignment), Alignment)[:size:size]}, nil
	}
	if err := Claim(size); err != nil {
		return Block{}, err
	}
	mapping, err := mapAnonymous(size)
	if err != nil {
		Release(size)
		return Block{}, err
	}
	if size < HugePage {
		return Block{Bytes: mapping, mapping: mapping}, nil
	}
	bytes := aligned(mapping, HugePage)[:size:size]
	PreferHugePages(bytes)
	return Block{Bytes: bytes, mapping: mapping}, nil
}

// PreferHugePages asks for them within mapped memory, or a mapped file.
func PreferHugePages(bytes []byte) {
	if len(bytes) >= HugePage {
		_ = unix.Madvise(aligned(bytes, HugePage), unix.MADV_HUGEPAGE) // Advice only: a kernel may lack them.
	}
}

// Free gives the block back, and leaves it empty.
func (b *Block) Free() {
	if b.heap != nil {
		b.heap.free(b.Bytes)
	}
	if b.mapping != nil {
		_ = unix.Munmap(b.mapping) // Fails only for what is not a mapping.
		Release(len(b.Bytes))
	}
	*b = Block{}
}

// Make returns bytes on the Go heap, for memory whose last user is not known.
func Make(size int) ([]byte, error) {
	if err := Probe(size); err != nil {
		return nil, err
	}
	return make([]byte, size), nil
}

// Probe asks the system for as much as is about to be put on the Go heap, and so turns a size that
// Go would die of into an error.
func Probe(size int) error {
	if size < 2*HugePage {
		err := Claim(size)
		if err == nil {
			Release(size)
		}
		return err
	}
	probe, err := Alloc(size)
	probe.Free()
	return err
}

// Align rounds a size up to a multiple of Alignment.
func Align(size int) int { return (size + Alignment - 1) &^ (Alignment - 1) }

// mapAnonymous leaves room to align a large block to a huge page.
func mapAnonymous(size int) ([]byte, error) {
	length := size
	if size >= HugePage {
		length += HugePage
	}
	mapping, err := unix.Mmap(-1, 0, length, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("%w: %d bytes are needed: %w", ErrNoMemory, size, err)
	}
	return mapping, nil
}

func aligned(bytes []byte, alignment uintptr) []byte { return bytes[-address(bytes)%alignment:] }

func address(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }
