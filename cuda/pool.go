package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register("MaxPool", family{supports: supportsPool})
	register("AveragePool", family{supports: supportsPool})
	register(opMaxPool, family{build: buildPool})
	register(opAveragePool, family{build: buildPool})
	for op, reduction := range map[graph.Op]graph.Op{
		"GlobalMaxPool": "ReduceMax", opGlobalMaxPool: "ReduceMax", "GlobalAveragePool": "ReduceMean", opGlobalAveragePool: "ReduceMean",
	} {
		register(op, family{lower.IsFloat32, func(s site) (*kernel.Kernel, error) { return s.globalPool(reduction), nil }})
	}
}

// slideArgs mirrors Slide of kernels/pool.cu.
type slideArgs struct {
	outputs, dilation     divisor
	stride, reach         uint32
	first, end, paddedEnd uint32
	step                  uint32
}

type poolArgs struct {
	y, x                    pointer
	slides                  [3]slideArgs
	shares                  divisor
	imageStep, count        uint32
	averages, countsPadding int32
}

var (
	poolFours  = entry[poolArgs]{"pool", "pool_fours"}
	poolFloats = entry[poolArgs]{"pool", "pool_floats"}
)

// supportsPool declines a window so wide that places in its padding would not fit in 32 bits.
func supportsPool(n *graph.Node) bool {
	const mostReach = 1 << 24
	window := ops.ReadWindow(n.Attrs.Reader())
	return lower.Windowed(n) && (slices.Max(window.Kernel)-1)*slices.Max(slices.Concat(window.Dilations, []int{1})) < mostReach
}

func buildPool(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	window, base := ops.ReadWindow(attrs), poolArgs{averages: flag(s.node.Op == opAveragePool), countsPadding: flag(attrs.Bool("count_include_pad", false))}
	return s.kernel("pool", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		args, x, last := base, in[0].Shape, len(out[0])-1
		pool, share := poolFloats, 1
		if x[last]%4 == 0 {
			pool, share = poolFours, 4
		}
		step, count := x[last]/share, out[0].Count()/share
		args.shares, args.count = divisorOf(step), uint32(count)
		for axis, span := range threeAxes(window.Spans(x[1:last], window.Kernel)) {
			args.slides[axis] = slideArgs{
				outputs: divisorOf(span.Out), dilation: divisorOf(span.Dilation), stride: uint32(span.Stride), reach: uint32((span.Kernel-1)*span.Dilation + 1),
				first: uint32(span.Before), end: uint32(span.Before + span.In), paddedEnd: uint32(span.Before + span.In + span.After), step: uint32(step),
			}
			step *= span.In
		}
		args.imageStep = uint32(step)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := args
			args.y, args.x = address(c.Outputs[0]), address(c.Inputs[0])
			return pool.launch(c, eachOf(count), args)
		}}
	}), nil
}

// globalPool returns the reduction of the spatial axes, in either layout.
func (s site) globalPool(reduction graph.Op) *kernel.Kernel {
	args, reduce := foldOf(&graph.Node{Op: reduction, Inputs: s.node.Inputs})
	channelsLast, processors := s.node.Op == opGlobalMaxPool || s.node.Op == opGlobalAveragePool, s.gpu.Multiprocessors
	return s.kernel("reduce", func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		reduced, channels := slices.Repeat([]bool{true}, len(in[0].Shape)), 1
		if channelsLast {
			channels = len(reduced) - 1
		}
		reduced[0], reduced[channels] = false, false
		return args.over(in[0].Shape, reduced, processors).reduction(reduce)
	})
}
