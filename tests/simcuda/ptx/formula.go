package main

import (
	"fmt"
	"strconv"
	"strings"
)

// formula writes an instruction that sets its first operand to a C expression of the others, which
// are $1, $2 and so on. The signature lists the types of all operands. There and in the expression,
// $T and $S are the opcode's first and last types; $U is $T unsigned, $W is $T doubled, $N counts its
// bits, and $I tells whether it is signed. The modifiers .ftz, .sat of floats, .rz, .rm and .rp are
// applied around the expression.
func formula(signature, expression string) func(*instruction) {
	return func(in *instruction) {
		types := strings.Fields(in.expand(signature))
		in.takes(len(types))
		fence := "%s"
		if direction := in.which("rz", "rm", "rp"); direction != "" {
			fence = "opaque(%s)"
			in.emit("set_rounding(round_%s);", direction)
			defer in.emit("set_rounding(round_rn);")
		}
		var sources []string
		for i := 1; i < len(types); i++ {
			sources = append(sources, "$"+strconv.Itoa(i), fmt.Sprintf(fence, in.source(i, scalar(types[i]))))
		}
		value, result := strings.NewReplacer(sources...).Replace(in.expand(expression)), scalar(types[0])
		if in.has("ftz") && result == "f32" {
			value = "flush(" + value + ")"
		}
		if in.has("sat") && result.isFloat() {
			value = "saturate(" + value + ")"
		}
		in.write(in.operands[0], result, fmt.Sprintf(fence, value))
	}
}

// source reads operand i, flushed to zero if the instruction asks for that.
func (in *instruction) source(i int, s scalar) string {
	if in.has("ftz") && s == "f32" {
		return "flush(" + in.read(in.operands[i], s) + ")"
	}
	return in.read(in.operands[i], s)
}

func (in *instruction) expand(text string) string {
	t, signed := in.types[0], "0"
	if t.isSigned() {
		signed = "1"
	}
	for _, pair := range [][2]string{
		{"$T", string(t)}, {"$S", string(in.types[len(in.types)-1])}, {"$U", string(unsigned(t.bits()))},
		{"$W", string(t.doubled())}, {"$N", strconv.Itoa(t.bits())}, {"$I", signed},
	} {
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func unary(expression string) func(*instruction)   { return formula("$T $T", expression) }
func binary(expression string) func(*instruction)  { return formula("$T $T $T", expression) }
func ternary(expression string) func(*instruction) { return formula("$T $T $T $T", expression) }
