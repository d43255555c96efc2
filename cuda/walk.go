package cuda

import (
	"encoding/binary"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// walkers is the threads of a block, as in kernels/walk.cuh.
const walkers = 256

// eachOf returns the launch that has a thread for each of so many.
func eachOf(count int) geometry {
	return geometry{grid: [3]int{(count + walkers - 1) / walkers}, block: [3]int{walkers}}
}

// inFours returns the launch that has a thread for each four.
func inFours(count int) geometry { return eachOf((count + 3) / 4) }

// walk mirrors Walk of kernels/walk.cuh.
type walk struct {
	outerStride, innerAxes int32
	sizes                  [maxRank - 1]divisor
	strides                [maxRank - 1]int32
}

// walkOf returns the walk of the first operand.
func walkOf(w *ops.Walk) walk {
	inner := len(w.Sizes) - 1
	mirror := walk{outerStride: int32(w.Strides[0][0]), innerAxes: int32(inner)}
	for i := range inner {
		mirror.sizes[i], mirror.strides[i] = divisorOf(w.Sizes[inner-i]), int32(w.Strides[0][inner-i])
	}
	return mirror
}

// walkOver returns the walk over a shape, for an operand that has the given strides.
func walkOver(shape tensor.Shape, strides ...int) walk { return walkOf(ops.NewWalk(shape, strides)) }

// element mirrors Element of kernels/elements.cuh.
type element struct {
	kind tensor.Type
	size int32
}

func elementOf(t tensor.Type) element { return element{t, int32(t.Size())} }

// wholeTypes is those whose values kernels hold in an int64.
const wholeTypes = ops.Integers&^(1<<tensor.Uint64) | ops.Bools

// firstBits returns the bits of the first element of a tensor on the host.
func firstBits(t *tensor.Tensor) uint64 {
	var bits [8]byte
	copy(bits[:], t.Data[:t.Type.Size()])
	return binary.LittleEndian.Uint64(bits[:])
}

// widestUnit is the most bytes that a thread moves at once.
const widestUnit = 16

// unitOf returns how many elements of a size can move as one, which divides each of the counts.
func unitOf(size int, counts ...int) int {
	all := widestUnit / size
	for _, count := range counts {
		all |= count
	}
	return all & -all
}

// movable is the supports of an operator that only moves elements.
func movable(n *graph.Node) bool { return ops.Any.Has(n.Outputs[0].Type) }

// flag returns a bool as kernels take it.
func flag(set bool) int32 {
	if set {
		return 1
	}
	return 0
}
