package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// upsampler is a ConvTranspose. Its outputs that lie a stride apart, a phase, take the same taps from
// neighbouring inputs. So each phase is a convolution, and no two threads add to one output.
type upsampler struct {
	fusion
	set    isa.Set
	window ops.TransposedWindow
	groups int
}

func buildConvTranspose(s site) (*kernel.Kernel, error) {
	attrs := s.node.Attrs.Reader()
	u := &upsampler{fusionOf(s.node), s.set, ops.ReadTransposedWindow(attrs, s.node.Version), attrs.Int("group", 1)}
	shape, dilations := s.node.Inputs[inRight].Shape, attrs.Ints("dilations")
	if len(shape) < lower.VolumeRank && shape[0].Is(u.groups) && shape[1].Is(1) && slices.Max(append(dilations, 1)) == 1 {
		return u.depthwise(s)
	}
	p := &packing{input: inRight, pack: u.pack, count: func(shape tensor.Shape) int {
		f, _, _ := u.filters(shape)
		return u.groups * f.panels() * f.panelSize()
	}}
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work { return u.work(in, out[0], p) })
	return k, s.packInto(k, p, fmt.Sprint("phases", isa.TileCols, u.groups, attrs.Ints("strides"), dilations))
}

// filters returns the size of a group's weights, and the window without any input. Where filters are
// too few to fill panels, the phases of the last axis, if they read the same inputs, are joined as
// further columns. That axis then has a stride of 1.
func (u *upsampler) filters(weights tensor.Shape) (f factor, spans [3]ops.Span, joined int) {
	spans, joined = threeSpans(u.window.Spans(slices.Repeat(tensor.Shape{1}, len(weights)-2), weights[2:])), 1
	if last := &spans[2]; u.groups == 1 && weights[1]%isa.TileCols != 0 && last.Dilation == 1 && last.Kernel%last.Stride == 0 {
		joined, last.Kernel, last.Stride = last.Stride, last.Kernel/last.Stride, 1
	}
	return factor{taps: weights[2:].Count() / joined, depth: weights[0] / u.groups, cols: weights[1] * joined}, spans, joined
}

// eachPhase calls visit for each phase, with its place along each axis of the output before the
// padding is cut, and its taps. The packed weights have the taps in this order.
func eachPhase(spans [3]ops.Span, visit func(places [3]int, taps [3][]int)) {
	var byPlace [3][][]int
	for axis, span := range spans {
		byPlace[axis] = make([][]int, span.Stride)
		for tap := range span.Kernel {
			place := tap * span.Dilation % span.Stride
			byPlace[axis][place] = append(byPlace[axis][place], tap)
		}
	}
	for z, deep := range byPlace[0] {
		for y, down := range byPlace[1] {
			for x, across := range byPlace[2] {
				visit([3]int{z, y, x}, [3][]int{deep, down, across})
			}
		}
	}
}

func (u *upsampler) pack(dst []float32, src *tensor.Tensor) {
	f, spans, joined := u.filters(src.Shape)
	var order []int
	eachPhase(spans, func(_ [3]int, taps [3][]int) {
		for _, z := range taps[0] {
			for _, y := range taps[1] {
				for _, x := range taps[2] {
					order = append(order, ((z*spans[1].Kernel+y)*spans[2].Kernel+x)*joined)
				}
			}
		}
	})
	clear(dst)
	weights, filters, taps := floats(src), src.Shape[1], f.taps*joined
	for channel := range src.Shape[0] {
		for col := range f.cols {
			to := dst[(channel/f.depth*f.panels()+col/isa.TileCols)*f.panelSize()+channel%f.depth*isa.TileCols+col%isa.TileCols:]
			from := weights[(channel*filters+col%filters)*taps+col/filters:]
			for i, tap := range order {
				to[i*f.depth*isa.TileCols] = from[tap]
			}
		}
	}
}

// phase is one of the convolutions.
type phase struct {
	mesh
	firstTap int    // among the packed ones
	firsts   [3]int // its first output along each axis, which where phases are joined may be cut off
}

// phased is an upsampler for given shapes.
type phased struct {
	*upsampler
	right   factor // of one group
	weights packedInput
	spans   [3]ops.Span
	joined  int
	width   int // of the sums of one pixel of a phase
}

