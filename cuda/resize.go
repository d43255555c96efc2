package cuda

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type samplingArgs struct {
	firsts, weights                                 pointer
	coordinates                                     ops.Coordinates
	nudge, stretch, cubicA                          float64
	reach                                           int64
	in, out, taps                                   int32
	crops, nearest, roundsUp, cubic, excludeOutside int32
}

type resizedAxis struct {
	firsts, weights pointer
	out, taps       divisor
	stride          int32
}

type resizeArgs struct {
	y, x                          pointer
	outside                       uint64
	unit, size, count, taps, rank int32
	axes                          [maxRank]resizedAxis
}

var (
	resizeSamples = entry[samplingArgs]{"resize", "resize_samples"}
	resizeUnits   = entry[resizeArgs]{"resize", "resize"}
)

func init() {
	register("Resize", family{build: buildResize, supports: func(n *graph.Node) bool {
		return n.Outputs[0].Type == tensor.Float32 || movable(n) && n.Attrs.Reader().Text("mode", "nearest") == "nearest"
	}})
}

// buildResize tabulates the samples in each launch, since only a launch has memory on the device.
// Until then, the addresses of the tables are offsets into the scratch memory.
func buildResize(s site) (*kernel.Kernel, error) {
	read, t := ops.ReadSamplings(s.node), s.node.Outputs[0].Type
	return s.kernel("resize", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		samplings := read(in)
		runs, unit := axisRuns(in[0], func(axis int) bool { return !samplings[axis].Unchanged })
		count, scratch := out[0].Count()*t.Size()/unit, 0
		prepared := resizeArgs{unit: int32(unit), size: int32(t.Size()), count: int32(count), taps: 1, rank: int32(len(runs))}
		tables := make([]*samplingArgs, len(runs))
		for i, run := range runs {
			a := ops.Sampling{Out: run.size, Taps: 1}
			if run.axis >= 0 {
				a = samplings[run.axis]
				tables[i] = tableOf(a, scratch)
				scratch += 4 * a.Out * (1 + a.Taps)
				prepared.outside = firstBits(tensor.Narrow(t, nil, []float64{a.Extrapolation}))
			}
			prepared.axes[i] = resizedAxis{out: divisorOf(a.Out), taps: divisorOf(a.Taps), stride: int32(run.stride)}
			prepared.taps *= int32(a.Taps)
		}
		return kernel.Work{Scratch: scratch, Launch: func(c *kernel.Context) error {
			args := prepared
			for i, table := range tables {
				if table == nil {
					continue
				}
				placed, base := *table, addressOf(c.Scratch())
				placed.firsts, placed.weights = base+table.firsts, base+table.weights
				args.axes[i].firsts, args.axes[i].weights = placed.firsts, placed.weights
				if err := resizeSamples.launch(c, eachOf(int(table.out)), placed); err != nil {
					return err
				}
			}
			args.y, args.x = address(c.Outputs[0]), address(c.Inputs[0])
			return resizeUnits.launch(c, eachOf(count), args)
		}}
	}), nil
}

func tableOf(s ops.Sampling, offset int) *samplingArgs {
	return &samplingArgs{
		firsts: pointer(offset), weights: pointer(offset + 4*s.Out),
		coordinates: s.Coordinates, nudge: s.Nudge, stretch: s.Stretch, cubicA: s.CubicA, reach: int64(s.Reach),
		in: int32(s.In), out: int32(s.Out), taps: int32(s.Taps),
		crops: flag(s.Crops), nearest: flag(s.Nearest), roundsUp: flag(s.RoundsUp), cubic: flag(s.Cubic), excludeOutside: flag(s.ExcludeOutside),
	}
}
