package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// between returns a graph that does something to a channels-last image, as one that has its channels first.
func between(free bool, apply func(b *builder, x string) string) func(b *builder) string {
	return func(b *builder) string {
		x := b.Input(2, 6, 4, 8)
		if free {
			x = b.Input(graphtest.Free{Name: "n", Size: 2}, graphtest.Free{Name: "h", Size: 6}, graphtest.Free{Name: "w", Size: 4}, 8)
		}
		return b.Transpose(apply(b, b.Transpose(x, 0, 3, 1, 2)), 0, 2, 3, 1)
	}
}

func enlarge(b *builder, x string) string {
	return b.With("Resize", attrs{"mode": "linear"}, x, "", b.Const(tensor.Vector[float32](1, 1, 2, 3)))
}

func groupNorm(b *builder, x string, groups int) string {
	y := b.Op("InstanceNormalization", b.Op("Reshape", x, b.Ints(0, int64(groups), -1)), b.Weights(groups), b.Weights(groups))
	return b.Op("Reshape", y, b.Op("Shape", x))
}

func TestTransposesCancelAcross(t *testing.T) {
	lowers(t, []lowering{
		{"a Resize", between(true, enlarge), "Resize"},
		{"a Pad", between(true, func(b *builder, x string) string {
			return b.With("Pad", attrs{"mode": "reflect"}, x, b.Ints(0, 1, 2, 3, 0, 2, 1, 0))
		}), "Pad"},
		{"a Slice of the first axes", between(true, func(b *builder, x string) string { return b.Op("Slice", x, b.Ints(0, 2), b.Ints(1, 7)) }), "Slice"},
		{"a Split", between(true, func(b *builder, x string) string { return b.Op("Mul", b.Node("Split", attrs{"axis": -3}, 2, x)...) }), "Split Mul"},
		{"a Gather", between(true, func(b *builder, x string) string { return b.With("Gather", attrs{"axis": 1}, x, b.Ints(3, 1)) }), "Gather"},
		{"a Softmax", between(true, func(b *builder, x string) string { return b.With("Softmax", attrs{"axis": 1}, x) }), "Softmax"},
		{"an ArgMax", between(true, func(b *builder, x string) string { return b.With("ArgMax", attrs{"axis": 1}, x) }), "ArgMax"},
		{"a reduction", between(true, func(b *builder, x string) string { return b.Op("ReduceMax", x, b.Ints(-2)) }), "ReduceMax"},
		{"a PRelu", between(true, func(b *builder, x string) string { return b.Op("PRelu", x, b.Weights(8, 1, 1)) }), "PRelu"},
		{"an InstanceNormalization", between(true, func(b *builder, x string) string {
			return b.Op("InstanceNormalization", x, b.Weights(8), b.Weights(8))
		}), "cpu.GroupNormalization"},
		{"a GroupNormalization as exporters write it", between(true, func(b *builder, x string) string { return groupNorm(b, x, 2) }), "cpu.GroupNormalization"},
		{"a shuffle of channels", between(false, func(b *builder, x string) string {
			return b.Op("Reshape", b.Transpose(b.Op("Reshape", x, b.Ints(2, 2, 4, 6, 4)), 0, 2, 1, 3, 4), b.Ints(2, 8, 6, 4))
		}), "Reshape Transpose Reshape"},
		{"a DepthToSpace", between(false, func(b *builder, x string) string {
			return b.With("DepthToSpace", attrs{"blocksize": 2}, x)
		}), "Reshape Transpose Reshape"},
		{"a DepthToSpace of any size", between(true, func(b *builder, x string) string {
			return b.With("DepthToSpace", attrs{"blocksize": 2, "mode": "CRD"}, x)
		}), "Reshape Transpose " + strings.Repeat("Shape Gather Gather ReduceProd ", 3) + "Concat Reshape"},
		{"a SpaceToDepth", between(false, func(b *builder, x string) string {
			return b.With("SpaceToDepth", attrs{"blocksize": 2}, x)
		}), "Reshape Transpose Reshape"},
		{"an operand that is transposed already", func(b *builder) string {
			x, w := b.Input(1, 8, 5, 5), b.Weights(8, 8, 1, 1)
			return b.Op("Conv", b.Op("Add", b.Op("Conv", x, w), x), w)
		}, "Transpose cpu.Conv cpu.Conv Transpose"},

		{"not a Softmax that flattens", between(true, func(b *builder, x string) string {
			b.Version = 11
			return b.With("Softmax", attrs{"axis": 1}, x)
		}), "Transpose Softmax Transpose"},
		{"not a Slice of unknown axes", between(true, func(b *builder, x string) string {
			return b.Op("Slice", x, b.Ints(1), b.Ints(3), b.Feed(tensor.Vector[int64](2)))
		}), "Transpose Slice Transpose"},
		{"not a Gather that enlarges", between(true, func(b *builder, x string) string { return b.Op("Gather", x, b.Ints(0, 1, 0)) }), "Transpose Gather Transpose"},
		{"not a Reshape that mixes channels and rows", between(false, func(b *builder, x string) string {
			return b.Op("Reshape", x, b.Ints(2, 4, 12, 4))
		}), "Transpose Reshape Transpose"},
		{"not groups that cut a channel", between(false, func(b *builder, x string) string { return groupNorm(b, x, 3) }),
			"Transpose Reshape InstanceNormalization Shape Gather Reshape Transpose"},
		{"not any node that gives the shape from before a Reshape", func(b *builder) string {
			return b.With("ReduceL2", attrs{"keepdims": 0}, b.Op("Reshape", b.Input(6), b.Ints(6, 1)), b.Ints(1))
		}, "Reshape ReduceL2"},
		{"and one that is left comes before a Resize that enlarges", func(b *builder) string {
			return enlarge(b, b.Transpose(b.Input(2, 6, 4, 8), 0, 3, 1, 2))
		}, "Transpose Resize"},
	})
}

