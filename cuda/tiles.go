package cuda

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// path is the way that products multiply at one precision. kernels/tiles.cuh has their main loop.
type path struct {
	name    string
	tiles   map[int]entry[tilesArgs] // by side
	fewRows entry[fewRowsArgs]
	element tensor.Type // of a packed right operand
	run     int         // the depth that each column has in turn, in a block of that
	stages  int
	rate    int // the multiplications of a multiprocessor in a cycle, roughly
}

var paths = map[backend.Precision]*path{
	backend.Strict: {"float32", tileEntries("tiles_strict", "tiles_strict"), fewRowsFloat, tensor.Float32, 4, 2, 96},
	backend.TF32:   {"tf32", tileEntries("tiles_tf32_sm80", "tiles_tf32"), fewRowsFloat, tensor.Float32, 16, 3, 400},
	backend.Half:   {"float16", tileEntries("tiles_half_sm80", "tiles_half"), fewRowsHalf, tensor.Float16, 32, 3, 800},
}

var tileSides = []int{largestTile, 64, blockSide}

func tileEntries(module, prefix string) map[int]entry[tilesArgs] {
	entries := map[int]entry[tilesArgs]{}
	for _, side := range tileSides {
		entries[side] = entry[tilesArgs]{module, fmt.Sprint(prefix, "_", side)}
	}
	return entries
}

const (
	tileThreads = 256
	largestTile = 128
	floatBytes  = 4
)

func (p *path) blockBytes() int { return blockSide * blockSide * p.element.Size() }

// stageBytes is the same for all tiles, since a smaller one takes more slabs at once.
func (p *path) stageBytes() int {
	return largestTile*blockSide*floatBytes + largestTile/blockSide*p.blockBytes()
}

// tiling is how a product is shared out between thread blocks.
type tiling struct {
	side  int // of a tile of the result
	steps int // the stages that one thread block fills
}

func (t tiling) slabs() int { return t.steps * largestTile / t.side }

// The figures, in cycles, by which tilings are compared. They are estimates from the architecture.
const (
	startCycles       = 1500 // from the start of a thread block until its first stage is full
	finishCycles      = 16   // for each row of a tile
	secondLaunch      = 4000
	fetchedInOneCycle = 48 // bytes, by a multiprocessor
)

// tiling returns the one that should finish first. Large tiles read the least, while small ones
// and splits of the depth leave fewer multiprocessors idle.
func (p product) tiling() (best tiling) {
	path, processors, least := paths[p.precision], p.gpu.Multiprocessors, math.MaxInt
	for _, side := range tileSides {
		tiles, steps := p.tileCount(side), ceilDiv(p.right.slabs(), largestTile/side)
		step := path.stageBytes()/fetchedInOneCycle + largestTile*side*blockSide/path.rate
		for splits := 1; splits <= max(1, min(steps, processors/tiles)); splits++ {
			t := tiling{side, ceilDiv(steps, splits)}
			cycles := ceilDiv(tiles, processors) * (startCycles + t.steps*step + side*finishCycles)
			if splits > 1 {
				cycles += secondLaunch + splits*p.results()*floatBytes/(processors*fetchedInOneCycle)
			}
			if cycles < least {
				best, least = t, cycles
			}
		}
	}
	return best
}

func (p product) tileCount(side int) int {
	return p.count * p.right.groups.size * ceilDiv(p.rows, side) * ceilDiv(p.right.cols(), side)
}

type tilesArgs struct {
	product               productArgs
	rowTiles, colTiles    divisor
	gather                int32
	panelChunks           int32
	splitSlabs, splitStep int32
}

// The ways to read the left operand.
const (
	gatherFloats = iota
	gatherFours
	gatherRows
)

const chunkBytes = 16

func (p product) tiles(t tiling) launches {
	path, splits := paths[p.precision], ceilDiv(p.right.slabs(), t.slabs())
	args := tilesArgs{
		product: p.args(), rowTiles: divisorOf(ceilDiv(p.rows, t.side)), colTiles: divisorOf(ceilDiv(p.right.cols(), t.side)),
		gather: gatherFours, panelChunks: int32(p.right.slabs() * path.blockBytes() / chunkBytes),
		splitSlabs: int32(t.slabs()), splitStep: int32(p.results()),
	}
	if p.right.channels.size%4 != 0 {
		args.gather = gatherFloats
	} else if isPointwise(p.spans) {
		args.gather = gatherRows
	}
	tiles, g := path.tiles[t.side], geometry{grid: [3]int{p.tileCount(t.side), splits}, block: [3]int{tileThreads}}
	// The sums of all teams pass through the same memory as the stages.
	g.shared = max(min(t.steps, path.stages)*path.stageBytes(), largestTile*t.side*floatBytes)
	l := launches{queue: func(c *kernel.Context, o operands) error {
		args := args
		args.product = args.product.on(o)
		return tiles.launch(c, g, args)
	}}
	if splits > 1 {
		return p.addingSplits(l, splits)
	}
	return l
}

type splitsArgs struct {
	sums                     pointer
	epilogue                 epilogue
	fours                    divisor
	rows, cols, splits, step int32
}

var addSplits = entry[splitsArgs]{"splits", "add_splits"}

// addingSplits lets tiles write their sums to scratch memory, and then adds those.
func (p product) addingSplits(tiles launches, splits int) launches {
	cols := p.right.groups.size * p.right.cols()
	rows, fours := p.results()/cols, ceilDiv(cols, 4)
	args := splitsArgs{fours: divisorOf(fours), rows: int32(rows), cols: int32(cols), splits: int32(splits), step: int32(p.results())}
	return launches{splits * p.results() * floatBytes, func(c *kernel.Context, o operands) error {
		args := args
		args.sums, args.epilogue, o.epilogue = o.scratch, o.epilogue, o.epilogue.sumsTo(o.scratch)
		if err := tiles.queue(c, o); err != nil {
			return err
		}
		return addSplits.launch(c, smallBlocks(rows*fours), args)
	}}
}
