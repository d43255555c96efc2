// Package plaitfile reads and writes .plait files, which docs/plait-format.md describes.
//
// A file has two parts, each of them an index and the data that it points to. The portable part is
// the model as its reader gave it, and every later release must read it. The prepared part is a
// cache of what opening computes, and whatever is wrong with it only makes it miss.
//
// It is implementation, not public API.
package plaitfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
)

// Version is the newest version of the format. It rises only for what an older reader must not ignore.
const Version = 1

const (
	magic      = "\x89PLAIT\r\n"
	headerSize = 64
)

// header is how a file begins. Its first two fields are the same in every version.
type header struct {
	Magic              [len(magic)]byte
	Version            uint64
	Portable, Prepared partHeader
}

// partHeader is all zeros for a part that is absent.
type partHeader struct{ IndexSize, DataSize, IndexSum uint64 }

type part struct {
	index, data []byte
	sum         uint64
}

// File is a file that has been read. It points into the file's bytes, and never changes once it is in use.
type File struct {
	Version int
	Release string // of Plait, that wrote it
	Model   *graph.Model
	// Blobs holds the data of every constant and of all that is Packed.
	Blobs []Blob
	// The rest is set by ReadPrepared.
	Packed  []Packed
	Ignored error // why the prepared part is not used, if it is damaged

	portable, prepared part
	optimized          map[string]fbs.Optimized
}

// Recognize reports whether data is a .plait file, of any version, or the beginning of one.
func Recognize(data []byte) bool { return bytes.HasPrefix(data, []byte(magic)) }

// Read reads the portable part of a file, whose bytes must be aligned as a device.Block's are. It
// touches no large constant. Errors read well after the file's name.
func Read(data []byte) (*File, error) {
	f := &File{}
	if err := f.split(data); err != nil {
		return nil, err
	}
	err := f.decode(f.portable, func(d *decoder) {
		root := fbs.GetRootAsModel(f.portable.index, 0)
		d.addBlobs(f.portable.data, root.BlobsLength(), root.Blobs, nil)
		f.Release, f.Model, f.Blobs = d.Text(root.Release()), d.model(root), d.blobs
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// split finds the parts.
func (f *File) split(data []byte) error {
	var h header
	padded := make([]byte, headerSize)
	copy(padded, data)
	_, _ = binary.Decode(padded, binary.LittleEndian, &h) // The sizes agree.
	if h.Version > Version {
		return graph.Unsupportedf("the file has .plait format version %d, and this Plait reads up to version %d", h.Version, Version)
	}
	f.Version = int(h.Version)

	const maxSize = 1 << 56 // of which four cannot overflow
	bounds, end := [][2]int{}, headerSize
	for _, size := range []uint64{h.Portable.IndexSize, h.Portable.DataSize, h.Prepared.IndexSize, h.Prepared.DataSize} {
		if size > maxSize {
			return errHeader
		}
		bounds, end = append(bounds, [2]int{end, end + int(size)}), end+device.Align(int(size))
	}
	if end > len(data) {
		return fmt.Errorf("the file is cut short: it has %d bytes, and should have at least %d", len(data), end)
	}
	if h.Version == 0 {
		return errHeader
	}
	section := func(i int) []byte { return data[bounds[i][0]:bounds[i][1]:bounds[i][1]] }
	f.portable, f.prepared = part{section(0), section(1), h.Portable.IndexSum}, part{section(2), section(3), h.Prepared.IndexSum}
	return nil
}

var errHeader = errors.New("the file is damaged: its header is wrong")

func (p part) check() error {
	if xxh3.Hash(p.index) != p.sum {
		return errors.New("the file is damaged: an index does not match its checksum")
	}
	return nil
}

// decoder reads an index. Its budget keeps the first fault, after which every list seems empty.
type decoder struct {
	flat.Budget
	blobs  []Blob
	graphs []nested
}

func (f *File) decode(p part, read func(d *decoder)) (err error) {
	if err := p.check(); err != nil {
		return err
	}
	defer flat.Recover(&err, len(p.index))
	d := &decoder{Budget: flat.NewBudget(len(p.index)), blobs: f.Blobs[:len(f.Blobs):len(f.Blobs)]}
	read(d)
	return d.Fault()
}

// damaged records what no writer would have written.
func (d *decoder) damaged(format string, args ...any) {
	d.Fail(fmt.Errorf("the file is damaged: "+format, args...))
}

// list decodes each table of a list.
func list[T, V any](d *decoder, length int, at func(*T, int) bool, decode func(*T) V) (values []V) {
	for table := range flat.Tables(&d.Budget, length, at) {
		values = append(values, decode(table))
	}
	return values
}

// pick returns the element at a position that the file gives.
func pick[V any](d *decoder, values []V, position int32, what string) (value V) {
	if position < 0 || int(position) >= len(values) {
		d.damaged("it refers to %s %d of %d", what, position, len(values))
		return value
	}
	return values[position]
}

// Verify reads all that is in use of the file, and holds it against its checksums.
func (f *File) Verify(evict Evict) error {
	for _, b := range f.Blobs {
		if !b.Absent && evict.Sum(b.Data) != b.Digest {
			return errChecksum(b)
		}
	}
	if f.optimized != nil {
		return f.prepared.check()
	}
	return nil
}
