package tests

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// patterns are what rewrites look for, each in its many spellings, and with random sizes.
var patterns = map[string]func(m maker) string{
	"sizes": maker.reshapes, "identities": maker.identities, "transposes": maker.transposes, "chains": maker.chains,
	"convolutions": maker.convolutions, "inverted": maker.inverted, "products": maker.products,
	"activations": maker.activations, "normalizations": maker.normalizations,
	"attention": maker.attention, "folded": maker.foldedAttention, "grouped": maker.groupedAttention,
	"codes": maker.movedCodes, "integers": maker.integerProducts, "weights": maker.storedWeights,
	"quantized": maker.quantizedLayers, "dynamic": maker.dynamicLayers,
	"axes": maker.alongAxes, "regroupings": maker.regroupings, "paddings": maker.paddings, "columns": maker.scaledColumns,
	"sequences": maker.sequences, "optionals": maker.optionals, "loops": maker.loops,
}

type (
	maker struct{ *graphtest.Builder }
	attrs = graph.Attrs
)

func pick[T any](m maker, choices ...T) T { return choices[m.Rand.IntN(len(choices))] }

func (m maker) oneIn(n int) bool { return m.Rand.IntN(n) == 0 }

// size is small, so that different axes are often equal, or 1, and now and then 0.
func (m maker) size() int {
	if m.oneIn(40) {
		return 0
	}
	return pick(m, 1, 2, 2, 3, 3, 4)
}

func (m maker) shape(rank int) (shape []int) {
	for range rank {
		shape = append(shape, m.size())
	}
	return shape
}

func (m maker) in(shape ...int) string    { return m.Feed(m.Random(shape...)) }
func (m maker) sizes(sizes ...int) string { return m.Ints(tensor.Int64s(sizes)...) }
func (m maker) index(i int) string        { return m.Const(tensor.Scalar(int64(i))) }

// any returns a constant or an input.
func (m maker) any(shape ...int) string { return pick(m, m.Weights, m.Weights, m.in)(shape...) }

// within returns a shape that broadcasts to the given one.
func (m maker) within(shape []int) []int {
	shape = slices.Clone(shape[m.Rand.IntN(len(shape)+1)*m.Rand.IntN(2):])
	for axis := range shape {
		shape[axis] = pick(m, 1, shape[axis])
	}
	return shape
}

// either adds an operator of two operands, in either order.
func (m maker) either(op graph.Op, a, b string) string {
	if m.oneIn(2) {
		a, b = b, a
	}
	return m.Op(op, a, b)
}

// some takes a value through up to so many of the steps.
func (m maker) some(most int, x string, steps ...func(x string) string) string {
	for range 1 + m.Rand.IntN(most) {
		x = pick(m, steps...)(x)
	}
	return x
}

// permuted returns a value of the given shape, which is often a Transpose.
func (m maker) permuted(source func(shape ...int) string, shape ...int) string {
	if m.oneIn(3) {
		return source(shape...)
	}
	perm := tensor.Perm(m.Rand.Perm(len(shape)))
	if m.oneIn(2) && len(shape) > 0 {
		perm = append(m.Rand.Perm(len(shape)-1), len(shape)-1)
	}
	return m.Transpose(source(tensor.Permute(shape, perm.Inverse())...), perm...)
}

func (m maker) activate(x string) string {
	if m.oneIn(4) {
		return m.Op("Clip", x, pick(m, "", m.Number(-0.5)), m.Number(1))
	}
	return m.Op(pick[graph.Op](m, "Relu", "Relu", "LeakyRelu", "Sigmoid", "Tanh", "HardSwish", "Gelu", "Neg", "Sin"), x)
}

func (m maker) reshapes() string {
	shape := m.shape(3)
	x := m.in(shape...)
	size := func(axis int) string {
		return m.Op("Unsqueeze", m.Op("Gather", m.Op("Shape", x), m.index(axis)), m.sizes(0))
	}
	target := pick(m,
		[]string{size(0), size(1), size(2)}, []string{size(0), m.Op("Mul", size(1), size(2))}, []string{size(2), m.sizes(-1)},
		[]string{size(1), size(0), m.sizes(shape[2], 1)}, []string{m.sizes(0), m.Op("Div", m.Op("Add", size(1), size(1)), m.sizes(2)), m.sizes(-1)})
	y := m.With("Reshape", attrs{"allowzero": m.Rand.IntN(2)}, x, m.With("Concat", attrs{"axis": 0}, target...))
	if m.oneIn(2) {
		y = m.With("Reshape", attrs{"allowzero": m.Rand.IntN(2)}, y, m.Op("Shape", x))
	}
	return y
}

