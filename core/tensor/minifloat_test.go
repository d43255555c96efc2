package tensor_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

var (
	inf, nan     = math.Inf(1), math.NaN()
	negativeZero = math.Copysign(0, -1)
	narrowFloats = []tensor.Type{
		tensor.Float16, tensor.BFloat16, tensor.Float8E4M3FN, tensor.Float8E4M3FNUZ,
		tensor.Float8E5M2, tensor.Float8E5M2FNUZ, tensor.Float4E2M1, tensor.Float8E8M0,
	}
)

func TestNumbersEncodeToTheNearestCode(t *testing.T) {
	for _, test := range []struct {
		name             string
		t                tensor.Type
		x                float64
		plain, saturated uint16
	}{
		{"one", tensor.Float16, 1, 0x3c00, 0x3c00},
		{"a tie goes down to even", tensor.Float16, 2049, 0x6800, 0x6800},
		{"a tie goes up to even", tensor.Float16, 2051, 0x6802, 0x6802},
		{"just past a tie", tensor.Float16, 2049 + 0x1p-30, 0x6801, 0x6801},
		{"half the least is zero", tensor.Float16, 0x1p-25, 0, 0},
		{"a subnormal carries", tensor.Float16, 0x1p-14 - 0x1p-26, 0x0400, 0x0400},
		{"short of overflow", tensor.Float16, 65519, 0x7bff, 0x7bff},
		{"overflow", tensor.Float16, -65520, 0xfc00, 0xfbff},
		{"overflow", tensor.BFloat16, math.MaxFloat64, 0x7f80, 0x7f7f},
		{"NaN", tensor.BFloat16, nan, 0x7fc0, 0x7fc0},
		{"a tie at the largest", tensor.Float8E4M3FN, 464, 0x7e, 0x7e},
		{"overflow", tensor.Float8E4M3FN, 465, 0x7f, 0x7e},
		{"infinity", tensor.Float8E4M3FN, -inf, 0xff, 0xfe},
		{"negative zero", tensor.Float8E4M3FN, negativeZero, 0x80, 0x80},
		{"no negative zero", tensor.Float8E4M3FNUZ, -1e-9, 0, 0},
		{"overflow", tensor.Float8E4M3FNUZ, -248, 0x80, 0xff},
		{"infinity", tensor.Float8E5M2, inf, 0x7c, 0x7b},
		{"the least", tensor.Float8E5M2FNUZ, 0x1p-17, 1, 1},
		{"NaN", tensor.Float8E5M2FNUZ, nan, 0x80, 0x80},
		{"a tie", tensor.Float4E2M1, 5, 6, 6},
		{"always saturates", tensor.Float4E2M1, -inf, 0xf, 0xf},
		{"rounds up", tensor.Float8E8M0, 1.01, 128, 128},
		{"zero is out of range", tensor.Float8E8M0, 0, 0xff, 0},
		{"infinity", tensor.Float8E8M0, inf, 0xff, 0xfe},
	} {
		t.Run(test.t.String()+"/"+test.name, func(t *testing.T) {
			assert.Equal(t, test.plain, test.t.Encode(test.x, false))
			assert.Equal(t, test.saturated, test.t.Encode(test.x, true))
		})
	}
}

func TestEveryCodeButNaNComesBack(t *testing.T) {
	wantNaNs := []int{2046, 254, 2, 1, 6, 1, 0, 1}
	for i, format := range narrowFloats {
		nans := 0
		for code := range 1 << format.Bits() {
			if x := format.Decode(uint16(code)); math.IsNaN(x) {
				nans++
			} else if back := format.Encode(x, false); back != uint16(code) {
				t.Fatalf("%v code %#x is %v, which is code %#x", format, code, x, back)
			}
		}
		assert.Equal(t, wantNaNs[i], nans, format)
	}
}

func TestTheFastHalvesAgreeWithThePlainOnes(t *testing.T) {
	for _, format := range narrowFloats[:2] {
		// These are at each code and each tie of both types, and one step to either side.
		var numbers []float32
		for high := range uint32(1 << 20) {
			numbers = append(numbers, math.Float32frombits(high<<12-1), math.Float32frombits(high<<12), math.Float32frombits(high<<12+1))
		}
		halves, back := &tensor.Tensor{Type: format, Data: make([]byte, 2*len(numbers))}, make([]float32, len(numbers))
		tensor.FromFloat32(halves, 0, numbers)
		tensor.ToFloat32(back, halves, 0)
		for i, x := range numbers {
			code := format.Encode(float64(x), false)
			if tensor.Code(halves, i) != code || math.Float32bits(back[i]) != math.Float32bits(float32(format.Decode(code))) {
				t.Fatalf("%v as %v is code %#x and then %v, expected code %#x", x, format, tensor.Code(halves, i), back[i], code)
			}
		}
	}
}

func TestLargeIntegersRoundOnce(t *testing.T) {
	// As a float64 this is halfway between two bfloat16s, and would then round down to the even one.
	const past = 1<<60 + 1<<52 + 1
	signed := tensor.Narrow(tensor.BFloat16, tensor.Shape{4}, []int64{past, -past, past - 1, math.MinInt64})
	assert.Equal(t, []float64{1<<60 + 1<<53, -(1<<60 + 1<<53), 1 << 60, -1 << 63}, tensor.Widen[float64](signed))
	unsigned := tensor.Narrow(tensor.BFloat16, tensor.Shape{2}, []uint64{past << 3, math.MaxUint64})
	assert.Equal(t, []float64{1<<63 + 1<<56, 1 << 64}, tensor.Widen[float64](unsigned))
}

func TestPackedIntegersWrapAndFillBytesFromTheLowestBits(t *testing.T) {
	for _, test := range []struct {
		t    tensor.Type
		data []byte
		want []int64
	}{
		{tensor.Int4, []byte{0xf1, 0x92, 0x03}, []int64{1, -1, 2, -7, 3}},
		{tensor.Uint4, []byte{0xf1, 0x92, 0x03}, []int64{1, 15, 2, 9, 3}},
		{tensor.Int2, []byte{0x6d, 0x03}, []int64{1, -1, -2, 1, -1}},
		{tensor.Uint2, []byte{0x6d, 0x03}, []int64{1, 3, 2, 1, 3}},
	} {
		packed := tensor.Narrow(test.t, tensor.Shape{5}, []int64{1, -1, 2, 9, 3})
		require.Equal(t, test.data, packed.Data, test.t)
		assert.Equal(t, test.want, tensor.Widen[int64](packed), test.t)
	}
}
