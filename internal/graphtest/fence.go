package graphtest

import (
	"bytes"
	"fmt"
	"math/bits"
	"os"
	"runtime/debug"
	"slices"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// Fence makes a host's kernel panic if it reads or writes one byte outside any of its buffers, or writes
// to an input that is not its output too.
//
// Each launch is done twice, on copies of its inputs, weights, outputs and scratch memory: first they
// all begin right after guard pages, and then they all end right before some. A kernel that Allocates
// cannot be launched twice, so it has only the second, and its outputs lie where the run puts them.
func Fence(k *kernel.Kernel) {
	prepare := k.Prepare
	k.Prepare = func(inputs []*tensor.Tensor) (kernel.Work, error) {
		work, err := prepare(inputs)
		if launch := work.Launch; launch != nil {
			work.Launch = func(c *kernel.Context) error {
				defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
				if !k.Allocates {
					if err := (&fenced{traits: k.Traits}).launch(c, launch); err != nil {
						return err
					}
				}
				return (&fenced{traits: k.Traits, atEnd: true}).launch(c, launch)
			}
		}
		return work, err
	}
}

// fenced is one launch between guard pages. Only one that is atEnd keeps its results.
type fenced struct {
	traits kernel.Traits
	atEnd  bool
	pens   [][]byte
}

func (f *fenced) launch(c *kernel.Context, launch func(*kernel.Context) error) error {
	inner := kernel.Context{Outputs: c.Outputs, Run: c.Run, Work: c.Work, Allocator: c.Allocator, Memory: f.copyOf(c.Scratch())}
	for worker := range c.Run.Pool.Seats() {
		inner.Apart = append(inner.Apart, f.copyOf(c.WorkerScratch(worker)))
	}
	if !f.traits.Allocates {
		inner.Outputs = nil
		for _, t := range c.Outputs {
			inner.Outputs = append(inner.Outputs, &tensor.Tensor{Type: t.Type, Shape: t.Shape, Data: f.copyOf(t.Data)})
		}
	}
	var readOnly []int
	for i, t := range c.Inputs {
		switch {
		case t == nil:
		case slices.Contains(f.traits.Unread, i):
			t = &tensor.Tensor{Type: t.Type, Shape: t.Shape}
		case !f.traits.Allocates && len(t.Data) == len(c.Outputs[0].Data) && unsafe.SliceData(t.Data) == unsafe.SliceData(c.Outputs[0].Data):
			t = &tensor.Tensor{Type: t.Type, Shape: t.Shape, Data: inner.Outputs[0].Data}
		default:
			t, readOnly = &tensor.Tensor{Type: t.Type, Shape: t.Shape, Data: f.copyOf(t.Data)}, append(readOnly, i)
		}
		inner.Inputs = append(inner.Inputs, t)
	}
	defer func() {
		for _, pen := range f.pens {
			pens.put(pen)
		}
	}()
	err := launch(&inner)
	for _, i := range readOnly {
		if !bytes.Equal(inner.Inputs[i].Data, c.Inputs[i].Data) {
			panic(fmt.Sprint("the kernel wrote to input ", i))
		}
	}
	if f.atEnd && !f.traits.Allocates {
		for i, t := range c.Outputs {
			copy(t.Data, inner.Outputs[i].Data)
		}
	}
	return err
}

func (f *fenced) copyOf(data []byte) []byte {
	if data == nil {
		return nil
	}
	pen := pens.get(len(data))
	if f.pens = append(f.pens, pen); f.atEnd && len(data) > 0 {
		pen = pen[len(pen)-len(data):]
	}
	return pen[:copy(pen, data):len(data)]
}

// guardSize is that of the pages on each side of a pen, so that a stray stride does not leap them.
const guardSize = 16 << 20

// penPool holds the idle pens by their size, which is a power of two. A pen is memory between guard pages.
type penPool struct {
	sync.Mutex
	idle map[int][][]byte
}

var pens = penPool{idle: map[int][][]byte{}}

func (p *penPool) get(least int) (pen []byte) {
	size := 1 << bits.Len(uint(max(least, os.Getpagesize())-1))
	p.Lock()
	defer p.Unlock()
	if idle := p.idle[size]; len(idle) > 0 {
		pen, p.idle[size] = idle[len(idle)-1], idle[:len(idle)-1]
		return pen
	}
	mapping, err := unix.Mmap(-1, 0, size+2*guardSize, unix.PROT_NONE, unix.MAP_PRIVATE|unix.MAP_ANON|unix.MAP_NORESERVE)
	if err == nil {
		pen = mapping[guardSize:][:size:size]
		err = unix.Mprotect(pen, unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		panic(err)
	}
	return pen
}

func (p *penPool) put(pen []byte) {
	if len(pen) >= guardSize {
		_ = unix.Madvise(pen, unix.MADV_DONTNEED) // Advice only.
	}
	p.Lock()
	defer p.Unlock()
	p.idle[len(pen)] = append(p.idle[len(pen)], pen)
}
