package cuda

import (
	"math"

	"github.com/plait-runtime/plait/core/kernel"
)

// lines is a tensor as the sets of elements that are normalized together. It is items, each of which
// is steps, each of which has one run of each of the item's lines.
type lines struct{ items, steps, lines, run int }

func denseLines(rows, length int) lines { return lines{rows, length, 1, 1} }

func (l lines) length() int { return l.steps * l.run }

// powerAbove returns the least power of 2 that is n or more.
func powerAbove(n int) int { return 1 << bitsFor(n) }

// heldFloats is how many elements of a row a thread keeps, and mostTeam how many threads share a row.
const (
	heldFloats = 16
	mostTeam   = 512
)

// areRows reports whether each line is dense, and fits in the registers of a block.
func (l lines) areRows() bool {
	return (l.lines == 1 || l.steps == 1) && l.length() <= heldFloats*mostTeam
}

// rowsArgs mirrors Rows of kernels/rows.cu.
type rowsArgs struct {
	y, x         pointer
	rows, length uint32
}

// asRows gives each row at most a warp, if that can hold it, so that no barrier is needed.
func (l lines) asRows() (rowsArgs, geometry) {
	const smallBlock = 128
	rows, length := l.items*l.lines, l.length()
	team, teams := powerAbove(max(ceilDiv(length, heldFloats), min(ceilDiv(length, 4), 32))), 1
	if team <= 32 {
		teams = smallBlock / team
	}
	return rowsArgs{rows: uint32(rows), length: uint32(length)}, geometry{grid: [3]int{ceilDiv(rows, teams)}, block: [3]int{team, teams}}
}

func (a rowsArgs) of(c *kernel.Context) rowsArgs {
	a.y, a.x = address(c.Outputs[0]), address(c.Inputs[0])
	return a
}

// linesArgs mirrors Lines of kernels/lines.cu.
type linesArgs struct {
	y, x, pieces                   pointer
	run, blocks                    divisor
	lines, length, sideBits, piece uint32
	measured                       int32
}

// overLines returns the work of a kernel of lines.cu, given how to launch it.
func (t *target) overLines(l lines, launch func(c *kernel.Context, g geometry, args linesArgs) error) (work kernel.Work) {
	const (
		batch        = 8 // elements that a thread has in flight
		busyBlocks   = 4 // of a multiprocessor
		leastPieces  = 4 // to be worth a second launch
		figuresBytes = 12
	)
	// A warp covers neighbouring memory, and more lines if they are too short for the rest of the block.
	length := l.length()
	side := min(max(32/powerAbove(l.run), walkers/powerAbove(ceilDiv(length, batch)), 1), powerAbove(l.lines))
	blocks, round := ceilDiv(l.lines, side), batch*walkers/side
	// Each piece joins the figures of all, so they must be far fewer than its elements.
	pieces := min(busyBlocks*t.gpu.Multiprocessors/(l.items*blocks), length/round, int(math.Sqrt(float64(length))/2))
	if pieces < leastPieces {
		pieces = 1
	}
	piece := ceilDiv(length, pieces*round) * round
	if pieces = ceilDiv(length, piece); pieces > 1 {
		work.Scratch = l.items * pieces * l.lines * figuresBytes
	}
	g := geometry{grid: [3]int{l.items * blocks, pieces}, block: [3]int{walkers}}
	base := linesArgs{
		run: divisorOf(l.run), blocks: divisorOf(blocks),
		lines: uint32(l.lines), length: uint32(length), sideBits: uint32(bitsFor(side)), piece: uint32(piece),
	}
	work.Launch = func(c *kernel.Context) error {
		args := base
		if args.y, args.x = address(c.Outputs[0]), address(c.Inputs[0]); pieces > 1 {
			args.pieces = addressOf(c.Scratch())
			if err := launch(c, g, args); err != nil {
				return err
			}
			args.measured = 1
		}
		return launch(c, g, args)
	}
	return work
}
