package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// reduction returns the work that reduces the middle axis: its pieces, and then what those gave.
func (a threeAxes) reduction(set isa.Set, r isa.Reduction, scale float32) kernel.Work {
	var memory scratch
	var from func(src func(c *kernel.Context) []float32, a threeAxes, r isa.Reduction) launcher
	from = func(src func(c *kernel.Context) []float32, a threeAxes, r isa.Reduction) launcher {
		all := a.pieces(set)
		if all.pieces == 1 {
			return all.each(0.2, func(c *kernel.Context, _ int, b block) { b.reduce(r, firstOutput(c)[b.figure:], b.in(src(c)), scale) })
		}
		figures, next := reserve[float32](&memory, a.outer*all.pieces*a.inner), r
		if r == isa.SumSquares {
			next = isa.Sum
		}
		dst := func(c *kernel.Context) []float32 { return figures.in(c.Scratch()) }
		return then(
			all.each(0.2, func(c *kernel.Context, _ int, b block) { b.reduce(r, dst(c)[b.figure:], b.in(src(c)), 1) }),
			from(dst, threeAxes{a.outer, all.pieces, a.inner}, next))
	}
	launch := from(firstInput, a, r)
	return kernel.Work{Scratch: memory.size, Launch: launch}
}

var reductions = map[graph.Op]struct {
	isa.Reduction
	mean bool
}{
	"ReduceSum": {isa.Sum, false}, "ReduceMean": {isa.Sum, true}, "ReduceSumSquare": {isa.SumSquares, false},
	"ReduceMax": {isa.Greatest, false}, "ReduceMin": {isa.Least, false},
	"GlobalAveragePool": {isa.Sum, true}, opGlobalAveragePool: {isa.Sum, true},
	"GlobalMaxPool": {isa.Greatest, false}, opGlobalMaxPool: {isa.Greatest, false},
}

func init() {
	for op := range reductions {
		mixedBuilders[op] = buildReduction
	}
}

// reducedAxes returns how to mark the axes that a node reduces, or nil if only a run can tell them.
func reducedAxes(n *graph.Node) func(axis, rank int) bool {
	switch {
	case n.Op == opGlobalAveragePool || n.Op == opGlobalMaxPool:
		return func(axis, rank int) bool { return axis > 0 && axis < rank-1 }
	case n.Op == "GlobalAveragePool" || n.Op == "GlobalMaxPool":
		return func(axis, _ int) bool { return axis > 1 }
	case n.Input(1) == nil && !n.Attrs.Reader().Bool("noop_with_empty_axes", false):
		return func(int, int) bool { return true }
	}
	if _, known := optimize.ReducedAxes(n); !known {
		return nil
	}
	listed, _ := n.Inputs[1].Ints()
	return func(axis, rank int) bool { return slices.Contains(listed, axis) || slices.Contains(listed, axis-rank) }
}

// buildReduction serves axes between which nothing is kept.
func buildReduction(s site) (*kernel.Kernel, error) {
	r, reduced, set, plain := reductions[s.node.Op], reducedAxes(s.node), s.set, s.operator.Run
	if reduced == nil || s.node.Inputs[0].Type != tensor.Float32 {
		return nil, nil
	}
	return s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		a := threeAxes{1, 1, 1}
		for axis, size := range in[0].Shape {
			switch {
			case size == 1:
			case reduced(axis, len(in[0].Shape)) && a.inner != 1:
				return kernel.Work{Launch: plain}
			case reduced(axis, len(in[0].Shape)):
				a.along *= size
			case a.along == 1:
				a.outer *= size
			default:
				a.inner *= size
			}
		}
		if a.along == 1 {
			a.outer, a.inner = 1, a.outer
		}
		if r.mean {
			return a.reduction(set, r.Reduction, 1/float32(a.along))
		}
		return a.reduction(set, r.Reduction, 1)
	}), nil
}
