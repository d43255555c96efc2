package ops_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func byPerm(perm ...int64) attrs { return attrs{"perm": perm} }

func TestRearrangements(t *testing.T) {
	check(t, []example{
		{name: "Transpose reverses by default", op: "Transpose", in: tensors{ramp(2, 2, 2)}, want: tensors{f32(shape{2, 2, 2}, 0, 4, 2, 6, 1, 5, 3, 7)}},
		{name: "Transpose moves whole rows", op: "Transpose", attrs: byPerm(1, 0, 2), in: tensors{ramp(2, 2, 2)}, want: tensors{f32(shape{2, 2, 2}, 0, 1, 4, 5, 2, 3, 6, 7)}},
		{name: "Transpose takes axis perm[i] to i", op: "Transpose", attrs: byPerm(2, 0, 1), in: tensors{ramp(1, 2, 3)}, want: tensors{f32(shape{3, 1, 2}, 0, 3, 1, 4, 2, 5)}},
		{name: "Transpose of a scalar", op: "Transpose", in: tensors{ramp()}, want: tensors{ramp()}},
		{name: "Transpose of an empty tensor", op: "Transpose", in: tensors{ramp(0, 3)}, want: tensors{ramp(3, 0)}},
		{name: "Expand broadcasts both ways", op: "Expand", in: tensors{ramp(2, 1), list(2, 1, 2)}, want: tensors{f32(shape{2, 2, 2}, 0, 0, 1, 1, 0, 0, 1, 1)}},
		{name: "Expand keeps a higher rank", op: "Expand", in: tensors{ramp(1, 2), list()}, want: tensors{ramp(1, 2)}},
		{name: "Expand fills a long row", op: "Expand", in: tensors{list(7), list(100)}, want: tensors{list(slices.Repeat([]int64{7}, 100)...)}},
		{name: "Expand to nothing", op: "Expand", in: tensors{ramp(1), list(0)}, want: tensors{ramp(0)}},
		{name: "Tile", op: "Tile", in: tensors{ramp(2, 2), list(2, 2)}, want: tensors{f32(shape{4, 4}, 0, 1, 0, 1, 2, 3, 2, 3, 0, 1, 0, 1, 2, 3, 2, 3)}},
		{name: "Tile no times", op: "Tile", in: tensors{ramp(2, 2), list(0, 3)}, want: tensors{ramp(0, 6)}},
		{name: "Tile of a scalar", op: "Tile", in: tensors{ramp(), list()}, want: tensors{ramp()}},

		{name: "Transpose needs a permutation", op: "Transpose", attrs: byPerm(1, 1), in: tensors{ramp(2, 2)}, err: "is [1, 1], expected each of 0 to 1 once"},
		{name: "Transpose needs every axis", op: "Transpose", attrs: byPerm(1, 0), in: tensors{ramp(1, 2, 3)}, err: "cannot transpose [1, 2, 3] by [1, 0]"},
		{name: "Expand must broadcast", op: "Expand", in: tensors{ramp(2), list(3)}, err: "cannot broadcast [2] with [3]"},
		{name: "Expand refuses a negative size", op: "Expand", in: tensors{ramp(1), list(-1)}, err: "shape is [-1], expected nothing negative"},
		{name: "Tile needs every axis", op: "Tile", in: tensors{ramp(2, 2), list(2)}, err: "repeats is [2], expected one for each axis of [2, 2]"},
		{name: "Tile refuses a negative count even of nothing", op: "Tile", in: tensors{ramp(0), list(-1)}, err: "expected nothing negative"},
		{name: "Tile refuses a size that overflows", op: "Tile", in: tensors{ramp(4), list(1 << 62)}, err: "too large"},
	})
}

func TestTransposeCrossesStripsInEverySize(t *testing.T) {
	var examples []example
	for _, rows := range []int{3, 63, 64, 65, 130} {
		const columns = 67
		var want []int64
		for column := range columns {
			for row := range rows {
				want = append(want, int64(row*columns+column))
			}
		}
		in := tensor.Widen[int64](ramp(rows, columns))
		for _, element := range []tensor.Type{tensor.Uint8, tensor.Int16, tensor.Int32, tensor.Int64} {
			examples = append(examples, example{
				name: fmt.Sprintf("%d rows of %v", rows, element), op: "Transpose",
				in:   tensors{tensor.Narrow(element, shape{rows, columns}, in)},
				want: tensors{tensor.Narrow(element, shape{columns, rows}, want)},
			})
		}
	}
	check(t, examples)
}

func TestRearrangementsKeepSymbolicSizes(t *testing.T) {
	x := symbolic("batch", 1, "length")
	assert.Equal(t, "[length, batch, 1]", infer(t, "Transpose", byPerm(2, 0, 1), x).Shape.String())
	assert.Equal(t, "[?, ?]", infer(t, "Transpose", byPerm(1, 0), graph.Fact{Type: tensor.Float32}).Shape.String())
	assert.Equal(t, "[batch, length, length]", infer(t, "Expand", nil, x, sizesFact("batch", "length", 1)).Shape.String())
	assert.Equal(t, "[2*batch, n, length]", infer(t, "Tile", nil, x, sizesFact(2, "n", 1)).Shape.String())
}