func TestTransposesSinkThroughRandomShapes(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 5))
			agree(t, func(b *builder) string {
				rank := 2 + r.IntN(3)
				perm, sizes, counts := r.Perm(rank), make([]any, rank), make([]int, rank)
				for axis := range sizes {
					counts[axis] = pick(r, 1, 2, 3, 4, 6)
					sizes[axis] = pick[any](r, counts[axis], counts[axis], graphtest.Free{Name: fmt.Sprint("n", axis), Size: counts[axis]})
				}
				x, axis := b.Transpose(b.Input(sizes...), perm...), r.IntN(2*rank)-rank
				switch seed % 8 {
				case 0:
					return b.With("Flatten", attrs{"axis": axis}, x)
				case 1:
					return b.Op("Unsqueeze", x, b.Ints(int64(axis)))
				case 2:
					return b.With(pick[graph.Op](r, "ReduceSum", "ReduceL2"), attrs{"keepdims": 0}, x, b.Ints(int64(axis)))
				case 3:
					return b.With("Gather", attrs{"axis": axis}, x, b.Const(tensor.Scalar[int64](-1)))
				case 4:
					return b.With("Shape", attrs{"start": 2 * axis, "end": r.IntN(6)}, x)
				}
				var target []int64
				for _, from := range perm {
					switch size := int64(counts[from]); {
					case r.IntN(3) == 0 && len(target) > 0:
						target[len(target)-1] *= size
					case r.IntN(2) == 0 && size%2 == 0:
						target = append(target, 2, size/2)
					default:
						target = append(target, size)
					}
				}
				target[r.IntN(len(target))] = -1
				return b.Op("Reshape", x, b.Ints(target...))
			})
		})
	}
}

