package cuda

import (
	"fmt"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

type gatherArgs struct {
	y, x, indices          pointer
	outOfRange             faultSite
	unit, indexSize, count int32
	places, tuples         walk
	depth                  int32
	sizes, strides         [maxRank]int32
}

var gatherUnits = entry[gatherArgs]{"gather", "gather"}

func init() {
	register("Gather", family{supports: movable, build: buildGather})
	register("GatherElements", family{supports: movable, build: buildGather})
	register("GatherND", family{supports: movable, build: buildGatherND})
}

func buildGather(s site) (*kernel.Kernel, error) {
	data := s.node.Inputs[0]
	axis, err := ops.Axis(s.node.Attrs.Reader().Int("axis", 0), len(data.Shape))
	if err != nil {
		return nil, err
	}
	where := fmt.Sprintf("axis %d", axis)
	if size, known := data.Shape[axis].Value(); known {
		where += fmt.Sprintf(" of size %d", size)
	}
	if s.node.Op == "GatherElements" {
		return gathering(s, where, func(data, indices tensor.Shape, size int) gatherArgs {
			strides := data.Strides()
			args := gatherArgs{unit: int32(size), count: int32(indices.Count()), tuples: walk{outerStride: 1}, depth: 1}
			args.sizes[0], args.strides[0], strides[axis] = int32(data[axis]), int32(strides[axis]), 0
			args.places = walkOver(indices, strides...)
			return args
		}), nil
	}
	return gathering(s, where, func(data, indices tensor.Shape, size int) gatherArgs {
		return rowsOf(data, axis, 1, indices.Count(), 0, size)
	}), nil
}

func buildGatherND(s site) (*kernel.Kernel, error) {
	batchAxes := s.node.Attrs.Reader().Int("batch_dims", 0)
	return gathering(s, "its axis", func(data, indices tensor.Shape, size int) gatherArgs {
		depth := indices[len(indices)-1]
		perBatch := indices[batchAxes:].Count()
		return rowsOf(data, batchAxes, depth, perBatch/depth, perBatch, size)
	}), nil
}

// rowsOf returns the launch in which so many tuples select rows from each block of the data. They index
// the axes from the given one on, and those of each block lie a pitch after those of the one before.
func rowsOf(data tensor.Shape, axis, depth, tuples, pitch, size int) gatherArgs {
	length := data[axis+depth:].Count()
	elements := unitOf(size, length)
	shape := tensor.Shape{data[:axis].Count(), tuples, length / elements}
	args := gatherArgs{
		unit: int32(size * elements), count: int32(shape.Count()), depth: int32(depth),
		places: walkOver(shape, data[axis:].Count()/elements, 0, 1), tuples: walkOver(shape, pitch, depth, 0),
	}
	for i, stride := range data.Strides()[axis:][:depth] {
		args.sizes[i], args.strides[i] = int32(data[axis+i]), int32(stride/elements)
	}
	return args
}

func gathering(s site, where string, lay func(data, indices tensor.Shape, size int) gatherArgs) *kernel.Kernel {
	outOfRange := s.fault("index %d is out of range for " + where)
	return s.kernel("gather", func(in []*tensor.Tensor, _ []tensor.Shape) kernel.Work {
		prepared := lay(in[0].Shape, in[1].Shape, in[0].Type.Size())
		prepared.indexSize = int32(in[1].Type.Size())
		return kernel.Work{Launch: func(c *kernel.Context) error {
			args := prepared
			args.y, args.x, args.indices, args.outOfRange = address(c.Outputs[0]), address(c.Inputs[0]), address(c.Inputs[1]), outOfRange.at(c)
			return gatherUnits.launch(c, eachOf(int(args.count)), args)
		}}
	})
}
