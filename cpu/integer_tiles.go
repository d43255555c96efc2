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

// tileAttr marks an integer convolution that is best done by Winograd's method, which is exact in
// integers. It leaves its sums to an opRecode.
const tileAttr = "tile"

// mostTiledWeights bounds the elements of transformed filters, which are int16 and up to four times as many.
const mostTiledWeights = 1 << 20

// levelTileFor returns the tile for a ConvInteger whose weights have no zero points, or 0 for none.
func (t *tuned) levelTileFor(n *graph.Node) isa.Tile {
	attrs, shape := n.Attrs.Reader(), n.Inputs[inRight].Const.Shape
	window := ops.ReadWindow(attrs)
	spreads := slices.ContainsFunc(slices.Concat(window.Strides, window.Dilations), func(n int) bool { return n != 1 })
	if spreads || !slices.Equal(shape[2:], tensor.Shape{3, 3}) || attrs.Int("group", 1) > 1 || shape[1] < fewChannels {
		return 0
	}
	out := tensor.Permute(n.Outputs[0].Shape, tensor.ChannelsLast(len(shape)))
	tile := tilingFor(out, 1, factor{depth: ceilDiv(shape[1], 2), cols: shape[0]}).Tile
	for tile > 0 && tile.Points()*shape[0]*shape[1] > mostTiledWeights {
		tile -= 2
	}
	if tile == 2 && t.set.NarrowsLevels() {
		return 0 // It would save about as much as bytes do, and has its transforms to pay.
	}
	return tile
}

// buildLevelTiles returns nil for filters whose sums may be too large for the tile.
func buildLevelTiles(s site, tile isa.Tile, window ops.Window) (*kernel.Kernel, error) {
	source := s.node.Inputs[inRight].Const
	if most, err := s.greatestWeight(source); err != nil || most*255 > tile.MostSum() {
		return nil, err
	}
	onLevels, f := &tuned{set: s.set.OnLevels(), threads: s.threads}, filters(source.Shape, 1)
	t := tiling{Tile: tile, merged: 1, groups: 1, depth: ceilDiv(f.depth, 2), cols: f.cols}
	recipe := weights.Recipe{Name: fmt.Sprint("level tiles", isa.TileCols, t), Version: 1}
	packed, err := s.store.Prepare(source, recipe, t.panels()*t.panelSize()*floatSize, func(dst []byte) {
		const row = 2 * isa.TileCols
		codes, pairs := make([]byte, f.taps*t.depth*row), make([]float32, f.taps*t.depth*isa.TileCols)
		for panel := range t.panels() {
			f.packPairs(codes, source, 0, panel)
			for tap := range f.taps {
				s.set.Convert(isa.Conversion{
					Rows: t.depth, Cols: row, Unscaled: true, Dst: elementsIn(pairs[tap*isa.TileCols:], isa.Int16, f.taps*row),
					Src: isa.Elements{Format: isa.Int8, Data: codes[tap*t.depth*row:], Stride: row},
				})
			}
			onLevels.set.TransformFilters(tile, tensor.As[float32](dst)[panel*t.panelSize():], pairs, t.depth)
		}
	})
	k := s.productKernel(packed, func(in []*tensor.Tensor, _ tensor.Shape) kernel.Work {
		m := imageOf(inPairs(in[inLeft].Shape), window, in[inRight].Shape[2:])
		return (&winograd{tuned: onLevels, image: m, right: t}).work(kernel.Work{})
	})
	k.Name, k.InPlace = fmt.Sprintf("%s Winograd %d", k.Name, tile), nil
	return k, err
}

// greatestWeight returns the greatest sum of the sizes of a filter's levels. It asks the store, so
// that filters are looked through only once.
func (s site) greatestWeight(filters *tensor.Tensor) (int, error) {
	answer, err := s.store.Prepare(filters, weights.Recipe{Name: "greatest weight", Version: 1}, floatSize, func(dst []byte) {
		most, middle := tensor.As[int32](dst), middleCode(filters.Type)
		for filter := range slices.Chunk(filters.Data, filters.Shape[1:].Count()) {
			var total int32
			for _, code := range filter {
				level := int32(int8(code - middle))
				total += max(level, -level)
			}
			most[0] = max(most[0], total)
		}
	})
	if err != nil {
		return 0, err
	}
	return int(tensor.As[int32](answer)[0]), nil
}