func (p *phased) phases(spans [3]ops.Span, channels int) (all []phase) {
	firstTap, starts := 0, map[[2]int][]int{} // by axis and place, since phases share them
	eachPhase(spans, func(places [3]int, taps [3][]int) {
		ph := phase{mesh: mesh{channels: channels}, firstTap: firstTap}
		for axis, span := range p.spans {
			first, step := places[axis]-span.Before%span.Stride, span.Dilation
			if axis == 2 && p.joined > 1 {
				step = p.joined
			} else if first < 0 {
				first += span.Stride
			}
			key := [2]int{axis, places[axis]}
			for _, tap := range taps[axis][len(starts[key]):] {
				starts[key] = append(starts[key], (first+span.Before-tap*step)/span.Stride)
			}
			ph.firsts[axis], ph.axes[axis] = first, reach{size: span.Out, count: ceilDiv(span.In-first, span.Stride), step: 1, starts: starts[key]}
		}
		if firstTap += ph.taps(); ph.pixels() > 0 {
			all = append(all, ph)
		}
	})
	return all
}

func (u *upsampler) work(in []*tensor.Tensor, out tensor.Shape, weights *packing) kernel.Work {
	x, w, last := in[inLeft].Shape, in[inRight].Shape, len(out)-1
	var shared, own scratch
	right, spans, joined := u.filters(w)
	p := &phased{u, right, weights.within(&shared, in), threeSpans(u.window.Spans(x[1:last], w[2:])), joined, out[last] * joined}
	phases := p.phases(spans, x[last])
	var pixels, taps int
	for _, ph := range phases {
		pixels, taps = max(pixels, x[0]*ph.pixels()), max(taps, ph.taps())
	}
	rows := partitionOf(pixels, isa.TileRows, ceilDiv(pixels, min(maxBlockRows, max(minBlockRows, blockFloats/(2*x[last]+p.width)))))
	entries, zeros := reserve[uintptr](&own, rows.most()*taps), reserve[float32](&own, x[last])
	sums, bias := reserve[float32](&own, rows.most()*p.width), reserve[float32](&own, p.width)
	cycles := float64(rows.most()*p.groups*right.panels()) * float64(1+taps*right.depth)
	launch := spread(rows.parts*len(phases), cycles, func(c *kernel.Context, worker, first, end int) {
		memory, given := c.WorkerScratch(worker), floats(c.Input(inBias))
		clear(bias.in(memory))
		for i := range joined {
			copy(bias.in(memory)[i*out[last]:], given)
		}
		for i := first; i < end; i++ {
			ph, block := &phases[i%len(phases)], rows.part(i/len(phases))
			if block.end = min(block.end, x[0]*ph.pixels()); block.size() > 0 {
				left := ph.left(table{entries.in(memory), zeros.in(memory)}, firstInput(c), right.depth, block.first, block.size())
				p.multiply(sums.in(memory), left, p.weights.in(c)[ph.firstTap*right.depth*isa.TileCols:], bias.in(memory), block.size())
				p.scatter(firstOutput(c), sums.in(memory), ph, block)
			}
		}
	})
	return kernel.Work{Scratch: shared.size, WorkerScratch: own.size, Launch: p.weights.before(launch)}
}

func (p *phased) multiply(sums []float32, left isa.Left, weights, bias []float32, rows int) {
	size := p.right.panelSize()
	for group := range p.groups {
		left.Offset = group * p.right.depth
		p.set.Multiply(isa.Product{
			Rows: rows, Cols: p.right.cols, Left: left, Right: isa.Panels{Data: weights[group*p.right.panels()*size:], Step: size},
			Scale: 1, Bias: bias[group*p.right.cols:], Clamp: p.clamp(), Out: isa.Matrix{Data: sums[group*p.right.cols:], Stride: p.width},
		})
	}
	p.activate(p.set, isa.Matrix{Data: sums}, 1, rows*p.width)
}

// scatter puts the pixels of a block of a phase in their places.
func (p *phased) scatter(out, sums []float32, ph *phase, block interval) {
	deep, down, across, filters := &p.spans[0], &p.spans[1], &p.spans[2], p.width/p.joined
	for pixel, run := block.first, 0; pixel < block.end; pixel, sums = pixel+run, sums[run*p.width:] {
		row, col := pixel/ph.axes[2].count, pixel%ph.axes[2].count
		run = min(block.end-pixel, ph.axes[2].count-col)
		plane := row / ph.axes[1].count
		z, y := ph.firsts[0]+plane%ph.axes[0].count*deep.Stride, ph.firsts[1]+row%ph.axes[1].count*down.Stride
		line := out[((plane/ph.axes[0].count*deep.In+z)*down.In+y)*across.In*filters:][:across.In*filters]
		if at := (ph.firsts[2] + col*across.Stride) * filters; p.joined == across.Stride {
			copy(line[max(at, 0):], sums[max(-at, 0):run*p.width])
		} else {
			to := isa.Matrix{Data: line[at:], Stride: across.Stride * filters}
			p.set.Map(isa.Function{Kind: isa.Copy}, to, isa.Matrix{Data: sums, Stride: filters}, run, filters)
		}
	}
}
