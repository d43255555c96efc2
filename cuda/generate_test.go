package cuda

import (
	"fmt"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestConstantOfShapeRepeatsItsValue(t *testing.T) {
	for _, shape := range [][]int64{{}, {0, 2}, {5, 205}} {
		moves(t, fmt.Sprint(shape), func(b *builder, kind tensor.Type) string {
			sizes := feedVector(b, tensor.Int64, shape...)
			b.Output(b.Op("ConstantOfShape", sizes))
			return b.With("ConstantOfShape", attrs{"value": tensor.Narrow(kind, tensor.Shape{1}, []int64{-7})}, sizes)
		})
	}
}

func TestRangeStepsWithoutDrift(t *testing.T) {
	for _, c := range []struct {
		kind                tensor.Type
		start, limit, delta float64
	}{
		{tensor.Float32, 0.1, 103, 0.1}, {tensor.Float64, 1, -1, -0.25}, {tensor.Int16, 100, -100, -7},
		{tensor.Int32, -3, 1030, 1}, {tensor.Int64, 1 << 50, 0, -(1 << 47)}, {tensor.Int64, 3, 3, 1},
	} {
		agreeExactly(t, func(b *builder) string {
			return b.Op("Range", feedVector(b, c.kind, c.start), feedVector(b, c.kind, c.limit), feedVector(b, c.kind, c.delta))
		})
	}
}
