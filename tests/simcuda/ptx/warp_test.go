package main

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestThreadsExchangeValues(t *testing.T) {
	pick := func(condition bool, yes, no int) int {
		if condition {
			return yes
		}
		return no
	}
	for _, test := range []struct {
		name, body string
		want       func(tid int) int
	}{
		{"a butterfly", "shfl.sync.bfly.b32 r, tid, 5, 31, -1", func(i int) int { return i ^ 5 }},
		{"down keeps its own past the end", "shfl.sync.down.b32 r, tid, 3, 31, -1", func(i int) int { return pick(i%32 < 29, i+3, i) }},
		{"up within segments of 8", "shfl.sync.up.b32 r|p, tid, 2, 0x1800, -1; selp.b32 r, r, 99, p", func(i int) int { return pick(i%8 >= 2, i-2, 99) }},
		{"an index within segments of 4", "shfl.sync.idx.b32 r, tid, 5, 0x1c1f, -1", func(i int) int { return i&^3 + 1 }},
		{
			"half warps with masks of their own", "and.b32 r1, tid, 16; shl.b32 r1, 0xffff, r1; setp.lt.u32 p, tid, 20; vote.sync.ballot.b32 r, p, r1",
			func(i int) int { return []int{0xffff, 0xf0000, 0, 0}[i/16] },
		},
		{"all", "setp.lt.u32 p, tid, 40; vote.sync.all.pred p, p, -1; selp.b32 r, 1, 0, p", func(i int) int { return pick(i < 32, 1, 0) }},
		{"any", "setp.lt.u32 p, tid, 40; vote.sync.any.pred p, !p, -1; selp.b32 r, 1, 0, p", func(i int) int { return pick(i < 32, 0, 1) }},
		{"a barrier counts", "setp.lt.u32 p, tid, 40; bar.red.popc.u32 r, 0, p", func(int) int { return 40 }},
		{
			"threads that have ended are not waited for", "setp.ge.u32 p, tid, 40; @p ret; bar.sync 0; vote.sync.ballot.b32 r, !p, -1",
			func(i int) int { return pick(i < 32, -1, pick(i < 40, 0xff, 0)) },
		},
		{
			"atomics need no barrier between them", "setp.eq.u32 p, tid, 0; @p st.shared.u32 [tile], 0; bar.sync 0; red.shared.add.u32 [tile], tid; bar.sync 0; ld.shared.u32 r, [tile]",
			func(int) int { return 63 * 64 / 2 },
		},
		{
			"neighbours may write the halves of a word", "sub.u32 r1, slot, tid; sub.u32 r1, r1, tid; st.shared.u16 [r1], tid; bar.sync 0; ld.shared.u32 r, [tile+4]",
			func(int) int { return 3<<16 | 2 },
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			k := kernel{body: test.body + "; st.global.u32 [mine], r", threads: 64}
			assert.Equal(t, tabulate(64, test.want), k.run(t, make([]uint32, 64)))
		})
	}
}

func TestTheSeedOrdersThreadsAndBlocks(t *testing.T) {
	// Each of 5 blocks of 96 threads notes its turn.
	k := kernel{blocks: 5, threads: 96, body: `atom.global.add.u32 r, [data+1920], 1;
		mov.u32 r1, %ctaid.x; mad.wide.u32 d, r1, 384, mine; st.global.u32 [d], r`}
	firstBlocks, firstWarps := map[int]bool{}, map[int]bool{}
	for k.seed = range 8 {
		turns := k.run(t, make([]uint32, 481))
		assert.Equal(t, turns, k.run(t, make([]uint32, 481)))
		assert.Equal(t, counting(481), slices.Sorted(slices.Values(turns)))
		first := slices.Index(turns, 0)
		firstBlocks[first/96], firstWarps[first%96/32] = true, true
	}
	assert.Greater(t, len(firstBlocks), 1)
	assert.Greater(t, len(firstWarps), 1)
}

func TestAsynchronousCopiesFillWithZeros(t *testing.T) {
	k := kernel{body: `cp.async.cg.shared.global [tile], [data+16], 16, 8;
		mov.u64 d, 0; cp.async.ca.shared.global [tile+16], [d], 16, 0;
		cp.async.wait_all;
		ld.shared.v4.u32 {r0, r1, r2, r3}, [tile]; st.global.v4.u32 [data], {r0, r1, r2, r3};
		ld.shared.v2.u32 {r0, r1}, [tile+16]; st.global.v2.u32 [data+16], {r0, r1}`}
	assert.Equal(t, []uint32{4, 5, 0, 0, 0, 0}, k.run(t, counting(6)))
}

// A layout says where the values of a lane lie, in the notation of CUTLASS, so that these tests share
// no formula with the machine: the strides of lane % 4 and lane / 4, and of each bit of a value's index.
type layout struct {
	lane   [2]int
	values []int
}

