// Package driver binds NVIDIA's CUDA driver, which it loads at run time.
//
// It is implementation, not public API.
package driver

import (
	"fmt"
	"runtime"
	"unsafe"

	"github.com/ebitengine/purego"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/device"
)

// oldest is the first version that accepts PTX 8.0.
const oldest Version = 12000

// Version is the newest CUDA that a driver serves.
type Version int32

func (v Version) String() string { return fmt.Sprintf("%d.%d", v/1000, v%1000/10) }

// Driver is a library that is loaded and initialized. It is never unloaded.
type Driver struct {
	Version Version
	Devices int

	addresses []uintptr // of the functions
}

// Load loads a driver that has at least one device, or says why it cannot.
func Load(path string) (*Driver, error) {
	// The loader keeps the cause of a failure for each thread, and purego asks for it in a second call.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, device.Failuref("no NVIDIA driver was found: %w", err)
	}
	d := &Driver{addresses: make([]uintptr, len(functions))}
	for i, f := range functions {
		if d.addresses[i], err = purego.Dlsym(library, f.name); err != nil {
			return nil, device.Failuref("%s is not a CUDA driver: %w", path, err)
		}
		// An old driver lacks some of the rest. A stub gives no version, and is told by cuInit.
		if f == driverGetVersion && d.call(f, uintptr(unsafe.Pointer(&d.Version))) == 0 && d.Version < oldest {
			return nil, device.Failuref("the NVIDIA driver serves CUDA %v, and Plait needs %v: install driver 525 or later", d.Version, oldest)
		}
	}
	var count int32
	result := d.call(initialize, 0)
	if result == 0 {
		result = d.call(deviceGetCount, uintptr(unsafe.Pointer(&count)))
	}
	switch d.Devices = int(count); {
	case result == errStubLibrary:
		return nil, device.Failuref("%s is the CUDA toolkit's stub, and not a driver: take its folder out of LD_LIBRARY_PATH", path)
	case result == errNoDevice || result == 0 && count == 0:
		return nil, device.Failuref("the NVIDIA driver sees no GPU: check CUDA_VISIBLE_DEVICES, and that a container is given one")
	case result == errNotInitialized:
		return nil, device.Failuref("%w: this process may have been forked after its parent used CUDA", d.check(initialize, result))
	case result != 0:
		return nil, d.check(initialize, result)
	}
	return d, nil
}

// call returns the CUresult of a function. An argument may be a pointer that is converted in the call.
//
//go:uintptrescapes
func (d *Driver) call(f *function, args ...uintptr) int32 {
	if len(args) != len(f.widths) {
		panic(fmt.Sprintf("%s is called with %d arguments", f.name, len(args)))
	}
	result, _, _ := purego.SyscallN(d.addresses[f.index], args...)
	return int32(result) // The rest of the register is arbitrary.
}

// check returns a result as an error, in the driver's words.
func (d *Driver) check(f *function, result int32) error {
	if result == 0 {
		return nil
	}
	var name, text *byte
	if d.call(getErrorName, uintptr(result), uintptr(unsafe.Pointer(&name))) != 0 ||
		d.call(getErrorString, uintptr(result), uintptr(unsafe.Pointer(&text))) != 0 {
		return device.Failuref("%s failed with error %d", f.name, result)
	}
	return device.Failuref("%s failed: %s (%s)", f.name, unix.BytePtrToString(text), unix.BytePtrToString(name))
}

// Properties describes a GPU.
type Properties struct {
	Model           string
	Capability      int // such as 75 or 90
	Multiprocessors int
	SharedMemory    int // the most bytes that a block may ask for
	Memory          int

	handle int32
}

// Describe returns the properties of one of the Devices, and makes no context on it.
func (d *Driver) Describe(ordinal int) (p Properties, err error) {
	ask := func(f *function, result int32) {
		if err == nil {
			err = d.check(f, result)
		}
	}
	attribute := func(which uintptr) int {
		var value int32
		ask(deviceGetAttribute, d.call(deviceGetAttribute, uintptr(unsafe.Pointer(&value)), which, uintptr(p.handle)))
		return int(value)
	}
	var name [256]byte
	ask(deviceGet, d.call(deviceGet, uintptr(unsafe.Pointer(&p.handle)), uintptr(ordinal)))
	ask(deviceGetName, d.call(deviceGetName, uintptr(unsafe.Pointer(&name)), uintptr(len(name)), uintptr(p.handle)))
	ask(deviceTotalMem, d.call(deviceTotalMem, uintptr(unsafe.Pointer(&p.Memory)), uintptr(p.handle)))
	p.Model, p.Capability = unix.ByteSliceToString(name[:]), 10*attribute(attributeMajor)+attribute(attributeMinor)
	p.Multiprocessors, p.SharedMemory = attribute(attributeMultiprocessors), attribute(attributeSharedMemory)
	return p, err
}
