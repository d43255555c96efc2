package main

import "fmt"

var comparisonForms = []form{
	{"setp.(eq|ne)(.and|.or|.xor)?.<bits>", setPredicate},
	{"setp.(eq|ne|lt|le|gt|ge)(.and|.or|.xor)?.<int>", setPredicate},
	{"setp.(lo|ls|hi|hs)(.and|.or|.xor)?.u(16|32|64)", setPredicate},
	{"setp.((eq|ne|lt|le|gt|ge)u?|num|nan)(.and|.or|.xor)?<ftz>.<float>", setPredicate},
	{"selp.<word>", formula("$T $T $T pred", "$3 ? $1 : $2")},
	{"testp.finite.<float>", formula("pred $T", "__builtin_isfinite($1) != 0")},
	{"testp.infinite.<float>", formula("pred $T", "__builtin_isinf($1) != 0")},
	{"testp.number.<float>", formula("pred $T", "$1 == $1")},
	{"testp.notanumber.<float>", formula("pred $T", "$1 != $1")},
}

// Those that end in u hold where either side is a NaN, and the others do not.
var comparisons = map[string]string{
	"eq": "%s == %s", "ne": "%[1]s < %[2]s || %[1]s > %[2]s",
	"lt": "%s < %s", "le": "%s <= %s", "gt": "%s > %s", "ge": "%s >= %s",
	"lo": "%s < %s", "ls": "%s <= %s", "hi": "%s > %s", "hs": "%s >= %s",
	"equ": "!__builtin_islessgreater(%s, %s)", "neu": "%s != %s",
	"ltu": "!(%s >= %s)", "leu": "!(%s > %s)", "gtu": "!(%s <= %s)", "geu": "!(%s < %s)",
	"num": "!__builtin_isunordered(%s, %s)", "nan": "__builtin_isunordered(%s, %s)",
}

func setPredicate(in *instruction) {
	combination := ""
	if operator := map[string]string{"and": " & ", "or": " | ", "xor": " ^ "}[in.modifiers[2]]; operator != "" {
		in.takes(4)
		combination = operator + in.read(in.operands[3], "pred")
	} else {
		in.takes(3)
	}
	holds := "(" + fmt.Sprintf(comparisons[in.modifiers[1]], in.source(1, in.types[0]), in.source(2, in.types[0])) + ")"
	in.write(in.operands[0], "pred", holds+combination)
}
