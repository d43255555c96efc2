package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// randomWindow returns the attributes of a window over up to three axes, and sizes that it fits in.
func randomWindow(r *rand.Rand) (a attrs, kernel, sizes []int) {
	var strides, dilations, starts, ends []int
	for range pick(r, 1, 1, 2, 2, 2, 2, 3) {
		taps, dilation := pick(r, 1, 1, 2, 3, 3, 5), pick(r, 1, 1, 1, 2)
		kernel, dilations, strides = append(kernel, taps), append(dilations, dilation), append(strides, pick(r, 1, 1, 2, 3))
		starts, ends = append(starts, pick(r, 0, 0, 1, 3)), append(ends, pick(r, 0, 0, 1, 2))
		sizes = append(sizes, (taps-1)*dilation+1+r.IntN(12))
	}
	a = attrs{"kernel_shape": kernel, "strides": strides, "dilations": dilations}
	if r.IntN(4) == 0 {
		a["auto_pad"] = pick(r, "SAME_UPPER", "SAME_LOWER", "VALID")
	} else {
		a["pads"] = slices.Concat(starts, ends)
	}
	return a, kernel, sizes
}

func TestConvOverRandomWindows(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 1))
			a, kernel, sizes := randomWindow(r)
			groups, depth, cols := pick(r, 1, 1, 2, 3), pick(r, 0, 1, 3, 3, 16, 21), pick(r, 1, 5, 16, 35)
			if seed%3 == 0 {
				groups, depth, cols = pick(r, 2, 7, 8, 31, 32, 45), 1, pick(r, 1, 1, 1, 2, 3)
			}
			a["group"] = groups
			agree(t, func(b *builder) string {
				inputs := []string{
					b.Feed(b.Random(slices.Concat([]int{pick(r, 1, 2), groups * depth}, sizes)...)),
					constOrInput(b, r.IntN(4) > 0, slices.Concat([]int{groups * cols, depth}, kernel)...),
					pick(r, "", b.Weights(groups*cols)),
				}
				return b.Op(pick[graph.Op](r, "Identity", "Relu", "HardSwish"), b.With("Conv", a, inputs...))
			})
		})
	}
}

func TestPoolsOverRandomWindows(t *testing.T) {
	for seed := range uint64(300) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 2))
			a, _, sizes := randomWindow(r)
			op := pick[graph.Op](r, "MaxPool", "AveragePool")
			if a["ceil_mode"] = r.IntN(2); op == "AveragePool" {
				a["count_include_pad"] = r.IntN(2)
			}
			agree(t, func(b *builder) string {
				x := b.Random(slices.Concat([]int{pick(r, 1, 2), pick(r, 1, 7, 8, 33, 40)}, sizes)...)
				elements := tensor.Elements[float32](x)
				elements[r.IntN(len(elements))] = float32(math.NaN())
				return b.With(op, a, b.Feed(x))
			})
		})
	}
}

func TestLargeWindowsAreCutIntoTasks(t *testing.T) {
	same := attrs{"pads": []int{1, 1, 1, 1}}
	for name, build := range map[string]func(b *builder) string{
		"a deep convolution": func(b *builder) string { return b.With("Conv", same, b.Input(1, 96, 15, 15), b.Weights(70, 96, 3, 3)) },
		"a first layer":      func(b *builder) string { return b.With("Conv", same, b.Input(2, 3, 90, 70), b.Weights(20, 3, 3, 3)) },
		"a dilated signal": func(b *builder) string {
			return b.With("Conv", attrs{"pads": []int{6, 6}, "dilations": []int{3}, "group": 2}, b.Input(2, 8, 900), b.Weights(6, 4, 5))
		},
		"a strided signal": func(b *builder) string {
			return b.With("Conv", attrs{"pads": []int{3, 2}, "strides": []int{2}}, b.Input(2, 17, 1500), b.Weights(6, 17, 7))
		},
		"a long signal": func(b *builder) string {
			return b.With("Conv", attrs{"group": 24}, b.Input(1, 24, 5000), b.Weights(24, 1, 7))
		},
	} {
		t.Run(name, func(t *testing.T) { agree(t, build) })
	}
}

