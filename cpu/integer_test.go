package cpu_test

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
)

// codes returns random bytes of an integer type.
func codes(b *builder, t tensor.Type, shape ...int) *tensor.Tensor {
	data := make([]byte, tensor.Shape(shape).Count()*t.Size())
	for i := range data {
		data[i] = byte(b.Rand.Uint32())
	}
	return &tensor.Tensor{Type: t, Shape: shape, Data: data}
}

// rectified returns codes, usually as a Relu leaves them: most just above the zero point, and some anywhere.
func rectified(b *builder, t tensor.Type, shape ...int) (x, zero *tensor.Tensor) {
	x, zero = codes(b, t, shape...), codes(b, t)
	if b.Rand.IntN(4) == 0 { // No Relu came before.
		return x, zero
	}
	zero.Data[0] = zero.Data[0]%4 + map[tensor.Type]byte{tensor.Int8: 128}[t]
	rarity := pick(b.Rand, 1, 8, 40, 1000)
	for i, code := range x.Data {
		if b.Rand.IntN(rarity) > 0 {
			x.Data[i] = zero.Data[0] + code%130
		}
	}
	return x, zero
}

func sameCodes(t tensor.Type, code int, shape ...int) *tensor.Tensor {
	return &tensor.Tensor{Type: t, Shape: shape, Data: bytes.Repeat([]byte{byte(code)}, tensor.Shape(shape).Count())}
}

func eitherByte(r *rand.Rand) tensor.Type { return pick(r, tensor.Int8, tensor.Uint8) }

// zeroPoints returns none, one for all, or one for each of so many.
func zeroPoints(b *builder, t tensor.Type, count int) string {
	return pick(b.Rand, "", b.Const(codes(b, t)), b.Const(codes(b, t, count)), b.Const(sameCodes(t, 128)))
}

// rescaled adds a random start of the chain that follows an integer product of about that depth.
func rescaled(b *builder, r *rand.Rand, y string, depth int, perColumn ...int) string {
	shape := func() []int { return pick(r, perColumn, perColumn, nil) }
	if r.IntN(4) > 0 {
		bias := codes(b, tensor.Int32, shape()...)
		for i := range tensor.Elements[int32](bias) {
			tensor.Elements[int32](bias)[i] >>= 16
		}
		y = b.Op("Add", y, b.Const(bias))
	}
	if r.IntN(6) == 0 {
		return y
	}
	y = b.Op("Mul", b.With("Cast", attrs{"to": int(tensor.Float32)}, y), constOrInput(b, len(perColumn) > 1 || r.IntN(2) == 0, shape()...))
	if r.IntN(3) == 0 {
		y = b.Op("Relu", b.Op("Add", b.Weights(shape()...), y))
	}
	if r.IntN(3) == 0 {
		return y
	}
	return b.Op("QuantizeLinear", y, b.Number(100*float32(math.Sqrt(float64(depth)))), b.Const(codes(b, eitherByte(r))))
}

func TestIntegerProductsAreExactAcrossTileEdges(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 8))
			rows := pick(r, []int{}, []int{2}, []int{3}, []int{4}, []int{7}, []int{2, 5}, []int{13}, []int{200})
			depth, cols := pick(r, 1, 2, 7, 8, 18, 72, 96), pick(r, 1, 8, 9, 16, 31, 60, 64, 300)
			lowered := agreeWithin(t, 0, func(b *builder) string {
				b.Rand = r
				left, right := eitherByte(r), eitherByte(r)
				x, zero := rectified(b, left, append(rows, depth)...)
				return rescaled(b, r, b.Op("MatMulInteger", b.Feed(x), b.Const(codes(b, right, depth, cols)), pick(r, "", b.Feed(zero), b.Const(zero)), zeroPoints(b, right, cols)), depth, cols)
			})
			assert.Equal(t, "cpu.Center cpu.IntegerMatMul", lowered)
		})
	}
}

func TestIntegerConvolutionsAreExact(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 9))
			groups, depth, cols, want := pick(r, 1, 1, 2), pick(r, 1, 3, 8, 40), pick(r, 3, 8, 24, 50), "cpu.Center cpu.IntegerConv"
			if seed%3 == 0 {
				groups, depth, cols, want = pick(r, 3, 8, 20, 40), 1, 1, "cpu.IntegerDepthwise"
			}
			fedZero := seed%15 == 0 // A depthwise convolution takes off only a constant one itself.
			if fedZero {
				want = "cpu.Center " + want
			}
			x, w, perFilter := []int{pick(r, 1, 2), groups * depth}, []int{groups * cols, depth}, []int{groups * cols}
			var strides, dilations, before, after []int
			for axis := range pick(r, 1, 2, 2, 2) {
				x, w, perFilter = append(x, pick(r, 9, 12, 10+axis*45)), append(w, pick(r, 1, 3, 3, 5)), append(perFilter, 1)
				strides, dilations = append(strides, pick(r, 1, 1, 2)), append(dilations, pick(r, 1, 1, 1, 2))
				before, after = append(before, pick(r, 0, 0, 1, 6)), append(after, pick(r, 0, 0, 1))
			}
			lowered := agreeWithin(t, 0, func(b *builder) string {
				b.Rand = r
				left, right := eitherByte(r), eitherByte(r)
				image, zero := rectified(b, left, x...)
				give := b.Const
				if fedZero {
					give = b.Feed
				}
				y := b.With("ConvInteger", attrs{"group": groups, "strides": strides, "dilations": dilations, "pads": slices.Concat(before, after)},
					b.Feed(image), b.Const(codes(b, right, w...)), give(zero), zeroPoints(b, right, w[0]))
				return rescaled(b, r, y, tensor.Shape(w[1:]).Count(), perFilter...)
			})
			assert.Regexp(t, "^Transpose "+want+"( cpu.Recode)? Transpose$", lowered)
		})
	}
}

