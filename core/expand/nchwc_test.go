package expand_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/nchwc"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// converter writes a model as ONNX Runtime does for a size of block, or plainly for a size of 1.
type converter struct {
	*graphtest.Builder
	block   int
	trained bool // filters and their inputs have magnitudes of their own
}

func (c converter) blocked(op graph.Op, a attrs, inputs ...string) string {
	if c.block > 1 {
		op = nchwc.Domain + op
	}
	return c.With(op, a, inputs...)
}

func (c converter) reorder(op graph.Op, a attrs, x string, lastPerm ...int) string {
	switch {
	case c.block > 1 && lastPerm != nil:
		return c.With(op, a.With("channels_last", 1), x)
	case c.block > 1:
		return c.With(op, a, x)
	case lastPerm != nil:
		return c.Transpose(x, lastPerm...)
	}
	return x
}

func (c converter) input(x string) string { return c.reorder(nchwc.ReorderInput, nil, x) }

func (c converter) output(x string, channels int) string {
	return c.reorder(nchwc.ReorderOutput, attrs{"channels": channels}, x)
}

// conv adds a 3 by 3 convolution and a Relu, with a residual between them unless that is "".
func (c converter) conv(x string, inputs, filters, groups int, residual string) string {
	inputs /= groups
	whole := func(n int) int { return (n + c.block - 1) / c.block * c.block }
	room, inner := whole(inputs), c.block
	if inputs < 8 || inputs < c.block && c.Def.Inputs[0].Name == x {
		room, inner = inputs, 1
	}
	weights, bias, byInput := make([]float32, whole(filters)*room*9), make([]float32, whole(filters)), tensor.Elements[float32](c.Random(inputs))
	copy(bias, tensor.Elements[float32](c.Random(filters)))
	for o := range filters {
		for k, w := range tensor.Elements[float32](c.Random(inputs, 9)) {
			i := k / 9
			if c.trained {
				w *= float32(math.Exp(float64(bias[o] + byInput[i])))
			}
			weights[(((o/c.block*room/inner+i/inner)*9+k%9)*inner+i%inner)*c.block+o%c.block] = w / 8
		}
	}
	if groups == filters {
		groups = whole(groups)
	}
	op := nchwc.Conv
	if c.block == 1 {
		op = "com.microsoft.FusedConv"
	}
	return c.With(op, attrs{"group": groups, "pads": []int64{1, 1, 1, 1}, "activation": "Relu"},
		x, c.Const(f32(shape{whole(filters), room, 3, 3}, weights...)), c.Const(tensor.Vector(bias...)), residual)
}

// add broadcasts, for which ONNX Runtime lays the blocks bare.
func (c converter) add(x, y string) string {
	if c.block == 1 {
		return c.Op("Add", x, y)
	}
	split := c.Ints(0, -1, 0, 0, int64(c.block))
	return c.Op("Reshape", c.Op("Add", c.Op("Reshape", x, split), c.Op("Reshape", y, split)), c.Ints(0, -1, 0, 0))
}

func convert(block int, trained bool, model func(c converter) string) *graphtest.Builder {
	c := converter{graphtest.New(1), block, trained}
	c.Output(model(c))
	nchwc.Resolve(&c.Def)
	return c.Builder
}

// aligned has no shape that tells the size of its blocks.
func aligned(c converter) string {
	y := c.conv(c.Input(2, 3, 4, 4), 3, 64, 1, "")
	return c.output(c.conv(c.conv(y, 64, 64, 2, ""), 64, 64, 1, y), 64)
}