func (l layout) offset(lane, value int) int {
	offset := lane%4*l.lane[0] + lane/4*l.lane[1]
	for bit, stride := range l.values {
		offset += value >> bit & 1 * stride
	}
	return offset
}

func TestLoadingMatrices(t *testing.T) {
	plain, transposed := layout{[2]int{2, 8}, []int{1, 64, 128}}, layout{[2]int{16, 1}, []int{8, 64, 128}}
	for _, test := range []struct {
		name, load string
		count      int
		layout
	}{
		{"one", "x1.shared.b16 {r0}", 1, plain},
		{"two transposed", "x2.trans.shared.b16 {r0, r1}", 2, transposed},
		{"four", "x4.shared.b16 {r0, r1, r2, r3}", 4, plain},
		{"four transposed", "x4.trans.shared.b16 {r0, r1, r2, r3}", 4, transposed},
	} {
		t.Run(test.name, func(t *testing.T) {
			// Element i holds i. Lane l gives row 31 - l, so the rows' order must come from the addresses.
			k := kernel{threads: 32, body: `mad.wide.u32 d, tid, 16, data; ld.global.v4.u32 {r0, r1, r2, r3}, [d];
				mov.u32 r, tile; mad.lo.s32 r, tid, -16, r; st.shared.v4.u32 [r+496], {r0, r1, r2, r3}; bar.warp.sync -1;
				ldmatrix.sync.aligned.m8n8.` + test.load + `, [r+496]; st.global.v4.u32 [d], {r0, r1, r2, r3}`}
			got := k.run(t, tabulate(128, func(i int) int { return (2*i+1)<<16 | 2*i }))
			for lane := range 32 {
				want := tabulate(test.count, func(i int) int { return test.offset(lane, 2*i+1)<<16 | test.offset(lane, 2*i) })
				assert.Equal(t, want, got[4*lane:][:test.count], "lane %d", lane)
			}
		})
	}
}

func TestMultiplyingMatrices(t *testing.T) {
	// Small whole numbers, so that all sums are exact. The offsets are m + 16k, n + 8k and m + 16n.
	a := func(offset int) float32 { return float32(offset*offset%23 - 11) }
	b := func(offset int) float32 { return float32(offset*7%19 - 9) }
	sums := layout{[2]int{32, 1}, []int{16, 8}}
	half := func(x float32) uint32 {
		bits := math.Float32bits(x)
		return bits>>31<<15 | (max(bits<<1>>14, 112<<10) - 112<<10)
	}
	for _, test := range []struct {
		name, opcode string
		depth        int
		a, b         layout
		word         func(value func(int) float32, i int) uint32
	}{
		{
			"tf32 ignores the low bits", "m16n8k8.row.col.f32.tf32.tf32.f32", 8,
			layout{[2]int{16, 1}, []int{8, 64}}, layout{[2]int{8, 1}, []int{32}},
			func(value func(int) float32, i int) uint32 { return math.Float32bits(value(i)) | 0x1fff },
		},
		{
			"half comes in pairs", "m16n8k16.row.col.f32.f16.f16.f32", 16,
			layout{[2]int{32, 1}, []int{16, 8, 128}}, layout{[2]int{16, 1}, []int{8, 64}},
			func(value func(int) float32, i int) uint32 { return half(value(2*i+1))<<16 | half(value(2*i)) },
		},
	} {
		t.Run(test.name, func(t *testing.T) {
			words := make([]uint32, 32*12)
			for lane := range 32 {
				for i := range 4 {
					words[12*lane+i] = test.word(func(v int) float32 { return a(test.a.offset(lane, v)) }, i)
					words[12*lane+4+i] = test.word(func(v int) float32 { return b(test.b.offset(lane, v)) }, i%2)
					words[12*lane+8+i] = math.Float32bits(float32(sums.offset(lane, i)))
				}
			}
			got := kernel{threads: 32, body: `mad.wide.u32 d, tid, 48, data; ld.global.v4.u32 {r0, r1, r2, r3}, [d];
				ld.global.v2.u32 {r4, r5}, [d+16]; ld.global.v4.u32 {r6, r7, r8, r9}, [d+32];
				mma.sync.aligned.` + test.opcode + ` {r6, r7, r8, r9}, {r0, r1, r2, r3}, {r4, r5}, {r6, r7, r8, r9};
				st.global.v4.u32 [d+32], {r6, r7, r8, r9}`}.run(t, words)
			for lane := range 32 {
				for i := range 4 {
					offset := sums.offset(lane, i)
					want := float32(offset)
					for k := range test.depth {
						want += a(offset%16+16*k) * b(offset/16+8*k)
					}
					assert.Equal(t, math.Float32bits(want), got[12*lane+8+i], "row %d, column %d", offset%16, offset/16)
				}
			}
		})
	}
}
