package ops

import (
	"errors"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		arithmetic("Add", plus[float64], plus[int64], plus[uint64], graph.Dim.Add),
		arithmetic("Sub", minus[float64], minus[int64], minus[uint64], graph.Dim.Sub),
		arithmetic("Mul", times[float64], times[int64], times[uint64], graph.Dim.Mul),
		variadic("Max", greatest[float64], greatest[int64], greatest[uint64], greatestDim),
		variadic("Min", least[float64], least[int64], least[uint64], leastDim),
		variadic("Sum", plus[float64], plus[int64], plus[uint64], graph.Dim.Add),
		mean, div, mod, pow,
	)
}

func plus[W tensor.Wide](a, b W) W     { return a + b }
func minus[W tensor.Wide](a, b W) W    { return a - b }
func times[W tensor.Wide](a, b W) W    { return a * b }
func over[W tensor.Wide](a, b W) W     { return a / b }
func greatest[W tensor.Wide](a, b W) W { return max(a, b) }
func least[W tensor.Wide](a, b W) W    { return min(a, b) }

func greatestDim(a, b graph.Dim) graph.Dim {
	switch {
	case a.Sub(b).NonNegative():
		return a
	case b.Sub(a).NonNegative():
		return b
	case a.NonNegative() || b.NonNegative():
		return graph.UnknownSize()
	}
	return graph.UnknownInt()
}

func leastDim(a, b graph.Dim) graph.Dim {
	if n, known := a.Value(); known {
		return b.Min(n)
	}
	if n, known := b.Value(); known {
		return a.Min(n)
	}
	return a.Add(b).Sub(greatestDim(a, b))
}

// pair is the inputs of an operator that takes two of the same type.
var pair = []Input{{Name: "A"}, {Name: "B"}}

// arithmetic defines an operator of two numbers by what it does to each wide type, and to sizes.
func arithmetic(
	name graph.Op,
	float func(a, b float64) float64, signed func(a, b int64) int64, unsigned func(a, b uint64) uint64,
	dims func(a, b graph.Dim) graph.Dim,
) Op {
	return Op{
		Name: name, Since: 7, T: Numbers, Inputs: pair, Form: Elementwise,
		Build: func(n *Node) Operator {
			return Operator{
				Shape: broadcastAll,
				Run:   byWide(n.T, foldEach(float), foldEach(signed), foldEach(unsigned)),
				Elems: mapElems(func(x []graph.Dim) graph.Dim {
					result := x[0]
					for _, operand := range x[1:] {
						result = dims(result, operand)
					}
					return result
				}),
			}
		},
	}
}

func variadic(
	name graph.Op,
	float func(a, b float64) float64, signed func(a, b int64) int64, unsigned func(a, b uint64) uint64,
	dims func(a, b graph.Dim) graph.Dim,
) Op {
	op := arithmetic(name, float, signed, unsigned, dims)
	op.Since, op.Inputs = 1, []Input{{Name: "data", Variadic: true}}
	return op
}

var mean = Op{
	Name: "Mean", Since: 1, T: Floats, Inputs: []Input{{Name: "data", Variadic: true}}, Form: Elementwise,
	Build: func(*Node) Operator { return Operator{Shape: broadcastAll, Run: averageInputs} },
}

func averageInputs(c *kernel.Context) error {
	return mapChunks(c.Outputs[0], c.Inputs, func(out []float64, in [][]float64) error {
		for i, sum := range in[0] {
			for _, operand := range in[1:] {
				sum += operand[i]
			}
			out[i] = sum / float64(len(in))
		}
		return nil
	})
}

var div = Op{
	Name: "Div", Since: 7, T: Numbers, Inputs: pair, Form: Elementwise,
	Build: func(n *Node) Operator {
		return Operator{
			Shape: broadcastAll,
			Run:   byWide(n.T, foldEach(over[float64]), dividing(over[int64]), dividing(over[uint64])),
			Elems: mapElems(func(x []graph.Dim) graph.Dim {
				// Integer division truncates, which is to round down only what is not negative.
				if n, known := x[1].Value(); known && n > 0 && x[0].NonNegative() {
					return x[0].FloorDiv(n)
				}
				return graph.UnknownInt()
			}),
		}
	},
}

// dividing returns the kernel that applies f to integers, of which the second must not be 0.
func dividing[W int64 | uint64](f func(a, b W) W) Run {
	return func(c *kernel.Context) error {
		return mapChunks(c.Outputs[0], c.Inputs, func(out []W, in [][]W) error {
			if slices.Contains(in[1], 0) {
				return errors.New("integer division by zero")
			}
			for i := range out {
				out[i] = f(in[0][i], in[1][i])
			}
			return nil
		})
	}
}

var mod = Op{
	Name: "Mod", Since: 10, T: Numbers, Inputs: pair, Form: Elementwise,
	Build: func(n *Node) Operator {
		signed := modulo
		if n.Bool("fmod", false) {
			signed = remainder[int64]
		} else if Floats.Has(n.T) {
			n.Failf(`attribute "fmod" is 0, expected 1 for %v`, n.T)
		}
		return Operator{
			Shape: broadcastAll,
			Run:   byWide(n.T, foldEach(math.Mod), dividing(signed), dividing(remainder[uint64])),
		}
	},
}

// remainder has the sign of a.
func remainder[W int64 | uint64](a, b W) W { return a % b }

// modulo has the sign of b.
func modulo(a, b int64) int64 {
	rest := a % b
	if rest != 0 && (rest < 0) != (b < 0) {
		return rest + b
	}
	return rest
}

var pow = Op{
	Name: "Pow", Since: 7, T: Floats | Indices, Form: Elementwise,
	Inputs: []Input{{Name: "X"}, {Name: "Y", Types: Numbers}},
	Build: func(n *Node) Operator {
		run := foldEach(math.Pow)
		if Integers.Has(n.T) && Integers.Has(n.Inputs[1]) {
			run = foldEach(powInteger)
		}
		return Operator{Shape: broadcastAll, Run: run}
	},
}

// powInteger is exact where a float64 would not be. A negative exponent truncates towards zero.
func powInteger(base, exponent int64) int64 {
	if exponent < 0 && base != 1 && base != -1 {
		return 0
	}
	result := int64(1)
	for bits := uint64(exponent); bits != 0; bits >>= 1 {
		if bits&1 != 0 {
			result *= base
		}
		base *= base
	}
	return result
}
