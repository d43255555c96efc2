package driver

import (
	"fmt"
	"runtime"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
)

// Context is the primary context of a GPU, which other libraries in the process share. It is
// retained for good: to release the last hold would destroy what those have made in it.
//
// The methods that queue work on a stream, or make a graph, must be called between Enter and Leave.
// The others see to that themselves.
type Context struct {
	Properties

	driver  *Driver
	ordinal int
	handle  uintptr
	poison  atomic.Pointer[error]
}

// Retain returns the context of one of the Devices.
func (d *Driver) Retain(ordinal int, p Properties) (*Context, error) {
	c := &Context{Properties: p, driver: d, ordinal: ordinal}
	return c, c.do(primaryCtxRetain, uintptr(unsafe.Pointer(&c.handle)), uintptr(p.handle))
}

// Name returns the device's name, as callers write it.
func (c *Context) Name() string { return fmt.Sprint("cuda:", c.ordinal) }

// Enter makes the context current, on a thread to which it locks the goroutine.
// It fails only once the driver has shut down, and then so does every other call.
func (c *Context) Enter() {
	runtime.LockOSThread()
	c.driver.call(ctxPushCurrent, c.handle)
}

// Leave undoes Enter.
func (c *Context) Leave() {
	c.driver.call(ctxPopCurrent, 0)
	runtime.UnlockOSThread()
}

// Poisoned returns the failure after which the driver refuses all work of this process, if any.
func (c *Context) Poisoned() error {
	if err := c.poison.Load(); err != nil {
		return *err
	}
	return nil
}

//go:uintptrescapes
func (c *Context) do(f *function, args ...uintptr) error {
	return c.check(f, c.driver.call(f, args...))
}

// entered is do, between Enter and Leave.
//
//go:uintptrescapes
func (c *Context) entered(f *function, args ...uintptr) error {
	c.Enter()
	defer c.Leave()
	return c.do(f, args...)
}

// destroy frees a handle. That can fail only in a poisoned context, which every other call reports.
func (c *Context) destroy(f *function, handle uintptr) { _ = c.entered(f, handle) }

func (c *Context) check(f *function, result int32) error {
	switch {
	case result == 0:
		return nil
	case result == errIllegalAddress, result == errLaunchTimeout, result == errAssert,
		result >= errHardwareStackError && result <= errLaunchFailed:
		err := device.Failuref("%s is poisoned, and this process cannot use it again: a kernel, perhaps another library's, crashed, and %w",
			c.Name(), c.driver.check(f, result))
		c.poison.CompareAndSwap(nil, &err)
		return c.Poisoned()
	case result == errOutOfMemory:
		return fmt.Errorf("%w on %s, in %s", device.ErrNoMemory, c.Name(), f.name)
	}
	return fmt.Errorf("%s: %w", c.Name(), c.driver.check(f, result))
}
