package main

var integerForms = []form{
	{"add.<int>", binary("$1 + $2")},
	{"sub.<int>", binary("$1 - $2")},
	{"mul.lo.<int>", binary("$1 * $2")},
	{"mul.hi.<int>", binary("($W)$1 * $2 >> $N")},
	{"mul.wide.[su](16|32)", formula("$W $T $T", "($W)$1 * $2")},
	{"mad.lo.<int>", ternary("$1 * $2 + $3")},
	{"mad.hi.<int>", ternary("(($W)$1 * $2 >> $N) + $3")},
	{"mad.wide.[su](16|32)", formula("$W $T $T $W", "($W)$1 * $2 + $3")},
	// A GPU's division never faults, where the host's does: by zero, and of the least number by -1.
	{"div.<int>", binary("$2 == 0 ? -1 : $I && $2 == -1 ? -$1 : $1 / $2")},
	{"rem.<int>", binary("$2 == 0 ? -1 : $I && $2 == -1 ? 0 : $1 % $2")},
	{"neg.s(16|32|64)", unary("-$1")},
	{"abs.s(16|32|64)", unary("$1 < 0 ? -$1 : $1")},
	{"min.<int>", binary("$1 < $2 ? $1 : $2")},
	{"max.<int>", binary("$1 > $2 ? $1 : $2")},

	{"addc?(.cc)?.[su](32|64)", carrying("$U $U $U", "(u128)$1 + $2 +")},
	{"subc?(.cc)?.[su](32|64)", carrying("$U $U $U", "(u128)$1 - $2 -")},
	{"madc?.lo(.cc)?.[su](32|64)", carrying("$U $U $U $U", "(u128)($1 * $2) + $3 +")},
	{"madc?.hi(.cc)?.u(32|64)", carrying("$U $U $U $U", "((u128)$1 * $2 >> $N) + $3 +")},
}

// carrying writes a step of long arithmetic. The sum ends with the operator that takes the carry.
func carrying(signature, sum string) func(*instruction) {
	return func(in *instruction) {
		value := sum + " 0"
		if in.which("addc", "subc", "madc") != "" {
			value = sum + " carry"
		}
		if in.has("cc") {
			value = "(wide = " + value + ", carry = wide >> $N & 1, wide)"
		}
		formula(signature, value)(in)
	}
}

var bitForms = []form{
	{"and.(<bits>|pred)", binary("$1 & $2")},
	{"or.(<bits>|pred)", binary("$1 | $2")},
	{"xor.(<bits>|pred)", binary("$1 ^ $2")},
	{"not.<bits>", unary("~$1")},
	{"not.pred|cnot.<bits>", unary("!$1")},
	{"lop3.b32", formula("$T $T $T $T $T", "truth_table($1, $2, $3, $4)")},
	{"shl.<bits>", formula("$T $T u32", "$2 < $N ? $1 << $2 : 0")},
	{"shr.[bu](16|32|64)", formula("$T $T u32", "$2 < $N ? $1 >> $2 : 0")},
	{"shr.s(16|32|64)", formula("$T $T u32", "$1 >> ($2 < $N ? $2 : $N - 1)")},
	{"shf.l.wrap.b32", ternary("((u64)$2 << 32 | $1) << ($3 & 31) >> 32")},
	{"shf.r.wrap.b32", ternary("((u64)$2 << 32 | $1) >> ($3 & 31)")},
	{"shf.l.clamp.b32", ternary("((u64)$2 << 32 | $1) << ($3 < 32 ? $3 : 32) >> 32")},
	{"shf.r.clamp.b32", ternary("((u64)$2 << 32 | $1) >> ($3 < 32 ? $3 : 32)")},
	{"popc.b(32|64)", formula("u32 $T", "__builtin_popcountll($1)")},
	{"clz.b(32|64)", formula("u32 $T", "$N - bit_length($1)")},
	{"bfind.u(32|64)", formula("u32 $T", "bit_length($1) - 1")},
	{"bfind.shiftamt.u(32|64)", formula("u32 $T", "$1 ? $N - bit_length($1) : -1")},
	{"brev.b(32|64)", unary("reverse_bits($1, $N)")},
	{"bfe.[su](32|64)", formula("$T $T u32 u32", "extract_field($1, $2, $3, $I)")},
	{"bfi.b(32|64)", formula("$T $T $T u32 u32", "insert_field($1, $2, $3, $4)")},
	{"prmt.b32", ternary("permute_bytes($1, $2, $3)")},
}

// The approximate instructions give the host's results, which lie within the errors that PTX allows.
var floatForms = []form{
	{"add(.<round>)?<ftz><sat>.<float>", binary("$1 + $2")},
	{"sub(.<round>)?<ftz><sat>.<float>", binary("$1 - $2")},
	{"mul(.<round>)?<ftz><sat>.<float>", binary("$1 * $2")},
	{"(fma|mad).<round><ftz><sat>.<float>", ternary("fma_$T($1, $2, $3)")},
	{"div.(<round>|full)<ftz>.<float>", binary("$1 / $2")},
	{"div.approx<ftz>.f32", binary("abs_f32($2) > 0x1p126f ? $1 * copysign_f32(0, $2) : $1 / $2")},
	{"rcp.<round><ftz>.<float>|rcp.approx<ftz>.f32", unary("1 / $1")},
	{"rcp.approx.ftz.f64", unary("upper_word(1 / upper_word($1))")},
	{"sqrt.<round><ftz>.<float>|sqrt.approx<ftz>.f32", unary("sqrt_$T($1)")},
	{"rsqrt.approx(<ftz>.f32|.f64)", unary("1 / sqrt_f64($1)")},
	{"rsqrt.approx.ftz.f64", unary("upper_word(1 / sqrt_f64(upper_word($1)))")},
	{"ex2.approx<ftz>.f32", unary("__builtin_exp2f($1)")},
	{"lg2.approx<ftz>.f32", unary("__builtin_log2f($1)")},
	{"sin.approx<ftz>.f32", unary("__builtin_sinf($1)")},
	{"cos.approx<ftz>.f32", unary("__builtin_cosf($1)")},
	{"tanh.approx.f32", unary("__builtin_tanhf($1)")},
	{"neg<ftz>.<float>", unary("-$1")},
	{"abs<ftz>.<float>", unary("abs_$T($1)")},
	{"copysign.<float>", binary("copysign_$T($2, $1)")},
	{"min<ftz>.<float>", binary("minimum($1, $2)")},
	{"max<ftz>.<float>", binary("maximum($1, $2)")},
	{"min<ftz>.NaN.f32", binary("__builtin_isunordered($1, $2) ? f32_of(0x7fffffff) : minimum($1, $2)")},
	{"max<ftz>.NaN.f32", binary("__builtin_isunordered($1, $2) ? f32_of(0x7fffffff) : maximum($1, $2)")},
}
