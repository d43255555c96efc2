package main

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A form is a family of opcodes, and how to write them in C.
type form struct {
	// syntax is a regular expression for the whole opcode, in which dots are literal and the names of
	// `classes` stand for theirs. What no form matches is refused.
	syntax string
	write  func(*instruction)
}

var classes = strings.NewReplacer(
	".", `\.`,
	"<int>", `[su](16|32|64)`,
	"<anyint>", `[su](8|16|32|64)`,
	"<bits>", `b(16|32|64)`,
	"<float>", `f(32|64)`,
	"<word>", `([bsu](16|32|64)|f32|f64)`,
	"<stored>", `([bsu](8|16|32|64)|f32|f64)`,
	"<round>", `r[nzmp]`,
	"<ftz>", `(\.ftz)?`,
	"<sat>", `(\.sat)?`,
	"<scope>", `(cta|gpu|sys)`,
)

// A matcher finds the forms of opcodes.
type matcher struct {
	forms    []form
	patterns []*regexp.Regexp
	known    map[string]form
}

func newMatcher() *matcher {
	m := &matcher{known: map[string]form{}, forms: slices.Concat(integerForms, bitForms, floatForms,
		comparisonForms, conversionForms, memoryForms, controlForms, warpForms)}
	for _, f := range m.forms {
		m.patterns = append(m.patterns, regexp.MustCompile("^("+classes.Replace(f.syntax)+")$"))
	}
	return m
}

func (m *matcher) match(in *instruction) form {
	if _, ok := m.known[in.opcode]; !ok {
		i := slices.IndexFunc(m.patterns, func(p *regexp.Regexp) bool { return p.MatchString(in.opcode) })
		if i < 0 {
			in.refuse("unknown instruction %s", in.opcode)
		}
		m.known[in.opcode] = m.forms[i]
	}
	return m.known[in.opcode]
}

type instruction struct {
	*function
	line
	opcode    string
	guarded   bool     // by a predicate
	modifiers []string // the opcode's parts
	types     []scalar // those that are types
	operands  []operand
}

func (f *function) instruction(ts *tokens) {
	in := &instruction{function: f, line: ts.peek().line}
	if ts.accept("@") {
		in.opcode, in.guarded = "@", true
		f.emit("if (%s) {", in.read(parseOperand(ts), "pred"))
		defer f.emit("}")
	}
	in.opcode = ts.next().text
	in.operands = list(ts, ";", parseOperand)
	in.modifiers = strings.Split(in.opcode, ".")
	for _, m := range in.modifiers {
		if scalar(m).bits() != 0 {
			in.types = append(in.types, scalar(m))
		}
	}
	f.match(in).write(in)
}

func (in *instruction) has(modifier string) bool { return slices.Contains(in.modifiers, modifier) }

// which gives the modifier that in has among those given, or "".
func (in *instruction) which(modifiers ...string) string {
	if i := slices.IndexFunc(modifiers, in.has); i >= 0 {
		return modifiers[i]
	}
	return ""
}

// takes refuses a number of operands other than those given.
func (in *instruction) takes(counts ...int) {
	if !slices.Contains(counts, len(in.operands)) {
		in.refuse("unknown form of %s, with %d operands", in.opcode, len(in.operands))
	}
}

// site is the C for the instruction's place, and the space and size of its access.
func (in *instruction) site(space string, bytes int) string {
	return fmt.Sprintf("SITE(%d, space_%s, %d)", in.line, space, bytes)
}
