package main

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// A value is what the last of some instructions leaves in its first operand: p, h, r or d.
type value struct {
	code string
	want uint64
}

func checkValues(t *testing.T, declarations string, values []value) {
	t.Helper()
	var body []string
	for i, v := range values {
		last := v.code[strings.LastIndex(v.code, ";")+1:]
		widen := map[string]string{"p,": "selp.u64 d, 1, 0, p", "h,": "cvt.u64.u16 d, h", "r,": "cvt.u64.u32 d, r", "d,": "mov.b64 d, d"}
		body = append(body, v.code, widen[strings.Fields(last)[1]], fmt.Sprintf("st.global.u64 [data+%d], d", 8*i))
	}
	// The first launch ends with so many accesses that the second is optimized.
	body = append(body, fmt.Sprintf("ld.global.u32 r1, [data+%d]", 8*len(values)),
		"again: ld.param.u32 r, [args]; sub.u32 r1, r1, 1; setp.gt.s32 p, r1, 0; @p bra again")
	k := kernel{declarations: declarations, body: strings.Join(body, ";\n"), dynamicShared: 16}
	for _, accesses := range []uint32{1 << 25, 0} {
		words := k.run(t, append(make([]uint32, 2*len(values)), accesses))
		for i, v := range values {
			got := uint64(words[2*i+1])<<32 | uint64(words[2*i])
			assert.Equal(t, fmt.Sprintf("%#x", v.want), fmt.Sprintf("%#x", got), v.code)
		}
	}
}

func TestIntegersWrapAndNeverFault(t *testing.T) {
	checkValues(t, "", []value{
		{"add.s32 r, 2147483647, 1", 0x80000000},
		{"sub.u16 h, 1, 2", 0xffff},
		{"mul.lo.s64 d, -3, 5", 0xfffffffffffffff1},
		{"mul.hi.s32 r, -2, 3", 0xffffffff},
		{"mul.hi.u32 r, -2, 3", 2},
		{"mul.hi.u64 d, -1, -1", 0xfffffffffffffffe},
		{"mul.wide.s32 d, -65536, 65536", 0xffffffff00000000},
		{"mul.wide.u16 r, 65535, 65535", 0xfffe0001},
		{"mad.lo.s32 r, 6, 7, -2", 40},
		{"mad.hi.u32 r, 0x80000000, 6, 4", 7},
		{"mad.wide.u32 d, -1, 2, 3", 0x200000001},
		{"div.s32 r, -7, 2", 0xfffffffd},
		{"rem.s32 r, -7, 2", 0xffffffff},
		{"div.u32 r, 7, -1", 0},
		{"mov.b32 r, 0; div.u32 r, 7, r", 0xffffffff},
		{"mov.b64 d, -1; div.s64 d, 0x8000000000000000, d", 0x8000000000000000},
		{"mov.b32 r, -1; rem.s32 r, 0x80000000, r", 0},
		{"abs.s16 h, -5", 5},
		{"neg.s32 r, 5", 0xfffffffb},
		{"min.s32 r, -1, 1", 0xffffffff},
		{"max.u32 r, -1, 1", 0xffffffff},
		{"add.cc.u32 r, -1, 1; addc.u32 r, 2, 3", 6},
		{"sub.cc.u64 d, 0, 1; subc.u64 d, 5, 1", 3},
		{"mad.lo.cc.u32 r, -1, -1, -1; madc.hi.u32 r, -1, -1, 0", 0xffffffff},
	})
}

func TestBitsFollowPTXBeyondTheWidth(t *testing.T) {
	checkValues(t, "", []value{
		{"shl.b32 r, 1, 32", 0},
		{"shl.b64 d, 1, 40", 1 << 40},
		{"shr.u32 r, -1, 33", 0},
		{"shr.s32 r, -8, 40", 0xffffffff},
		{"shr.s16 h, -8, 1", 0xfffc},
		{"shf.l.wrap.b32 r, 0x12345678, 0x9abcdef0, 36", 0xabcdef01},
		{"shf.r.clamp.b32 r, 0x12345678, 0x9abcdef0, 36", 0x9abcdef0},
		{"not.b16 h, 1", 0xfffe},
		{"lop3.b32 r, 0xf0, 0xcc, 0xaa, 0x6a", 0x6a},
		{"popc.b64 r, -1", 64},
		{"clz.b32 r, 0", 32},
		{"clz.b64 r, 5", 61},
		{"bfind.u32 r, 0", 0xffffffff},
		{"bfind.shiftamt.u32 r, 5", 29},
		{"brev.b32 r, 6", 0x60000000},
		{"bfe.u32 r, 0xabcd, 4, 8", 0xbc},
		{"bfe.s32 r, 0xabcd, 4, 8", 0xffffffbc},
		{"bfe.s32 r, 0x80000000, 28, 8", 0xfffffff8},
		{"bfi.b64 d, 0x1ff, 1, 32, 8", 0xff00000001},
		{"prmt.b32 r, 0x33221100, 0x77669544, 0x7d20", 0x77ff2200},
		{"mov.b16 h0, 1; mov.b16 h1, 2; mov.b32 r, {h0, h1}", 0x20001},
		{"mov.b64 d, 0x500000007; mov.b64 {_, r1}, d; mov.b32 r, r1", 5},
	})
}

