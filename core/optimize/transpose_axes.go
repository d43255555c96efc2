package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// sinking is a node whose first input is a Transpose of a source of known rank. Its methods do the
// node's work on the source, along the axes that those of the node are there, and transpose the
// results. They return nil unless the axes are known at load.
type sinking struct {
	*graph.Patch
	node   *graph.Node
	source *graph.Value
	perm   tensor.Perm
}

var sinkings = map[graph.Op]func(s sinking) []*graph.Value{
	"Slice": sinking.slice, "Pad": sinking.pad, "Split": sinking.split, "Gather": sinking.gather, "Resize": sinking.resize,
	"Softmax": sinking.softmax, "LogSoftmax": sinking.softmax, "ArgMax": sinking.search, "ArgMin": sinking.search,
	"ReduceSum": sinking.reduce, "ReduceMean": sinking.reduce, "ReduceMax": sinking.reduce, "ReduceMin": sinking.reduce,
	"ReduceProd": sinking.reduce, "ReduceL1": sinking.reduce, "ReduceL2": sinking.reduce, "ReduceSumSquare": sinking.reduce,
	"ReduceLogSum": sinking.reduce, "ReduceLogSumExp": sinking.reduce, "Shape": sinking.shape,
	"Reshape": sinking.reshape, "Flatten": sinking.reshape, "Squeeze": sinking.reshape, "Unsqueeze": sinking.reshape,
	"DepthToSpace": sinking.depthToSpace, "SpaceToDepth": sinking.spaceToDepth,
}

func sinkThroughAxes(p *graph.Patch, n *graph.Node) []*graph.Value {
	source, perm := Transposed(n.Input(0))
	if sink := sinkings[n.Op]; sink != nil && source != nil && source.Ranked && !n.Untyped() && n.Outputs[0].Ranked {
		return sink(sinking{p, n, source, perm})
	}
	return nil
}

// moved returns where some axes, which inference has checked, are in the source.
func (s sinking) moved(axes ...int) []int {
	moved := make([]int, len(axes))
	for i, axis := range axes {
		axis, _ = ops.Axis(axis, len(s.perm))
		moved[i] = s.perm[axis]
	}
	return moved
}

// repeat adds the node, with the source and the given axes among its inputs. Of the source's axes, it
// drops those listed.
func (s sinking) repeat(attrs graph.Attrs, axesInput int, axes []int, dropped ...int) []*graph.Value {
	inputs := append(slices.Clone(s.node.Inputs), make([]*graph.Value, max(0, axesInput+1-len(s.node.Inputs)))...)
	if inputs[0] = s.source; axesInput > 0 {
		inputs[axesInput] = graph.Ints(axes...)
	}
	kept := slices.DeleteFunc(slices.Clone(s.perm), func(axis int) bool { return slices.Contains(dropped, axis) })
	perm, ascending := make(tensor.Perm, len(kept)), slices.Sorted(slices.Values(kept))
	for i, axis := range kept {
		perm[i] = slices.Index(ascending, axis)
	}
	outputs := s.Copy(s.node, attrs, inputs...)
	for i, v := range outputs {
		outputs[i] = s.transposed(v, perm)
	}
	return outputs
}

func (s sinking) transposed(v *graph.Value, perm tensor.Perm) *graph.Value {
	if slices.IsSorted(perm) {
		return v
	}
	return s.Transpose(v, perm)
}

// alongAxis is repeat for an operator that has its one axis as an attribute.
func (s sinking) alongAxis(fallback int, drops bool) []*graph.Value {
	axis := s.moved(s.node.Attrs.Reader().Int("axis", fallback))
	attrs := s.node.Attrs.With("axis", int64(axis[0]))
	if !drops {
		axis = nil
	}
	return s.repeat(attrs, 0, nil, axis...)
}

