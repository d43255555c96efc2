package onnx

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/device"
)

var errCut = errors.New("the file is cut short")

// file keeps the first fault in the encoding. After one, every message seems to have no more
// fields, so code that reads fields need not check each; whatever it concludes is discarded.
type file struct {
	size  int
	fault error
	nodes int
	gauge device.Gauge // A field of two bytes may take a hundred.
}

func (f *file) fail(err error) {
	if f.fault == nil {
		f.fault = err
	}
}

// field is a field of a protobuf message, or with number 0 the whole file.
type field struct {
	file   *file
	number protowire.Number
	wire   protowire.Type
	// value is still encoded, less any length prefix. So a lone number looks like a packed list of one.
	// Its capacity reaches to the end of the file, which gives its position.
	value []byte
}

func open(data []byte) field {
	return field{file: &file{size: len(data)}, wire: protowire.BytesType, value: slices.Clip(data)}
}

func (f field) present() bool { return f.file != nil }

func (f field) damagedAt(rest []byte) {
	f.file.fail(fmt.Errorf("the file is damaged at byte %d", f.file.size-cap(rest)))
}

// as returns the value if the field has one of the wire types, and otherwise nothing.
func (f field) as(wires ...protowire.Type) []byte {
	if !slices.Contains(wires, f.wire) {
		f.damagedAt(f.value)
		return nil
	}
	return f.value
}

// fields yields the fields of a message.
func (f field) fields() iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := f.as(protowire.BytesType); len(rest) > 0 && f.file.fault == nil; {
			next, n := f.first(rest)
			if n < 0 {
				f.failAt(rest, protowire.ParseError(n))
				return
			}
			if err := f.file.gauge.Step(1); err != nil {
				f.file.fail(err)
				return
			}
			if !yield(next) {
				return
			}
			rest = rest[n:]
		}
	}
}

// last returns the inner message of that number, which is empty if there is none.
func (f field) last(number protowire.Number) field {
	found := field{file: f.file, number: number, wire: protowire.BytesType}
	for inner := range f.fields() {
		if inner.number == number {
			found = inner
		}
	}
	return found
}

// first returns the field at the start of rest and its encoded size, or an error code of protowire.
func (f field) first(rest []byte) (field, int) {
	number, wire, start := protowire.ConsumeTag(rest)
	if start < 0 {
		return field{}, start
	}
	n := protowire.ConsumeFieldValue(number, wire, rest[start:])
	if n < 0 {
		return field{}, n
	}
	n += start
	if wire == protowire.BytesType {
		_, prefix := protowire.ConsumeVarint(rest[start:])
		start += prefix
	}
	return field{file: f.file, number: number, wire: wire, value: rest[start:n]}, n
}

// failAt records why no field could be read from rest. Only the outermost message can be cut
// short, since each inner one has been found to fit.
func (f field) failAt(rest []byte, cause error) {
	if f.number != 0 || !errors.Is(cause, io.ErrUnexpectedEOF) {
		f.damagedAt(rest)
		return
	}
	needed := uint64(f.file.size) + 1
	if _, wire, tag := protowire.ConsumeTag(rest); tag > 0 && wire == protowire.BytesType {
		if length, prefix := protowire.ConsumeVarint(rest[tag:]); prefix > 0 {
			needed = uint64(f.file.size-len(rest)+tag+prefix) + min(length, math.MaxInt64)
		}
	}
	f.file.fail(fmt.Errorf("%w: it has %d bytes, and should have at least %d", errCut, f.file.size, needed))
}

// varints yields the integers of a field, packed or not.
func (f field) varints() iter.Seq[int64] {
	return func(yield func(int64) bool) {
		for rest := f.as(protowire.VarintType, protowire.BytesType); len(rest) > 0; {
			value, n := protowire.ConsumeVarint(rest)
			if n < 0 {
				f.damagedAt(rest)
				return
			}
			if !yield(int64(value)) {
				return
			}
			rest = rest[n:]
		}
	}
}

// floats yields the floats of a field, packed or not.
func (f field) floats() iter.Seq[float32] {
	return func(yield func(float32) bool) {
		for encoded := range slices.Chunk(f.as(protowire.Fixed32Type, protowire.BytesType), 4) {
			bits, n := protowire.ConsumeFixed32(encoded)
			if n < 0 {
				f.damagedAt(f.value)
				return
			}
			if !yield(math.Float32frombits(bits)) {
				return
			}
		}
	}
}

func (f field) int() int64 {
	value, _ := protowire.ConsumeVarint(f.as(protowire.VarintType))
	return int64(value)
}

func (f field) float() float32 {
	bits, _ := protowire.ConsumeFixed32(f.as(protowire.Fixed32Type))
	return math.Float32frombits(bits)
}

// text returns a copy, which outlives the file's mapping.
func (f field) text() string { return string(f.as(protowire.BytesType)) }
