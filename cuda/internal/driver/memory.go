package driver

import (
	"errors"
	"fmt"
	"unsafe"

	"github.com/plait-runtime/plait/core/device"
)

// Address returns where memory begins, on the host or on a device.
func Address(memory []byte) uintptr { return uintptr(unsafe.Pointer(unsafe.SliceData(memory))) }

// Alloc returns device memory, which the host must not touch.
func (c *Context) Alloc(size int) ([]byte, error) {
	var start *byte
	err := c.entered(memAlloc, uintptr(unsafe.Pointer(&start)), uintptr(max(size, 1)))
	if errors.Is(err, device.ErrNoMemory) {
		return nil, fmt.Errorf("%w: %d more bytes are needed on %s, where %d are free", device.ErrNoMemory, size, c.Name(), c.Unused())
	} else if err != nil {
		return nil, err
	}
	return unsafe.Slice(start, max(size, 1))[:size], nil
}

// Free frees what Alloc returned.
func (c *Context) Free(memory []byte) { c.destroy(memFree, Address(memory)) }

// Unused returns the bytes of device memory that no process holds, or 0 if it cannot tell.
func (c *Context) Unused() (free int) {
	var total int
	_ = c.entered(memGetInfo, uintptr(unsafe.Pointer(&free)), uintptr(unsafe.Pointer(&total)))
	return free
}

// Pin returns host memory that copies and kernels can reach while the host goes on.
func (c *Context) Pin(size int) ([]byte, error) {
	var start *byte
	if err := c.entered(memHostAlloc, uintptr(unsafe.Pointer(&start)), uintptr(size), hostPortable|hostMapped); err != nil {
		return nil, err
	}
	return unsafe.Slice(start, size), nil
}

// Unpin frees what Pin returned.
func (c *Context) Unpin(memory []byte) { c.destroy(memFreeHost, Address(memory)) }

// Holds fails unless all the memory lies on this device.
func (c *Context) Holds(memory []byte) error {
	c.Enter()
	defer c.Leave()
	attribute := func(which, address uintptr) (value uintptr) { // Those of 4 bytes fill the low half.
		c.driver.call(pointerGetAttribute, uintptr(unsafe.Pointer(&value)), which, address)
		return value
	}
	// A pool that grows by mapping, as PyTorch's may, is many ranges side by side.
	for at, end := Address(memory), Address(memory)+uintptr(len(memory)); at < end; {
		next := attribute(pointerRangeStart, at) + attribute(pointerRangeSize, at)
		if attribute(pointerMemoryType, at) != memoryOfDevice || next <= at {
			return fmt.Errorf("only %d of the %d bytes at %#x are a GPU's memory", at-Address(memory), len(memory), Address(memory))
		}
		if ordinal := int(attribute(pointerOrdinal, at)); ordinal != c.ordinal {
			return fmt.Errorf("the memory at %#x is on cuda:%d, expected %s", at, ordinal, c.Name())
		}
		at = next
	}
	return nil
}

// Upload queues a copy from pinned memory to the device.
func (c *Context) Upload(s Stream, dst, src []byte) error {
	return c.copy(memcpyHtoDAsync, s, dst, src)
}

// Download queues a copy from the device to pinned memory.
func (c *Context) Download(s Stream, dst, src []byte) error {
	return c.copy(memcpyDtoHAsync, s, dst, src)
}

func (c *Context) copy(f *function, s Stream, dst, src []byte) error {
	if len(src) == 0 {
		return nil
	}
	return c.do(f, Address(dst[:len(src)]), Address(src), uintptr(len(src)), uintptr(s))
}
