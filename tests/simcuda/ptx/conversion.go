package main

import (
	"fmt"
	"strings"
)

var conversionForms = []form{
	{"mov.<bits>", move},
	{"mov.(<word>|pred)", unary("$1")},

	{"cvt.<anyint>.<anyint>", convert("$1")},
	{"cvt.sat.<anyint>.<anyint>", convert("clamp($1, $N, $I)")},
	{"cvt.<round><ftz><sat>.<float>.<anyint>", convert("($T)$1")},
	{"cvt<ftz><sat>.(f32.f32|f64.f32|f64.f64)|cvt.<round><ftz><sat>.f32.f64", convert("($T)$1")},
	{"cvt.<round>i<ftz><sat>.(f32.f32|f64.f64|<anyint>.(<float>|f16))", convertToWhole},

	{"cvt.<float>.f16", convert("from_f16($1)")},
	{"cvt.rn.f16.<float>", convert("f16_from_$S($1)")},
	{"cvt.rn.f16.<anyint>", convert("f16_from_f64($1)")},
	{"cvt.f32.bf16", convert("f32_of((u32)$1 << 16)")},
	{"cvt.rn.bf16.f32", convert("bf16_from_f32($1)")},
	{"cvt.rn.f16x2.f32", formula("$T $S $S", "(u32)f16_from_f32($1) << 16 | f16_from_f32($2)")},
	{"cvt.rn.bf16x2.f32", formula("$T $S $S", "(u32)bf16_from_f32($1) << 16 | bf16_from_f32($2)")},
	{"cvt.rna.tf32.f32", convert("tf32_from_f32($1)")},
}

func convert(expression string) func(*instruction) { return formula("$T $S", expression) }

func convertToWhole(in *instruction) {
	value, source := "$1", in.types[1]
	if source == "f16" {
		value = "from_f16($1)"
	}
	rounding := map[string]string{"rni": "rint", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}[in.modifiers[1]]
	value = fmt.Sprintf("__builtin_%s(%s)", rounding, value)
	if !in.types[0].isFloat() {
		value = fmt.Sprintf("to_integer(%s, %d, $N, $I)", value, source.bits())
	}
	convert(value)(in)
}

// move copies bits, or packs or unpacks a vector, whose first element is the lowest.
func move(in *instruction) {
	in.takes(2)
	to, from, whole := in.operands[0], in.operands[1], in.types[0]
	switch {
	case to.group == "{":
		part := in.part(to)
		for i, element := range to.elements {
			in.write(element, part, fmt.Sprintf("%s >> %d", in.read(from, whole), i*part.bits()))
		}
	case from.group == "{":
		part := in.part(from)
		var terms []string
		for i, element := range from.elements {
			terms = append(terms, fmt.Sprintf("(%s)%s << %d", whole.c(), in.read(element, part), i*part.bits()))
		}
		in.write(to, whole, strings.Join(terms, " | "))
	default:
		in.write(to, whole, in.read(from, whole))
	}
}

// part is the type of the elements of a vector that fills the instruction's type.
func (in *instruction) part(vector operand) scalar {
	n, bits := len(vector.elements), in.types[0].bits()
	if n != 2 && n != 4 || bits/n < 8 {
		in.refuse("unknown form of %s, with a vector of %d", in.opcode, n)
	}
	return unsigned(bits / n)
}
