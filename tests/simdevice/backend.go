package simdevice

import (
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

// Backend runs the plain kernels on a Device.
type Backend struct {
	backend.Portable
	On *Device
	// Takes picks the nodes that it supports, if not all.
	Takes func(n *graph.Node) bool
	// Each is the cost of a node, and EachTransfer that of a copy.
	Each, EachTransfer time.Duration
}

// Place returns a place with so many streams, which is the quickest for the nodes that it takes.
func (d *Device) Place(streams int, takes func(n *graph.Node) bool) plan.Place {
	return plan.Place{Backend: Backend{On: d, Takes: takes, Each: 10 * time.Microsecond}, Lanes: streams}
}

// SlowHost is a host back end that loses every node to any device that supports it.
type SlowHost struct{ backend.Backend }

// Cost is long.
func (SlowHost) Cost(*graph.Node) time.Duration { return time.Second }

// Device returns its device.
func (b Backend) Device() device.Device { return b.On }

// Supports asks Takes.
func (b Backend) Supports(n *graph.Node) bool { return b.Takes == nil || b.Takes(n) }

// Cost returns Each.
func (b Backend) Cost(*graph.Node) time.Duration { return b.Each }

// Transfer returns EachTransfer.
func (b Backend) Transfer(float64) time.Duration { return b.EachTransfer }

// Build returns the plain kernel, whose launch is put off.
func (b Backend) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	plain, err := b.Portable.Build(n, store)
	if err != nil {
		return nil, err
	}
	origin := n.Origin
	return &kernel.Kernel{Name: "simulated", Traits: plain.Traits, Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		work, err := plain.Prepare(in)
		if now := work; work.Launch != nil {
			work.Launch = func(c *kernel.Context) error { return queue(c, &now, plain.Traits, origin) }
		}
		return work, err
	}}, nil
}

// queue takes a launch's arguments as they are now, as a driver does, and its memory as it is later.
func queue(c *kernel.Context, plain *kernel.Work, traits kernel.Traits, origin graph.Origin) error {
	s := c.Stream.(handle).s
	later := &kernel.Context{Run: kernel.Alone, Work: plain, Memory: c.Memory}
	onDevice := []*[]byte{&later.Memory}
	for i, t := range slices.Concat(c.Inputs, c.Outputs) {
		var argument *tensor.Tensor
		switch input := i < len(c.Inputs); {
		case t == nil:
		case input && slices.Contains(traits.Unread, i):
			argument = &tensor.Tensor{Type: t.Type, Shape: t.Shape}
		case input && slices.Contains(traits.ShapeInputs, i):
			argument = t.Clone()
		default:
			argument = t.Reshaped(t.Shape)
			onDevice = append(onDevice, &argument.Data)
		}
		later.Inputs = append(later.Inputs, argument)
	}
	later.Inputs, later.Outputs = later.Inputs[:len(c.Inputs)], later.Inputs[len(c.Inputs):]
	return s.add(&work{do: func() (err error) {
		for _, data := range onDevice {
			if *data, err = s.reach(*data); err != nil {
				return err
			}
		}
		if err := plain.Launch(later); err != nil {
			return origin.Blame(err)
		}
		return nil
	}}, func(c *Counts) { c.Launched++ })
}