func TestBlockedModelsGiveThePlainResult(t *testing.T) {
	for _, e := range []struct {
		name    string
		trained bool
		model   func(c converter) string
	}{
		{"an output that leaves half a block empty", false, func(c converter) string { return c.output(c.conv(c.Input(2, 3, 4, 4), 3, 5, 1, ""), 5) }},
		{"a plain input of more than 8 channels", false, func(c converter) string {
			x := c.Input(2, 8, 4, 4)
			if c.block == 8 {
				x = c.input(x)
			}
			return c.output(c.conv(x, 8, 16, 1, ""), 16)
		}},
		{"an input that is filled up, with channels last", false, func(c converter) string {
			y := c.conv(c.reorder(nchwc.ReorderInput, nil, c.Input(2, 4, 3, 20), 0, 3, 1, 2), 20, 16, 1, "")
			return c.reorder(nchwc.ReorderOutput, attrs{"channels": 16}, y, 0, 2, 3, 1)
		}},
		{"an input that is filled up, and not declared", false, func(c converter) string {
			return c.output(c.conv(c.input(c.Op("Abs", c.Input(1, 24, 4, 4))), 24, 32, 1, ""), 32)
		}},
		{"filters that are filled up, and depthwise", false, func(c converter) string {
			y := c.conv(c.conv(c.Input(1, 3, 4, 4), 3, 24, 1, ""), 24, 24, 24, "")
			return c.output(c.conv(c.Op("Sigmoid", y), 24, 16, 1, ""), 16)
		}},
		{"an Add that broadcasts", false, func(c converter) string {
			y := c.conv(c.Input(2, 3, 4, 4), 3, 32, 1, "")
			return c.output(c.add(y, c.blocked("GlobalAveragePool", nil, y)), 32)
		}},
		{"pools and a Concat, to which the size is nothing", false, func(c converter) string {
			x, window := c.input(c.Input(2, 16, 4, 4)), attrs{"kernel_shape": []int64{2, 2}}
			return c.output(c.With("Concat", attrs{"axis": 1}, c.blocked("MaxPool", window, x), c.blocked("AveragePool", window, x)), 32)
		}},
		{"trained weights alone", true, aligned},
	} {
		for _, block := range []int{8, 16} {
			t.Run(fmt.Sprint(e.name, " in blocks of ", block), func(t *testing.T) {
				plain, blocked := convert(1, e.trained, e.model), convert(block, e.trained, e.model)
				graphtest.RequireClose(t, graphtest.Interpret(t, plain.Graph(t), plain.Feeds), graphtest.Interpret(t, blocked.Graph(t), blocked.Feeds), 1e-6)
			})
		}
	}
}

func TestBlocksThatNothingTellsAreThoseOfThisProcessor(t *testing.T) {
	plain, blocked := convert(1, false, aligned), convert(nchwc.LocalBlock(), false, aligned)
	graphtest.RequireClose(t, graphtest.Interpret(t, plain.Graph(t), plain.Feeds), graphtest.Interpret(t, blocked.Graph(t), blocked.Feeds), 1e-6)
}

func TestBlocksLeaveNoWorkForTheRun(t *testing.T) {
	b := convert(16, false, func(c converter) string {
		return c.output(c.conv(c.blocked("GlobalMaxPool", nil, c.input(c.Input(2, 16, 4, 4))), 16, 5, 1, ""), 5)
	})
	var memory device.Region
	defer memory.Free()
	g := b.Link(t)
	require.NoError(t, b.Scope().Run(g, &memory))
	assert.Equal(t, []string{"GlobalMaxPool", "Conv", "Relu"}, strings.Fields(graphtest.Ops(g)))
}

func TestBlockedUpsample(t *testing.T) {
	x, wider := f32(shape{1, 1, 1, 2}, 0, 12), attrs{"scales": []int64{1, 1, 1, 2}}
	check(t, []example{
		{name: "nearest by default", op: nchwc.Domain + "Upsample", attrs: wider, in: tensors{x}, want: tensors{f32(shape{1, 1, 1, 4}, 0, 0, 12, 12)}},
		{
			name: "linear in the given coordinates", op: nchwc.Domain + "Upsample", attrs: wider.With("mode", "linear").With("coordinate_transformation_mode", "align_corners"),
			in: tensors{x}, want: tensors{f32(shape{1, 1, 1, 4}, 0, 4, 8, 12)},
		},
	})
}
