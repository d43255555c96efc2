package main

import "fmt"

// Blocks run one after another and every store is seen at once, so orderings and cache hints change nothing.
var memoryForms = []form{
	{"ldu?(.weak|.volatile|.(relaxed|acquire).<scope>)?(.global|.shared|.local|.const|.param)?" +
		"(.ca|.cg|.cs|.lu|.cv)?(.nc)?(.L2::(64|128|256)B)?(.v2|.v4)?.<stored>", load},
	{"st(.weak|.volatile|.(relaxed|release).<scope>)?(.global|.shared|.local|.param)?" +
		"(.wb|.cg|.cs|.wt)?(.v2|.v4)?.<stored>", store},
	{"membar.(cta|gl|sys)|fence(.sc|.acq_rel)?.<scope>", func(in *instruction) { in.takes(0) }},

	{"cvta(.to)?.global.u64", unary("$1")},
	{"cvta.(shared|local|const|param).u64", unary("$1 + VARIABLE_BASE")},
	{"cvta.to.(shared|local|const|param).u64", unary("$1 - VARIABLE_BASE")},

	{atomicPrefix + "add.[su](32|64)", atomic("%[1]s + %[2]s")},
	{atomicPrefix + "min.[su](32|64)", atomic("%[1]s < %[2]s ? %[1]s : %[2]s")},
	{atomicPrefix + "max.[su](32|64)", atomic("%[1]s > %[2]s ? %[1]s : %[2]s")},
	{atomicPrefix + "inc.u32", atomic("%[1]s >= %[2]s ? 0 : %[1]s + 1")},
	{atomicPrefix + "dec.u32", atomic("%[1]s == 0 || %[1]s > %[2]s ? %[2]s : %[1]s - 1")},
	{atomicPrefix + "and.b(32|64)", atomic("%[1]s & %[2]s")},
	{atomicPrefix + "or.b(32|64)", atomic("%[1]s | %[2]s")},
	{atomicPrefix + "xor.b(32|64)", atomic("%[1]s ^ %[2]s")},
	{atomicPrefix + "exch.b(32|64)", atomic("%[2]s")},
	{atomicPrefix + "cas.b(32|64)", atomic("%[1]s == %[2]s ? %[3]s : %[1]s")},

	{"cp.async.c[ag].shared.global(.L2::(64|128|256)B)?", copyAsync},
	{"cp.async.commit_group", func(in *instruction) {
		in.takes(0)
		in.emit("machine.commit_group();")
	}},
	{"cp.async.wait_group", func(in *instruction) {
		in.takes(1)
		in.emit("machine.wait_group(%s);", in.read(in.operands[0], "u32"))
	}},
	{"cp.async.wait_all", func(in *instruction) {
		in.takes(0)
		in.emit("machine.commit_group(); machine.wait_group(0);")
	}},
}

const atomicPrefix = "(atom|red)(.relaxed|.acquire|.release|.acq_rel)?(.<scope>)?(.global|.shared)?(.<scope>)?."

func (in *instruction) space() string {
	if space := in.which("shared", "global", "local", "const", "param"); space != "" {
		return space
	}
	return "generic"
}

// access has the machine check an access of the instruction's type, and point `at` to it.
// It returns the C for each element.
func (in *instruction) access(service string, address operand) []string {
	s, space := in.types[0], in.space()
	elements := make([]string, map[string]int{"": 1, "v2": 2, "v4": 4}[in.which("v2", "v4")])
	bytes := len(elements) * s.bytes()
	if bytes > 16 {
		in.refuse("unknown instruction %s", in.opcode)
	}
	if service != "load" && (space == "shared" || space == "generic") {
		in.smallestStore = min(in.smallestStore, bytes)
	}
	in.emit("at = machine.%s(%s, %s);", service, in.address(address), in.site(space, bytes))
	for i := range elements {
		elements[i] = fmt.Sprintf("((%s *)at)[%d]", s.c(), i)
	}
	return elements
}

func load(in *instruction) {
	in.takes(2)
	elements := in.access("load", in.operands[1])
	for i, o := range in.vector(in.operands[0], len(elements)) {
		in.write(o, in.types[0], elements[i])
	}
}

func store(in *instruction) {
	in.takes(2)
	elements := in.access("store", in.operands[0])
	for i, o := range in.vector(in.operands[1], len(elements)) {
		in.emit("%s = %s;", elements[i], in.read(o, in.types[0]))
	}
}

// atomic writes an atom or a red. The update is a format of the old value and the operands.
func atomic(update string) func(*instruction) {
	return func(in *instruction) {
		if in.has("red") {
			in.operands = append([]operand{{word: "_"}}, in.operands...)
		}
		if in.has("cas") {
			in.takes(4)
		} else {
			in.takes(3)
		}
		s := in.types[0]
		old := "old." + s.c()
		values := []any{old}
		for _, o := range in.operands[2:] {
			values = append(values, in.read(o, s))
		}
		target := in.access("atomic", in.operands[1])[0]
		in.emit("%s = %s; %[2]s = %s;", old, target, fmt.Sprintf(update, values...))
		in.write(in.operands[0], s, old)
	}
}

func copyAsync(in *instruction) {
	in.takes(3, 4)
	bytes, _ := scalar("u32").literal(in.operands[2].word)
	if bytes != 16 && (in.has("cg") || bytes != 4 && bytes != 8) {
		in.refuse("%s cannot copy %s bytes", in.opcode, in.operands[2].word)
	}
	in.smallestStore = min(in.smallestStore, int(bytes))
	// The last operand is the size of the source, or a predicate that says to ignore the source.
	var sourceBytes string
	last := in.operands[len(in.operands)-1]
	if r, ok := in.lookup(last.word).(*register); ok && r.scalar == "pred" {
		sourceBytes = fmt.Sprintf("%s ? 0 : %d", in.read(last, "pred"), bytes)
	} else {
		sourceBytes = in.read(last, "u32")
	}
	in.emit("machine.copy_async(%s, %s, %s, %s);",
		in.address(in.operands[0]), in.address(in.operands[1]), sourceBytes, in.site("shared", int(bytes)))
}
