package ops_test

import (
	"errors"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func castTo(t tensor.Type) attrs { return attrs{"to": int64(t)} }

func TestCast(t *testing.T) {
	check(t, []example{
		{name: "a float truncates", op: "Cast", attrs: castTo(tensor.Int32), in: tensors{floatList(-1.9, 1.9)}, want: tensors{tensor.Vector[int32](-1, 1)}},
		{name: "an integer wraps around", op: "Cast", attrs: castTo(tensor.Int8), in: tensors{list(200, -1)}, want: tensors{tensor.Vector[int8](-56, -1)}},
		{name: "all but zero is true", op: "Cast", attrs: castTo(tensor.Bool), in: tensors{floatList(0, 0.1, nan)}, want: tensors{truths(false, true, true)}},
		{name: "a bool is 0 or 1", op: "Cast", attrs: castTo(tensor.Float32), in: tensors{truths(false, true)}, want: tensors{ramp(2)}},
		{name: "a large uint64 stays positive", op: "Cast", attrs: castTo(tensor.Float64), in: tensors{tensor.Scalar[uint64](1 << 63)}, want: tensors{tensor.Scalar[float64](1 << 63)}},
		{name: "a large float64 becomes infinite", op: "Cast", attrs: castTo(tensor.Float32), in: tensors{tensor.Vector(-1e300)}, want: tensors{floatList(-inf)}},
		{name: "the attributes of small floats change nothing", op: "Cast", attrs: castTo(tensor.Int64).With("saturate", int64(0)).With("round_mode", "up"), in: tensors{ramp(2)}, want: tensors{list(0, 1)}},
		{name: "CastLike takes only the type of its target", op: "CastLike", in: tensors{list(0, 1), ramp(0, 3)}, want: tensors{ramp(2)}},

		{name: "the type must be given", op: "Cast", in: tensors{ramp(1)}, err: `attribute "to" is missing`},
		{name: "the type must be one", op: "Cast", attrs: attrs{"to": int64(1<<32 + 1)}, in: tensors{ramp(1)}, err: "expected an element type"},
	})
}

func TestCastNamesTheTypeThatItLacks(t *testing.T) {
	_, err := example{op: "Cast", attrs: castTo(10), in: tensors{ramp(1)}}.evaluate()
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "it casts to float16")
}

func TestCastRoundsOnce(t *testing.T) {
	// As a float64 this is halfway between two float32s, and would then round down to the even one.
	got, err := example{op: "Cast", attrs: castTo(tensor.Float32), in: tensors{list(1<<60 + 1<<36 + 1)}}.evaluate()
	require.NoError(t, err)
	assert.Equal(t, floatList(1<<60+1<<37).Data, got[0].Data)
}

func TestCastFollowsSizes(t *testing.T) {
	x := sizesFact("n", 0, math.MaxInt64, graph.Named("n").Sub(graph.Named("m")))
	for to, want := range map[tensor.Type]string{
		tensor.Int64:   "[n, 0, 9223372036854775807, -1*m+n]",
		tensor.Int32:   "[n, 0, -1, ?]",
		tensor.Bool:    "[?, 0, 1, ?]",
		tensor.Float32: "[]",
	} {
		assert.Equal(t, want, graph.Shape(infer(t, "Cast", castTo(to), x).Elems).String(), "to %v", to)
	}
	assert.Nil(t, infer(t, "CastLike", nil, symbolic(2), x).Elems)
}
