package main

import "fmt"

var controlForms = []form{
	{"bra(.uni)?", func(in *instruction) {
		in.takes(1)
		in.emit("goto %s;", identifier(in.operands[0].word))
	}},
	{"ret(.uni)?", func(in *instruction) {
		in.takes(0)
		in.emit("return;")
	}},
	{"trap", func(in *instruction) {
		in.takes(0)
		in.emit("machine.trap(%s);", in.site("generic", 0))
	}},
	{"call(.uni)?", call},

	{"bar(rier)?(.cta)?.sync(.aligned)?", func(in *instruction) {
		in.takes(1)
		in.emit("%s;", in.barrier(in.operands[0], "0"))
	}},
	{"bar(rier)?(.cta)?.red.popc(.aligned)?.u32", reducingBarrier("", "")},
	{"bar(rier)?(.cta)?.red.or(.aligned)?.pred", reducingBarrier("", " != 0")},
	{"bar(rier)?(.cta)?.red.and(.aligned)?.pred", reducingBarrier("!", " == 0")},
}

func (in *instruction) barrier(number operand, vote string) string {
	if number.word != "0" {
		in.refuse("unknown form of %s, with barrier %s", in.opcode, number.word)
	}
	return fmt.Sprintf("machine.barrier(%s, %s)", vote, in.site("generic", 0))
}

// reducingBarrier counts the threads whose predicate holds after the prefix, and applies the suffix to that.
func reducingBarrier(prefix, suffix string) func(*instruction) {
	return func(in *instruction) {
		in.takes(3)
		count := in.barrier(in.operands[1], prefix+in.read(in.operands[2], "pred"))
		in.write(in.operands[0], in.types[0], count+suffix)
	}
}

// call copies the arguments to the callee's parameters, and its results back. No function is active
// twice in a thread, so each parameter needs only one place.
func call(in *instruction) {
	in.takes(1, 2, 3)
	var results, arguments []operand
	rest := in.operands
	if rest[0].group == "(" && len(rest) > 1 {
		results, rest = rest[0].elements, rest[1:]
	}
	if len(rest) > 1 {
		arguments = rest[1].elements
	}
	callee := in.routines[rest[0].word]
	if callee == nil || callee.body == nil || callee.isEntry {
		in.refuse("unknown function %s", rest[0].word)
	}
	if len(arguments) != len(callee.parameters) || len(results) != len(callee.results) {
		in.refuse("the call does not fit the declaration of %s", callee.name)
	}
	if finished, begun := in.finished[callee]; !begun {
		in.define(callee)
	} else if !finished {
		in.refuse("%s is recursive", callee.name)
	}
	for i, o := range arguments {
		in.copyParameter(callee.parameters[i], in.parameter(o))
	}
	in.emit("%s(special);", identifier(callee.name))
	for i, o := range results {
		in.copyParameter(in.parameter(o), callee.results[i])
	}
}

func (in *instruction) parameter(o operand) *variable {
	v, ok := in.lookup(o.word).(*variable)
	if !ok || v.space != "param" {
		in.refuse("unknown form of call, with %s, which is not a .param", o.word)
	}
	return v
}

func (in *instruction) copyParameter(to, from *variable) {
	if to.size != from.size {
		in.refuse("%s has %d bytes, but %s has %d", from.name, from.size, to.name, to.size)
	}
	site := in.site("param", 1)
	in.emit("__builtin_memcpy(machine.store(%#x, %s), machine.load(%#x, %[2]s), %[4]d);",
		in.place(to), site, in.place(from), to.size)
}
