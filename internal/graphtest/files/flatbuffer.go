package files

import (
	"maps"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"
)

// Table holds the fields of a flatbuffer table by slot.
type Table map[int]any

// Repeated is a list that mentions one stored table or string many times.
type Repeated struct {
	Item  any
	Count int
}

// Claimed is the length of a list that has no items.
type Claimed int

// Flatbuffer returns the file that has this root.
func Flatbuffer(identifier string, root Table) []byte {
	b := flatbuffers.NewBuilder(0)
	b.FinishWithFileIdentifier(build(b, root), []byte(identifier))
	return b.FinishedBytes()
}

func build(b *flatbuffers.Builder, value any) flatbuffers.UOffsetT {
	switch v := value.(type) {
	case string:
		return b.CreateString(v)
	case []byte:
		return b.CreateByteVector(v)
	case []int64:
		return buildNumbers(b, v, 8, b.PrependInt64)
	case []int32:
		return buildNumbers(b, v, 4, b.PrependInt32)
	case []float32:
		return buildNumbers(b, v, 4, b.PrependFloat32)
	case []string:
		return buildList(b, v)
	case []Table:
		return buildList(b, v)
	case Repeated:
		return buildNumbers(b, slices.Repeat([]flatbuffers.UOffsetT{build(b, v.Item)}, v.Count), 4, b.PrependUOffsetT)
	case Claimed:
		b.StartVector(4, 0, 4)
		return b.EndVector(int(v))
	}
	return buildTable(b, value.(Table))
}

func buildNumbers[T any](b *flatbuffers.Builder, items []T, width int, prepend func(T)) flatbuffers.UOffsetT {
	b.StartVector(width, len(items), width)
	for _, item := range slices.Backward(items) {
		prepend(item)
	}
	return b.EndVector(len(items))
}

func buildList[T any](b *flatbuffers.Builder, items []T) flatbuffers.UOffsetT {
	offsets := make([]flatbuffers.UOffsetT, len(items))
	for i, item := range items {
		offsets[i] = build(b, item)
	}
	return buildNumbers(b, offsets, 4, b.PrependUOffsetT)
}

func buildTable(b *flatbuffers.Builder, t Table) flatbuffers.UOffsetT {
	var adds []func()
	for _, slot := range slices.Sorted(maps.Keys(t)) {
		switch v := t[slot].(type) {
		case byte:
			adds = append(adds, func() { b.PrependByteSlot(slot, v, 0) })
		case int:
			adds = append(adds, func() { b.PrependInt32Slot(slot, int32(v), 0) })
		case int64:
			adds = append(adds, func() { b.PrependInt64Slot(slot, v, 0) })
		case float32:
			adds = append(adds, func() { b.PrependFloat32Slot(slot, v, 0) })
		default:
			offset := build(b, v)
			adds = append(adds, func() { b.PrependUOffsetTSlot(slot, offset, 0) })
		}
	}
	b.StartObject(13)
	for _, add := range adds {
		add()
	}
	return b.EndObject()
}
