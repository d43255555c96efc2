package device

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"sort"

	"golang.org/x/sys/unix"
)

// Files is a set of files mapped for reading. The zero Files is empty.
//
// Reading a file that has since been cut short faults, so whoever reads must have called
// debug.SetPanicOnFault.
type Files struct {
	mappings [][]byte // the highest first, which is the order that Linux gives them in
	reserved int
}

// Map returns the content of an open file, which lasts until Close. The file may be closed before.
func (f *Files) Map(file *os.File) ([]byte, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() {
		return nil, &fs.PathError{Op: "read", Path: file.Name(), Err: unix.EISDIR}
	}
	if !info.Mode().IsRegular() {
		return nil, &fs.PathError{Op: "read", Path: file.Name(), Err: errors.New("not a regular file")}
	}
	if info.Size() == 0 {
		return nil, nil
	}
	mapping, err := unix.Mmap(int(file.Fd()), 0, int(info.Size()), unix.PROT_READ, unix.MAP_PRIVATE)
	if errors.Is(err, unix.ENOMEM) {
		return nil, fmt.Errorf("%w: cannot map %s", ErrNoMemory, file.Name())
	}
	if err != nil {
		return nil, &fs.PathError{Op: "map", Path: file.Name(), Err: err}
	}
	f.add(mapping)
	return mapping, nil
}

// Reserve returns addresses that last until Close, and fault when they are read. Together they are
// no more than the machine's memory, which leaves the address space to others.
func (f *Files) Reserve(size int) ([]byte, error) {
	if err := cmp.Or(CheckSize(size), CheckSize(f.reserved+size)); err != nil {
		return nil, err
	}
	mapping, err := unix.Mmap(-1, 0, size, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON)
	if err != nil {
		return nil, fmt.Errorf("%w: cannot reserve %d bytes: %w", ErrNoMemory, size, err)
	}
	f.add(mapping)
	f.reserved += size
	return mapping, nil
}

// Evict drops the pages of data from the process, if it lies in one of the files.
// They are read again if they are needed again.
func (f *Files) Evict(data []byte) {
	i := f.atOrBelow(data)
	if i == len(f.mappings) {
		return
	}
	if start := address(data) - address(f.mappings[i]); start < uintptr(len(f.mappings[i])) {
		pages := f.mappings[i][int(start)&^(os.Getpagesize()-1) : int(start)+len(data)]
		_ = unix.Madvise(pages, unix.MADV_DONTNEED) // Advice only.
	}
}

func (f *Files) add(mapping []byte) {
	f.mappings = slices.Insert(f.mappings, f.atOrBelow(mapping), mapping)
}

// atOrBelow returns the position of the first mapping that starts no higher than data.
func (f *Files) atOrBelow(data []byte) int {
	return sort.Search(len(f.mappings), func(i int) bool { return address(f.mappings[i]) <= address(data) })
}

// EvictAll drops the pages of all the files from the process.
func (f *Files) EvictAll() {
	for _, mapping := range f.mappings {
		f.Evict(mapping)
	}
}

// Close unmaps the files, and leaves the set empty.
func (f *Files) Close() {
	for _, mapping := range f.mappings {
		_ = unix.Munmap(mapping) // Fails only for what is not a mapping.
	}
	*f = Files{}
}
