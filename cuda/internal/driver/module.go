package driver

import (
	"fmt"
	"runtime"
	"unsafe"

	"golang.org/x/sys/unix"
)

type (
	// Module is a CUmodule. It is never unloaded.
	Module uintptr
	// Kernel is a CUfunction.
	Kernel uintptr
)

// LoadModule has the driver compile PTX, or find it in its cache on disk.
func (c *Context) LoadModule(ptx string) (m Module, err error) {
	text, log := append([]byte(ptx), 0), new([4096]byte)
	var pinner runtime.Pinner
	defer pinner.Unpin()
	pinner.Pin(log)
	options := [...]uint32{jitErrorLog, jitErrorLogSize}
	values := [...]uintptr{uintptr(unsafe.Pointer(log)), uintptr(len(log))}
	err = c.entered(moduleLoadDataEx, uintptr(unsafe.Pointer(&m)), uintptr(unsafe.Pointer(&text[0])),
		uintptr(len(options)), uintptr(unsafe.Pointer(&options)), uintptr(unsafe.Pointer(&values)))
	if err != nil && log[0] != 0 {
		err = fmt.Errorf("%w: %s", err, unix.ByteSliceToString(log[:]))
	}
	return m, err
}

// Kernel returns an entry of a module.
func (c *Context) Kernel(m Module, name string) (k Kernel, err error) {
	text := append([]byte(name), 0)
	err = c.entered(moduleGetFunction, uintptr(unsafe.Pointer(&k)), uintptr(m), uintptr(unsafe.Pointer(&text[0])))
	return k, err
}

// AllowShared lets launches of a kernel ask for so many bytes of shared memory.
func (c *Context) AllowShared(k Kernel, bytes int) error {
	return c.entered(funcSetAttribute, uintptr(k), functionDynamicShared, uintptr(bytes))
}

// Launcher describes a launch of a kernel that has one parameter, and holds its arguments, so that
// none allocates. It must lie on the heap, where it does not move, and serves one goroutine at a time.
type Launcher struct {
	launch
	parameter [128]uint64
	list      [1]unsafe.Pointer
	call      [11]uintptr
}

// launch mirrors CUDA_KERNEL_NODE_PARAMS.
type launch struct {
	kernel      Kernel
	grid, block [3]uint32
	shared      uint32
	parameters  unsafe.Pointer
	_           [3]uintptr // other ways to give the parameters, the kernel and its context
}

// Set describes the next launch. It copies the parameter.
func (l *Launcher) Set(k Kernel, grid, block [3]int, shared int, parameter []byte) {
	l.list[0] = unsafe.Pointer(&l.parameter)
	copy(unsafe.Slice((*byte)(l.list[0]), unsafe.Sizeof(l.parameter))[:len(parameter)], parameter)
	l.kernel, l.shared, l.parameters = k, uint32(shared), unsafe.Pointer(&l.list)
	for axis := range 3 {
		l.grid[axis], l.block[axis] = uint32(max(grid[axis], 1)), uint32(max(block[axis], 1))
	}
}

// Launch queues a kernel.
func (c *Context) Launch(s Stream, l *Launcher) error {
	l.call = [11]uintptr{0: uintptr(l.kernel), 7: uintptr(l.shared), 8: uintptr(s), 9: uintptr(l.parameters)}
	for axis := range 3 {
		l.call[1+axis], l.call[4+axis] = uintptr(l.grid[axis]), uintptr(l.block[axis])
	}
	return c.do(launchKernel, l.call[:]...)
}