func TestIntegerLayersOfOneWindowAreExact(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 10))
			groups, depth, cols := 1, pick(r, 1, 3, 40), pick(r, 1, 8, 17, 40, 64, 125)
			if seed%2 == 0 {
				groups, depth, cols = pick(r, 8, 12, 32, 72), 1, 1
			}
			high, wide := pick(r, 1, 5, 23), pick(r, 1, 2)
			// The near miss has one window too, which lies partly in the padding.
			a := attrs{"group": groups, "strides": []int{2, 2}, "pads": []int{pick(r, 0, 0, 0, 1), 0, 0, 0}}
			agreeWithin(t, 0, func(b *builder) string {
				b.Rand = r
				left, right := eitherByte(r), eitherByte(r)
				give := pick(r, b.Const, b.Feed)
				zeros := pick(r, b.Const(sameCodes(right, map[tensor.Type]int{tensor.Uint8: 128}[right])), zeroPoints(b, right, groups*cols))
				y := b.With("ConvInteger", a, b.Feed(codes(b, left, 1, groups*depth, high, wide)),
					b.Const(codes(b, right, groups*cols, depth, high, wide)), give(codes(b, left)), zeros)
				return rescaled(b, r, y, depth*high*wide, groups*cols, 1, 1)
			})
		})
	}
}

func TestIntegerTilesAreExact(t *testing.T) {
	needTunedKernels(t)
	set, _ := cpu.Kernels()
	chosen := map[string]int{}
	for seed := range uint64(40) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			build := func(b *builder) string {
				r := rand.New(rand.NewPCG(seed, 12))
				depth, cols, side := pick(r, 33, 48, 70), pick(r, 16, 40), pick(r, 9, 10, 13, 22)
				b.Rand = r
				left, right := eitherByte(r), eitherByte(r)
				y := b.With("ConvInteger", attrs{"pads": []int{1, pick(r, 1, 2), 1, 1}}, b.Feed(codes(b, left, pick(r, 1, 2), depth, side, side+1)),
					b.Const(codes(b, right, cols, depth, 3, 3)), b.Const(codes(b, left)), b.Const(sameCodes(right, map[tensor.Type]int{tensor.Uint8: 128}[right])))
				return rescaled(b, r, y, 9*depth, cols, 1, 1)
			}
			agreeWithin(t, 0, build)
			for _, name := range kernelsOf(t, build) {
				chosen[name]++
			}
		})
	}
	small, large := chosen[set+" Winograd 2"], chosen[set+" Winograd 4"]
	assert.Greater(t, large, 5)
	if set == "avx512" { // where small tiles do not pay
		assert.Zero(t, small)
	} else {
		assert.Equal(t, 40, small+large)
	}
}

func TestExtremeCodesDoNotSaturate(t *testing.T) {
	for _, c := range []struct {
		name               string
		x, xZero, w, wZero int
	}{
		{"255 by -128", 255, 0, -128, 0},
		{"128 by -128", 128, 0, -128, 0},
		{"129 by -128", 129, 0, -128, 0},
		{"255 by 127", 255, 0, 127, 0},
		{"255 by -255", 255, 0, -128, 127},
		{"-255 by -255", 0, 255, -128, 127},
	} {
		for _, shapes := range []struct {
			name   string
			x, w   []int
			groups int
		}{
			{"a product of one row", []int{1, 1000}, []int{1000, 70}, 0},
			{"a product of many rows", []int{7, 8}, []int{8, 70}, 0},
			{"a product whose sums wrap", []int{5, 70_000}, []int{70_000, 3}, 0},
			{"a convolution", []int{1, 64, 6, 6}, []int{32, 64, 3, 3}, 1},
			{"the deepest that a tile of 4 gets right", []int{1, 114, 14, 14}, []int{16, 114, 3, 3}, 1},
			{"one that is deeper", []int{1, 116, 14, 14}, []int{16, 116, 3, 3}, 1},
			{"a depthwise convolution", []int{1, 8, 17, 17}, []int{8, 1, 16, 16}, 8},
			{"one whose sums no float holds", []int{1, 8, 17, 17}, []int{8, 1, 17, 17}, 8},
		} {
			t.Run(c.name+" in "+shapes.name, func(t *testing.T) {
				agreeWithin(t, 0, func(b *builder) string {
					inputs := []string{
						b.Feed(sameCodes(tensor.Uint8, c.x, shapes.x...)), b.Const(sameCodes(tensor.Int8, c.w, shapes.w...)),
						b.Const(sameCodes(tensor.Uint8, c.xZero)), b.Const(sameCodes(tensor.Int8, c.wZero)),
					}
					if shapes.groups == 0 {
						return b.Op("MatMulInteger", inputs...)
					}
					return b.With("ConvInteger", attrs{"group": shapes.groups}, inputs...)
				})
			})
		}
	}
}
