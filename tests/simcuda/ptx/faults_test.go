package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const (
	illegalAddress     = 700
	illegalInstruction = 715
	misalignedAddress  = 716
	launchFailed       = 719
)

// Each kernel is right with the first text between the bars in its body, and faulty with the second.
func TestPlantedFaultsAreCaughtWithEverySeed(t *testing.T) {
	const (
		across = "mov.u32 r1, tile; xor.b32 r2, tid, 32; mad.lo.u32 r1, r2, 4, r1; " // r1 is a slot of the other warp
		beside = "xor.b32 r1, slot, 4; "                                             // and here of the next lane
		copies = "cp.async.ca.shared.global [slot], [mine], 4; cp.async.commit_group; " +
			"cp.async.ca.shared.global [slot+256], [mine], 4; cp.async.commit_group; "
		first = "setp.eq.u32 p, tid, 0; "
	)
	for _, test := range []struct {
		name, body string
		code       int32
		reason     string
	}{
		{"a dropped barrier before a read", across + "st.shared.u32 [slot], tid; |bar.sync 0;|| ld.shared.u32 r, [r1]", launchFailed, "no barrier"},
		{"a dropped barrier before a write", across + "ld.shared.u32 r, [r1]; |bar.sync 0;|| st.shared.u32 [slot], tid", launchFailed, "no barrier"},
		{"a write after reads by all", first + "ld.shared.u32 r, [tile]; |bar.sync 0|bar.warp.sync -1|; @p st.shared.u32 [tile], 1", launchFailed, "no barrier"},
		{"a warp's barrier between warps", across + "st.shared.u32 [slot], tid; |bar.sync 0|bar.warp.sync -1|; ld.shared.u32 r, [r1]", launchFailed, "no barrier"},
		{"a shuffle for a warp's barrier", beside + "st.shared.u32 [slot], tid; |bar.warp.sync -1|shfl.sync.idx.b32 r, tid, 0, 31, -1|; ld.shared.u32 r, [r1]", launchFailed, "no barrier"},
		{"a barrier of the wrong lanes", beside + "and.b32 r2, tid, |16; shl.b32 r2, 0xffff|1; shl.b32 r2, 0x55555555|, r2; st.shared.u32 [slot], tid; bar.warp.sync r2; ld.shared.u32 r, [r1]", launchFailed, "no barrier"},
		{"two writes of one word", "st.shared.u32 [|slot|tile|], tid", launchFailed, "another thread's write"},
		{"a read among atomics", "red.shared.add.u32 [tile], 1; |bar.sync 0;|| ld.shared.u32 r, [tile]", launchFailed, "no barrier"},
		{"a dropped barrier before ldmatrix", "st.shared.u32 [slot], tid; |bar.sync 0|bar.warp.sync -1|; ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [tile]", launchFailed, "no barrier"},

		{"a wait that leaves a group too many", copies + "cp.async.wait_group |1|2|; ld.shared.u32 r, [slot]", launchFailed, "no wait has covered"},
		{"a wait for a copy that is in no group", "cp.async.ca.shared.global [slot], [mine], 4; |cp.async.commit_group;|| cp.async.wait_group 0; ld.shared.u32 r, [slot]", launchFailed, "no wait has covered"},
		{"a barrier before the wait", across + copies + "|cp.async.wait_all; bar.sync 0|bar.sync 0; cp.async.wait_all|; ld.shared.u32 r, [r1]", launchFailed, "race on shared memory"},
		{"a copy over what is being read", across + "ld.shared.u32 r, [r1]; |bar.sync 0;|| " + copies + "cp.async.wait_all", launchFailed, "race on shared memory"},
		{"a copy from beyond the end", "cp.async.ca.shared.global [slot], [mine+4], 4, |0|1|", illegalAddress, "out-of-bounds read"},

		{"a read beyond the end", "ld.global.u32 r, [mine+|0|4|]", illegalAddress, "out-of-bounds read of 4 bytes"},
		{"a read before the start", "ld.global.u8 r, [data+|0|-1|]", illegalAddress, "out-of-bounds read"},
		{"a write beyond a shared array", "st.shared.u32 [slot+|768|772|], tid", illegalAddress, "offset 1024 of tile"},
		{"a read beyond dynamic shared memory", "ld.shared.u32 r, [dynamic+|60|64|]", illegalAddress, "of dynamic, which has 64 bytes"},
		{"a read before a local array", ".local .align 4 .b8 depot[8]; ld.local.u32 r, [depot+|0|-4|]", illegalAddress, "offset -4 of depot"},
		{"an index beyond the parameter", "mov.b64 d, args; ld.param.u32 r, [d+|20|24|]", illegalAddress, "offset 24 of args"},
		{"a shared address taken as generic", "mov.u64 d, tile; |cvta.shared.u64 d, d;|| ld.u32 r, [d]", illegalAddress, "in no allocation"},
		{"a misaligned store", "st.global.v2.u32 [data+|8|4|], {tid, tid}", misalignedAddress, "misaligned write of 8 bytes"},
		{"a vector in an array that is aligned only by luck", ".shared .align |16|4| .b8 row[16]; ld.shared.v4.u32 {r0, r1, r2, r3}, [row]", misalignedAddress, "misaligned read"},

		{"a shuffle that a lane skips", first + "||@!p| shfl.sync.idx.b32 r, tid, 0, 31, -1; bar.sync 0", launchFailed, "deadlock"},
		{"ldmatrix after a lane has ended", first + "||@p ret;| ldmatrix.sync.aligned.m8n8.x1.shared.b16 {r}, [tile]", launchFailed, "deadlock"},
		{"a mask without the lane", "bar.warp.sync |-1|1|", illegalInstruction, "lacks the lane"},
		{"a barrier in each arm of a branch", "setp.lt.u32 p, tid, |32|16|; @p bar.sync 0;\n@!p bar.sync 0", illegalInstruction, "divergent barrier"},
		{"a trap", "setp.eq.u32 p, tid, |64|63|; @p trap", launchFailed, "thread (63, 0, 0): trap"},
	} {
		t.Run(test.name, func(t *testing.T) {
			parts := strings.Split(test.body, "|")
			require.Len(t, parts, 4)
			k := kernel{declarations: ".extern .shared .align 16 .b8 dynamic[];", threads: 64, dynamicShared: 64}
			for k.seed = range 8 {
				k.body = parts[0] + parts[1] + parts[3]
				k.run(t, counting(64))
				k.body = parts[0] + parts[2] + parts[3]
				got := k.launch(t, counting(64))
				assert.Equal(t, test.code, got.code)
				assert.Contains(t, got.reason, test.reason)
			}
		})
	}
}
