package plaitfile

import (
	"fmt"
	"iter"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
)

// Digest knows bytes by their content. It is both their checksum, and the key of what is packed of them.
type Digest = xxh3.Uint128

// Blob is aligned bytes of a file.
type Blob struct {
	Data   []byte
	Digest Digest
	// Absent says that the file has only what was packed of the bytes. To read them is a memory fault.
	Absent bool
}

// Small blobs hold all that shapes and rules depend on. They lie together, and are checked and copied
// at once, so that nothing that later happens to the file can change what a plan was built on.
const maxSmall = 4 << 10

// absent is the offset of a blob that is Absent.
const absent = -1

// Evict lets the pages of bytes go, if they lie in a mapped file.
type Evict func(data []byte)

// pieceSize is how much of a large constant is in memory at a time.
const pieceSize = 16 << 20

// Pieces yields all of data, and evicts as it goes unless there is only one piece.
func (evict Evict) Pieces(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for piece := range slices.Chunk(data, pieceSize) {
			if !yield(piece) {
				return
			}
			if len(data) > pieceSize {
				evict(piece)
			}
		}
	}
}

// Sum returns the digest of data, and evicts it as Pieces does.
func (evict Evict) Sum(data []byte) Digest {
	if len(data) <= pieceSize {
		return xxh3.Hash128(data)
	}
	hasher := xxh3.New()
	for piece := range evict.Pieces(data) {
		_, _ = hasher.Write(piece) // It cannot fail.
	}
	return hasher.Sum128()
}

func errChecksum(b Blob) error {
	return fmt.Errorf("the file is damaged: %d bytes of weights do not match their checksum", len(b.Data))
}

func digestOf(d *fbs.Digest) Digest { return Digest{Lo: d.Low(), Hi: d.High()} }

func encodeDigest(d Digest) *fbs.DigestT { return &fbs.DigestT{Low: d.Lo, High: d.Hi} }

// Reserve returns addresses that fault when they are read.
type Reserve func(size int) ([]byte, error)

// addBlobs reads the blobs of a part, of which none may be absent unless there is a reserve.
func (d *decoder) addBlobs(data []byte, length int, at func(*fbs.Blob, int) bool, reserve Reserve) {
	room := len(data)
	for entry := range flat.Tables(&d.Budget, length, at) {
		offset, size := int(entry.Offset()), int(entry.Size())
		b := Blob{Digest: digestOf(entry.Digest(nil)), Absent: offset == absent && size >= minAbsent && reserve != nil}
		var err error
		switch {
		case b.Absent:
			b.Data, err = reserve(size)
		case size <= 0 || size > room || offset < 0 || offset > len(data)-size || offset != device.Align(offset):
			d.damaged("%d bytes of weights at %d do not fit in the %d that there are", size, offset, len(data))
		case size > maxSmall:
			b.Data, room = data[offset:][:size:size], room-size
		default:
			copied, _ := device.Alloc(size) // So little is on the Go heap, and cannot fail.
			b.Data, room = copied.Bytes, room-copy(copied.Bytes, data[offset:])
			if xxh3.Hash128(b.Data) != b.Digest {
				err = errChecksum(b)
			}
		}
		d.Fail(err)
		d.blobs = append(d.blobs, b)
	}
}

// blob returns the bytes at a position, of which -1 has none.
func (d *decoder) blob(position int32) []byte {
	if position == -1 {
		return nil
	}
	return pick(d, d.blobs, position, "blob").Data
}

// pool gathers the blobs of a file that is being written, each content once.
type pool struct {
	evict     Evict
	blobs     []Blob
	positions map[Digest]int32
	hashed    map[Span]Digest
}

// Span knows bytes by where they lie.
type Span struct {
	first *byte
	size  int
}

// SpanOf returns the span of some bytes.
func SpanOf(data []byte) Span {
	if len(data) == 0 {
		return Span{}
	}
	return Span{&data[0], len(data)}
}

func (p *pool) add(data []byte) int32 {
	if len(data) == 0 {
		return -1
	}
	digest, ok := p.hashed[SpanOf(data)]
	if !ok {
		digest = p.evict.Sum(data)
		p.hashed[SpanOf(data)] = digest
		p.evict(data)
	}
	if _, ok := p.positions[digest]; !ok {
		p.positions[digest] = int32(len(p.blobs))
		p.blobs = append(p.blobs, Blob{Data: data, Digest: digest})
	}
	return p.positions[digest]
}

// layOut gives the blobs of a part their offsets. It returns their bytes in that order, and the size of all.
func layOut(blobs []Blob) (entries []*fbs.BlobT, data [][]byte, size int) {
	for _, b := range blobs {
		entries = append(entries, &fbs.BlobT{Offset: absent, Size: int64(len(b.Data)), Digest: encodeDigest(b.Digest)})
	}
	for _, small := range []bool{true, false} {
		for i, b := range blobs {
			if !b.Absent && len(b.Data) <= maxSmall == small {
				entries[i].Offset, data, size = int64(size), append(data, b.Data), size+device.Align(len(b.Data))
			}
		}
	}
	return entries, data, size
}
