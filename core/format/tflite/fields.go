package tflite

import (
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
	"github.com/plait-runtime/plait/core/tensor"
)

// fields reads a table by its slots, which spares a schema for the options of each operator.
// An absent field, or any field of an absent table, is zero.
type fields struct {
	table  flatbuffers.Table
	budget *flat.Budget
}

func (r *reader) fields(encoded *fbs.Fields) fields {
	if encoded == nil {
		return fields{}
	}
	return fields{encoded.Table(), &r.Budget}
}

// offset returns where a field lies from the start of the table, or 0.
func (f fields) offset(slot int) flatbuffers.UOffsetT {
	if f.table.Bytes == nil {
		return 0
	}
	return flatbuffers.UOffsetT(f.table.Offset(flatbuffers.VOffsetT((flatbuffers.VtableMetadataFields + slot) * flatbuffers.SizeVOffsetT)))
}

func scalarField[T tensor.Number](f fields, slot int, fallback T) T {
	if offset := f.offset(slot); offset != 0 {
		return tensor.As[T](f.table.Bytes[f.table.Pos+offset:])[0]
	}
	return fallback
}

func listField[T tensor.Number](f fields, slot int) []T {
	offset := f.offset(slot)
	if offset == 0 {
		return nil
	}
	elements := tensor.As[T](f.table.Bytes[f.table.Vector(offset):])
	return flat.Numbers(f.budget, f.table.VectorLen(offset), func(i int) T { return elements[i] })
}

func (f fields) integer(slot int) int { return f.integerOr(slot, 0) }

func (f fields) integerOr(slot int, fallback int32) int { return int(scalarField(f, slot, fallback)) }

// enum reads a field of one byte.
func (f fields) enum(slot int) int { return int(scalarField[int8](f, slot, 0)) }

func (f fields) flag(slot int) bool { return f.enum(slot) != 0 }

func (f fields) float(slot int) float32 { return scalarField[float32](f, slot, 0) }

func (f fields) ints(slot int) []int { return widen(listField[int32](f, slot)) }

func (f fields) text(slot int) string { return string(listField[byte](f, slot)) }
