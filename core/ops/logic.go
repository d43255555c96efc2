package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		ordering("Less", 7, isLess[float64], isLess[int64], isLess[uint64]),
		ordering("LessOrEqual", 12, isAtMost[float64], isAtMost[int64], isAtMost[uint64]),
		ordering("Greater", 7, isGreater[float64], isGreater[int64], isGreater[uint64]),
		ordering("GreaterOrEqual", 12, isAtLeast[float64], isAtLeast[int64], isAtLeast[uint64]),
		connective("And", least[int64]),
		connective("Or", greatest[int64]),
		connective("Xor", func(a, b int64) int64 { return a ^ b }),
		unary("Not", 1, Bools, func(*Node) Run { return mapEach(func(x int64) int64 { return 1 - x }) }),
		equal, isNaN, isInf, where,
	)
}

func truth[W tensor.Wide](holds bool) W {
	if holds {
		return 1
	}
	return 0
}

func isEqual[W tensor.Wide](a, b W) W   { return truth[W](a == b) }
func isLess[W tensor.Wide](a, b W) W    { return truth[W](a < b) }
func isAtMost[W tensor.Wide](a, b W) W  { return truth[W](a <= b) }
func isGreater[W tensor.Wide](a, b W) W { return truth[W](a > b) }
func isAtLeast[W tensor.Wide](a, b W) W { return truth[W](a >= b) }

// ordering defines a comparison of two numbers by what it does to each wide type.
func ordering(
	name graph.Op, since int,
	float func(a, b float64) float64, signed func(a, b int64) int64, unsigned func(a, b uint64) uint64,
) Op {
	return Op{
		Name: name, Since: since, T: Numbers, Inputs: pair, Form: Elementwise,
		Build: func(n *Node) Operator {
			return Operator{
				Types: []tensor.Type{tensor.Bool},
				Shape: broadcastAll,
				Run:   byWide(n.T, foldEach(float), foldEach(signed), foldEach(unsigned)),
			}
		},
	}
}

// connective defines an operator of two bools by what it does to 0 and 1.
func connective(name graph.Op, f func(a, b int64) int64) Op {
	return Op{
		Name: name, Since: 7, T: Bools, Inputs: pair, Form: Elementwise,
		Build: func(*Node) Operator { return Operator{Shape: broadcastAll, Run: foldEach(f)} },
	}
}

var equal = Op{
	Name: "Equal", Since: 7, T: Any | Strings, Inputs: pair, Form: Elementwise,
	Build: func(n *Node) Operator {
		return Operator{
			Types: []tensor.Type{tensor.Bool},
			Shape: broadcastAll,
			Run:   byWide(n.T, foldEach(isEqual[float64]), foldEach(isEqual[int64]), foldEach(isEqual[uint64])),
			Elems: mapElems(func(x []graph.Dim) graph.Dim {
				switch a, b := x[0], x[1]; {
				case a.Equal(b):
					return graph.Fixed(1)
				case a.Differs(b) || exceeds(a, b) || exceeds(b, a):
					return graph.Fixed(0)
				}
				return graph.UnknownInt()
			}),
		}
	},
}

// exceeds reports whether a is sure to be more than b.
func exceeds(a, b graph.Dim) bool { return a.Sub(b).Sub(graph.Fixed(1)).NonNegative() }

var isNaN = Op{
	Name: "IsNaN", Since: 9, T: Floats, Inputs: []Input{{Name: "X"}}, Form: Elementwise,
	Build: func(*Node) Operator {
		return Operator{
			Types: []tensor.Type{tensor.Bool},
			Shape: sameShape,
			Run:   mapEach(func(x float64) float64 { return truth[float64](math.IsNaN(x)) }),
		}
	},
}

var isInf = Op{
	Name: "IsInf", Since: 10, T: Floats, Inputs: []Input{{Name: "X"}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		negative, positive := n.Bool("detect_negative", true), n.Bool("detect_positive", true)
		return Operator{
			Types: []tensor.Type{tensor.Bool},
			Shape: sameShape,
			Run: mapEach(func(x float64) float64 {
				return truth[float64](negative && math.IsInf(x, -1) || positive && math.IsInf(x, 1))
			}),
		}
	},
}

var where = Op{
	Name: "Where", Since: 9, T: Any | Strings, Form: Elementwise,
	Inputs: []Input{{Name: "condition", Types: Bools}, {Name: "X"}, {Name: "Y"}},
	Build: func(n *Node) Operator {
		return Operator{
			Shape: broadcastAll,
			Run:   bySize(n.T, chooseEach[uint8], chooseEach[uint16], chooseEach[uint32], chooseEach[uint64]),
			Elems: mapElems(func(x []graph.Dim) graph.Dim {
				switch condition, yes, no := x[0], x[1], x[2]; {
				case condition.Is(1) || yes.Equal(no):
					return yes
				case condition.Is(0):
					return no
				}
				return graph.UnknownInt()
			}),
		}
	},
}

func chooseEach[E bitPattern](c *kernel.Context) error {
	in, output := c.Inputs, c.Outputs[0]
	condition, yes, no := in[0].Data, tensor.Elements[E](in[1]), tensor.Elements[E](in[2])
	walk := walkOver(output, in)
	if walk == nil {
		ChooseRow(tensor.Elements[E](output), condition, yes, no, flatStep(in[0]), flatStep(in[1]), flatStep(in[2]))
		return nil
	}
	for row := range walk.Rows() {
		ChooseRow(tensor.Elements[E](output)[row*walk.Length():][:walk.Length()],
			condition[walk.Offset(0, row):], yes[walk.Offset(1, row):], no[walk.Offset(2, row):],
			walk.Step(0), walk.Step(1), walk.Step(2))
	}
	return nil
}

// ChooseRow masks and does not branch, since a condition follows no pattern.
func ChooseRow[E bitPattern](out []E, condition []byte, yes, no []E, conditionStep, yesStep, noStep int) {
	for i := range out {
		mask := E(-int(condition[i*conditionStep]) >> 8)
		out[i] = yes[i*yesStep]&mask | no[i*noStep]&^mask
	}
}
