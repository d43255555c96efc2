package main

import (
	"fmt"
	"regexp"
	"strings"
)

// An operand is a word, or a group of operands.
type operand struct {
	word     string
	offset   int
	negated  bool
	group    string // "[" for an address, "{" for a vector, "(" for a call's list, "|" for two results
	elements []operand
}

func parseOperand(ts *tokens) operand {
	if t := ts.peek(); ts.accept("[", "{", "(") {
		closing := map[string]string{"[": "]", "{": "}", "(": ")"}[t.text]
		return operand{word: t.text + "…" + closing, group: t.text, elements: list(ts, closing, parseOperand)}
	}
	o := operand{negated: ts.accept("!"), word: ts.word()}
	if ts.accept("+") {
		o.offset = ts.integer()
	}
	if ts.accept("|") {
		return operand{word: o.word + "|…", group: "|", elements: []operand{o, parseOperand(ts)}}
	}
	return o
}

var specialRegister = regexp.MustCompile(`^%(n?(tid|ctaid)\.[xyz]|laneid|dynamic_smem_size)$`)

// read is the C for the value of o as an s. That of a variable is its address.
func (in *instruction) read(o operand, s scalar) string {
	value := in.readWord(o.word, s)
	if o.negated {
		return "!" + value
	}
	if o.offset != 0 {
		return fmt.Sprintf("(%s)(%s + %d)", s.c(), value, o.offset)
	}
	return value
}

func (in *instruction) readWord(word string, s scalar) string {
	switch what := in.lookup(word).(type) {
	case *register:
		return in.member(in.fitting(what, word, s), s, false)
	case *variable:
		if what.space == "global" {
			return fmt.Sprintf("(VARIABLE_BASE + %#x)", in.place(what))
		}
		return s.constant(uint64(in.place(what)))
	}
	if bits, ok := s.literal(word); ok {
		return s.constant(bits)
	}
	if word == "WARP_SZ" {
		return s.constant(32)
	}
	if !specialRegister.MatchString(word) {
		in.refuse("unknown operand %s of %s", word, in.opcode)
	}
	return fmt.Sprintf("(%s)special->%s", s.c(), strings.TrimPrefix(word, "%"))
}

// write sets o to a value of type s. A wider register gets it extended.
func (in *instruction) write(o operand, s scalar, value string) {
	if o.word == "_" {
		return
	}
	r, ok := in.lookup(o.word).(*register)
	if !ok {
		in.refuse("%s cannot write to %s", in.opcode, o.word)
	}
	if in.fitting(r, o.word, s).bits() > s.bits() {
		value, s = fmt.Sprintf("(%s)(%s)", s.c(), value), unsigned(r.bits())
	}
	in.emit("%s = %s;", in.member(r, s, !in.guarded), value)
}

func (in *instruction) fitting(r *register, name string, s scalar) *register {
	if r.bits() < s.bits() || (r.scalar == "pred") != (s == "pred") {
		in.refuse("%s takes %s, a .%s, as a .%s", in.opcode, name, r.scalar, s)
	}
	return r
}

// address is the C for the address in an operand such as [%rd1+8].
func (in *instruction) address(o operand) string {
	if o.group != "[" || len(o.elements) != 1 {
		in.refuse("%s needs an address, not %s", in.opcode, o.word)
	}
	if r, ok := in.lookup(o.elements[0].word).(*register); ok && r.bits() == 32 {
		return in.read(o.elements[0], "u32")
	}
	return in.read(o.elements[0], "u64")
}

// vector gives the n elements of o, which needs no braces if it has one.
func (in *instruction) vector(o operand, n int) []operand {
	elements := []operand{o}
	if o.group == "{" {
		elements = o.elements
	}
	if len(elements) != n {
		in.refuse("%s needs a vector of %d, not of %d", in.opcode, n, len(elements))
	}
	return elements
}

// results splits an operand such as %r1|%p1. The second is the sink if there is none.
func (o operand) results() (first, second operand) {
	if o.group == "|" {
		return o.elements[0], o.elements[1]
	}
	return o, operand{word: "_"}
}
