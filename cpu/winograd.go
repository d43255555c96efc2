package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// tiling is how Winograd's method has a convolution's weights. Narrow groups are merged until they
// fill a panel, with zeros between their filters, which does no harm while all is finite.
type tiling struct {
	isa.Tile
	merged              int
	groups, depth, cols int // after merging
}

func (t tiling) panels() int    { return ceilDiv(t.cols, isa.TileCols) }
func (t tiling) panelSize() int { return t.Points() * t.depth * isa.TileCols }

// tilingFor returns the tiling that does a 3×3 convolution fastest, with no Tile if the direct way is
// as good. A larger tile saves more products, but has more weights to fetch.
func tilingFor(out graph.Shape, groups int, f factor) (best tiling) {
	const (
		weightsPerCycle = 1.25 // from memory
		transformCycles = 0.4  // for each point, of each input and output channel
		startCycles     = 4    // of a panel's sums, in rows of weights
	)
	t := tiling{merged: max(1, isa.TileCols/f.cols)}
	for groups%t.merged != 0 {
		t.merged--
	}
	t.groups, t.depth, t.cols = groups/t.merged, f.depth*t.merged, f.cols*t.merged

	sizes := tensor.Shape{1, usualSide, usualSide}
	for axis, dim := range out[:len(sizes)] {
		if size, known := dim.Value(); known {
			sizes[axis] = size
		}
	}
	cycles := func(rows, points, depth, cols int) float64 {
		return float64(points*(depth+startCycles)) * float64(roundUp(cols, isa.TileCols)) * max(float64(rows)/sumsPerCycle, 1/weightsPerCycle)
	}
	least := 0.85 * float64(t.merged) * cycles(sizes.Count(), 9, f.depth, f.cols) // A small gain is not worth the memory.
	for _, t.Tile = range []isa.Tile{2, 4} {
		tiles := sizes[0] * ceilDiv(sizes[1], int(t.Tile)) * ceilDiv(sizes[2], int(t.Tile))
		if cost := cycles(tiles, t.Points(), t.depth, t.cols) + transformCycles*float64(tiles*t.Points())*float64(t.depth+t.cols); cost < least {
			best, least = t, 0.85*cost
		}
	}
	return best
}

// buildWinograd returns nil for a convolution by constant weights that is better done directly.
func buildWinograd(s site, direct product, window ops.Window) (*kernel.Kernel, error) {
	source, out := s.node.Inputs[inRight].Const, s.node.Outputs[0]
	spreads := slices.ContainsFunc(slices.Concat(window.Strides, window.Dilations), func(n int) bool { return n != 1 })
	if spreads || !out.Ranked || !slices.Equal(source.Shape[2:], tensor.Shape{3, 3}) || source.Shape[1]*direct.groups < fewChannels {
		return nil, nil
	}
	f := filters(source.Shape, direct.groups)
	t := tilingFor(out.Shape, direct.groups, f)
	if t.Tile == 0 {
		return nil, nil
	}
	if finite, err := s.isFinite(source); !finite {
		return nil, err
	}
	recipe := weights.Recipe{Name: fmt.Sprint("winograd", isa.TileCols, t), Version: 1}
	set := s.set
	packed, err := s.store.Prepare(source, recipe, t.groups*t.panels()*t.panelSize()*floatSize, func(dst []byte) {
		t.pack(set, tensor.As[float32](dst), floats(source), f)
	})
	if err != nil {
		return nil, err
	}
	direct.unpack = func(dst, src []float32, group, panel int) { t.restore(dst, src, f, group, panel) }
	k := s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		m := imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:])
		return (&winograd{tuned: direct.tuned, fusion: direct.fusion, image: m, right: t}).work(direct.convolve(m, f))
	})
	k.Name += fmt.Sprintf(" Winograd %d", t.Tile)
	k.InPlace = nil // The residual may be needed twice.
	return k, nil
}

// pack transforms all the filters, of which f is one group.
func (t tiling) pack(set isa.Set, dst, src []float32, f factor) {
	plain := make([]float32, f.taps*t.depth*isa.TileCols)
	for i := range t.groups * t.panels() {
		group, col := i/t.panels()*t.merged, i%t.panels()*isa.TileCols
		clear(plain)
		for j := range t.merged {
			to := isa.Matrix{Data: plain[j*(f.colStep*isa.TileCols+f.cols):], Stride: isa.TileCols}
			set.Transpose(to, isa.Matrix{Data: src[((group+j)*f.cols+col)*f.colStep:], Stride: f.colStep}, min(isa.TileCols, f.cols-col), f.colStep)
		}
		set.TransformFilters(t.Tile, dst[i*t.panelSize():], plain, t.depth)
	}
}

// isFinite asks the store, so that a weight is looked through only once.
func (s site) isFinite(t *tensor.Tensor) (bool, error) {
	answer, err := s.store.Prepare(t, weights.Recipe{Name: "finite", Version: 1}, 1, func(dst []byte) {
		var zeros [1024]float32
		var product [1]float32
		for piece := range slices.Chunk(floats(t), len(zeros)) {
			if s.set.DotRows(product[:], piece, isa.Matrix{Data: zeros[:]}); product[0] != 0 {
				return
			}
		}
		dst[0] = 1
	})
	return err == nil && answer[0] == 1, err
}

// restore makes a panel of the filters again from their transform. What rounding has left of a 0 is
// made 0, since it would turn infinity into infinity rather than NaN.
func (t tiling) restore(dst, src []float32, f factor, group, panel int) {
	const noise = 0x1p-20
	span, step, size := t.Span(), t.depth*isa.TileCols, f.depth*isa.TileCols
	src = src[(group/t.merged*t.panels()+panel)*t.panelSize()+group%t.merged*(size+f.cols):]
	for i := range size {
		if i%isa.TileCols >= f.cols {
			continue
		}
		var half [3 * 6]float32
		var g [9]float32
		for row := range span {
			across := t.Filter(src[row*span*step+i:], step)
			copy(half[3*row:], across[:])
		}
		for col := range 3 {
			down := t.Filter(half[col:], 3)
			g[col], g[3+col], g[6+col] = down[0], down[1], down[2]
		}
		least := noise * max(slices.Max(g[:]), -slices.Min(g[:]))
		for tap, w := range g {
			if dst[tap*size+i] = w; -least < w && w < least {
				dst[tap*size+i] = 0
			}
		}
	}
}
