package tests

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func (m maker) codes(t tensor.Type, shape ...int) *tensor.Tensor {
	elements := make([]int64, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = m.Rand.Int64N(256)
	}
	return tensor.Narrow(t, shape, elements)
}

// scales returns powers of two, with which sums are exact, so that no tie can go two ways.
func (m maker) scales(shape ...int) string {
	elements := make([]float32, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = pick[float32](m, 0x1p-5, 0x1p-6, 0x1p-7)
	}
	return m.Const(tensor.Of(shape, elements))
}

// dequantized returns random codes as floats, with one scale, or one along any axis, or one for each block.
func (m maker) dequantized(source func(t *tensor.Tensor) string, t tensor.Type, shape ...int) string {
	granularity, parameters := attrs{"axis": m.Rand.IntN(len(shape))}, []int{}
	switch axis := granularity["axis"].(int); m.Rand.IntN(5) {
	case 0, 1:
		parameters = shape[axis : axis+1]
	case 2:
		parameters = append(parameters, shape...)
		granularity["block_size"], parameters[axis] = 2, (shape[axis]+1)/2
	}
	return m.With("DequantizeLinear", granularity, source(m.codes(t, shape...)), m.scales(parameters...), pick(m, "", m.Const(m.codes(t, parameters...))))
}

func (m maker) byteType() tensor.Type { return pick(m, tensor.Uint8, tensor.Int8) }

func (m maker) movedCodes() string {
	t, shape := m.byteType(), m.shape(3)
	scale, zero := m.scales(), m.Const(pick(m, m.codes(t), tensor.Narrow(t, nil, []int64{0}), tensor.Narrow(t, nil, []int64{128})))
	same := func() string { return m.Op("DequantizeLinear", m.Feed(m.codes(t, shape...)), scale, zero) }
	y := m.some(2, pick(m, same(), same(), m.dequantized(m.Feed, t, shape...)),
		func(x string) string { return m.Transpose(x, m.Rand.Perm(3)...) },
		func(x string) string { return m.With("Concat", attrs{"axis": 0}, x, same()) },
		func(x string) string { return m.Op("Pad", x, m.sizes(0, 0, 1, 0, 0, 0), pick(m, "", m.Number(0.5))) },
		func(x string) string { return m.Op("Gather", x, m.sizes(0, -1)) },
		func(x string) string { return m.With("MaxPool", window(1, 3), x) },
		func(x string) string { return m.Op("Relu", x) },
		func(x string) string {
			return m.Op("Clip", x, m.Number(pick[float32](m, 0, -1, -8)), m.Number(pick[float32](m, 1, 8)))
		})
	if m.oneIn(4) {
		return y
	}
	return m.Op("QuantizeLinear", y, pick(m, scale, scale, m.scales()), zero)
}

func (m maker) integerProducts() string {
	rows, depth, columns := m.size(), m.size(), m.size()
	operand := func(source func(t *tensor.Tensor) string, shape ...int) string {
		if t := m.byteType(); m.oneIn(2) {
			return m.Op("DequantizeLinear", source(m.codes(t, shape...)), m.Number(0x1p-6), m.Const(m.codes(t)))
		}
		return m.dequantized(source, m.byteType(), shape...)
	}
	bias := pick(m, "", m.Weights(columns), m.Op("DequantizeLinear", m.Const(m.codes(tensor.Int32, columns)), m.Number(0x1p-12)))
	switch m.Rand.IntN(4) {
	case 0:
		return m.Op("MatMul", operand(m.Feed, m.size(), rows, depth), operand(m.Const, depth, columns))
	case 1:
		return m.With("Gemm", attrs{"transB": 1, "beta": pick[float32](m, 1, 1, 2)}, operand(m.Feed, rows, depth), operand(m.Const, columns, depth), bias)
	case 2:
		return m.With("Gemm", attrs{"transA": 1, "alpha": pick[float32](m, 1, 2)}, operand(m.Const, depth, rows), operand(m.Feed, depth, columns), bias)
	}
	return m.With("Conv", window(1, 3), operand(m.Feed, m.size(), depth, rows), operand(m.Const, columns, depth, 3), bias)
}

