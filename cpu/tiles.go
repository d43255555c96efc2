package cpu

import (
	"sync/atomic"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// winograd is a 3×3 convolution by tiles. A block of tiles transforms its input, and then, for one
// panel at a time, multiplies at each point and transforms the sums while they are in the cache.
type winograd struct {
	*tuned
	fusion
	image
	right tiling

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
	tile := w.right.Tile
	w.tileRows, w.tileCols = ceilDiv(w.down.Out, int(tile)), ceilDiv(w.across.Out, int(tile))
	tiles := w.batch * w.tileRows * w.tileCols
	blocks := max(ceilDiv(tiles, maxBlockTiles), tiles/max(minBlockTiles, 2*blockFloats/(tile.Points()*w.channels)))
	// Threads that have too few tiles each to pay for fetching the weights share the transformed
	// input, and split the panels.
	enough := minBlockTiles
	if w.right.groups*w.right.panels()*w.right.panelSize() <= cachedFloats {
		enough = isa.TileRows
	}
	shared := tiles < enough*w.threads && w.threads > 1
	if !shared {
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
	panelCycles := float64(most*tile.Points()) * float64(w.right.depth*isa.TileCols) / sumsPerCycle
	if shared {
		inputs, panels := reserve[float32](&common, w.blocks.parts*inputSize), w.right.groups*w.right.panels()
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
		launch = spread(w.blocks.parts, panelCycles*float64(w.right.groups*w.right.panels()), func(c *kernel.Context, worker, first, end int) {
			memory := c.WorkerScratch(worker)
			for block := first; block < end; block++ {
				transform(c, memory, input.in(memory), w.blocks.part(block))
				finish(c, memory, input.in(memory), block, interval{0, w.right.groups * w.right.panels()})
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
	side := int(w.right.Tile)
	return tile / w.tileCols / w.tileRows, tile / w.tileCols % w.tileRows * side, tile % w.tileCols * side
}

// transform writes the transformed input of some tiles.
func (w *winograd) transform(dst, x, zeros []float32, pixels []uintptr, tiles interval) {
	clear(zeros)
	span, padding := w.right.Span(), piece(zeros, 0, w.channels)
	for tile := range tiles.size() {
		n, top, left := w.corner(tiles.first + tile)
		firstCol := w.across.Start(left)
		within := interval{min(span, max(0, -firstCol)), min(span, w.across.In-firstCol)}
		for i := range span {
			line, row := pixels[i*span:][:span], w.down.Start(top)+i
			inside := uint(row) < uint(w.down.In) && within.size() > 0
			if !inside || within.size() < span {
				for j := range line {
					line[j] = padding
				}
			}
			if inside {
				pointEvenly(line[within.first:within.end], x, w.offset(n, row, firstCol+within.first), w.channels, w.channels)
			}
		}
		w.set.TransformInput(w.right.Tile, dst[tile*w.channels:], w.pointStep, pixels, w.channels)
	}
}

func (w *winograd) locate(places []isa.Place, tiles interval) []isa.Place {
	side := int(w.right.Tile)
	for i := range tiles.size() {
		n, y, x := w.corner(tiles.first + i)
		places[i] = isa.Place{Offset: ((n*w.down.Out+y)*w.across.Out + x) * w.right.groups * w.right.cols, Rows: min(side, w.down.Out-y), Cols: min(side, w.across.Out-x)}
	}
	return places[:tiles.size()]
}

// finish computes some panels of the output for a block of tiles, and reports whether they are finite.
func (w *winograd) finish(c *kernel.Context, input, sums []float32, places []isa.Place, panels interval) bool {
	tile, out := w.right.Tile, floats(c.Outputs[0])
	var bias, residual []float32
	if c.Outputs[0].Type == tensor.Float32 { // An integer convolution has its zero points in those places.
		bias, residual = floats(c.Input(inBias)), floats(c.Input(inResidual))
	}
	step, cols, pixelStep := w.right.depth*isa.TileCols, tile.Points()*isa.TileCols, w.right.groups*w.right.cols
	atPoints := isa.Product{
		Rows: len(places), Cols: cols, Scale: 1, Clamp: isa.Unbounded, Out: isa.Matrix{Data: sums, Stride: cols},
		Left: isa.Left{Taps: 1, Depth: w.right.depth, Data: input, Stride: w.channels, OffsetStep: w.pointStep},
	}
	tiles := isa.Tiles{Places: places, Sums: sums, Clamp: w.clamp(), PixelStep: pixelStep, RowStep: w.across.Out * pixelStep}
	var done interval // columns
	for panel := panels.first; panel < panels.end; panel++ {
		group, own := panel/w.right.panels(), panel%w.right.panels()*isa.TileCols
		atPoints.Left.Offset, atPoints.Right = group*w.right.depth, isa.Panels{Data: floats(c.Inputs[inRight])[panel*w.right.panelSize():], Step: step}
		w.set.Multiply(atPoints)
		col := group*w.right.cols + own
		tiles.Cols, tiles.Out = min(isa.TileCols, w.right.cols-own), out[col:]
		tiles.Bias, tiles.Residual = bias[min(col, len(bias)):], residual[min(col, len(residual)):]
		if !w.set.TransformOutput(tile, tiles) {
			return false
		}
		if done.end = col + tiles.Cols; panel == panels.first {
			done.first = col
		}
	}
	for _, place := range places {
		for row := 0; row < place.Rows && w.activates(); row++ {
			w.activate(w.set, isa.Matrix{Data: out[place.Offset+row*tiles.RowStep+done.first:], Stride: pixelStep}, place.Cols, done.size())
		}
	}
	return true
}
