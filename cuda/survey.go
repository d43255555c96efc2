package cuda

import (
	"cmp"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cuda/internal/driver"
)

// Survey is what there is of CUDA on this machine.
type Survey struct {
	Driver  string // the library that was asked for
	Version string // the newest CUDA that it serves
	Err     error  // why there are no GPUs
	GPUs    []Found
}

// Found is a GPU that the driver sees.
type Found struct {
	driver.Properties
	Unused int   // bytes of its memory
	Err    error // why Plait cannot use it
}

// Look loads the driver, and runs a kernel on each GPU.
func Look() Survey { return look(driverPath()) }

func look(path string) Survey {
	d, err := driver.Load(path)
	if err != nil {
		return Survey{Driver: path, Err: err}
	}
	s := Survey{Driver: path, Version: d.Version.String(), GPUs: make([]Found, d.Devices)}
	for ordinal := range s.GPUs {
		found := &s.GPUs[ordinal]
		found.Properties, _ = d.Describe(ordinal) // open meets the same failure.
		var g *gpu
		if g, found.Err = open(path, ordinal); found.Err == nil {
			found.Unused, found.Err = g.Unused(), g.probe()
		}
	}
	return s
}

// probeKernel inverts the bits of a word for each thread.
var probeKernel = entry[struct{ words pointer }]{"probe", "probe"}

func (g *gpu) probe() error {
	const threads = 32
	words := tensor.Vector(make([]int32, threads)...)
	memory, err := g.Alloc(len(words.Data))
	if err != nil {
		return err
	}
	defer g.Free(memory)
	err = device.Now(g, func(s device.Stream) error {
		return cmp.Or(
			s.Upload(memory, words.Data),
			probeKernel.launch(&kernel.Context{Stream: s}, geometry{block: [3]int{threads}}, struct{ words pointer }{addressOf(memory)}),
			s.Download(words.Data, memory))
	})
	if err == nil && !slices.Equal(tensor.Elements[int32](words), slices.Repeat([]int32{-1}, threads)) {
		return device.Failuref("a test kernel gave a wrong result on %s", g.Name())
	}
	return err
}
