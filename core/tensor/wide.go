package tensor

// Wide is the types that hold every element of their kind exactly. Code that loads elements into
// one of them and stores them back serves every element type with three instantiations.
type Wide interface{ float64 | int64 | uint64 }

// Load fills dst with the elements of t from offset on, step apart, converted as Go converts.
// A bool is 0 or 1.
func Load[W Wide](dst []W, t *Tensor, offset, step int) {
	switch t.Type {
	case Float32:
		gather(dst, Elements[float32](t), offset, step)
	case Float64:
		gather(dst, Elements[float64](t), offset, step)
	case Int8:
		gather(dst, Elements[int8](t), offset, step)
	case Int16:
		gather(dst, Elements[int16](t), offset, step)
	case Int32:
		gather(dst, Elements[int32](t), offset, step)
	case Int64:
		gather(dst, Elements[int64](t), offset, step)
	case Uint8:
		gather(dst, t.Data, offset, step)
	case Uint16:
		gather(dst, Elements[uint16](t), offset, step)
	case Uint32:
		gather(dst, Elements[uint32](t), offset, step)
	case Uint64:
		gather(dst, Elements[uint64](t), offset, step)
	case Bool:
		for i := range dst {
			dst[i] = W(min(t.Data[offset+i*step], 1))
		}
	default:
		loadNarrow(dst, t, offset, step)
	}
}

// Store writes src to the elements of t from offset on, converted as Go converts.
// A bool is true for all but zero, and a float of less than 16 bits saturates. See also SetCode.
func Store[W Wide](t *Tensor, offset int, src []W) {
	switch t.Type {
	case Float32:
		gather(Elements[float32](t)[offset:][:len(src)], src, 0, 1)
	case Float64:
		gather(Elements[float64](t)[offset:][:len(src)], src, 0, 1)
	case Int8, Uint8:
		wrap(t.Data[offset:], src)
	case Int16, Uint16:
		wrap(Elements[uint16](t)[offset:], src)
	case Int32, Uint32:
		wrap(Elements[uint32](t)[offset:], src)
	case Int64:
		wrap(Elements[int64](t)[offset:], src)
	case Uint64:
		gather(Elements[uint64](t)[offset:][:len(src)], src, 0, 1)
	case Bool:
		dst := Elements[bool](t)[offset:]
		for i, w := range src {
			dst[i] = w != 0
		}
	default:
		storeNarrow(t, offset, src)
	}
}

// Widen returns a copy of all the elements of t. It is for small tensors, such as sizes and axes.
func Widen[W Wide](t *Tensor) []W {
	elements := make([]W, t.Shape.Count())
	Load(elements, t, 0, 1)
	return elements
}

// Narrow returns a new tensor of the given type, with a copy of the elements.
func Narrow[W Wide](t Type, shape Shape, elements []W) *Tensor {
	narrow := &Tensor{Type: t, Shape: shape, Data: make([]byte, t.bytes(len(elements)))}
	Store(narrow, 0, elements)
	return narrow
}

// Int64s returns sizes or axes as tensors and attributes hold them.
func Int64s(ints []int) []int64 {
	wide := make([]int64, len(ints))
	for i, n := range ints {
		wide[i] = int64(n)
	}
	return wide
}

func gather[D, S Number](dst []D, src []S, offset, step int) {
	for i := range dst {
		dst[i] = D(src[offset+i*step])
	}
}

// wrap keeps the low bits, so it serves the signed and the unsigned type of a size alike.
func wrap[D Integer, W Wide](dst []D, src []W) {
	for i, w := range src {
		dst[i] = D(int64(w))
	}
}
