package ops_test

import (
	"fmt"
	"math"
	"math/cmplx"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestDFT(t *testing.T) {
	signal, spectrum := f32(shape{4, 1}, 1, 2, 3, 4), f32(shape{4, 2}, 10, 0, -2, 2, -2, 0, -2, -2)
	half := f32(shape{3, 2}, 10, 0, -2, 2, -2, 0)
	inverse, onesided := attrs{"inverse": int64(1)}, attrs{"onesided": int64(1)}
	check(t, []example{
		{name: "a real signal has a mirrored spectrum", op: "DFT", in: tensors{signal}, want: tensors{spectrum}},
		{name: "onesided keeps half", op: "DFT", attrs: onesided, in: tensors{signal}, want: tensors{half}},
		{name: "the inverse divides by the length", op: "DFT", attrs: inverse, in: tensors{spectrum}, want: tensors{f32(shape{4, 2}, 1, 0, 2, 0, 3, 0, 4, 0)}},
		{name: "the inverse of half is real", op: "DFT", attrs: inverse.With("onesided", int64(1)), in: tensors{half}, want: tensors{signal}},
		{
			name: "the inverse of half may be odd", op: "DFT", attrs: inverse.With("onesided", int64(1)),
			in: tensors{f32(shape{2, 2}, 3, 9, 3, 0), tensor.Scalar[int32](3)}, want: tensors{f32(shape{3, 1}, 3, 0, 0)},
		},
		{name: "a short length crops", op: "DFT", in: tensors{signal, list(2)}, want: tensors{f32(shape{2, 2}, 3, 0, -1, 0)}},
		{name: "a long one pads", op: "DFT", attrs: onesided, in: tensors{allOnes(2, 1), list(4)}, want: tensors{f32(shape{3, 2}, 2, 0, 1, -1, 0, 0)}},
		{name: "the axis may be an outer one", op: "DFT", in: tensors{ramp(2, 2, 1), nil, list(-3)}, want: tensors{f32(shape{2, 2, 2}, 2, 0, 4, 0, -2, 0, -2, 0)}},
		{name: "the axis is 1 in opset 17", op: "DFT", version: 17, in: tensors{ramp(1, 2, 1, 1)}, want: tensors{f32(shape{1, 2, 1, 2}, 1, 0, -1, 0)}},
		{name: "an empty signal may be padded", op: "DFT", in: tensors{ramp(0, 1), list(1)}, want: tensors{f32(shape{1, 2}, 0, 0)}},

		{name: "the last axis holds the parts", op: "DFT", in: tensors{ramp(2, 3)}, err: "expected a further last axis of 1"},
		{name: "and is not transformed", op: "DFT", in: tensors{signal, nil, list(-1)}, err: "axis -1 is not a signal axis"},
		{name: "the length is positive", op: "DFT", in: tensors{signal, list(0)}, err: "the transform has length 0"},
		{name: "and bounded", op: "DFT", in: tensors{signal, list(1 << 40)}, err: "expected 1 to 33554432"},
	})
}

func TestDFTOfAnyLengthFollowsTheDefinition(t *testing.T) {
	for _, length := range []int{1, 2, 61, 67, 134, 400, 100_003} {
		for parts := 1; parts <= 2; parts++ {
			t.Run(fmt.Sprint(length, " by ", parts), func(t *testing.T) {
				x := make([]float64, length*parts)
				for i := range x {
					x[i] = math.Sin(float64(i*i + 1))
				}
				got, err := example{op: "DFT", in: tensors{tensor.Of(shape{length, parts}, x)}}.evaluate()
				require.NoError(t, err)
				for _, k := range []int{0, length / 3, length / 2, length - 1} {
					var want complex128
					for i := range length {
						want += complex(x[i*parts], x[i*parts+parts-1]*float64(parts-1)) * cmplx.Rect(1, -2*math.Pi*float64(i*k%length)/float64(length))
					}
					assert.InDeltaSlice(t, []float64{real(want), imag(want)}, tensor.Elements[float64](got[0])[2*k:2*k+2], 1e-8)
				}
			})
		}
	}
}

func TestSTFT(t *testing.T) {
	check(t, []example{
		{name: "frames lie a step apart", op: "STFT", in: tensors{ramp(1, 6, 1), list(3), nil, list(2)}, want: tensors{f32(shape{1, 2, 2, 2}, 1, 0, -1, 0, 7, 0, -1, 0)}},
		{name: "the window weighs a frame, and gives its length", op: "STFT", in: tensors{ramp(2, 2), list(1), floatList(10, 1)}, want: tensors{f32(shape{2, 1, 2, 2}, 1, 0, -1, 0, 23, 0, 17, 0)}},
		{name: "a complex signal is one frame by default", op: "STFT", attrs: attrs{"onesided": int64(0)}, in: tensors{ramp(1, 2, 2), list(1)}, want: tensors{f32(shape{1, 1, 2, 2}, 2, 4, -2, -2)}},

		{name: "a frame must fit", op: "STFT", in: tensors{ramp(1, 2, 1), list(1), nil, list(3)}, err: "a frame of 3 does not fit"},
		{name: "the step is positive", op: "STFT", in: tensors{ramp(1, 2, 1), list(0)}, err: "frame_step is 0"},
		{name: "the window must suit the frame", op: "STFT", in: tensors{ramp(1, 4, 1), list(1), ramp(2), list(3)}, err: "the window has shape [2]"},
	})
}
