package cuda

import (
	"fmt"
	"regexp"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cuda/internal/driver"
	"github.com/plait-runtime/plait/cuda/kernels"
)

// entry names a kernel of cuda/kernels, whose one parameter is a struct that A mirrors.
type entry[A any] struct{ module, name string }

// geometry is the shape of a launch. A size that is left 0 is 1.
type geometry struct {
	grid, block [3]int
	shared      int // bytes of dynamic shared memory
}

// pointer is an address on the device, as a kernel's argument.
type pointer uintptr

// address returns where a tensor lies, or 0 for an absent one.
func address(t *tensor.Tensor) pointer {
	if t == nil {
		return 0
	}
	return addressOf(t.Data)
}

func addressOf(memory []byte) pointer { return pointer(driver.Address(memory)) }

// launch queues the kernel. Its module is loaded when it is first needed.
func (e entry[A]) launch(c *kernel.Context, g geometry, args A) error {
	s := c.Stream.(*stream)
	parameter := unsafe.Slice((*byte)(unsafe.Pointer(&args)), unsafe.Sizeof(args))
	k, err := s.gpu.kernel(e.module, e.name, len(parameter), g.shared)
	if err != nil {
		return err
	}
	s.launcher.Set(k, g.grid, g.block, g.shared, parameter)
	return s.launch()
}

// code is what is loaded on a GPU.
type code struct {
	loading sync.Mutex
	modules map[string]driver.Module
	kernels sync.Map // from a name, which no two modules share, to a *loaded
}

type loaded struct {
	handle driver.Kernel
	shared atomic.Int64 // the most that it is allowed
}

// kernel returns an entry that takes a parameter of the given size, and may have so much shared memory.
func (g *gpu) kernel(module, name string, parameter, shared int) (driver.Kernel, error) {
	if k, ok := g.code.kernels.Load(name); ok && k.(*loaded).shared.Load() >= int64(shared) {
		return k.(*loaded).handle, nil
	}
	g.code.loading.Lock()
	defer g.code.loading.Unlock()
	k, ok := g.code.kernels.Load(name)
	if !ok {
		handle, err := g.load(module, name, parameter)
		if err != nil {
			return 0, fmt.Errorf("cannot load the kernel %s: %w", name, err)
		}
		k = &loaded{handle: handle}
		g.code.kernels.Store(name, k)
	}
	l := k.(*loaded)
	if l.shared.Load() < int64(shared) {
		if err := g.AllowShared(l.handle, shared); err != nil {
			return 0, err
		}
		l.shared.Store(int64(shared))
	}
	return l.handle, nil
}

func (g *gpu) load(module, name string, parameter int) (driver.Kernel, error) {
	ptx, err := kernels.PTX.ReadFile(module + ".ptx")
	if err != nil {
		return 0, err
	}
	declared := regexp.MustCompile(`\.param \.align \d+ \.b8 ` + name + `_param_0\[(\d+)\]`).FindSubmatch(ptx)
	if declared == nil || string(declared[1]) != strconv.Itoa(parameter) {
		return 0, fmt.Errorf("%s.ptx has no such entry whose parameter is %d bytes", module, parameter)
	}
	if g.code.modules[module] == 0 {
		handle, err := g.LoadModule(string(ptx))
		if err != nil {
			return 0, err
		}
		g.code.modules[module] = handle
	}
	return g.Kernel(g.code.modules[module], name)
}
