package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// A block of a transpose, read and written, fits in the first-level cache.
const (
	transposeSide  = 32
	transposeBlock = 2 * transposeSide * transposeSide
)

// smallMatrix is too few elements to pay for a call of the microkernel.
const smallMatrix = 64

// gatherBlocks returns the work that copies the last axes of a walk by a list of their places in the source.
func gatherBlocks(walk *ops.Walk) kernel.Work {
	length := 1
	for _, size := range slices.Backward(walk.Sizes) {
		if length*size > transposeBlock {
			break
		}
		length *= size
	}
	places := make([]int, length)
	for i := range places {
		places[i] = walk.At(0, i)
	}
	return kernel.Work{Launch: spread(walk.Sizes.Count()/length, float64(20+length), func(c *kernel.Context, _, first, end int) {
		for block := first; block < end; block++ {
			dst, src := firstOutput(c)[block*length:][:len(places)], firstInput(c)[walk.At(0, block*length):]
			for i, place := range places {
				dst[i] = src[place]
			}
		}
	})}
}

func buildTranspose(s site) (*kernel.Kernel, error) {
	source, perm := optimize.Transposed(s.node.Outputs[0])
	if source == nil {
		return nil, nil
	}
	const src, dst = 0, 1
	set, plain := s.set, s.operator.Tile
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		walk := ops.NewWalk(out[0], tensor.Permute(in[0].Shape.Strides(), perm), out[0].Strides())
		if walk.Step(src) <= 1 {
			return plain(in, out) // It copies whole rows.
		}
		// The axis that is dense in the source and the one that is dense in the result make a matrix.
		across, down := slices.Index(walk.Strides[src], 1), len(walk.Sizes)-1
		rows, cols, others := walk.Sizes[down], walk.Sizes[across], slices.Clone(walk.Sizes)
		if rows*cols < smallMatrix {
			return gatherBlocks(walk)
		}
		others[across], others[down] = 1, 1
		matrices := ops.NewWalk(others, walk.Strides...)
		srcStride, dstStride := walk.Strides[src][down], walk.Strides[dst][across]

		blockRows := min(rows, roundUp(transposeBlock/min(cols, transposeSide), cacheLineFloats))
		blockCols := roundUp(ceilDiv(transposeBlock, blockRows), cacheLineFloats)
		rowBlocks, colBlocks := ceilDiv(rows, blockRows), ceilDiv(cols, blockCols)
		cycles := float64(blockRows * min(cols, blockCols))
		return kernel.Work{Launch: spread(others.Count()*rowBlocks*colBlocks, cycles, func(c *kernel.Context, _, first, end int) {
			for block := first; block < end; block++ {
				matrix, row, col := block/colBlocks/rowBlocks, block/colBlocks%rowBlocks*blockRows, block%colBlocks*blockCols
				set.Transpose(
					isa.Matrix{Data: floats(c.Outputs[0])[matrices.At(dst, matrix)+col*dstStride+row:], Stride: dstStride},
					isa.Matrix{Data: floats(c.Inputs[0])[matrices.At(src, matrix)+row*srcStride+col:], Stride: srcStride},
					min(blockRows, rows-row), min(blockCols, cols-col))
			}
		})}
	})
	k.View = source.Ranked && optimize.KeepsOrder(source.Shape, perm)
	return k, nil
}
