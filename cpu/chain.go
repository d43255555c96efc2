package cpu

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// opChain takes its first input through several elementwise steps, a block at a time.
const opChain graph.Op = "cpu.Chain"

const stepsAttr = "steps"

// step is a function of the value so far or, if it has an operand, an operator of it and that input.
type step struct {
	function isa.Function
	operator isa.Operator
	operand  int
	reversed bool // the operand comes first
}

var chainOp = ops.Op{
	Name: opChain, T: ops.Float32s, Inputs: []ops.Input{{Name: "operand", Variadic: true}}, Form: ops.Elementwise,
	Build: func(n *ops.Node) ops.Operator {
		n.Ignore(stepsAttr)
		return ops.Portable["Sum"].Build(n)
	},
}

var operators = map[graph.Op]isa.Operator{
	"Add": isa.Add, "Sum": isa.Add, "Sub": isa.Sub, "Mul": isa.Mul, "Div": isa.Div, "Max": isa.Max, "Min": isa.Min, "PRelu": isa.PRelu,
}

// stepsOf returns the steps that do what a node does, and their inputs, or nil if there are none.
// Each step gives a value of the output's shape, so two operands are never both broadcast.
func stepsOf(n *graph.Node) ([]step, []*graph.Value) {
	if n == nil || !lower.IsFloat32(n) {
		return nil, nil
	}
	if n.Op == opChain {
		return n.Attrs[stepsAttr].([]step), n.Inputs
	}
	if f := functionOf(n); f != nil {
		return []step{{function: *f}}, n.Inputs[:1]
	}
	operator, ok := operators[n.Op]
	if !ok || len(n.Inputs) < 2 || len(n.Inputs) > 2 && !n.Inputs[0].SameShape(&n.Outputs[0].Fact) {
		return nil, nil
	}
	steps := make([]step, len(n.Inputs)-1)
	for i := range steps {
		steps[i] = step{operator: operator, operand: i + 1}
	}
	return steps, n.Inputs
}

// maxSteps keeps the work of fusing linear in the nodes.
const maxSteps = 16

// fuseChain joins a node to the steps that compute one of its inputs, if nothing else reads that and
// it has the shape of the result.
func fuseChain(p *graph.Patch, n *graph.Node) []*graph.Value {
	own, operands := stepsOf(n)
	if len(own) != 1 || n.Op == opChain {
		return nil
	}
	for i, v := range operands {
		steps, inputs := stepsOf(v.Producer)
		if steps == nil || len(steps) >= maxSteps || !v.UsedOnce() || !v.SameShape(&n.Outputs[0].Fact) {
			continue
		}
		last := own[0]
		if last.operand != 0 {
			last.operand, last.reversed, inputs = len(inputs), i == 1, append(slices.Clone(inputs), operands[1-i])
		}
		return []*graph.Value{p.Add(opChain, graph.Attrs{stepsAttr: append(slices.Clone(steps), last)}, inputs...)}
	}
	return nil
}

// chainBlock is how many elements go through the steps together, within the first-level cache.
const chainBlock = 2048

// chain is some steps over the rows of a walk. One call takes as many rows as are evenly spaced: a
// stack of them, along the axis before.
type chain struct {
	set    isa.Set
	steps  []step
	walk   *ops.Walk
	inputs []isa.Matrix // without their data
}

func buildChain(s site) (*kernel.Kernel, error) {
	steps, inputs := stepsOf(s.node)
	if steps == nil {
		return nil, nil
	}
	set, count := s.set, len(inputs)
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		shapes := make([]tensor.Shape, count)
		for i := range shapes {
			shapes[i] = in[i].Shape
		}
		return (&chain{set: set, steps: steps, walk: ops.Broadcasting(out[0], shapes...), inputs: make([]isa.Matrix, count)}).work()
	})
	if prepare := k.Prepare; len(steps) > 1 {
		k.Prepare = func(in []*tensor.Tensor) (work kernel.Work, err error) {
			if work, err = prepare(in); err == nil {
				err = checkSteps(steps, in, work.Outputs[0])
			}
			return work, err
		}
	}
	k.InPlace = tensor.FirstAxes(count)
	return k, nil
}

// checkSteps fails unless each step gives a value of the output's shape. That was so of the sizes known
// at load, but only for runs that the nodes would have accepted, and a PRelu does not broadcast its X.
func checkSteps(steps []step, in []*tensor.Tensor, out tensor.Shape) error {
	value, whole := graph.ShapeOf(in[0].Shape), graph.ShapeOf(out)
	for _, s := range steps {
		switch operand := graph.ShapeOf(in[s.operand].Shape); {
		case s.operand == 0:
		case s.operator != isa.PRelu:
			value, _ = ops.Broadcast(value, operand) // All the inputs broadcast together.
		case s.reversed:
			value = operand
		}
		if !value.Equal(whole) {
			return fmt.Errorf("cannot broadcast a value of shape %v to %v", value, out)
		}
	}
	return nil
}

func (ch *chain) work() (work kernel.Work) {
	length, stack, count := ch.walk.Length(), 1, ch.walk.Sizes.Count()
	for i := range ch.inputs {
		ch.inputs[i].Repeated = ch.walk.Step(i) == 0 && length > 1
		if axis := len(ch.walk.Sizes) - 2; axis >= 0 {
			stack, ch.inputs[i].Stride = ch.walk.Sizes[axis], ch.walk.Strides[i][axis]
		}
	}
	block := count
	if len(ch.steps) > 1 {
		block = min(count, chainBlock)
		work.WorkerScratch = block * floatSize
	}
	work.Launch = spread(count, 0.6*float64(len(ch.steps)), func(c *kernel.Context, worker, first, end int) {
		for first < end {
			rows, cols := 1, min(end-first, block)
			if stack > 1 { // Most small nodes are one row, and have no time for divisions.
				if rest := length - first%length; rest < length || cols < length {
					cols = min(cols, rest)
				} else {
					rows, cols = min(cols/length, stack-first/length%stack), length
				}
			}
			ch.run(c, worker, first, rows, cols)
			first += rows * cols
		}
	})
	return work
}

// run computes some rows. Only the last step writes the output, which may lie where any input does.
func (ch *chain) run(c *kernel.Context, worker, first, rows, cols int) {
	value := ch.input(c, 0, first)
	for i, s := range ch.steps {
		dst := isa.Matrix{Data: floats(c.Outputs[0])[first:], Stride: cols}
		if i < len(ch.steps)-1 {
			dst.Data = tensor.As[float32](c.WorkerScratch(worker))
		}
		switch {
		case s.operand == 0 && value.Stride == cols:
			ch.set.Map(s.function, dst, value, 1, rows*cols)
		case s.operand == 0:
			ch.set.Map(s.function, dst, value, rows, cols)
		case s.reversed:
			ch.set.Combine(s.operator, dst, ch.input(c, s.operand, first), value, rows, cols)
		default:
			ch.set.Combine(s.operator, dst, value, ch.input(c, s.operand, first), rows, cols)
		}
		value = dst
	}
}

// input returns an input from where it meets an element of the output.
func (ch *chain) input(c *kernel.Context, i, element int) isa.Matrix {
	m := ch.inputs[i]
	if m.Data = floats(c.Inputs[i]); element > 0 {
		m.Data = m.Data[ch.walk.At(i, element):]
	}
	return m
}