func TestPadsGoIntoConvolutions(t *testing.T) {
	padded := func(a attrs, value float32, pads ...int64) func(b *builder) string {
		return func(b *builder) string {
			return b.With("Conv", a, b.Op("Pad", b.Input(1, 4, 6, 7), b.Ints(pads...), b.Number(value)), b.Weights(5, 4+int(pads[1]), 3, 3))
		}
	}
	const absorbed, kept = "Transpose cpu.Conv Transpose", "Pad Transpose cpu.Conv Transpose"
	lowers(t, []lowering{
		{"beside their own", padded(attrs{"pads": []int{1, 0, 0, 1}, "strides": []int{2, 2}}, 0, 0, 0, 1, 2, 0, 0, 0, 1), absorbed},
		{"that had none", padded(attrs{"auto_pad": "VALID"}, 0, 0, 0, 1, 1, 0, 0, 1, 1), absorbed},
		{"through a Transpose", func(b *builder) string {
			return b.Op("Conv", b.Transpose(b.Op("Pad", b.Input(1, 6, 7, 4), b.Ints(1, 2), "", b.Ints(-3)), 0, 3, 1, 2), b.Weights(5, 4, 3, 3))
		}, "cpu.Conv Transpose"},
		{"not of another value", padded(attrs{}, 1, 0, 0, 1, 1, 0, 0, 1, 1), kept},
		{"not of channels", padded(attrs{}, 0, 0, 1, 1, 1, 0, 0, 1, 1), kept},
		{"not if they crop", padded(attrs{}, 0, 0, 0, -1, 1, 0, 0, 1, 1), kept},
		{"not if wider than the window", padded(attrs{}, 0, 0, 0, 3, 1, 0, 0, 1, 1), kept},
		{"not where the padding follows from the size", padded(attrs{"auto_pad": "SAME_UPPER"}, 0, 0, 0, 1, 1, 0, 0, 1, 1), kept},
		{"not into a pool", func(b *builder) string {
			return b.With("MaxPool", attrs{"kernel_shape": []int{2, 2}}, b.Op("Pad", b.Input(1, 4, 6, 7), b.Ints(0, 0, 1, 1, 0, 0, 1, 1)))
		}, "Pad Transpose cpu.MaxPool Transpose"},
	})
}

func TestEpiloguesPassAReshape(t *testing.T) {
	product := func(b *builder) string {
		return b.Op("Reshape", b.Op("Gemm", b.Input(6, 5), b.Weights(5, 8), b.Weights(8)), b.Ints(2, 3, 8))
	}
	lowers(t, []lowering{
		{"an activation", func(b *builder) string { return b.Op("Gelu", product(b)) }, "cpu.MatMul Reshape"},
		{"a residual", func(b *builder) string { return b.Op("Add", b.Input(2, 3, 8), product(b)) }, "Reshape cpu.MatMul Reshape"},
		{"not an addend that is broadcast", func(b *builder) string { return b.Op("Add", product(b), b.Input(3, 8)) }, "cpu.MatMul Reshape Add"},
		{"not one that others read", func(b *builder) string {
			y := product(b)
			b.Output(y)
			return b.Op("Gelu", y)
		}, "cpu.MatMul Reshape Gelu"},
	})
}

func TestLargeCopiesAreSharedAmongThreads(t *testing.T) {
	for _, shape := range [][]int{{900, 2, 41}, {2, 2, 30_001}} {
		t.Run(fmt.Sprint(shape), func(t *testing.T) {
			b := graphtest.New(1)
			x := b.Feed(b.Random(shape...))
			parts := b.Node("Split", attrs{"axis": 1}, 2, x)
			swapped := b.With("Concat", attrs{"axis": 1}, parts[1], parts[0])
			reversed := b.Op("Slice", x, b.Ints(-1), b.Ints(-9), b.Ints(1), b.Ints(-1))
			b.Output(swapped, reversed, b.With("Gather", attrs{"axis": 1}, x, b.Ints(1, 0)))
			got := graphtest.On(cpu.New(3), 3).Runner(t, b.Graph(t)).Results(t, b.Feeds...)
			graphtest.RequireClose(t, []tensor.Tensor{got[2], got[2]}, got[:2], 0)
		})
	}
}

func TestZerosAreAddedToRows(t *testing.T) {
	for _, length := range []int{0, 3, 8, 28} {
		for _, pads := range [][]int64{{0, 0, 0, 4}, {0, 5, 0, 0}, {0, 1, 0, 2}, {1, 0, 0, 2}} {
			agree(t, func(b *builder) string { return b.Op("Pad", b.Input(700, length), b.Ints(pads...)) })
		}
	}
}

func TestSlicesOverRandomBounds(t *testing.T) {
	for seed := range uint64(100) {
		r := rand.New(rand.NewPCG(seed, 8))
		bounds := func(choices ...int64) []int64 {
			return []int64{pick(r, choices...), pick(r, choices...), pick(r, choices...)}
		}
		agree(t, func(b *builder) string {
			return b.Op("Slice", b.Input(4, 5, 30), b.Ints(bounds(0, 0, 1, -2)...), b.Ints(bounds(99, 99, 3, -1, -99)...), "", b.Ints(bounds(1, 1, 1, 2, -1)...))
		})
	}
}