// alongListed is repeat for an operator whose fourth input lists the axes, or else has so many first ones.
func (s sinking) alongListed(first int) []*graph.Value {
	axes := tensor.FirstAxes(first)
	if listed := s.node.Input(3); listed != nil {
		var known bool
		if axes, known = listed.Ints(); !known {
			return nil
		}
	}
	if _, err := ops.AxisSet(axes, len(s.perm)); err != nil {
		return nil // The run will say so.
	}
	return s.repeat(s.node.Attrs, 3, s.moved(axes...))
}

func (s sinking) slice() []*graph.Value {
	starts, known := s.node.Inputs[1].Dims()
	if !known {
		return nil
	}
	return s.alongListed(len(starts))
}

func (s sinking) pad() []*graph.Value   { return s.alongListed(len(s.perm)) }
func (s sinking) split() []*graph.Value { return s.alongAxis(0, false) }

func (s sinking) search() []*graph.Value {
	return s.alongAxis(0, !s.node.Attrs.Reader().Bool("keepdims", true))
}

// gather takes one index, or a list that is sure to leave no more to transpose.
func (s sinking) gather() []*graph.Value {
	before, after := s.source.Shape.Count(), s.node.Outputs[0].Shape.Count()
	if rank := len(s.node.Inputs[1].Shape); rank == 0 || rank == 1 && before.Sub(after).NonNegative() {
		return s.alongAxis(0, rank == 0)
	}
	return nil
}

// softmax takes rows along one axis. Before opset 13, only those along the last axis are such.
func (s sinking) softmax() []*graph.Value {
	fallback := -1
	if s.node.Version < 13 {
		fallback = 1
	}
	axis, _ := ops.Axis(s.node.Attrs.Reader().Int("axis", fallback), len(s.perm))
	if s.node.Version < 13 && axis != len(s.perm)-1 {
		return nil
	}
	return only(s.Transpose(s.Add(s.node.Op, graph.Attrs{"axis": int64(s.perm[axis])}, s.source), s.perm))
}

func (s sinking) reduce() []*graph.Value {
	if _, known := ReducedAxes(s.node); !known {
		return nil
	}
	listed, _ := s.node.Inputs[1].Ints()
	axes := s.moved(listed...)
	if s.node.Attrs.Reader().Bool("keepdims", true) {
		return s.repeat(s.node.Attrs, 1, axes)
	}
	return s.repeat(s.node.Attrs, 1, axes, axes...)
}

func (s sinking) resize() []*graph.Value { return only(s.Transpose(s.resized()[0], s.perm)) }

func (s sinking) resized() []*graph.Value {
	axes := s.node.Attrs.Reader().Ints("axes")
	if len(axes) == 0 {
		axes = tensor.FirstAxes(len(s.perm))
	}
	return s.Copy(s.node, s.node.Attrs.With("axes", tensor.Int64s(s.moved(axes...))), append(only(s.source), s.node.Inputs[1:]...)...)
}

// shape lets go of a Transpose that is only measured.
func (s sinking) shape() []*graph.Value {
	count, _ := s.node.Outputs[0].Shape[0].Value()
	start := s.node.Attrs.Reader().Int("start", 0)
	if start < 0 {
		start += len(s.perm)
	}
	return only(s.sizes(s.perm[min(max(start, 0), len(s.perm)):][:count]...))
}

// sizes returns those of some axes of the source.
func (s sinking) sizes(axes ...int) *graph.Value {
	return s.Add("Gather", nil, s.Add("Shape", nil, s.source), graph.Ints(axes...))
}

// HoistTransposes is the rule that puts a Transpose which met no other back before a Resize, if nothing
// else reads that, and it is sure to give more elements than it takes.
func HoistTransposes(p *graph.Patch, n *graph.Node) []*graph.Value {
	large, perm := Transposed(n.Outputs[0])
	resize := large.From("Resize")
	if resize == nil || resize.Untyped() || !large.UsedOnce() || !large.Ranked {
		return nil
	}
	x := resize.Inputs[0]
	if growth := large.Shape.Count().Sub(x.Shape.Count()); growth.Is(0) || !growth.NonNegative() {
		return nil
	}
	return sinking{p, resize, p.Transpose(x, perm), perm.Inverse()}.resized()
}
