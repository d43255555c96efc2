// Package files writes the formats that Plait only reads, for tests. It gives field numbers and slots
// as their owners do, and not by the readers' names.
//
// It is implementation, not public API.
package files

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Integer returns a protobuf field of a whole number.
func Integer(number protowire.Number, value int64) []byte {
	return protowire.AppendVarint(protowire.AppendTag(nil, number, protowire.VarintType), uint64(value))
}

// Single returns a protobuf field of a float.
func Single(number protowire.Number, value float32) []byte {
	return protowire.AppendFixed32(protowire.AppendTag(nil, number, protowire.Fixed32Type), math.Float32bits(value))
}

// Nested returns a protobuf field of a message, or of bytes.
func Nested(number protowire.Number, fields ...[]byte) []byte {
	return protowire.AppendBytes(protowire.AppendTag(nil, number, protowire.BytesType), slices.Concat(fields...))
}

// Text returns a protobuf field of a string.
func Text(number protowire.Number, value string) []byte { return Nested(number, []byte(value)) }

// several returns a protobuf field for each of the values.
func several[T any](number protowire.Number, values []T, field func(protowire.Number, T) []byte) (fields []byte) {
	for _, value := range values {
		fields = append(fields, field(number, value)...)
	}
	return fields
}