func TestFloatsRoundAsAsked(t *testing.T) {
	checkValues(t, "", []value{
		{"add.f32 r, 0f3F800000, 0f33C00000", 0x3f800001},
		{"add.rz.f32 r, 0f3F800000, 0f33C00000", 0x3f800000},
		{"sub.rm.f32 r, 0f3F800000, 0f00800000", 0x3f7fffff},
		{"fma.rp.f32 r, 0f3F800001, 0f3F800001, 0f00000000", 0x3f800003},
		{"fma.rn.f32 r, 0f3F800001, 0f3F800001, 0fBF800002", 0x28800000},
		{"div.rn.f32 r, 1.0, 3.0", 0x3eaaaaab},
		{"div.rz.f32 r, 1.0, 3.0", 0x3eaaaaaa},
		{"div.rn.f64 d, 1.0, 3.0", 0x3fd5555555555555},
		{"div.approx.f32 r, 0f7F000000, 0f7F000000", 0},
		{"mul.f32 r, 0f00800000, 0.5", 0x00400000},
		{"mul.ftz.f32 r, 0f80800000, 0.5", 0x80000000},
		{"mul.ftz.f32 r, 0f00400000, 4.0", 0},
		{"add.sat.f32 r, 0.75, 0.75", 0x3f800000},
		{"sqrt.rn.f32 r, 2.0", 0x3fb504f3},
		{"rsqrt.approx.f32 r, 4.0", 0x3f000000},
		{"rcp.approx.ftz.f64 d, 3.0", 0x3fd5555500000000},
		{"ex2.approx.ftz.f32 r, -130.0", 0},
		{"lg2.approx.f32 r, 8.0", 0x40400000},
		{"neg.f32 r, 0.0", 0x80000000},
		{"copysign.f32 r, -1.0, 2.0", 0xc0000000},
		{"max.f32 r, 0f7FC00000, 2.0", 0x40000000},
		{"min.f32 r, 2.0, 0f7FC00000", 0x40000000},
		{"min.f32 r, 0.0, 0f80000000", 0x80000000},
		{"max.NaN.f32 r, 2.0, 0f7FC00000", 0x7fffffff},
	})
}

func TestComparisonsKnowSignsAndNaN(t *testing.T) {
	checkValues(t, "", []value{
		{"setp.lt.s32 p, -1, 0", 1},
		{"setp.lt.u32 p, -1, 0", 0},
		{"setp.hs.u64 p, -1, 0", 1},
		{"setp.ne.f32 p, 0f7FC00000, 1.0", 0},
		{"setp.neu.f32 p, 0f7FC00000, 1.0", 1},
		{"setp.equ.f32 p, 0f7FC00000, 1.0", 1},
		{"setp.geu.f64 p, 1.0, 2.0", 0},
		{"setp.ltu.f32 p, 0f7FC00000, 1.0", 1},
		{"setp.nan.f32 p, 1.0, 0f7FC00000", 1},
		{"mov.pred q, -1; setp.eq.and.b32 p, 1, 1, !q", 0},
		{"mov.pred q, -1; not.pred p, q", 0},
		{"mov.pred q, 0; mov.b32 r, 1; @q mov.b32 r, 2; @!q add.u32 r, r, 2; selp.b32 r, 9, r, q", 3},
		{"testp.finite.f32 p, 0fFF800000", 0},
	})
}

