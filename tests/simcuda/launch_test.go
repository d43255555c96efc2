package simcuda_test

import (
	"strings"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

// increment adds 1 to the word at its argument.
const increment = `
.version 8.0
.target sm_80
.address_size 64

.visible .entry increment(
	.param .align 8 .b8 increment_param_0[8]
)
.maxntid 64, 1, 1
{
	.reg .b32 	%r<3>;
	.reg .b64 	%rd<3>;

	ld.param.u64 	%rd1, [increment_param_0];
	cvta.to.global.u64 	%rd2, %rd1;
	ld.global.u32 	%r1, [%rd2];
	add.s32 	%r2, %r1, 1;
	st.global.u32 	[%rd2], %r2;
	ret;
}
`

func text(s string) *byte { return &append([]byte(s), 0)[0] }

func (c client) load(ptx string) (module uintptr, result int) {
	return c.create("cuModuleLoadDataEx", uintptr(unsafe.Pointer(text(ptx))), 0, 0, 0)
}

func (c client) increment() uintptr {
	module, result := c.load(increment)
	require.Equal(c.t, success, result)
	return c.get("cuModuleGetFunction", module, uintptr(unsafe.Pointer(text("increment"))))
}

type geometry struct{ gridY, threads, shared uintptr }

var single = geometry{1, 1, 0}

func (c client) launch(function uintptr, g geometry, stream uintptr, argument *uintptr) int {
	return c.call("cuLaunchKernel", function, 1, g.gridY, 1, g.threads, 1, 1, g.shared, stream,
		uintptr(unsafe.Pointer(&argument)), 0)
}

func TestLoadsAndLaunches(t *testing.T) {
	const maxDynamicShared = 8
	launching := func(g geometry, optIn uintptr) func(client) int {
		return func(c client) int {
			function := c.increment()
			if optIn > 0 {
				c.must("cuFuncSetAttribute", function, maxDynamicShared, optIn)
			}
			return c.launch(function, g, 0, new(c.memory()))
		}
	}
	running := func(argument func(client) uintptr) func(client) int {
		return func(c client) int {
			assert.Equal(c.t, success, c.launch(c.increment(), single, 0, new(argument(c))))
			result := c.call("cuStreamSynchronize", 0)
			assert.Equal(c.t, result, c.try("cuEventCreate", 0), "a fault sticks")
			return result
		}
	}
	check(t, []rule{
		{"at all limits", success, "", launching(geometry{65535, 64, 48 << 10}, 0)},
		{"an empty grid", invalidValue, "grid's y", launching(geometry{0, 1, 0}, 0)},
		{"too tall a grid", invalidValue, "grid's y", launching(geometry{65536, 1, 0}, 0)},
		{"beyond the launch bounds", invalidValue, "threads", launching(geometry{1, 65, 0}, 0)},
		{"more shared memory unasked", invalidValue, "shared", launching(geometry{1, 1, 48<<10 + 1}, 0)},
		{"more shared memory by opting in", success, "", launching(geometry{1, 1, 99 << 10}, 99<<10)},
		{"more shared memory than the device has", invalidValue, "less shared memory", func(c client) int {
			return c.call("cuFuncSetAttribute", c.increment(), maxDynamicShared, 99<<10+1)
		}},
		{"a target above the device", invalidPTX, "sm_80", func(c client) int {
			c.SetCapability(75)
			_, result := c.load(increment)
			return result
		}},
		{"an absent entry", notFound, "no entry incr", func(c client) int {
			module, _ := c.load(increment)
			return c.try("cuModuleGetFunction", module, uintptr(unsafe.Pointer(text("incr"))))
		}},
		{"an unknown instruction", invalidPTX, "frob", func(c client) int {
			module, _ := c.load(strings.Replace(increment, "add.s32", "frob.s32", 1))
			return c.try("cuModuleGetFunction", module, uintptr(unsafe.Pointer(text("increment"))))
		}},
		{"a kernel reaches mapped memory", success, "", running(func(c client) uintptr { return address(c.word(0)) })},
		{"a kernel does not reach unmapped memory", illegalAddress, "increment faulted", running(func(c client) uintptr {
			return c.get("cuMemHostAlloc", 4, 1)
		})},
		{"a kernel does not reach another device", illegalAddress, "increment faulted", running(func(c client) uintptr {
			c.push(1)
			defer c.pop()
			return c.memory()
		})},
		{"a misaligned access", misalignedAddress, "increment faulted", running(func(c client) uintptr {
			return c.get("cuMemAlloc_v2", 8) + 2
		})},
	})
}

func TestAnOldDriverSaysInItsLogWhyItCannotLoad(t *testing.T) {
	c := open(t)
	c.SetVersion(11080)
	log := make([]byte, 100)
	options := [...]int32{5, 6} // the error log, and its size
	values := struct {
		log  *byte
		size uintptr
	}{&log[0], uintptr(len(log))}
	assert.Equal(t, unsupportedPTX, c.try("cuModuleLoadDataEx", uintptr(unsafe.Pointer(text(increment))),
		2, uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values))))
	assert.Equal(t, "PTX 8.0 is newer than the driver", unix.ByteSliceToString(log))
}