func TestGlobalPools(t *testing.T) {
	for _, sizes := range [][]int{{1, 1}, {7, 7}, {16, 16}, {1, 257}, {40, 50}} {
		for _, op := range []graph.Op{"GlobalAveragePool", "GlobalMaxPool"} {
			lowers(t, []lowering{{fmt.Sprint(op, sizes), func(b *builder) string {
				return b.Op(op, b.Transpose(b.Input(2, sizes[0], sizes[1], 43), 0, 3, 1, 2))
			}, "cpu." + string(op) + " Transpose"}})
		}
	}
}

func TestChannelsLastSpreads(t *testing.T) {
	image := func(b *builder) string {
		return b.Input(graphtest.Free{Name: "n", Size: 2}, 8, graphtest.Free{Name: "h", Size: 9}, graphtest.Free{Name: "w", Size: 7})
	}
	conv := func(b *builder, x string) string { return b.Op("Conv", x, b.Weights(8, 8, 1, 1), b.Weights(8)) }
	lowers(t, []lowering{
		{"through a residual block of any size", func(b *builder) string {
			x := b.Op("Relu", conv(b, image(b)))
			wide := b.With("Conv", attrs{"pads": []int{1, 1, 1, 1}, "strides": []int{2, 2}}, x, b.Weights(8, 8, 3, 3))
			return b.Op("Relu", b.Op("Add", wide, b.With("Conv", attrs{"strides": []int{2, 2}}, x, b.Weights(8, 8, 1, 1))))
		}, "Transpose cpu.Conv cpu.Conv cpu.Conv Transpose"},
		{"through squeeze and excite", func(b *builder) string {
			x := conv(b, image(b))
			return conv(b, b.Op("Mul", x, b.Op("Sigmoid", conv(b, b.Op("ReduceMean", x, b.Ints(2, 3))))))
		}, "Transpose cpu.Conv cpu.GlobalAveragePool cpu.Conv Mul cpu.Conv Transpose"},
		{"through a concatenation and a factor for each channel", func(b *builder) string {
			x := conv(b, image(b))
			both := b.Op("Mul", b.With("Concat", attrs{"axis": 1}, x, conv(b, x)), b.Weights(16, 1, 1))
			return b.With("MaxPool", attrs{"kernel_shape": []int{2, 2}}, both)
		}, "Transpose cpu.Conv cpu.Conv Concat Mul cpu.MaxPool Transpose"},
		{"into a mean that drops its axes", func(b *builder) string {
			return b.With("ReduceMean", attrs{"keepdims": 0}, conv(b, image(b)), b.Ints(-1, -2))
		}, "Transpose cpu.Conv cpu.GlobalAveragePool Reshape"},

		{"not through an operand that it would have to move", func(b *builder) string {
			return b.Op("Mul", conv(b, image(b)), image(b))
		}, "Transpose cpu.Conv Transpose Mul"},
		{"not through an operand of unknown rank", func(b *builder) string {
			squeezed := b.Op("Squeeze", b.Input(graphtest.Free{Name: "n", Size: 2}, 1, 8, 8, 8))
			return b.With("Concat", attrs{"axis": 1}, conv(b, b.Input(2, 8, 8, 8)), squeezed)
		}, "Squeeze Transpose cpu.Conv Transpose Concat"},
		{"not through a bound of a higher rank", func(b *builder) string {
			return b.Op("Clip", b.Transpose(b.Input(2, 3), 1, 0), b.Weights(1, 1, 1))
		}, "Transpose Clip"},
		{"not to a convolution over four axes", func(b *builder) string {
			return b.Op("Conv", b.Input(1, 2, 3, 3, 3, 3), b.Weights(2, 2, 2, 2, 2, 2))
		}, "Conv"},
	})
}
