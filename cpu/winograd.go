package cpu

import (
	"fmt"
	"slices"
	"sync/atomic"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// tileFor returns the tile with which Winograd's method does a 3×3 convolution fastest, or 0 if the
// direct one is as good. A larger tile saves more products, but has more weights to fetch.
func tileFor(out graph.Shape, depth, cols int) (best isa.Tile) {
	const (
		weightsPerCycle = 1.25 // from memory
		transformCycles = 0.4  // for each point, of each input and output channel
	)
	sizes := tensor.Shape{1, usualSide, usualSide}
	for axis, dim := range out[:len(sizes)] {
		if size, known := dim.Value(); known {
			sizes[axis] = size
		}
	}
	pairs := float64(depth) * float64(roundUp(cols, isa.TileCols))
	cycles := func(rows, points int) float64 {
		return float64(points) * pairs * max(float64(rows)/sumsPerCycle, 1/weightsPerCycle)
	}
	least := 0.85 * cycles(sizes.Count(), 9) // A small gain is not worth the memory.
	for _, tile := range []isa.Tile{2, 4} {
		tiles := sizes[0] * ceilDiv(sizes[1], int(tile)) * ceilDiv(sizes[2], int(tile))
		if cost := cycles(tiles, tile.Points()) + transformCycles*float64(tiles*tile.Points())*float64(depth+cols); cost < least {
			best, least = tile, 0.85*cost
		}
	}
	return best
}

// buildWinograd returns nil for a convolution by constant weights that is better done directly.
func buildWinograd(s site, direct product, window ops.Window) (*kernel.Kernel, error) {
	source, out := s.node.Inputs[inRight].Const, s.node.Outputs[0]
	spreads := slices.ContainsFunc(slices.Concat(window.Strides, window.Dilations), func(n int) bool { return n != 1 })
	if direct.groups > 1 || spreads || !out.Ranked || !slices.Equal(source.Shape[2:], tensor.Shape{3, 3}) || source.Shape[1] < isa.TileCols/2 {
		return nil, nil
	}
	f := filters(source.Shape, 1)
	if f.tile = tileFor(out.Shape, f.depth, f.cols); f.tile == 0 {
		return nil, nil
	}
	if finite, err := s.isFinite(source); !finite {
		return nil, err
	}
	size := f.tile.Points() * f.depth * isa.TileCols
	packed, err := s.store.Prepare(source, weights.Recipe{Name: fmt.Sprint("winograd", f.tile, isa.TileCols), Version: 1}, f.panels()*size*floatSize, func(dst []byte) {
		byChannel := factor{taps: 1, depth: f.taps * f.depth, cols: f.cols, depthStep: 1, colStep: f.colStep}
		plain := make([]float32, byChannel.panelSize())
		for panel := range f.panels() {
			byChannel.pack(s.set, plain, floats(source), panel)
			s.set.TransformFilters(f.tile, tensor.As[float32](dst)[panel*size:], plain, f.depth)
		}
	})
	if err != nil {
		return nil, err
	}
	k := s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		m := imageOf(in[inLeft].Shape, window, in[inRight].Shape[2:])
		return (&winograd{tuned: direct.tuned, fusion: direct.fusion, image: m, right: f}).work(direct.convolve(m, f))
	})
	k.Name += fmt.Sprintf(" Winograd %d", f.tile)
	k.InPlace = nil // The residual may be needed twice.
	return k, nil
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
func (f factor) restore(dst, src []float32, panel int) {
	const noise = 0x1p-20
	span, step := f.tile.Span(), f.depth*isa.TileCols
	src = src[panel*f.tile.Points()*step:]
	for i := range step {
		var half [3 * 6]float32
		var g [9]float32
		for row := range span {
			across := f.tile.Filter(src[row*span*step+i:], step)
			copy(half[3*row:], across[:])
		}
		for col := range 3 {
			down := f.tile.Filter(half[col:], 3)
			g[col], g[3+col], g[6+col] = down[0], down[1], down[2]
		}
		least := noise * max(slices.Max(g[:]), -slices.Min(g[:]))
		for tap, w := range g {
			if dst[tap*step+i] = w; -least < w && w < least {
				dst[tap*step+i] = 0
			}
		}
	}
}

