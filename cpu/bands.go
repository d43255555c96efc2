package cpu

import (
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// inverted is the kernel of opInverted, for one shape.
type inverted struct {
	*slider                 // the depthwise convolution
	expand, project *fusion // nil for a stage that is not there
	noBias          []float32

	rows           int // of the output, at a time
	wide, filtered array[float32]
}

func buildInverted(s site) (_ *kernel.Kernel, err error) {
	all, packed := s.node.Attrs[stagesAttr].(stages), map[int][]byte{}
	var fusions [len(all)]*fusion
	for stage, attrs := range all {
		if attrs == nil {
			continue
		}
		f, i := fusionIn(attrs), weightsOf(stage)
		if fusions[stage] = &f; stage == filtering {
			packed[i], err = s.packDepthwise(s.node.Inputs[i].Const)
		} else {
			packed[i], err = s.packFilters(s.node.Inputs[i].Const, 1)
		}
		if err != nil {
			return nil, err
		}
	}
	window, threads := ops.ReadWindow(all[filtering].Reader()), s.threads
	depthwise := slider{fusion: *fusions[filtering], set: s.set, fold: isa.WeightedSum}
	k := s.kernel(func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		filters := in[weightsOf(filtering)].Shape
		m := imageOf(in[0].Shape, window, filters[2:])
		m.channels = filters[0]
		v := inverted{slider: depthwise.over(m), expand: fusions[expansion], project: fusions[projection], noBias: make([]float32, m.channels)}
		return v.work(threads)
	})
	k.Packed, k.InPlace = packed, []int{invertedResidual}
	return k, nil
}

func (v *inverted) work(threads int) kernel.Work {
	rowFloats := max(v.across.Out, v.across.In*v.down.Stride) * v.channels
	v.rows = min(v.down.Out, max(bandFloats/rowFloats, ceilDiv(4*isa.TileRows, v.across.Out)))
	var own scratch
	if v.project != nil {
		v.filtered = reserve[float32](&own, v.rows*v.across.Out*v.channels)
	}
	// Each band expands its own halo, so there are more than the threads only where that is cheap.
	each := tasksPerThread
	if v.expand != nil {
		v.wide = reserve[float32](&own, v.offset(0, min(v.down.In, v.rows*v.down.Stride+halo(v.down)), 0))
		each = min(each, max(1, v.down.In/(32*threads*max(halo(v.down), 1))))
	}
	bands := partitionOf(v.down.Out, 1, ceilDiv(each*threads, v.batch))
	launch := spread(v.batch*bands.parts, float64(bands.most()*rowFloats), func(c *kernel.Context, worker, first, end int) {
		for i := first; i < end; i++ {
			v.band(c, c.WorkerScratch(worker), i/bands.parts, bands.part(i%bands.parts))
		}
	})
	return kernel.Work{WorkerScratch: own.size, Launch: v.withCols(func() launcher { return launch })}
}

// band computes some rows of the n-th image.
func (v *inverted) band(c *kernel.Context, memory []byte, n int, rows interval) {
	b := band{weights: floats(c.Inputs[weightsOf(filtering)]), bias: floatsOr(c.Input(biasOf(filtering)), v.noBias), in: v.wide.in(memory)}
	if v.expand == nil {
		b.in = floats(c.Inputs[0])[v.offset(n, 0, 0):]
	}
	var held interval // the rows of the input that are expanded
	for y := rows.first; y < rows.end && !c.Stopped(); y += v.rows {
		end, pixel := min(y+v.rows, rows.end), (n*v.down.Out+y)*v.across.Out
		if v.expand != nil {
			held = v.expandRows(c, b.in, n, held, interval{v.down.Start(y), v.down.Start(end) + halo(v.down)})
			b.firstRow = held.first
		}
		filtered, rowSize := v.filtered.in(memory), v.across.Out*v.channels
		if v.project == nil {
			filtered = floats(c.Outputs[0])[pixel*v.channels:]
		}
		for row := range end - y {
			for piece := range max(len(v.cols), 1) {
				v.slide(filtered[row*rowSize:][:rowSize], &b, y+row, piece)
			}
		}
		if v.project != nil {
			at := pixel * c.Outputs[0].Shape[3]
			residual := floats(c.Input(invertedResidual))
			v.pointwise(c, projection, v.project, floats(c.Outputs[0])[at:], filtered, residual[min(at, len(residual)):], (end-y)*v.across.Out)
		}
	}
}

// expandRows makes wide hold the rows that are wanted and that the input has, and returns them.
func (v *inverted) expandRows(c *kernel.Context, wide []float32, n int, held, wanted interval) interval {
	wanted = interval{min(max(wanted.first, 0), v.down.In), min(max(wanted.end, 0), v.down.In)}
	kept := max(0, held.end-wanted.first)
	if kept > 0 {
		copy(wide, wide[v.offset(0, wanted.first-held.first, 0):][:v.offset(0, kept, 0)])
	}
	x := c.Inputs[0]
	if pixels := (wanted.size() - kept) * v.across.In; pixels > 0 {
		v.pointwise(c, expansion, v.expand, wide[v.offset(0, kept, 0):], floats(x)[(n*v.down.In+wanted.first+kept)*v.across.In*x.Shape[3]:], nil, pixels)
	}
	return wanted
}

func (v *inverted) pointwise(c *kernel.Context, stage int, f *fusion, dst, src, residual []float32, pixels int) {
	weights := c.Inputs[weightsOf(stage)]
	cols, depth := weights.Shape[0], weights.Shape[1]
	v.set.Multiply(isa.Product{
		Rows: pixels, Cols: cols, Left: isa.Dense(isa.Matrix{Data: src, Stride: depth}, depth), Right: isa.Panels{Data: floats(weights), Step: depth * isa.TileCols},
		Scale: 1, Bias: floats(c.Input(biasOf(stage))), Residual: isa.Matrix{Data: residual, Stride: cols}, Clamp: f.clamp(), Out: isa.Matrix{Data: dst, Stride: cols},
	})
	f.activate(v.set, isa.Matrix{Data: dst}, 1, pixels*cols)
}
