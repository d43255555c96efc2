package tflite

import (
	"errors"
	"slices"

	"github.com/plait-runtime/plait/core/format/internal/define"
	"github.com/plait-runtime/plait/core/format/internal/flat"
	"github.com/plait-runtime/plait/core/format/tflite/internal/fbs"
	"github.com/plait-runtime/plait/core/tensor"
)

var errSparsity = errors.New("it is sparse, and its indices do not suit its shape")

// level is one of the nested loops that visit the stored elements of a sparse tensor. It goes along
// an axis, by blocks if that has them, or within a block.
type level struct {
	size, stride int
	// A compressed level visits only some indices: in its i-th turn, those from segments[i] up to segments[i+1].
	compressed        bool
	segments, indices []int
}

func (r *reader) dense(d *declaration, data []byte, sparsity *fbs.Sparsity) (*tensor.Tensor, error) {
	levels, ok := r.levels(d.shape, sparsity)
	positions := []int64{0}
	for i := 0; ok && i < len(levels); i++ {
		positions, ok = r.visit(levels[i], positions)
	}
	if !ok {
		return nil, errSparsity
	}
	values := &tensor.Tensor{Type: d.elem, Shape: tensor.Shape{len(positions)}, Data: data}
	if err := values.Check(); err != nil {
		return nil, err
	}
	return r.room.Dense(define.Sparse{Shape: d.shape, Values: values, Indices: tensor.Vector(positions...)})
}

func (r *reader) levels(shape tensor.Shape, sparsity *fbs.Sparsity) (levels []level, ok bool) {
	// The order lists the axes, and after those the blocks, numbered on from the last axis.
	order, blocked := r.int32s(sparsity.OrderLength(), sparsity.Order), r.int32s(sparsity.BlockedAxesLength(), sparsity.BlockedAxes)
	for l := range flat.Tables(&r.Budget, sparsity.LevelsLength(), sparsity.Levels) {
		levels = append(levels, level{
			size: int(l.Size()), compressed: l.Compressed(),
			segments: r.indices(l.SegmentsKind(), l.Segments(nil)), indices: r.indices(l.IndicesKind(), l.Indices(nil)),
		})
	}
	rank := len(shape)
	if len(blocked) > rank || len(levels) != len(order) || !slices.Equal(slices.Sorted(slices.Values(order)), tensor.FirstAxes(rank+len(blocked))) {
		return nil, false
	}
	sizes, strides, levelOf := slices.Clone(shape), shape.Strides(), tensor.Perm(order).Inverse()
	for i, axis := range blocked {
		block := &levels[levelOf[rank+i]]
		if axis < 0 || axis >= rank || block.size < 1 || sizes[axis]%block.size != 0 {
			return nil, false
		}
		block.stride = strides[axis]
		sizes[axis], strides[axis] = sizes[axis]/block.size, strides[axis]*block.size
	}
	for axis := range rank {
		levels[levelOf[axis]].size, levels[levelOf[axis]].stride = sizes[axis], strides[axis]
	}
	return levels, true
}

func (r *reader) indices(kind byte, list *fbs.Fields) []int {
	const ofUint16, ofUint8 = 2, 3
	switch kind {
	case ofUint16:
		return widen(listField[uint16](r.fields(list), 0))
	case ofUint8:
		return widen(listField[uint8](r.fields(list), 0))
	}
	return r.fields(list).ints(0)
}

// visit returns the positions that a level reaches from each of those of the levels around it.
func (r *reader) visit(l level, starts []int64) (positions []int64, ok bool) {
	if !l.compressed {
		// Each position has a value or a segment in the file.
		if len(starts) == 0 || l.size > len(r.file)/len(starts) || !r.Spend(len(starts)*l.size) {
			return nil, len(starts) == 0
		}
		for _, start := range starts {
			for index := range l.size {
				positions = append(positions, start+int64(index*l.stride))
			}
		}
		return positions, true
	}
	if len(l.segments) != len(starts)+1 || !slices.IsSorted(l.segments) || l.segments[0] != 0 || l.segments[len(starts)] != len(l.indices) {
		return nil, false
	}
	for i, start := range starts {
		for _, index := range l.indices[l.segments[i]:l.segments[i+1]] {
			if index < 0 || index >= l.size {
				return nil, false
			}
			positions = append(positions, start+int64(index*l.stride))
		}
	}
	return positions, true
}