// winograd is a 3×3 convolution by tiles. A block of tiles transforms its input, and then, for one
// panel at a time, multiplies at each point and transforms the sums while they are in the cache.
type winograd struct {
	*tuned
	fusion
	image
	right factor

	tileRows, tileCols int // of one image
	blocks             partition
	pointStep          int // in a block's transformed input
}

const (
	minBlockTiles = 4 * isa.TileRows
	maxBlockTiles = 10 * isa.TileRows
)

// work returns the convolution's work. The transforms spread a NaN or an infinity over a whole tile,
// so a launch that meets one does the direct work instead.
func (w *winograd) work(direct kernel.Work) kernel.Work {
	tile := w.right.tile
	w.tileRows, w.tileCols = ceilDiv(w.down.Out, int(tile)), ceilDiv(w.across.Out, int(tile))
	tiles := w.batch * w.tileRows * w.tileCols
	blocks := max(ceilDiv(tiles, maxBlockTiles), tiles/max(minBlockTiles, 2*blockFloats/(tile.Points()*w.channels)))
	// Unless each thread can have a few blocks, they share the transformed input and split the panels.
	shared := w.threads > 1 && blocks < 4*w.threads
	if blocks >= w.threads {
		blocks = roundUp(blocks, w.threads)
	}
	w.blocks = partitionOf(tiles, isa.TileRows, blocks)
	most := w.blocks.most()
	w.pointStep = roundUp(most*w.channels, cacheLineFloats) | cacheLineFloats // An odd number of lines spreads over the cache.

	var common, own scratch
	spoiled, inputSize := reserve[atomic.Bool](&common, 1), tile.Points()*w.pointStep
	zeros, sums := reserve[float32](&own, w.channels), reserve[float32](&own, most*tile.Points()*isa.TileCols)
	places := reserve[isa.Place](&own, most)
	pixels := reserve[uintptr](&own, tile.Points())
	transform := func(c *kernel.Context, memory []byte, dst []float32, tiles interval) {
		w.transform(dst, floats(c.Inputs[inLeft]), zeros.in(memory), pixels.in(memory), tiles)
	}
	finish := func(c *kernel.Context, memory []byte, input []float32, block int, panels interval) {
		if !w.finish(c, input, sums.in(memory), w.locate(places.in(memory), w.blocks.part(block)), panels) {
			spoiled.in(c.Scratch())[0].Store(true)
		}
	}

	var launch launcher
	panelCycles := float64(most*tile.Points()) * float64(w.channels*isa.TileCols) / sumsPerCycle
	if shared {
		inputs, panels := reserve[float32](&common, w.blocks.parts*inputSize), w.right.panels()
		launch = then(spread(w.blocks.parts*most, float64(tile.Points()*w.channels)/2, func(c *kernel.Context, worker, first, end int) {
			for i := first; i < end; i++ {
				if block := w.blocks.part(i / most); i%most < block.size() {
					at := block.first + i%most
					transform(c, c.WorkerScratch(worker), inputs.in(c.Scratch())[i/most*inputSize+i%most*w.channels:], interval{at, at + 1})
				}
			}
		}), spread(w.blocks.parts*panels, panelCycles, func(c *kernel.Context, worker, first, end int) {
			for i := first; i < end; i++ {
				finish(c, c.WorkerScratch(worker), inputs.in(c.Scratch())[i/panels*inputSize:], i/panels, interval{i % panels, i%panels + 1})
			}
		}))
	} else {
		input := reserve[float32](&own, inputSize)
		launch = spread(w.blocks.parts, panelCycles*float64(w.right.panels()), func(c *kernel.Context, worker, first, end int) {
			memory := c.WorkerScratch(worker)
			for block := first; block < end; block++ {
				transform(c, memory, input.in(memory), w.blocks.part(block))
				finish(c, memory, input.in(memory), block, interval{0, w.right.panels()})
			}
		})
	}
	return kernel.Work{
		Scratch: max(common.size, direct.Scratch), WorkerScratch: max(own.size, direct.WorkerScratch),
		Launch: func(c *kernel.Context) error {
			flag := &spoiled.in(c.Scratch())[0]
			flag.Store(false)
			if err := launch(c); err != nil || !flag.Load() {
				return err
			}
			return direct.Launch(c)
		},
	}
}

