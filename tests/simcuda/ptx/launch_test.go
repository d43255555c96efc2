package main

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/ebitengine/purego"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/tests/simcuda"
)

// A kernel is the body of an entry, which finds a buffer of words at `data`, its thread's index in
// `tid`, and the word of that index at `mine`. `tile` is shared memory, with that word at `slot`.
type kernel struct {
	declarations, body string
	blocks, threads    int
	dynamicShared      int
	seed               int
}

func (k kernel) module() string {
	return fmt.Sprintf(`.version 8.0
.target sm_80
.address_size 64
%s
.visible .entry test(.param .align 8 .b8 args[24])
{
	.reg .pred p, q;
	.reg .b16 h, h<2>;
	.reg .b32 r, r<10>, tid, slot;
	.reg .b64 d, d<2>, data, mine;
	.shared .align 16 .b8 tile[1024];
	ld.param.u64 data, [args];
	mov.u32 tid, %%tid.x;
	mad.wide.u32 mine, tid, 4, data;
	mov.u32 slot, tile;
	mad.lo.u32 slot, tid, 4, slot;
	%s;
	ret;
}`, k.declarations, k.body)
}

// An outcome is the buffer after a launch, with the driver's result and its reason for that.
type outcome struct {
	words  []uint32
	code   int32
	reason string
}

func (k kernel) launch(t *testing.T, words []uint32) outcome {
	t.Helper()
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	driver := simcuda.New(t)
	driver.SetSeed(k.seed)
	library, err := purego.Dlopen(driver.Path, purego.RTLD_NOW)
	require.NoError(t, err)
	var pins runtime.Pinner
	defer pins.Unpin()
	at := func(p unsafe.Pointer) uintptr {
		pins.Pin(p)
		return uintptr(p)
	}
	text := func(s string) uintptr { return at(unsafe.Pointer(&[]byte(s + "\x00")[0])) }
	call := func(name string, args ...uintptr) int32 {
		function, err := purego.Dlsym(library, name)
		require.NoError(t, err)
		result, _, _ := purego.SyscallN(function, args...)
		return int32(result)
	}
	must := func(name string, args ...uintptr) {
		require.Zero(t, call(name, args...), name)
	}

	var context, module, function uintptr
	args := struct {
		data  *uint32
		table [4]uint32
	}{table: [4]uint32{10, 11, 12, 13}}
	parameters := at(unsafe.Pointer(&args))
	const portableAndMapped = 3
	must("cuInit", 0)
	must("cuDevicePrimaryCtxRetain", at(unsafe.Pointer(&context)), 0)
	must("cuCtxPushCurrent_v2", context)
	defer call("cuCtxPopCurrent_v2", at(unsafe.Pointer(&context)))
	must("cuModuleLoadDataEx", at(unsafe.Pointer(&module)), text(k.module()), 0, 0, 0)
	must("cuModuleGetFunction", at(unsafe.Pointer(&function)), module, text("test"))
	must("cuMemHostAlloc", parameters, uintptr(4*len(words)), portableAndMapped)
	buffer := unsafe.Slice(args.data, len(words))
	copy(buffer, words)
	must("cuLaunchKernel", function, uintptr(max(k.blocks, 1)), 1, 1, uintptr(max(k.threads, 1)), 1, 1,
		uintptr(k.dynamicShared), 0, at(unsafe.Pointer(&parameters)), 0)
	code := call("cuStreamSynchronize", 0)
	return outcome{slices.Clone(buffer), code, strings.Join(driver.TakeViolations(), "\n")}
}

// run gives the buffer after a launch that must succeed.
func (k kernel) run(t *testing.T, words []uint32) []uint32 {
	t.Helper()
	o := k.launch(t, words)
	require.Zero(t, o.code, o.reason)
	return o.words
}

func tabulate(n int, word func(i int) int) []uint32 {
	words := make([]uint32, n)
	for i := range words {
		words[i] = uint32(word(i))
	}
	return words
}

func counting(n int) []uint32 { return tabulate(n, func(i int) int { return i }) }