func (m maker) identities() string {
	shape := m.shape(2)
	first := m.in(shape...)
	return m.some(3, first,
		func(x string) string { return m.Op(pick[graph.Op](m, "Identity", "Sum", "Max", "Flatten"), x) },
		func(x string) string { return m.Op("Expand", x, m.sizes(m.within(shape)...)) },
		func(x string) string { return m.Op("Pad", x, m.sizes(0, 0, 0, 0)) },
		func(x string) string { return m.Op("Squeeze", m.Op("Unsqueeze", x, m.sizes(1)), m.sizes(1)) },
		func(x string) string {
			by := pick(m, tensor.Float32, tensor.Float64, tensor.Float16, tensor.Int32, tensor.Bool)
			return m.Op("CastLike", m.With("Cast", attrs{"to": int(by)}, x), first)
		})
}

func (m maker) transposes() string {
	shape := m.shape(3)
	x := m.permuted(m.in, shape...)
	if m.oneIn(3) {
		x = m.With("Concat", attrs{"axis": m.Rand.IntN(6) - 3}, x, m.permuted(m.any, shape...))
	} else {
		x = m.some(2, x, m.activate,
			func(x string) string { return m.either("Sub", x, m.permuted(m.any, m.within(shape)...)) },
			func(x string) string { return m.Op("Where", m.Op("Less", x, m.any(m.within(shape)...)), x, m.any()) })
	}
	return m.Transpose(x, m.Rand.Perm(3)...)
}

func (m maker) chains() string {
	shape := m.shape(m.Rand.IntN(4))
	first := m.in(pick(m, shape, m.within(shape))...)
	return m.some(5, first, m.activate,
		func(x string) string { return m.Op("Pow", m.Op("Tanh", x), m.Number(2)) },
		func(x string) string { return m.Op("Sum", x, m.any(m.within(shape)...), first) },
		func(x string) string {
			return m.either(pick[graph.Op](m, "Add", "Sub", "Mul", "Max", "Min"), x, pick(m, first, m.any(m.within(shape)...)))
		})
}

// window returns the attributes of one that keeps the size of an image of so many axes.
func window(axes, side int) attrs {
	return attrs{"kernel_shape": slices.Repeat([]int{side}, axes), "pads": slices.Repeat([]int{side / 2}, 2*axes), "strides": slices.Repeat([]int{1}, axes)}
}

func (m maker) convolve(x string, axes, channels, filters, groups, side int) string {
	weights := m.Weights(append([]int{filters, channels / groups}, slices.Repeat([]int{side}, axes)...)...)
	return m.With("Conv", window(axes, side).With("group", groups), x, weights, pick(m, "", m.Weights(filters)))
}

func (m maker) convolutions() string {
	axes, channels := pick(m, 1, 2, 2), max(m.size(), 1)
	shape := append([]int{m.size(), channels}, m.shape(axes)...)
	first := m.in(shape...)
	convolve := func(x string) string {
		return m.convolve(x, axes, channels, channels, pick(m, 1, channels), pick(m, 1, 3))
	}
	perChannel := append([]int{channels}, slices.Repeat([]int{1}, axes)...)
	y := m.some(3, convolve(first), convolve, m.activate,
		func(x string) string {
			variance := m.Op("Exp", m.Weights(channels))
			return m.Op("BatchNormalization", x, m.Weights(channels), m.Weights(channels), m.Weights(channels), variance)
		},
		func(x string) string {
			return m.either(pick[graph.Op](m, "Add", "Mul"), x, m.Weights(pick(m, perChannel, m.within(shape))...))
		},
		func(x string) string { return m.either("Add", x, pick(m, first, convolve(first))) },
		func(x string) string { return m.With("MaxPool", window(axes, 3), x) })
	switch m.Rand.IntN(6) {
	case 0:
		return m.Op("GlobalAveragePool", y)
	case 1:
		return m.With("ReduceMean", attrs{"keepdims": m.Rand.IntN(2)}, y, m.sizes(pick(m, []int{2, -1}[:axes], []int{2}, []int{-1}, []int{1, 2})...))
	case 2:
		return convolve(m.With("Concat", attrs{"axis": pick(m, 0, 2, -1)}, y, convolve(first)))
	}
	return y
}

