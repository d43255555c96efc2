package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(slice) }

var slice = Op{
	Name: "Slice", Since: 1, T: Any | Strings, Form: Movement, AnyRank: true,
	Inputs: []Input{
		{Name: "data"},
		{Name: "starts", Types: Indices, Shapes: true, AttrBefore: 10},
		{Name: "ends", Types: Indices, Shapes: true, AttrBefore: 10},
		{Name: "axes", Types: Indices, Optional: true, Shapes: true, AttrBefore: 10},
		{Name: "steps", Types: Indices, Optional: true, Shapes: true},
	},
	Build: func(*Node) Operator { return copying(slicedShape, slicedSource) },
}

func slicedShape(in []*graph.Fact) ([]graph.Shape, error) {
	if !in[0].Ranked {
		return nil, ErrUnranked
	}
	shape := slices.Clone(in[0].Shape)
	starts, knowsStarts := in[1].Dims()
	ends, knowsEnds := in[2].Dims()
	axes, knowsAxes := tensor.FirstAxes(len(starts)), true
	if listed := optional(in, 3); listed != nil {
		axes, knowsAxes = listed.Ints()
	}
	steps, knowsSteps := slices.Repeat([]graph.Dim{graph.Fixed(1)}, len(starts)), true
	if listed := optional(in, 4); listed != nil {
		steps, knowsSteps = listed.Dims()
	}
	if !knowsStarts || !knowsEnds || !knowsAxes || !knowsSteps {
		return one(graph.UnknownShape(len(shape)))
	}

	if len(ends) != len(starts) || len(axes) != len(starts) || len(steps) != len(starts) {
		return nil, fmt.Errorf("starts %s, ends %s, axes %s and steps %s differ in length",
			tensor.List(starts), tensor.List(ends), tensor.List(axes), tensor.List(steps))
	}
	if _, err := AxisSet(axes, len(shape)); err != nil {
		return nil, err
	}
	for i, axis := range axes {
		if steps[i].Is(0) {
			return nil, fmt.Errorf("steps is %s, expected no 0", tensor.List(steps))
		}
		axis = position(axis, len(shape))
		shape[axis] = slicedSize(shape[axis], starts[i], ends[i], steps[i])
	}
	return one(shape)
}

// sliceAxis returns the first element that a slice takes of an axis, and how many it takes.
func sliceAxis(size, start, end, step int) (first, count int) {
	start, end = position(start, size), position(end, size)
	if step > 0 {
		start, end = min(max(start, 0), size), min(max(end, 0), size)
	} else {
		start, end = min(max(start, 0), size-1), min(max(end, -1), size-1)
	}
	return start, stepsBetween(start, end, step)
}

// slicedSize is the count of sliceAxis, for figures that may be symbolic.
func slicedSize(size, start, end, step graph.Dim) graph.Dim {
	if numbers, known := (graph.Shape{size, start, end, step}).Sizes(); known {
		_, count := sliceAxis(numbers[0], numbers[1], numbers[2], numbers[3])
		return graph.Fixed(count)
	}
	stride, known := step.Value()
	from, knowsFrom := sliceBound(size, start)
	to, knowsTo := sliceBound(size, end)
	if !known || !knowsFrom || !knowsTo {
		return graph.UnknownSize()
	}
	stride = max(stride, -beyondAnySize)
	if stride > 0 && (from.Is(0) || to.Equal(size) || to.Sub(from).NonNegative()) {
		return to.Sub(from).CeilDiv(stride)
	}
	last, knowsLast := end.Value()
	if stride < 0 && (start.Is(-1) || from.Equal(size)) && knowsLast && last < -beyondAnySize {
		return size.CeilDiv(-stride)
	}
	return graph.UnknownSize()
}

// sliceBound returns where a start or an end of a forward slice lies, from 0 to size.
func sliceBound(size, bound graph.Dim) (_ graph.Dim, known bool) {
	n, isNumber := bound.Value()
	limit, isFixed := size.Value()
	switch {
	case bound.Is(0):
		return bound, true
	case isNumber && n < 0:
		back, _ := sliceBound(size, graph.Fixed(-max(n, -beyondAnySize)))
		return size.Sub(back), true
	case isNumber && n >= beyondAnySize || bound.Sub(size).NonNegative():
		return size, true
	case !bound.NonNegative():
		return bound, false
	case size.Sub(bound).NonNegative():
		return bound, true
	case isNumber:
		return size.Min(n), true
	}
	return bound.Min(limit), isFixed
}

func slicedSource(in []*tensor.Tensor, out tensor.Shape) Source {
	in = append(slices.Clip(in), nil, nil)
	data, starts, ends, axes, steps := in[0], ints(in[1]), ints(in[2]), ints(in[3]), ints(in[4])
	src := dense(data)
	for i, start := range starts {
		axis, step := i, 1
		if axes != nil {
			axis = position(axes[i], len(data.Shape))
		}
		if steps != nil {
			step = steps[i]
		}
		first, _ := sliceAxis(data.Shape[axis], start, ends[i], step)
		src = src.along(axis, first, step)
	}
	return Source{out, src.offset, src.strides}
}
