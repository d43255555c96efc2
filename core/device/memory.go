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
	"sync"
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
	if size < HugePage {
		mapping, err := mapAnonymous(size)
		return Block{Bytes: mapping, mapping: mapping}, err
	}
	mapping, err := mapAnonymous(size + HugePage)
	if err != nil {
		return Block{}, err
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
	if size < 32*HugePage {
		return nil
	}
	probe, err := Alloc(size)
	probe.Free()
	return err
}

// Align rounds a size up to a multiple of Alignment.
func Align(size int) int { return (size + Alignment - 1) &^ (Alignment - 1) }

// CheckSize refuses more than the machine has. A system that overcommits would grant it, and kill
// the process when it is used.
func CheckSize(size int) error {
	if limit := machineMemory(); size > limit {
		return fmt.Errorf("%w: %d bytes are needed, and the machine has %d", ErrNoMemory, size, limit)
	}
	return nil
}

var machineMemory = sync.OnceValue(func() int {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // Fails only for a bad pointer.
	return int((info.Totalram + info.Totalswap) * uint64(info.Unit))
})

func mapAnonymous(size int) ([]byte, error) {
	if err := CheckSize(size); err != nil {
		return nil, err
	}
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("%w: %d bytes are needed: %w", ErrNoMemory, size, err)
	}
	return mapping, nil
}

func aligned(bytes []byte, alignment uintptr) []byte { return bytes[-address(bytes)%alignment:] }

func address(bytes []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(bytes))) }
