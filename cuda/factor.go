package cuda

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// blockSide is that of the square blocks of a packed right operand, which kernels/product.cuh describes.
const blockSide = 32

// extent is an axis of a tensor.
type extent struct{ size, step int }

var single = extent{size: 1}

// factor is the right operand of a product, as it lies in its tensor. Each matrix of its stack has
// groups. Their depth is the channels of each tap, and their columns are the filters of each repeat.
type factor struct {
	stack                                    lower.Stack // without the axes of a matrix
	groups, taps, channels, repeats, filters extent
}

func (f factor) depth() int  { return f.taps.size * f.channels.size }
func (f factor) cols() int   { return f.repeats.size * f.filters.size }
func (f factor) slabs() int  { return ceilDiv(f.depth(), blockSide) }
func (f factor) panels() int { return ceilDiv(f.cols(), blockSide) }
func (f factor) blocks() int { return f.stack.Shape.Count() * f.groups.size * f.panels() * f.slabs() }

func (f factor) depthOffset(k int) int {
	return k/f.channels.size*f.taps.step + k%f.channels.size*f.channels.step
}

func (f factor) colOffset(group, col int) int {
	return group*f.groups.step + col/f.filters.size*f.repeats.step + col%f.filters.size*f.filters.step
}

// thin reports whether blocks would be mostly zeros, or too many to index, so that the operand is
// read through strides. A few long columns are still worth packing, since tiles share out their depth.
func (f factor) thin() bool {
	depth, cols := f.depth(), f.cols()
	return depth <= 4 || depth*cols <= 128 || cols < 8 && (depth <= 256 || f.groups.size > 1) || f.blocks() >= 1<<24
}

// interleaved returns the factor that has the same index of the depth of all groups side by side,
// as neighbouring threads read it.
func (f factor) interleaved() factor {
	f.filters.step, f.repeats.step, f.groups.step = 1, f.filters.size, f.cols()
	f.channels.step = f.groups.size * f.cols()
	f.taps.step = f.channels.size * f.channels.step
	return f
}

// prepareFactor returns a constant right operand on the device, in blocks or else interleaved, or
// nil for one that kernels take as it lies.
func (s site) prepareFactor(source *tensor.Tensor, f factor) ([]byte, error) {
	switch {
	case source.Shape.Count() == 0 || f.thin() && f.groups.size == 1:
		return nil, nil
	case f.thin():
		recipe := weights.Recipe{Name: fmt.Sprint("cuda.interleaved ", f), Version: 1}
		return s.store.PrepareOn(s.gpu, source, recipe, len(source.Data), func(dst []byte) {
			f.interleave(tensor.As[float32](dst), tensor.Elements[float32](source))
		})
	}
	path := paths[s.precision]
	recipe := weights.Recipe{Name: fmt.Sprint("cuda.blocks ", path.name, " ", f), Version: 1}
	return s.store.PrepareOn(s.gpu, source, recipe, f.blocks()*path.blockBytes(), func(dst []byte) {
		f.pack(dst, tensor.Elements[float32](source), s.precision)
	})
}

func (f factor) interleave(dst, source []float32) {
	cols, i := f.cols(), 0
	for k := range f.depth() {
		for col := range f.groups.size * cols {
			dst[i] = source[f.depthOffset(k)+f.colOffset(col/cols, col%cols)]
			i++
		}
	}
}

func (f factor) pack(dst []byte, source []float32, precision backend.Precision) {
	path, matrices := paths[precision], ops.NewWalk(f.stack.Shape, f.stack.Strides)
	slabs, panels := f.slabs(), f.panels()
	var block [blockSide * blockSide]float32
	var cols [blockSide]int
	for i := range f.blocks() {
		slab, panel, group := i%slabs, i/slabs%panels, i/slabs/panels
		start, width := matrices.At(0, group/f.groups.size), min(blockSide, f.cols()-panel*blockSide)
		if slab == 0 {
			for col := range width {
				cols[col] = start + f.colOffset(group%f.groups.size, panel*blockSide+col)
			}
		}
		clear(block[:])
		for k := range min(blockSide, f.depth()-slab*blockSide) {
			from, to := source[f.depthOffset(slab*blockSide+k):], block[k/path.run*path.run*blockSide+k%path.run:]
			for col, offset := range cols[:width] {
				to[col*path.run] = from[offset]
			}
		}
		round(dst[i*path.blockBytes():], block[:], precision)
	}
}

// round writes floats as a precision's instructions take them.
func round(dst []byte, floats []float32, precision backend.Precision) {
	switch precision {
	case backend.Strict:
		copy(tensor.As[float32](dst), floats)
	case backend.Half:
		tensor.FromFloat32(&tensor.Tensor{Type: tensor.Float16, Data: dst}, 0, floats)
	case backend.TF32:
		const dropped, nan = 1<<13 - 1, 0x7fc00000
		codes := tensor.As[uint32](dst)
		for i, x := range floats {
			if codes[i] = (math.Float32bits(x) + dropped/2 + 1) &^ dropped; x != x {
				codes[i] = nan
			}
		}
	}
}

// factorArgs mirrors Factor of kernels/product.cuh.
type factorArgs struct {
	tapStep, channelStep, groupStep int32
	filters                         divisor
	filterStep, repeatStep          int32
}

func (f factor) args() factorArgs {
	return factorArgs{
		int32(f.taps.step), int32(f.channels.step), int32(f.groups.step),
		divisorOf(f.filters.size), int32(f.filters.step), int32(f.repeats.step),
	}
}

type packArgs struct {
	source, packed                  pointer
	batch                           batchArgs
	factor                          factorArgs
	slabs, panels, groups, channels divisor
	depth, cols                     int32
	precision                       int32
	run                             divisor
}

var packBlocks = entry[packArgs]{"pack", "pack_blocks"}

// afterPacking returns the launches of a product whose right operand is packed in each run, to scratch memory.
func (f factor) afterPacking(precision backend.Precision, product launches) launches {
	path, unused := paths[precision], make([]int, len(f.stack.Shape))
	matrices := ops.NewWalk(f.stack.Shape, unused, f.stack.Strides, unused)
	args := packArgs{
		batch: batchOf(matrices, len(matrices.Sizes)), factor: f.args(),
		slabs: divisorOf(f.slabs()), panels: divisorOf(f.panels()), groups: divisorOf(f.groups.size), channels: divisorOf(f.channels.size),
		depth: int32(f.depth()), cols: int32(f.cols()), precision: int32(precision), run: divisorOf(path.run),
	}
	g, size := geometry{grid: [3]int{f.blocks()}, block: [3]int{blockSide * blockSide / 4}}, f.blocks()*path.blockBytes()
	return launches{size + product.scratch, func(c *kernel.Context, o operands) error {
		args := args
		args.source, args.packed = o.right, o.scratch
		if err := packBlocks.launch(c, g, args); err != nil {
			return err
		}
		o.right, o.scratch = args.packed, o.scratch+pointer(size)
		return product.queue(c, o)
	}}
}