func TestConversionsRoundAndSaturate(t *testing.T) {
	checkValues(t, "", []value{
		{"mov.b32 r, 0x180; cvt.s32.s8 r, r", 0xffffff80},
		{"cvt.u64.s32 d, -1", 0xffffffffffffffff},
		{"cvt.s64.u32 d, -1", 0xffffffff},
		{"cvt.sat.u8.s32 r, -4", 0},
		{"cvt.sat.s8.s32 h, -400", 0xff80},
		{"cvt.rn.f32.s32 r, 16777219", 0x4b800002},
		{"cvt.rz.f32.s32 r, 16777219", 0x4b800001},
		{"cvt.rn.f32.u64 r, -1", 0x5f800000},
		{"cvt.rz.f32.f64 r, 0d3FD5555555555555", 0x3eaaaaaa},
		{"cvt.rni.s32.f32 r, 2.5", 2},
		{"cvt.rmi.s32.f32 r, -0.5", 0xffffffff},
		{"cvt.rpi.f32.f32 r, 1.25", 0x40000000},
		{"cvt.rzi.s32.f32 r, 0f7F800000", 0x7fffffff},
		{"cvt.rzi.u32.f32 r, -3.0", 0},
		{"cvt.rzi.u64.f32 d, 0f5F000000", 1 << 63},
		{"cvt.rzi.s64.f32 d, 0f5F000000", 1<<63 - 1},
		{"cvt.rzi.s32.f32 r, 0f7FC00000", 0},
		{"cvt.rzi.s64.f32 d, 0f7FC00000", 1 << 63},
		{"cvt.sat.f32.f32 r, 0f7FC00000", 0},
		{"cvt.rn.f16.f32 h, 0f3F801000", 0x3c00},
		{"cvt.rn.f16.f32 h, 0f3F803000", 0x3c02},
		{"cvt.rn.f16.f32 h, 65520.0", 0x7c00},
		{"cvt.rn.f16.f64 h, 0d3FF0020000000001", 0x3c01},
		{"mov.b16 h, 1; cvt.f32.f16 r, h", 0x33800000},
		{"cvt.rn.f16x2.f32 r, 1.0, -2.0", 0x3c00c000},
		{"cvt.rn.bf16.f32 h, 0f3F818000", 0x3f82},
		{"cvt.rn.bf16.f32 h, 0f7F800001", 0x7fff},
		{"cvt.rn.bf16x2.f32 r, 1.0, 0f3F808000", 0x3f803f80},
		{"mov.b32 r, 0xbf801000; cvt.rna.tf32.f32 r, r", 0xbf802000},
		{"mov.b32 r, 0x3f800fff; cvt.rna.tf32.f32 r, r", 0x3f800000},
	})
}

func TestEverySpaceHoldsItsValues(t *testing.T) {
	checkValues(t, `
		.const .align 4 .b8 constants[8] = {1, 2, 3, 4, 255};
		.global .align 4 .u32 table[2] = {7, 8};
		.extern .shared .align 16 .b8 first[];
		.extern .shared .align 16 .b8 second[];
		.func (.param .b32 result) twice(.param .b32 x) {
			.reg .b32 r; ld.param.b32 r, [x]; add.u32 r, r, r; st.param.b32 [result], r; ret;
		}`, []value{
		{"ld.shared.u32 r, [tile+16]", 0xffffffff},
		{"ld.const.u32 r, [constants]", 0x04030201},
		{"ld.const.s8 r, [constants+4]", 0xffffffff},
		{"ld.const.u8 h, [constants+5]", 0},
		{"mov.u64 d, table; ld.global.nc.u32 r, [d+4]", 8},
		{"mov.b64 d, args; add.s64 d, d, 20; ld.param.u32 r, [d+-4]", 12},
		{"st.shared.v4.u32 [tile], {1, 2, 3, 4}; ld.shared.v2.u64 {d0, d1}, [slot]; mov.b64 d, d1", 0x400000003},
		{"mov.u64 d, tile; cvta.shared.u64 d, d; ld.u32 r, [d+4]", 2},
		{"st.shared.u32 [first+8], 5; ld.shared.u32 r, [second+8]", 5},
		{".local .align 4 .b8 depot[8]; cvta.local.u64 d, depot; st.u16 [d+2], 6; ld.local.u32 r, [depot]", 0x6ffff},
		{"{ .param .b32 a; .param .b32 b; st.param.b32 [a], 21; call.uni (b), twice, (a); ld.param.b32 r1, [b]; } membar.gl; mov.b32 r, r1", 42},
		{"st.shared.u32 [tile], 5; atom.shared.add.u32 r, [tile], 2", 5},
		{"red.shared.min.s32 [tile], -3; atom.shared.cas.b32 r, [tile], -3, 4", 0xfffffffd},
		{"atom.shared.inc.u32 r, [tile], 4; ld.shared.u32 r, [tile]", 0},
	})
}

func TestRegistersKeepTheirValuesWhileOthersComeAndGo(t *testing.T) {
	checkValues(t, "", []value{
		// r8 is last named before r9 is first, and still needed in the next turn.
		{"mov.b32 r8, 3; mov.b32 r, 0; turn: add.u32 r, r, r8; add.u32 r9, r, 1; setp.lt.u32 p, r9, 9; @p bra turn; mov.b32 r, r", 9},
		{"mov.b32 r2, 5; mov.b32 r3, 6; add.u32 r4, r2, r3; add.u32 r5, r4, r2; sub.u32 r, r5, r3", 10},
	})
}
