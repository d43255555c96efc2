package cuda

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type stridedArgs struct {
	y, x                pointer
	unit, count, origin int32
	walk                walk
}

type transposedArgs struct {
	y, x                    pointer
	unit, origin            int32
	rows, columns           int32
	rowStride, columnStride int32
	tilesDown, tilesAcross  divisor
	yPlanes, xPlanes        walk
}

var (
	copyStrided    = entry[stridedArgs]{"copy", "copy_strided"}
	copyTransposed = entry[transposedArgs]{"copy", "copy_transposed"}
)

const (
	transposedSide = 32
	// leastTransposed is the shortest side of a plane that is worth its mostly empty tiles. Threads
	// that copy a narrower one directly still share their cache lines.
	leastTransposed = 8
)

func init() {
	for _, op := range []graph.Op{"Transpose", "Expand", "Slice", "DepthToSpace", "SpaceToDepth"} {
		register(op, family{supports: movable, build: buildCopy})
	}
	register("Tile", family{supports: isShallowTile, build: buildCopy})
}

// isShallowTile reports whether a walk has room for the axes of a Tile, of which each that is repeated is two.
func isShallowTile(n *graph.Node) bool {
	rank := len(n.Outputs[0].Shape)
	axes := 2 * rank
	repeats, _ := n.Inputs[1].Dims()
	for _, times := range repeats {
		axes -= int(flag(times.Is(1)))
	}
	return movable(n) && axes <= maxRank
}

func buildCopy(s site) (*kernel.Kernel, error) {
	source, size := s.operator.Source, s.node.Outputs[0].Type.Size()
	return s.kernel("copy", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		from := source(in, out[0])
		w, origin, unit := inUnits(ops.NewWalk(from.Shape, from.Strides), from.Offset, size)
		if down := slices.Index(w.Strides[0], 1); down >= 0 && down < len(w.Sizes)-1 && unit < widestUnit &&
			min(w.Sizes[down], w.Length()) >= leastTransposed {
			return transposing(w, down, origin, unit)
		}
		count, steps := w.Sizes.Count(), walkOf(w)
		return kernel.Work{Launch: func(c *kernel.Context) error {
			return copyStrided.launch(c, eachOf(count), stridedArgs{
				address(c.Outputs[0]), address(c.Inputs[0]), int32(unit), int32(count), int32(origin), steps,
			})
		}}
	}), nil
}

// inUnits restates a walk over elements of a size, and its origin, in the widest units that it moves whole.
func inUnits(w *ops.Walk, origin, size int) (_ *ops.Walk, start, unit int) {
	if w.Step(0) != 1 {
		return w, origin, size
	}
	last, sizes, strides := len(w.Sizes)-1, slices.Clone(w.Sizes), slices.Clone(w.Strides[0])
	elements := unitOf(size, slices.Concat(strides[:last], []int{origin, sizes[last]})...)
	sizes[last] /= elements
	for axis := range last {
		strides[axis] /= elements
	}
	return ops.NewWalk(sizes, strides), origin / elements, size * elements
}

// transposing returns the work of a copy whose source is dense along another axis than the last.
func transposing(w *ops.Walk, down, origin, unit int) kernel.Work {
	rows, columns, strides := w.Sizes[down], w.Length(), w.Sizes.Strides()
	planes := slices.Clone(w.Sizes)
	planes[down], planes[len(planes)-1] = 1, 1
	tilesDown, tilesAcross := (rows+transposedSide-1)/transposedSide, (columns+transposedSide-1)/transposedSide
	prepared := transposedArgs{
		unit: int32(unit), origin: int32(origin), rows: int32(rows), columns: int32(columns),
		rowStride: int32(strides[down]), columnStride: int32(w.Step(0)), tilesDown: divisorOf(tilesDown), tilesAcross: divisorOf(tilesAcross),
		yPlanes: walkOver(planes, strides...), xPlanes: walkOver(planes, w.Strides[0]...),
	}
	blocks := eachOf(planes.Count() * tilesDown * tilesAcross * walkers)
	return kernel.Work{Launch: func(c *kernel.Context) error {
		args := prepared
		args.y, args.x = address(c.Outputs[0]), address(c.Inputs[0])
		return copyTransposed.launch(c, blocks, args)
	}}
}
