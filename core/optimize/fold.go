package optimize

import (
	"context"
	"errors"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// What folding computes is held until the plan is built, and a few nodes can describe constants of
// any size. So it may fill a fixed room, and a few times the size of the model's own constants that
// it reads. Past that, nodes are left to the run.
const (
	fixedRoom       = 256 << 20
	roomPerConstant = 4
)

// Nothing can stop a load, and small constants can describe hours of work. So folding may take a fixed
// number of steps, each about a multiplication, and some for each byte of the constants that it reads.
const (
	fixedSteps   = 1 << 32
	stepsPerByte = 256
)

var errNoRoom = errors.New("the result is too large to fold")

type folder struct {
	ops     ops.Registry
	memory  *device.Region
	largest int                  // of the constants that it reads or makes, in bytes
	used    int                  // beyond the room that the model's constants have earned
	steps   float64              // beyond those that they have earned
	tooLong map[*graph.Node]bool // for the steps that were left
	seen    map[*byte]bool       // the data that has earned its room, or that folding made
	// widened holds what widenWeights has folded, for the other nodes that read it.
	widened map[*graph.Value]*graph.Value
}

func newFolder(registry ops.Registry, memory *device.Region, largest int) *folder {
	return &folder{
		ops: registry, memory: memory, largest: largest,
		tooLong: map[*graph.Node]bool{}, seen: map[*byte]bool{}, widened: map[*graph.Value]*graph.Value{},
	}
}

// see notes the data of a constant, and returns its size if it is new.
func (f *folder) see(t *tensor.Tensor) int {
	if len(t.Data) == 0 || f.seen[&t.Data[0]] {
		return 0
	}
	f.seen[&t.Data[0]] = true
	return len(t.Data)
}

// earn adds the room that a constant brings, if folding has not read it before.
func (f *folder) earn(t *tensor.Tensor) {
	size := f.see(t)
	f.used -= roomPerConstant * size
	f.steps -= stepsPerByte * float64(size)
}

// metered returns a run that stops before it takes more steps than are left.
func (f *folder) metered() *kernel.Run {
	ctx, stop := context.WithCancel(context.Background())
	return &kernel.Run{Context: ctx, Meter: func(steps float64) {
		if f.steps+steps > fixedSteps {
			stop()
		} else {
			f.steps += steps
		}
	}}
}

func (f *folder) alloc(size int) ([]byte, error) {
	if size > f.largest || f.used+size > fixedRoom {
		return nil, errNoRoom
	}
	f.used += size
	return f.memory.Alloc(size)
}

// failUnlessFull ends the rewrite with an error, but for a lack of room, which only leaves a node be.
func failUnlessFull(p *graph.Patch, err error) {
	if !errors.Is(err, errNoRoom) {
		p.Fail(err)
	}
}

// foldConstants computes a node whose inputs are all constant, unless it gives storedWeights.
func (f *folder) foldConstants(p *graph.Patch, n *graph.Node) []*graph.Value {
	if value, ok := n.Attrs["value"].(*tensor.Tensor); ok && n.Op == "Constant" {
		return only(graph.Constant(value))
	}
	if form := f.ops[n.Op].Form; form == ops.Custom || form == ops.Random || storedWeights(n.Outputs[0]) != nil {
		return nil
	}
	return f.evaluate(p, n)
}

// evaluate returns the outputs of a node as constants, or nil if an input is none or it takes too much.
func (f *folder) evaluate(p *graph.Patch, n *graph.Node) []*graph.Value {
	if f.tooLong[n] {
		return nil
	}
	inputs := make([]*tensor.Tensor, len(n.Inputs))
	for i, v := range n.Inputs {
		if v == nil {
			continue
		}
		if v.Const == nil || len(v.Const.Data) > f.largest {
			return nil
		}
		inputs[i] = v.Const
	}
	for _, t := range inputs {
		if t != nil {
			f.earn(t)
		}
	}

	operator, err := f.ops.Build(n)
	if err != nil {
		p.Fail(err)
		return nil
	}
	run := f.metered()
	outputs, err := operator.Kernel().EvaluateIn(run, inputs, operator.Types, f.alloc)
	if run.Context.Err() != nil {
		f.tooLong[n] = true
		return nil
	}
	if err != nil {
		failUnlessFull(p, err)
		return nil
	}
	values := make([]*graph.Value, len(outputs))
	for i, output := range outputs {
		f.see(output)
		values[i] = graph.Constant(output)
	}
	return values
}

// foldSizes makes a constant of shape arithmetic whose result is the same for all input sizes.
func foldSizes(_ *graph.Patch, n *graph.Node) []*graph.Value {
	out := n.Outputs[0]
	if out.Elems == nil {
		return nil
	}
	elements, known := out.Ints()
	if !known {
		return nil
	}
	sizes, _ := out.Shape.Sizes()
	return only(graph.Constant(tensor.Narrow(out.Type, sizes, tensor.Int64s(elements))))
}

// fixReshapeTarget gives a constant target to a Reshape whose computed one only repeats sizes of its
// input, so that the arithmetic behind it goes.
func fixReshapeTarget(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Reshape" || n.Inputs[1].Elems == nil || !n.Inputs[0].Ranked {
		return nil
	}
	if target := ConstantTarget(n.Inputs[0].Shape, n.Outputs[0].Shape); target != nil {
		return only(p.Add("Reshape", nil, n.Inputs[0], target))
	}
	return nil
}

// ConstantTarget returns the target that reshapes one shape to another at all their sizes, or nil. A size
// may be left to -1 only beside positive numbers: beside a size that may be 0, it could not be inferred.
func ConstantTarget(in, out graph.Shape) *graph.Value {
	target, copies, inferred := make([]int, len(out)), 0, 0
	for axis, dim := range out {
		if size, known := dim.Value(); known && size > 0 {
			target[axis] = size
		} else if axis < len(in) && dim.Equal(in[axis]) {
			copies++
		} else {
			target[axis], inferred = -1, inferred+1
		}
	}
	if !in.Count().Equal(out.Count()) || inferred > 0 && inferred+copies > 1 {
		return nil
	}
	return graph.Ints(target...)
}

// dropIdentity drops a node that is sure to give its first input back.
func dropIdentity(_ *graph.Patch, n *graph.Node) []*graph.Value {
	in, out := n.Input(0), n.Outputs[0]
	var identity bool
	switch n.Op {
	case "Identity":
		identity = true
	case "Cast":
		identity = in.Type == out.Type && in.Type != tensor.Float8E5M2 // That one has infinities to saturate.
	case "Reshape", "Flatten", "Squeeze":
		identity = in.SameShape(&out.Fact)
	case "Expand":
		target, known := n.Inputs[1].Dims()
		identity = known && in.Ranked && graph.Shape(target).Within(in.Shape)
	case "Concat", "Sum", "Max", "Min":
		identity = len(n.Inputs) == 1
	case "Slice":
		identity = in.SameShape(&out.Fact)
		if listed := n.Input(4); listed != nil {
			steps, known := listed.Ints()
			identity = identity && known && !slices.ContainsFunc(steps, func(step int) bool { return step != 1 })
		}
	case "Pad":
		pads, known := n.Inputs[1].Ints()
		identity = known && !slices.ContainsFunc(pads, func(pad int) bool { return pad != 0 })
	}
	if !identity {
		return nil
	}
	return only(in)
}
