package tests

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// image returns a value of rank 4 that is a Transpose, often of the kind that a convolution leaves.
func (m maker) image(shape []int) string {
	if m.oneIn(2) {
		return m.permuted(m.in, shape...)
	}
	return m.convolve(m.in(shape[0], 2, shape[2], shape[3]), 2, 2, shape[1], 1, 1)
}

// alongAxes has operators that name axes, which a Transpose may sink through.
func (m maker) alongAxes() string {
	shape := m.shape(4)
	axis := func() int { return m.Rand.IntN(8) - 4 }
	axes := func() string { order := m.Rand.Perm(4); return m.sizes(order[0], order[1]-4) }
	y := m.some(2, m.image(shape),
		func(x string) string {
			return m.Op("Slice", x, m.sizes(1, -1), m.sizes(9, -9), pick(m, "", axes()), m.sizes(pick(m, 1, 2), -1))
		},
		func(x string) string {
			mode := attrs{"mode": pick(m, "constant", "edge", "reflect")}
			return pick(m, m.With("Pad", mode, x, m.sizes(0, 1, 0, 2, 0, 0, 1, -1)), m.With("Pad", mode, x, m.sizes(1, 0, 2, 1), "", axes()))
		},
		func(x string) string {
			return pick(m, m.Node("Split", attrs{"axis": axis(), "num_outputs": 2}, 2, x)...)
		},
		func(x string) string {
			return m.With("Gather", attrs{"axis": axis()}, x, pick(m, m.index(-1), m.sizes(0, -1, 0), m.Const(tensor.Of(tensor.Shape{1, 2}, []int64{-1, 0}))))
		},
		func(x string) string { return m.With("Softmax", attrs{"axis": axis()}, x) },
		func(x string) string {
			return m.With("ReduceMean", attrs{"keepdims": m.Rand.IntN(2)}, x, pick(m, "", axes(), axes()))
		},
		func(x string) string {
			mode := attrs{"mode": pick(m, "nearest", "linear")}
			return pick(m, m.With("Resize", mode, x, "", m.Const(tensor.Vector[float32](1, 1, 2, pick[float32](m, 1.5, 2, 0.5)))),
				m.With("Resize", mode.With("axes", []int{3, 1}), x, "", "", m.sizes(5, 4)))
		},
		func(x string) string { m.Output(m.With("Shape", attrs{"start": axis()}, x)); return m.Op("Neg", x) },
		func(x string) string { return m.either("Sub", x, m.image(shape)) })
	return pick(m, y, y, m.Transpose(y, m.Rand.Perm(4)...), m.With("MaxPool", window(2, 3), y))
}

// regroupings part or join the axes of a Transpose.
func (m maker) regroupings() string {
	n, c, h, w := m.size(), max(m.size(), 1), m.size(), m.size()
	x := m.image([]int{n, 4 * c, 2 * h, 2 * w})
	reshape := func(x string, sizes ...int) string {
		return m.With("Reshape", attrs{"allowzero": m.Rand.IntN(2)}, x, m.sizes(sizes...))
	}
	back := func(x string) string {
		return pick(m, reshape(x, n, 4*c, 2*h, 2*w), m.Op("Reshape", x, m.Op("Shape", m.in(n, 4*c, 2*h, 2*w))))
	}
	groups := pick(m, 1, 2, c, 4*c)
	normalized := func(x string, channels int) string {
		return m.Op("InstanceNormalization", x, m.any(channels), m.any(channels))
	}
	y := pick(m,
		m.With("DepthToSpace", attrs{"blocksize": 2, "mode": pick(m, "DCR", "CRD")}, x), m.With("SpaceToDepth", attrs{"blocksize": 2}, x),
		back(m.Transpose(reshape(x, n, 2, 2*c, 2*h, 2*w), 0, 2, 1, 3, 4)), m.Transpose(reshape(x, n, 4*c, -1), 0, 2, 1),
		back(m.activate(reshape(x, pick(m, []int{0, -1, 2 * w}, []int{n * 2, 2 * c, h, 4 * w})...))),
		normalized(x, 4*c), back(normalized(reshape(x, 0, groups, -1), groups)))
	return pick(m, y, y, m.activate(y), m.With("MaxPool", window(2, 3), y))
}

// paddings pads the input of a window, with what its own padding would or would not give.
func (m maker) paddings() string {
	channels, pads := max(m.size(), 1), []int{0, 0, m.Rand.IntN(3), m.Rand.IntN(2), 0, 0, m.Rand.IntN(2), m.Rand.IntN(3)}
	perm := pick(m, tensor.Unpermuted(4), tensor.ChannelsLast(4))
	x := m.in(tensor.Permute([]int{m.size(), channels, 2 + m.size(), 2 + m.size()}, perm)...)
	x = m.With("Pad", attrs{"mode": pick(m, "constant", "constant", "constant", "edge")}, x,
		m.sizes(slices.Concat(tensor.Permute(pads[:4], perm), tensor.Permute(pads[4:], perm))...), pick(m, "", m.Number(0), m.Number(1)))
	if !slices.IsSorted(perm) {
		x = m.Transpose(x, perm.Inverse()...)
	}
	own := pick(m, attrs{"auto_pad": pick(m, "VALID", "SAME_UPPER")}, attrs{"pads": []int{0, 1, 1, 0}}, attrs{"strides": []int{2, 1}})
	if m.oneIn(4) {
		return m.With(pick[graph.Op](m, "MaxPool", "AveragePool"), own.With("kernel_shape", []int{3, 3}), x)
	}
	groups := pick(m, 1, channels)
	return m.With("Conv", own.With("group", groups), x, m.Weights(2*channels, channels/groups, 3, 3))
}

// scaledColumns ends a linear layer with a factor for each column, as layer scales do.
func (m maker) scaledColumns() string {
	depth, columns := m.size(), m.size()
	y := m.Op("MatMul", m.in(append(m.shape(m.Rand.IntN(3)), depth)...), m.Weights(depth, columns))
	return m.either("Mul", pick(m, y, m.either("Add", y, m.Weights(columns))), m.Weights(columns))
}