// corner returns the image, the row and the column at which a tile starts in the output.
func (w *winograd) corner(tile int) (n, y, x int) {
	side := int(w.right.tile)
	return tile / w.tileCols / w.tileRows, tile / w.tileCols % w.tileRows * side, tile % w.tileCols * side
}

// transform writes the transformed input of some tiles.
func (w *winograd) transform(dst, x, zeros []float32, pixels []uintptr, tiles interval) {
	clear(zeros)
	span, padding := w.right.tile.Span(), piece(zeros, 0, w.channels)
	for tile := range tiles.size() {
		n, top, left := w.corner(tiles.first + tile)
		for i := range span {
			for j := range span {
				pixels[i*span+j] = padding
				if row, col := w.down.Start(top)+i, w.across.Start(left)+j; uint(row) < uint(w.down.In) && uint(col) < uint(w.across.In) {
					pixels[i*span+j] = piece(x, w.offset(n, row, col), w.channels)
				}
			}
		}
		w.set.TransformInput(w.right.tile, dst[tile*w.channels:], w.pointStep, pixels, w.channels)
	}
}

func (w *winograd) locate(places []isa.Place, tiles interval) []isa.Place {
	side := int(w.right.tile)
	for i := range tiles.size() {
		n, y, x := w.corner(tiles.first + i)
		places[i] = isa.Place{Offset: ((n*w.down.Out+y)*w.across.Out + x) * w.right.cols, Rows: min(side, w.down.Out-y), Cols: min(side, w.across.Out-x)}
	}
	return places[:tiles.size()]
}

// finish computes some panels of the output for a block of tiles, and reports whether they are finite.
func (w *winograd) finish(c *kernel.Context, input, sums []float32, places []isa.Place, panels interval) bool {
	tile, out, bias, residual := w.right.tile, floats(c.Outputs[0]), floats(c.Input(inBias)), floats(c.Input(inResidual))
	step, cols := w.channels*isa.TileCols, tile.Points()*isa.TileCols
	atPoints := isa.Product{
		Rows: len(places), Cols: cols, Scale: 1, Clamp: isa.Unbounded, Out: isa.Matrix{Data: sums, Stride: cols},
		Left: isa.Left{Taps: 1, Depth: w.channels, Data: input, Stride: w.channels, OffsetStep: w.pointStep},
	}
	tiles := isa.Tiles{Places: places, Sums: sums, Clamp: w.clamp(), PixelStep: w.right.cols, RowStep: w.across.Out * w.right.cols}
	for panel := panels.first; panel < panels.end; panel++ {
		atPoints.Right = isa.Panels{Data: floats(c.Inputs[inRight])[panel*tile.Points()*step:], Step: step}
		w.set.Multiply(atPoints)
		col := panel * isa.TileCols
		tiles.Cols, tiles.Out = min(isa.TileCols, w.right.cols-col), out[col:]
		tiles.Bias, tiles.Residual = bias[min(col, len(bias)):], residual[min(col, len(residual)):]
		if !w.set.TransformOutput(tile, tiles) {
			return false
		}
	}
	if col := panels.first * isa.TileCols; w.activates() {
		for _, place := range places {
			for row := range place.Rows {
				pixels := isa.Matrix{Data: out[place.Offset+row*tiles.RowStep+col:], Stride: tiles.PixelStep}
				w.activate(w.set, pixels, place.Cols, min(panels.end*isa.TileCols, w.right.cols)-col)
			}
		}
	}
	return true
}
