package cpu_test

import (
	"fmt"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/cpu/internal/isa"
	"github.com/plait-runtime/plait/cpu/internal/x86"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// TestMain puts every kernel of these tests between guard pages.
func TestMain(m *testing.M) {
	cpu.Witness = graphtest.Fence
	m.Run()
}

// planted returns the run of a product, whose tuned kernel first does something else.
func planted(t *testing.T, misdeed func(c *kernel.Context)) (run func()) {
	needTunedKernels(t)
	fence := cpu.Witness
	defer func() { cpu.Witness = fence }()
	cpu.Witness = func(k *kernel.Kernel) {
		prepare := k.Prepare
		k.Prepare = func(in []*tensor.Tensor) (kernel.Work, error) {
			work, err := prepare(in)
			launch := work.Launch
			work.Scratch, work.WorkerScratch = work.Scratch+20, work.WorkerScratch+20
			work.Launch = func(c *kernel.Context) error {
				misdeed(c)
				return launch(c)
			}
			return work, err
		}
		fence(k)
	}
	b := graphtest.New(1)
	b.Output(b.Op("MatMul", b.Input(5, 7), b.Weights(7, 3)))
	r := graphtest.On(cpu.New(2), 2).Runner(t, b.Graph(t))
	return func() { r.Results(t, b.Feeds...) }
}

// beside returns the float at a position in a buffer, which may lie outside it.
func beside(buffer []byte, i int) isa.Matrix {
	return isa.Matrix{Data: unsafe.Slice((*float32)(unsafe.Add(unsafe.Pointer(&buffer[0]), 4*i)), 1)}
}

func TestAssemblyThatStraysByOneElementIsCaught(t *testing.T) {
	for name, buffer := range map[string]func(c *kernel.Context) []byte{
		"an input":                   func(c *kernel.Context) []byte { return c.Inputs[0].Data },
		"packed weights":             func(c *kernel.Context) []byte { return c.Inputs[1].Data },
		"an output":                  func(c *kernel.Context) []byte { return c.Outputs[0].Data },
		"scratch":                    (*kernel.Context).Scratch,
		"the first worker's scratch": func(c *kernel.Context) []byte { return c.WorkerScratch(0) },
		"a later worker's scratch":   func(c *kernel.Context) []byte { return c.WorkerScratch(1) },
	} {
		for _, c := range []struct {
			where   string
			at      func(count int) int
			outside bool
		}{
			{"before", func(int) int { return -1 }, true},
			{"first in", func(int) int { return 0 }, false},
			{"last in", func(count int) int { return count - 1 }, false},
			{"after", func(count int) int { return count }, true},
		} {
			t.Run(fmt.Sprint(c.where, " ", name), func(t *testing.T) {
				defer func() {
					_, faulted := recover().(interface{ Addr() uintptr })
					assert.Equal(t, c.outside, faulted)
				}()
				planted(t, func(context *kernel.Context) {
					element := beside(buffer(context), c.at(len(buffer(context))/4))
					x86.Set().Map(isa.Function{Kind: isa.Copy}, element, element, 1, 1)
				})()
			})
		}
	}
}

func TestAKernelThatWritesToAnInputIsCaught(t *testing.T) {
	require.PanicsWithValue(t, "the kernel wrote to input 1", planted(t, func(c *kernel.Context) { c.Inputs[1].Data[0]++ }))
}
