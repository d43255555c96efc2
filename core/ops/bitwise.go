package ops

import "github.com/plait-runtime/plait/core/graph"

// These widen every integer to uint64. The bits that a signed one gains go again when it is stored.
func init() {
	register(
		bitwise("BitwiseAnd", func(a, b uint64) uint64 { return a & b }),
		bitwise("BitwiseOr", func(a, b uint64) uint64 { return a | b }),
		bitwise("BitwiseXor", func(a, b uint64) uint64 { return a ^ b }),
		bitwiseNot, bitShift,
	)
}

func bitwise(name graph.Op, f func(a, b uint64) uint64) Op {
	return Op{
		Name: name, Since: 18, T: Integers, Inputs: pair, Form: Elementwise,
		Build: func(*Node) Operator { return Operator{Shape: broadcastAll, Run: foldEach(f)} },
	}
}

var bitwiseNot = Op{
	Name: "BitwiseNot", Since: 18, T: Integers, Inputs: []Input{{Name: "X"}}, Form: Elementwise,
	Build: func(*Node) Operator {
		return Operator{Shape: sameShape, Run: mapEach(func(x uint64) uint64 { return ^x })}
	},
}

// bitShift gives 0 for a shift by the width of the type, or by more.
var bitShift = Op{
	Name: "BitShift", Since: 11, T: Unsigned, Inputs: []Input{{Name: "X"}, {Name: "Y"}}, Form: Elementwise,
	Build: func(n *Node) Operator {
		n.Require("direction")
		shift := func(x, by uint64) uint64 { return x << by }
		if n.Choice("direction", "LEFT", "RIGHT") == "RIGHT" {
			shift = func(x, by uint64) uint64 { return x >> by }
		}
		return Operator{Shape: broadcastAll, Run: foldEach(shift)}
	},
}
