// Package cuda is the back end for NVIDIA GPUs. It needs only the driver, which it loads when a
// session first asks for the device "cuda".
//
// A Go program imports it for that effect alone:
//
//	import _ "github.com/plait-runtime/plait/cuda"
//
// It needs no cgo, but links the program to the C library, which is why Plait's root package leaves it out.
// What it exports is implementation, not public API.
package cuda

import (
	"cmp"
	"os"
	"sync"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

func init() {
	backend.Kinds["cuda"] = func(ordinal int, precision backend.Precision) (backend.Backend, error) {
		g, err := open(driverPath(), ordinal)
		if err != nil {
			return nil, err
		}
		return newBackend(g, precision), nil
	}
}

func driverPath() string { return cmp.Or(os.Getenv("PLAIT_CUDA_DRIVER"), "libcuda.so.1") }

// leastCapability is that of Turing, the oldest architecture that the kernels are compiled for.
const leastCapability = 75

// opened holds the GPUs, which all sessions share, so that each module is compiled once.
var opened = struct {
	sync.Mutex
	gpus map[location]*gpu
}{gpus: map[location]*gpu{}}

type location struct {
	driver  string
	ordinal int
}

// open returns a GPU that can be used, or says why it cannot.
func open(path string, ordinal int) (*gpu, error) {
	opened.Lock()
	defer opened.Unlock()
	if g := opened.gpus[location{path, ordinal}]; g != nil {
		return g, g.Poisoned()
	}
	d, err := driver.Load(path)
	if err != nil {
		return nil, err
	}
	if ordinal >= d.Devices {
		return nil, device.Failuref("there is no cuda:%d: the last GPU that the driver sees is cuda:%d", ordinal, d.Devices-1)
	}
	p, err := d.Describe(ordinal)
	if err != nil {
		return nil, err
	}
	if p.Capability < leastCapability {
		return nil, device.Failuref("cuda:%d (%s) has compute capability %.1f, and Plait needs %.1f or later",
			ordinal, p.Model, float64(p.Capability)/10, leastCapability/10.0)
	}
	context, err := d.Retain(ordinal, p)
	if err != nil {
		return nil, err
	}
	g := &gpu{Context: context, code: code{modules: map[string]driver.Module{}}}
	opened.gpus[location{path, ordinal}] = g
	return g, nil
}

// gpu is a device.Device.
type gpu struct {
	*driver.Context
	code    code
	staging staging
	clock   clock
}
