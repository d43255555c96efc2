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
		{name: "the type must be one", op: "Cast", attrs: attrs{"to": int64(1<<32 + 1)}, in: tensors{ramp(1)}, err: "it casts to unknown"},
	})
}

// vectorOf returns a vector of any numeric type.
func vectorOf(t tensor.Type, elements ...float64) *tensor.Tensor {
	return tensor.Narrow(t, shape{len(elements)}, elements)
}

func spelled(elements ...string) *tensor.Tensor {
	return tensor.EncodeStrings(shape{len(elements)}, elements).Tensor()
}

func TestCastToNarrowTypes(t *testing.T) {
	const e5m2, fnuz, e8m0 = tensor.Float8E5M2, tensor.Float8E4M3FNUZ, tensor.Float8E8M0
	codes := func(t tensor.Type, data ...byte) tensors {
		return tensors{{Type: t, Shape: shape{len(data)}, Data: data}}
	}
	far, between := tensors{floatList(1e6, -inf)}, tensors{floatList(1, 1.25, 1.5, 0)}
	long := ramp(40_001)
	check(t, []example{
		{name: "halves overflow", op: "Cast", attrs: castTo(tensor.Float16), in: far, want: tensors{vectorOf(tensor.Float16, math.Inf(1), math.Inf(-1))}},
		{name: "float64 rounds once", op: "Cast", attrs: castTo(tensor.Float16), in: tensors{tensor.Vector(2049 + 0x1p-30)}, want: tensors{vectorOf(tensor.Float16, 2050)}},
		{name: "between halves", op: "Cast", attrs: castTo(tensor.BFloat16), in: tensors{vectorOf(tensor.Float16, 259)}, want: tensors{vectorOf(tensor.BFloat16, 260)}},
		{name: "halves in several blocks", op: "Cast", attrs: castTo(tensor.BFloat16), in: tensors{long}, want: tensors{vectorOf(tensor.BFloat16, tensor.Widen[float64](long)...)}},
		{name: "packed in several blocks", op: "Cast", attrs: castTo(tensor.Int2), in: tensors{long}, want: tensors{vectorOf(tensor.Int2, tensor.Widen[float64](long)...)}},
		{name: "from packed", op: "Cast", attrs: castTo(tensor.Uint8), in: tensors{vectorOf(tensor.Int4, -1, 7, 2)}, want: tensors{tensor.Vector[uint8](255, 7, 2)}},
		{name: "float8 saturates", op: "Cast", attrs: castTo(e5m2), in: far, want: codes(e5m2, 0x7b, 0xfb)},
		{name: "unless told not to", op: "Cast", attrs: castTo(e5m2).With("saturate", int64(0)), in: far, want: codes(e5m2, 0x7c, 0xfc)},
		{name: "it saturates within its own type too", op: "Cast", attrs: castTo(e5m2), in: codes(e5m2, 0x7c, 0xfc), want: codes(e5m2, 0x7b, 0xfb)},
		{name: "infinity saturates without -0 too", op: "Cast", attrs: castTo(fnuz), in: far, want: codes(fnuz, 0x7f, 0xff)},
		{name: "but was NaN before opset 24", op: "Cast", version: 23, attrs: castTo(fnuz), in: far, want: codes(fnuz, 0x7f, 0x80)},
		{name: "an exponent rounds up", op: "Cast", attrs: castTo(e8m0), in: between, want: codes(e8m0, 127, 128, 128, 0)},
		{name: "or down", op: "Cast", attrs: castTo(e8m0).With("round_mode", "down"), in: between, want: codes(e8m0, 127, 127, 127, 0)},
		{name: "or to the nearest", op: "Cast", attrs: castTo(e8m0).With("round_mode", "nearest").With("saturate", int64(0)), in: between, want: codes(e8m0, 127, 127, 128, 255)},
		{name: "BitCast keeps the bits", op: "BitCast", attrs: castTo(tensor.Int32), in: tensors{floatList(-2)}, want: tensors{tensor.Vector[int32](-1 << 30)}},
		{name: "BitCast of packed", op: "BitCast", attrs: castTo(tensor.Uint4), in: tensors{vectorOf(tensor.Int4, -1, 2, -8)}, want: tensors{vectorOf(tensor.Uint4, 15, 2, 8)}},

		{name: "the rounding must be one", op: "Cast", attrs: castTo(e8m0).With("round_mode", "even"), in: between, err: `"round_mode" is "even"`},
		{name: "a number is never a container", op: "Cast", attrs: castTo(tensor.SequenceOf(tensor.Float32)), in: far, err: "it casts to unknown"},
		{name: "BitCast keeps the width", op: "BitCast", attrs: castTo(tensor.Float16), in: far, err: "float32 has 32 bits, and float16 has 16"},
	})
}

func TestCastOfStrings(t *testing.T) {
	text := castTo(tensor.String)
	check(t, []example{
		{
			name: "floats get eight digits", op: "Cast", attrs: text, in: tensors{floatList(100, 1.0/3, 1e-5, 1e8, nan, inf, -inf)},
			want: tensors{spelled("100", "0.33333334", "9.9999997e-06", "1e+08", "NaN", "INF", "-INF")},
		},
		{name: "integers get all", op: "Cast", attrs: text, in: tensors{tensor.Vector[uint64](math.MaxUint64)}, want: tensors{spelled("18446744073709551615")}},
		{name: "bools are digits", op: "Cast", attrs: text, in: tensors{truths(true, false)}, want: tensors{spelled("1", "0")}},
		{name: "nothing", op: "Cast", attrs: text, in: tensors{list()}, want: tensors{spelled()}},
		{name: "strings stay", op: "Cast", attrs: text, in: tensors{spelled("a", "")}, want: tensors{spelled("a", "")}},
		{
			name: "to floats", op: "Cast", attrs: castTo(tensor.Float32), in: tensors{spelled("3.5", " 1E8 ", "+INF", "-inf", "nan", "1e999")},
			want: tensors{floatList(3.5, 1e8, inf, -inf, nan, inf)},
		},
		{name: "to exact integers", op: "Cast", attrs: castTo(tensor.Int64), in: tensors{spelled("9007199254740993", "-100.5", "1e3")}, want: tensors{list(1<<53+1, -100, 1000)}},
		{name: "to the largest", op: "Cast", attrs: castTo(tensor.Uint64), in: tensors{spelled("18446744073709551615")}, want: tensors{tensor.Vector[uint64](math.MaxUint64)}},
		{name: "to packed", op: "Cast", attrs: castTo(tensor.Int4), in: tensors{spelled("1", "-2", "3")}, want: tensors{vectorOf(tensor.Int4, 1, -2, 3)}},

		{name: "a word is named", op: "Cast", attrs: castTo(tensor.Int32), in: tensors{spelled("1", "two")}, err: `element 1 is "two", expected a number to cast to int32`},
	})
}

func TestCastNamesTheTypeThatItLacks(t *testing.T) {
	_, err := example{op: "Cast", attrs: castTo(14), in: tensors{ramp(1)}}.evaluate()
	require.ErrorIs(t, err, errors.ErrUnsupported)
	assert.ErrorContains(t, err, "it casts to complex64")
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
