package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// coding is the parameters of a QuantizeLinear and a DequantizeLinear.
type coding struct {
	b           *builder
	scale, zero string
}

func codingOf(b *builder, scale float32, t tensor.Type, zero int) coding {
	return coding{b, b.Number(scale), b.Const(sameCodes(t, zero))}
}

func (c coding) encode(x string) string { return c.b.Op("QuantizeLinear", x, c.scale, c.zero) }
func (c coding) decode(x string) string { return c.b.Op("DequantizeLinear", x, c.scale, c.zero) }

func TestQuantizingRoundsTiesToEvenAndSaturates(t *testing.T) {
	for _, scale := range []float32{3, 0.1, -7, 0, float32(math.Inf(1))} {
		for _, to := range []tensor.Type{tensor.Int8, tensor.Uint8} {
			t.Run(fmt.Sprint(scale, to), func(t *testing.T) {
				x := []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1)), 1e30, -1e30}
				for half := -603; half < 600; half++ {
					x = append(x, float32(half)/2*scale)
				}
				lowered := agreeWithin(t, 0, func(b *builder) string {
					return codingOf(b, scale, to, 5).encode(b.Feed(tensor.Vector(append(x, x[:7]...)...)))
				})
				assert.Equal(t, "cpu.Recode", lowered)
			})
		}
	}
}

func TestDynamicQuantizingFindsTheRange(t *testing.T) {
	for _, count := range []int{0, 1, 13, 50_001} {
		for _, last := range []float64{0, 9, -9, math.Inf(1), math.NaN()} {
			for output := range 3 {
				t.Run(fmt.Sprint(count, last, output), func(t *testing.T) {
					agreeWithin(t, 0, func(b *builder) string {
						x := b.Random(count)
						if count > 0 {
							tensor.Elements[float32](x)[count-1] = float32(last)
						}
						return b.Node("DynamicQuantizeLinear", nil, 3, b.Feed(x))[output]
					})
				})
			}
		}
	}
}

func TestQuantizedStepsTakeOnePass(t *testing.T) {
	for seed := range uint64(120) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 10))
			shape := []int{pick(r, 1, 7, 300), pick(r, 1, 5, 24, 2500)}
			lowered := agreeWithin(t, 0, func(b *builder) string {
				b.Rand = r
				decoded := func(shape ...int) string {
					from := eitherByte(r)
					return codingOf(b, 0.01+r.Float32()/50, from, r.IntN(256)).decode(b.Feed(codes(b, from, shape...)))
				}
				y := decoded(shape...)
				for range r.IntN(4) {
					reach := pick(r, shape, shape[1:], nil)
					switch op, other := pick[graph.Op](r, "Add", "Sub", "Mul", "Max", "Relu"), pick(r, decoded(reach...), b.Weights(reach...)); {
					case op == "Relu":
						y = b.Op(op, y)
					case r.IntN(2) == 0:
						y = b.Op(op, y, other)
					default:
						y = b.Op(op, other, y)
					}
				}
				return pick(r, y, codingOf(b, 0.04, eitherByte(r), r.IntN(256)).encode(y))
			})
			assert.Equal(t, "cpu.Recode", lowered)
		})
	}
}