// inverted has an image of a free size, which may be large enough to be worth the fusion.
func (m maker) inverted() string {
	first, wide := m.Input(m.size(), 2, graphtest.Free{Name: "rows", Size: 1 + m.size()}, 1+m.size()), 2+m.size()
	expand := func() string { return m.convolve(first, 2, 2, wide, 1, pick(m, 1, 1, 1, 3)) }
	x := expand()
	if m.oneIn(4) {
		x = m.either("Add", x, expand())
	}
	x = m.activate(m.convolve(m.activate(x), 2, wide, wide, wide, 3))
	if x = m.convolve(x, 2, wide, 2, 1, 1); m.oneIn(2) {
		return m.either("Add", x, first)
	}
	return x
}

func (m maker) products() string {
	batch, rows, depth, columns := m.shape(m.Rand.IntN(3)), m.size(), m.size(), m.size()
	shape := slices.Concat(batch, []int{rows, columns})
	var y string
	switch m.Rand.IntN(5) {
	case 0:
		shape = shape[len(batch):]
		turn := func(turned, a, b int) []int { return []int{a + turned*(b-a), b + turned*(a-b)} }
		a, b := m.Rand.IntN(2), m.Rand.IntN(2)
		y = m.With("Gemm", attrs{"transA": a, "transB": b, "alpha": pick[float32](m, 1, 0.5), "beta": pick[float32](m, 1, 0, 2)},
			m.permuted(m.in, turn(a, rows, depth)...), m.permuted(m.any, turn(b, depth, columns)...), pick(m, "", m.any(m.within(shape)...)))
	case 1:
		shape = shape[:len(shape)-1]
		y = m.Op("MatMul", m.permuted(m.in, slices.Concat(batch, []int{rows, depth})...), m.any(depth))
	default:
		y = m.Op("MatMul", m.permuted(m.in, slices.Concat(batch, []int{rows, depth})...), m.permuted(m.any, append(m.within(batch), depth, columns)...))
	}
	return m.some(3, y, m.activate,
		func(x string) string { return m.Op(pick[graph.Op](m, "Mul", "Div"), x, m.Number(3)) },
		func(x string) string {
			return m.either("Add", x, m.any(pick(m, shape, shape[len(shape)-1:], m.within(shape))...))
		},
		func(x string) string {
			perm := tensor.Perm(append(m.Rand.Perm(len(shape)-1), len(shape)-1))
			shape = tensor.Permute(shape, perm)
			return m.Transpose(x, perm...)
		})
}

func (m maker) activations() string {
	x := m.in(m.shape(m.Rand.IntN(3))...)
	var curve string
	switch m.Rand.IntN(3) {
	case 0:
		return m.either("Mul", x, m.Op("Sigmoid", x))
	case 1:
		curve = m.Op("Erf", pick(m, m.Op("Div", x, m.Number(math.Sqrt2)), m.either("Mul", x, m.Number(1/math.Sqrt2))))
	default:
		cube := m.either("Mul", m.Number(0.044715), m.Op("Pow", x, m.Number(3)))
		curve = m.Op("Tanh", m.either("Mul", m.Number(float32(math.Sqrt(2/math.Pi))), m.either("Add", x, cube)))
	}
	factors, order := []string{x, m.Number(0.5), m.either("Add", curve, m.Number(1))}, m.Rand.Perm(3)
	return m.either("Mul", m.Op("Mul", factors[order[0]], factors[order[1]]), factors[order[2]])
}

func (m maker) normalizations() string {
	shape, axes := m.shape(3), pick(m, []int{-1}, []int{2}, []int{1, -1})
	x := m.in(shape...)
	mean := func(x string) string {
		return m.With("ReduceMean", attrs{"keepdims": 1}, x, m.sizes(pick(m, axes, axes, axes, axes, []int{1, 2}, []int{1})...))
	}
	if m.oneIn(2) {
		x = m.Op("Sub", x, mean(x))
	}
	spread := m.Op("Sqrt", m.either("Add", mean(pick(m, m.Op("Pow", x, m.Number(2)), m.Op("Mul", x, x))), m.Number(0.25)))
	y := pick(m, m.Op("Div", x, spread), m.either("Mul", x, m.Op("Reciprocal", spread)))
	return m.some(3, y, func(y string) string {
		return m.either(pick[graph.Op](m, "Mul", "Add"), y, m.Weights(pick(m, shape[3-len(axes):], m.within(shape))...))
	})
}
