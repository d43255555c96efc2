package tflite

import (
	"bytes"
	"math"

	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// The kinds of value in a FlexBuffer. The vectors from flexInts on are of one kind: ints, uints and
// floats with a length, two obsolete ones, and then the same three with 2, 3 and 4 elements.
const (
	flexNull = iota
	flexInt
	flexUint
	flexFloat
	flexKey
	flexString
	flexIndirectInt
	flexIndirectUint
	flexIndirectFloat
	flexMap
	flexVector
	flexInts
	flexUints
	flexFloats
	_
	_
	flexInts2
	flexBlob = 25
	flexBool = 26
)

// flex reads a FlexBuffer. A custom operator's options may as well be any other bytes, so one that
// is not sound is no fault of the file.
type flex struct {
	*flat.Budget
	data    []byte
	unsound bool
}

// readFlexMap returns the entries of a map as attributes, if that is what the data holds.
func readFlexMap(budget *flat.Budget, data []byte) (graph.Attrs, bool) {
	f := flex{Budget: budget, data: data}
	// The data ends with the root, its type and its width.
	width, packed := f.uint(len(data)-1, 1), f.uint(len(data)-2, 1)
	values, width := f.target(len(data)-2-width, width), 1<<(packed&3)
	if packed>>2 != flexMap {
		return nil, false
	}
	attrs, count := graph.Attrs{}, f.length(values, width)
	keys, keyWidth := f.target(values-3*width, width), f.uint(values-2*width, width)
	for i := 0; i < count && !f.unsound && f.Spend(flat.ItemCost); i++ {
		key := f.key(f.target(keys+i*keyWidth, keyWidth))
		if value := f.value(values+i*width, width, f.uint(values+count*width+i, 1), true); value != nil {
			attrs[key] = value
		}
	}
	return attrs, !f.unsound
}

func (f *flex) bits(at, width int) uint64 {
	var word [8]byte
	if width < 1 || width > len(word) || at < 0 || at > len(f.data)-width {
		f.unsound = true
		return 0
	}
	copy(word[:], f.data[at:][:width])
	return tensor.As[uint64](word[:])[0]
}

// uint reads an offset, a length or a width.
func (f *flex) uint(at, width int) int { return int(min(f.bits(at, width), math.MaxInt32)) }

func (f *flex) target(at, width int) int { return at - f.uint(at, width) }

func (f *flex) length(start, width int) int {
	length := f.uint(start-width, width)
	if f.unsound = f.unsound || length > len(f.data)-start; f.unsound {
		return 0
	}
	return length
}

func (f *flex) key(at int) string {
	if f.bits(at, 1); f.unsound {
		return ""
	}
	key, _, _ := bytes.Cut(f.data[at:], []byte{0})
	return f.Text(key)
}

// value reads a value of a packed type, which is its kind and the width of what it points to.
func (f *flex) value(at, width, packed int, outermost bool) any {
	kind, inner := packed>>2, 1<<(packed&3)
	switch kind {
	case flexNull:
		return nil
	case flexInt:
		spare := 64 - 8*min(width, 8)
		return int64(f.bits(at, width)) << spare >> spare
	case flexUint, flexBool:
		return int64(f.bits(at, width))
	case flexFloat:
		if width == 4 {
			return math.Float32frombits(uint32(f.bits(at, width)))
		}
		return float32(math.Float64frombits(f.bits(at, width)))
	}
	start := f.target(at, width)
	switch {
	case kind == flexKey:
		return f.key(start)
	case kind == flexString || kind == flexBlob:
		if length := f.length(start, inner); !f.unsound {
			return f.Text(f.data[start:][:length])
		}
	case kind >= flexIndirectInt && kind <= flexIndirectFloat:
		return f.value(start, inner, (kind-flexIndirectInt+flexInt)<<2, false)
	case !outermost:
	case kind == flexVector:
		count := f.length(start, inner)
		return f.list(start, inner, count, func(i int) int { return f.uint(start+count*inner+i, 1) })
	case kind >= flexInts && kind <= flexFloats:
		return f.list(start, inner, f.length(start, inner), func(int) int { return (kind - flexInts + flexInt) << 2 })
	case kind >= flexInts2 && kind < flexBlob:
		return f.list(start, inner, 2+(kind-flexInts2)/3, func(int) int { return ((kind-flexInts2)%3 + flexInt) << 2 })
	}
	return graph.Opaque("nested value")
}

func (f *flex) list(start, width, count int, typeOf func(i int) int) any {
	ints, floats, texts := []int64{}, []float32{}, []string{}
	for i := 0; i < count && f.Spend(flat.ItemCost); i++ {
		switch element := f.value(start+i*width, width, typeOf(i), false).(type) {
		case int64:
			ints, floats = append(ints, element), append(floats, float32(element))
		case float32:
			floats = append(floats, element)
		case string:
			texts = append(texts, element)
		}
	}
	switch count {
	case len(ints):
		return ints
	case len(floats):
		return floats
	case len(texts):
		return texts
	}
	return graph.Opaque("list of mixed values")
}
