package tensor

import (
	"iter"
	"slices"
)

// A container is a sequence, a map or an optional. It is a Tensor of no axes whose data encodes its
// items, so it travels through plans, frames and loops as any other value does.
//
// Its Type has the element type in the lowest byte, a map's key type in the next, and then flags.
// That covers all that ONNX's operators can make, up to an optional sequence of maps.
const (
	elementMask  Type = 0xff
	keyShift          = 8
	sequenceFlag Type = 1 << 16
	optionalFlag Type = 1 << 17
	// beyondContainers is the type of a container that nests in some other way.
	beyondContainers Type = 1 << 18
)

// MapOf returns the type of a map. Its two items are vectors: the keys, and their values.
func MapOf(key, value Type) Type {
	switch {
	case key <= 0 || value < 0:
		return unknown
	case key > elementMask || value > elementMask:
		return beyondContainers
	}
	return key<<keyShift | value
}

// SequenceOf returns the type of a sequence of tensors or of maps.
func SequenceOf(item Type) Type { return wrapped(item, sequenceFlag) }

// OptionalOf returns the type of a container of one item, or none.
func OptionalOf(item Type) Type { return wrapped(item, optionalFlag) }

func wrapped(item, flag Type) Type {
	switch {
	case item < 0:
		return unknown
	case item >= flag:
		return beyondContainers
	}
	return item | flag
}

// IsContainer reports whether the type is not that of a tensor.
func (t Type) IsContainer() bool { return t > elementMask && t < beyondContainers }

// IsOptional reports whether the outermost container is an optional.
func (t Type) IsOptional() bool { return t.IsContainer() && t >= optionalFlag }

// IsSequence reports whether the outermost container is a sequence.
func (t Type) IsSequence() bool { return t >= sequenceFlag && t < optionalFlag }

// IsMap reports whether the outermost container is a map.
func (t Type) IsMap() bool { return t > elementMask && t < sequenceFlag }

// Item returns the type of what a container holds, which for a map is that of its values.
func (t Type) Item() Type {
	switch {
	case t.IsOptional():
		return t &^ optionalFlag
	case t.IsSequence():
		return t &^ sequenceFlag
	}
	return t & elementMask
}

// Key returns the type of a map's keys.
func (t Type) Key() Type { return t >> keyShift & elementMask }

// Items returns what a container holds, without a copy.
func Items(container *Tensor) []*Tensor {
	items := make([]*Tensor, ItemCount(container))
	for i := range items {
		items[i] = Item(container, i)
	}
	return items
}

// ItemCount returns the number of a container's items.
func ItemCount(container *Tensor) int { return int(As[int64](container.Data)[0]) }

// Item returns the i-th item of a container, without a copy.
//
// The data is int64 words: the number of items, and where each starts. An item is its size in
// bytes, its rank, its shape, and then its own data, padded to a whole word.
func Item(container *Tensor, i int) *Tensor {
	data := container.Data[As[int64](container.Data)[1+i]:]
	words := As[int64](data)
	item := &Tensor{Type: container.Type.Item(), Shape: make(Shape, words[1])}
	if container.Type.IsMap() && i == 0 {
		item.Type = container.Type.Key()
	}
	for axis := range item.Shape {
		item.Shape[axis] = int(words[2+axis])
	}
	item.Data = data[itemHeader(item):][:words[0]:words[0]]
	return item
}

func itemHeader(item *Tensor) int { return (2 + len(item.Shape)) * wordSize }
func itemSize(item *Tensor) int   { return itemHeader(item) + (item.Size()+wordSize-1)&^(wordSize-1) }

// EncodeItems describes a container of the given type. The items must be of its item type.
func EncodeItems(t Type, items ...*Tensor) Encoding { return EncodeEach(t, slices.Values(items)) }

// EncodeEach is EncodeItems for items that need not all be held at once. It goes through them twice.
// An item that is not Encoded may have no data, and is then zeros, to be filled in through Item.
func EncodeEach(t Type, items iter.Seq[*Tensor]) Encoding {
	count, size := 0, wordSize
	for item := range items {
		count, size = count+1, min(size+wordSize+itemSize(item), maxBytes)
	}
	return Encoding{t, Shape{}, size, func(dst []byte) {
		starts, at := As[int64](dst), (1+count)*wordSize
		starts[0] = int64(count)
		for item := range items {
			record := dst[at:][:itemSize(item)]
			starts = starts[1:]
			starts[0], at = int64(at), at+len(record)
			copy(As[int64](record), append([]int64{int64(item.Size()), int64(len(item.Shape))}, Int64s(item.Shape)...))
			record = record[itemHeader(item):]
			clear(record[copy(record, item.Data):])
		}
	}}
}