func TestLevelsPassBetweenLayers(t *testing.T) {
	convolve := func(b *builder, x string, from coding, channels, filters int) string {
		y := b.With("ConvInteger", attrs{"pads": []int{1, 0, 1, 0}}, x, b.Const(codes(b, tensor.Int8, filters, channels, 3, 1)), from.zero)
		return b.Op("Mul", b.With("Cast", attrs{"to": int(tensor.Float32)}, y), b.Number(1e-5))
	}
	pool := attrs{"kernel_shape": []int{2, 2}, "strides": []int{2, 2}, "pads": []int{1, 0, 1, 1}}
	for _, c := range []struct {
		name  string
		build func(b *builder, q coding, x string) string
		want  string
	}{
		{"from one convolution to the next", func(b *builder, q coding, x string) string {
			return q.encode(convolve(b, q.encode(convolve(b, x, q, 20, 6)), q, 6, 5))
		}, "Transpose cpu.Recode cpu.IntegerConv cpu.IntegerConv Transpose"},
		{"to a residual that is also the input", func(b *builder, q coding, x string) string {
			y := q.encode(convolve(b, x, q, 20, 20))
			return q.decode(q.encode(b.Op("Add", q.decode(y), convolve(b, y, q, 20, 20))))
		}, "Transpose cpu.Recode cpu.IntegerConv cpu.IntegerConv cpu.Recode Transpose"},
		{"to a sum of two of them", func(b *builder, q coding, x string) string {
			other := codingOf(b, 0.03, tensor.Int8, -9)
			y := q.encode(b.Op("Add", other.decode(other.encode(convolve(b, x, q, 20, 7))), q.decode(q.encode(convolve(b, x, q, 20, 7)))))
			return convolve(b, y, q, 7, 3)
		}, "Transpose cpu.Recode cpu.IntegerConv cpu.Recode cpu.IntegerConv cpu.Recode cpu.Center cpu.IntegerConv Transpose"},
		{"through a pool", func(b *builder, q coding, x string) string {
			return convolve(b, b.With("MaxPool", pool, x), q, 20, 4)
		}, "Transpose cpu.Recode cpu.IntegerMaxPool cpu.IntegerConv Transpose"},
		{"through a Concat", func(b *builder, q coding, x string) string {
			return q.decode(b.With("Concat", attrs{"axis": 1}, x, x))
		}, "cpu.Recode Concat cpu.Recode"},
		{"but not to another zero point", func(b *builder, _ coding, x string) string {
			return convolve(b, x, codingOf(b, 1, tensor.Uint8, 7), 20, 4)
		}, "Transpose cpu.Recode cpu.Center cpu.IntegerConv Transpose"},
		{"and to a decoding that has another", func(b *builder, _ coding, x string) string {
			return codingOf(b, 1, tensor.Uint8, 7).decode(x)
		}, "cpu.Recode cpu.Recode"},
	} {
		t.Run(c.name, func(t *testing.T) {
			assert.Equal(t, c.want, agreeWithin(t, 0, func(b *builder) string {
				q := codingOf(b, 0.02, tensor.Uint8, 100)
				return c.build(b, q, q.encode(b.Feed(b.Random(2, 20, 17, 13))))
			}))
		})
	}
}

// A product may take its levels as bytes, so whatever lies before it must keep them within the range of the codes.
func TestProductsOfExtremeLevelsAreExact(t *testing.T) {
	for name, between := range map[string]func(b *builder, q coding, x string) string{
		"nothing": func(_ *builder, _ coding, x string) string { return x },
		"a Pad":   func(b *builder, _ coding, x string) string { return b.Op("Pad", x, b.Ints(0, 0, 1, 0, 0, 0, 0, 2)) },
		"a pool": func(b *builder, _ coding, x string) string {
			return b.With("MaxPool", attrs{"kernel_shape": []int{1, 2}, "dilations": []int{1, 6}, "pads": []int{0, 1, 0, 1}}, x)
		},
		"a Concat with another zero point": func(b *builder, q coding, x string) string {
			other := b.Op("QuantizeLinear", q.decode(x), q.scale, b.Op("BitwiseNot", q.zero))
			return b.With("Concat", attrs{"axis": 2}, x, other)
		},
		"a sum": func(b *builder, q coding, x string) string { return q.encode(b.Op("Add", q.decode(x), q.decode(x))) },
	} {
		for _, from := range []tensor.Type{tensor.Int8, tensor.Uint8} {
			for _, zero := range []int{0, 127, 128, 255} {
				t.Run(fmt.Sprint(name, " ", from, " ", zero), func(t *testing.T) {
					agreeWithin(t, 0, func(b *builder) string {
						x, q := b.Random(1, 6, 7, 5), codingOf(b, 0.002, from, zero)
						copy(tensor.Elements[float32](x), []float32{float32(math.NaN()), float32(math.Inf(1)), float32(math.Inf(-1))})
						return b.With("ConvInteger", attrs{"pads": []int{1, 0, 1, 0}}, between(b, q, q.encode(b.Feed(x))), b.Const(codes(b, tensor.Int8, 20, 6, 3, 1)), q.zero)
					})
				})
			}
		}
	}
}

func TestMaxPoolOfCodes(t *testing.T) {
	for _, from := range []tensor.Type{tensor.Int8, tensor.Uint8} {
		for _, channels := range []int{3, 40} {
			t.Run(fmt.Sprint(from, channels), func(t *testing.T) {
				assert.Equal(t, "Transpose cpu.IntegerMaxPool Transpose", agreeWithin(t, 0, func(b *builder) string {
					window := attrs{"kernel_shape": []int{3, 2}, "strides": []int{2, 1}, "dilations": []int{1, 3}, "pads": []int{1, 1, 2, 1}, "ceil_mode": 1}
					return b.With("MaxPool", window, b.Feed(codes(b, from, 2, channels, 30, 2)))
				}))
			})
		}
	}
}
