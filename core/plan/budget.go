package plan

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// withinBudgets returns a layout whose arenas keep to the budgets. If this one does not, it adds
// order, so that more buffers can overlap, and then swaps a device's buffers to the host.
func (l *Layout) withinBudgets(inputs []*tensor.Tensor) (_ *Layout, err error) {
	if l.overBudget() < 0 {
		return l, nil
	}
	if l, err = l.Function.inSingleFile(func(*Function) bool { return true }).newLayout(inputs); err != nil {
		return nil, err
	}
	for place := l.overBudget(); place >= 0; place = l.overBudget() {
		swapped, err := l.swapped(place, inputs)
		if err != nil {
			return nil, err
		}
		if swapped == nil {
			at := l.Function.options.Places[place]
			return nil, fmt.Errorf("%w: these shapes need %d bytes at once on %s, and the memory limit is %d",
				device.ErrNoMemory, l.Arenas[place], device.Name(at.Device()), at.Budget)
		}
		l = swapped
	}
	return l, nil
}

// overBudget returns the last place whose arena is too large, or -1. Devices go before the host,
// to which their swaps add.
func (l *Layout) overBudget() int {
	for place, at := range slices.Backward(l.Function.options.Places) {
		if at.Budget > 0 && l.Arenas[place] > at.Budget {
			return place
		}
	}
	return -1
}

// swapped returns a layout that keeps to a device's budget by swapping, or nil if none does.
// Gaps between buffers take room too, so it aims ever lower until the arena fits.
func (l *Layout) swapped(place int, inputs []*tensor.Tensor) (*Layout, error) {
	budget := l.Function.options.Places[place].Budget
	for aim := budget; place != Host && aim > 0; aim -= max(budget/16, 1) {
		f := l.Function.inSingleFile(func(f *Function) bool { return swap(f, l, place, aim) })
		if f == nil {
			break
		}
		if swapped, err := f.newLayout(inputs); err != nil || swapped.Arenas[place] <= budget {
			return swapped, err
		}
	}
	return nil, nil
}

// inSingleFile returns a copy of the function that has one lane at each place, after a change to its
// nodes. It returns nil if the change fails.
func (f *Function) inSingleFile(change func(f *Function) bool) *Function {
	g := &Function{Name: f.Name, Index: f.Index, Slots: slices.Clone(f.Slots), Inputs: f.Inputs, Outputs: f.Outputs, options: f.options, kinds: f.kinds}
	for _, n := range f.Nodes {
		twin := *n
		twin.Inputs, twin.joins = slices.Clone(n.Inputs), nil
		g.Nodes = append(g.Nodes, &twin)
		for _, slot := range n.Outputs {
			g.Slots[slot].Producer, g.Slots[slot].LastUses = &twin, nil
		}
	}
	if !change(g) {
		return nil
	}
	g.schedule(func(int) int { return 1 })
	return g
}
