package plaitfile

import (
	"bufio"
	"encoding/binary"
	"io"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
	"github.com/zeebo/xxh3"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/plaitfile/internal/fbs"
	"github.com/plait-runtime/plait/core/graph"
)

// Contents is what a file is to hold.
type Contents struct {
	Release  string
	Model    *graph.Model
	Prepared *Prepared // nil for none
}

// encoder makes the tables of an index, and keeps the first fault.
type encoder struct {
	*pool
	fault error
	graphTable
}

func (e *encoder) fail(err error) {
	if e.fault == nil {
		e.fault = err
	}
}

// encoded is a part that is ready to be written.
type encoded struct {
	index    []byte
	data     [][]byte
	dataSize int
}

func (p encoded) header() partHeader {
	if p.index == nil {
		return partHeader{}
	}
	return partHeader{uint64(len(p.index)), uint64(p.dataSize), xxh3.Hash(p.index)}
}

// Write writes a file, whose bytes depend on nothing but its contents. It goes through each constant
// twice, and holds no copy of any.
func Write(w io.Writer, c Contents, evict Evict) error {
	e := &encoder{pool: &pool{evict: evict, positions: map[Digest]int32{}, hashed: map[Span]Digest{}}}
	model := e.model(c.Model)
	if e.fault != nil {
		return e.fault
	}
	var portable, prepared encoded
	model.Release = c.Release
	model.Blobs, portable.data, portable.dataSize = layOut(e.blobs)
	portable.index = finish(model.Pack)
	// The file may take the place of its source, so it must be within the reader's limits.
	index := part{index: portable.index, sum: portable.header().IndexSum}
	if err := (&File{Blobs: e.blobs}).decode(index, func(d *decoder) { d.model(fbs.GetRootAsModel(index.index, 0)) }); err != nil {
		return graph.Unsupportedf("its .plait file could not be read again: %v", err)
	}
	if c.Prepared != nil {
		prepared = e.prepared(c.Prepared)
	}

	// All goes through the buffer, since the page cache makes huge pages only of whole, aligned writes.
	// A failure sticks to it, so only Flush is asked.
	out := bufio.NewWriterSize(w, device.HugePage)
	_ = binary.Write(out, binary.LittleEndian, header{[len(magic)]byte([]byte(magic)), Version, portable.header(), prepared.header()})
	for _, p := range []encoded{portable, prepared} {
		for _, data := range append([][]byte{p.index}, p.data...) {
			for piece := range evict.Pieces(data) {
				for page := range slices.Chunk(piece, out.Size()) {
					_, _ = out.Write(page)
				}
			}
			_, _ = out.Write(make([]byte, device.Align(len(data))-len(data)))
			evict(data)
		}
	}
	return out.Flush()
}

func finish(pack func(*flatbuffers.Builder) flatbuffers.UOffsetT) []byte {
	builder := flatbuffers.NewBuilder(0)
	builder.Finish(pack(builder))
	return builder.FinishedBytes()
}

// each encodes the elements of a list. An empty list is left out of the file.
func each[V, T any](values []V, encode func(V) T) (tables []T) {
	for _, v := range values {
		tables = append(tables, encode(v))
	}
	return tables
}

// orNil leaves an empty list out of the file.
func orNil[V any](values []V) []V {
	if len(values) == 0 {
		return nil
	}
	return values
}
