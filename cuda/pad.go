package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type paddedAxis struct {
	padded               divisor
	before, size, stride int32
}

type padArgs struct {
	y, x, value     pointer
	unit, valueSize int32
	count, origin   int32
	border, rank    int32
	axes            [maxRank]paddedAxis
}

type triangleArgs struct {
	y, x, diagonal     pointer
	columns, rows      divisor
	count, size, upper int32
}

var (
	padUnits     = entry[padArgs]{"pad", "pad"}
	keepTriangle = entry[triangleArgs]{"pad", "triangle"}
)

// padModes is in the order of Border in kernels/pad.cu.
var padModes = []string{"constant", "reflect", "edge", "wrap"}

func init() {
	register("Pad", family{supports: movable, build: buildPad})
	register("Trilu", family{supports: movable, build: buildTrilu})
}

// axisRun is an axis that a node changes, or else a run of those that it leaves alone, as one.
type axisRun struct {
	axis   int // or -1 for a run
	size   int // in the input
	stride int
}

// axisRuns returns the axes of an input from the innermost on. Sizes and strides are in units, and it
// also returns the bytes of one.
func axisRuns(in *tensor.Tensor, changed func(axis int) bool) (runs []axisRun, unit int) {
	for axis, size := range slices.Backward(in.Shape) {
		switch last := len(runs) - 1; {
		case changed(axis):
			runs = append(runs, axisRun{axis: axis, size: size})
		case last >= 0 && runs[last].axis < 0:
			runs[last].size *= size
		default:
			runs = append(runs, axisRun{axis: -1, size: size})
		}
	}
	unit = in.Type.Size()
	if len(runs) > 0 && runs[0].axis < 0 {
		elements := unitOf(unit, runs[0].size)
		runs[0].size, unit = runs[0].size/elements, unit*elements
	}
	stride := 1
	for i := range runs {
		runs[i].stride, stride = stride, stride*runs[i].size
	}
	return runs, unit
}

func buildPad(s site) (*kernel.Kernel, error) {
	border := slices.Index(padModes, s.node.Attrs.Reader().Text("mode", "constant"))
	return s.kernel("pad", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		befores, afters := ops.PadsOf(in)
		runs, unit := axisRuns(in[0], func(axis int) bool { return befores[axis] != 0 || afters[axis] != 0 })
		size := in[0].Type.Size()
		count := out[0].Count() * size / unit
		prepared := padArgs{unit: int32(unit), valueSize: int32(size), count: int32(count), border: int32(border), rank: int32(len(runs))}
		for i, run := range runs {
			var before, after int
			if run.axis >= 0 {
				before, after = befores[run.axis], afters[run.axis]
			}
			kept := max(run.size+min(before, 0)+min(after, 0), 0)
			prepared.axes[i] = paddedAxis{divisorOf(run.size + before + after), int32(max(before, 0)), int32(kept), int32(run.stride)}
			prepared.origin += int32(max(-before, 0) * run.stride)
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y, args.x, args.value = address(c.Outputs[0]), address(c.Inputs[0]), address(c.Input(2))
			return padUnits.launch(c, eachOf(count), args)
		}}
	}), nil
}

func buildTrilu(s site) (*kernel.Kernel, error) {
	upper, size := flag(s.node.Attrs.Reader().Bool("upper", true)), int32(s.node.Outputs[0].Type.Size())
	return s.kernel("triangle", func(_ []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		_, rows, columns := ops.Around(out[0], -2)
		count, across, down := out[0].Count(), divisorOf(columns), divisorOf(rows)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			return keepTriangle.launch(c, eachOf(count), triangleArgs{
				address(c.Outputs[0]), address(c.Inputs[0]), address(c.Input(1)), across, down, int32(count), size, upper,
			})
		}}
	}), nil
}