func (m maker) storedWeights() string {
	rows, columns := m.size(), m.size()
	weights := m.dequantized(m.Const, pick(m, tensor.Int8, tensor.Uint8, tensor.Int4, tensor.Uint4, tensor.Int2), rows, columns)
	switch m.Rand.IntN(5) {
	case 0:
		return m.With("Gather", attrs{"axis": m.Rand.IntN(2)}, weights, m.Feed(tensor.Vector[int64](0, -1)))
	case 1:
		return m.either(pick[graph.Op](m, "Add", "Mul"), m.in(rows, columns), weights)
	case 2:
		return m.With("Gemm", attrs{"transB": 1}, m.in(m.size(), columns), weights, m.any(rows))
	case 3:
		return m.Op("MatMul", m.in(columns), m.Transpose(weights, 1, 0))
	}
	return m.Op("MatMul", m.in(m.size(), m.size(), rows), weights)
}

// layer returns a convolution or a product by constant codes, which keeps the shape of x.
func (m maker) layer(x string, shape []int) string {
	weights := func(axis int, shape ...int) string {
		t, parameters := m.byteType(), pick(m, nil, shape[axis:axis+1])
		return m.With("DequantizeLinear", attrs{"axis": axis}, m.Const(m.codes(t, shape...)), m.scales(parameters...), pick(m, "", m.Const(m.codes(t, parameters...))))
	}
	channels, side, last := shape[1], pick(m, 1, 3), shape[len(shape)-1]
	if m.oneIn(3) {
		return m.Op("MatMul", x, weights(1, last, last))
	}
	groups, bias := pick(m, 1, channels), m.Op("DequantizeLinear", m.Const(m.codes(tensor.Int32, channels)), m.Number(0x1p-12))
	return m.With("Conv", window(2, side).With("group", groups), x, weights(0, channels, channels/groups, side, side), pick(m, "", bias))
}

// quantizedLayers rounds to codes after most of its steps, as a statically quantized network does.
func (m maker) quantizedLayers() string {
	t, shape := m.byteType(), []int{m.size(), max(m.size(), 1), m.size(), m.size()}
	scale, zero := m.Number(0x1p-6), m.Const(m.codes(t))
	rounded := func(x string) string {
		if m.oneIn(3) {
			scale, zero = m.scales(), m.Const(m.codes(t))
		}
		return m.Op("DequantizeLinear", m.Op("QuantizeLinear", x, scale, zero), scale, pick(m, zero, zero, zero, zero, ""))
	}
	first := rounded(m.permuted(m.in, shape...))
	y := m.some(3, first,
		func(x string) string { return rounded(m.layer(x, shape)) },
		func(x string) string { return rounded(m.Op("Relu", m.layer(x, shape))) },
		func(x string) string { return rounded(m.either("Add", pick(m, x, rounded(m.layer(x, shape))), first)) },
		func(x string) string { return rounded(m.With("MaxPool", window(2, 3), x)) })
	return pick(m, y, m.layer(y, shape), rounded(m.Op("Flatten", y)), rounded(m.With("Concat", attrs{"axis": 1}, y, first)))
}

// dynamicLayers quantizes by the range of its input, and scales the sums of an integer product back.
func (m maker) dynamicLayers() string {
	t, depth, columns := m.byteType(), m.size(), m.size()
	x := m.Node("DynamicQuantizeLinear", nil, 3, m.permuted(m.in, m.size(), depth, depth))
	sums, parameters := m.Op("ConvInteger", x[0], m.Const(m.codes(t, columns, depth, 1)), x[2], m.Const(m.codes(t))), []int{columns, 1}
	if m.oneIn(2) {
		parameters = pick(m, nil, []int{columns})
		sums = m.Op("MatMulInteger", x[0], m.Const(m.codes(t, depth, columns)), x[2], pick(m, "", m.Const(m.codes(t, parameters...))))
	}
	y := m.either("Mul", m.With("Cast", attrs{"to": int(tensor.Float32)}, sums), m.either("Mul", x[1], m.scales(parameters...)))
	return m.some(2, y, m.activate, func(y string) string { return m.either("Add", y, m.any(parameters...)) })
}
