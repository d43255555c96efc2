package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

const (
	// recodeFloats is the scratch memory of a recoding: a block of values, and one of an operand.
	recodeFloats = 2 * chainBlock
	recodeCycles = 0.4 // for each element, and each step
)

var formats = [...]isa.Format{
	tensor.Float32: isa.Float, tensor.Int32: isa.Int32, tensor.Int16: isa.Int16, tensor.Int8: isa.Int8, tensor.Uint8: isa.Uint8,
}

// elementsOf returns rows of a tensor, from an element on.
func elementsOf(t *tensor.Tensor, first, stride int) isa.Elements {
	format := formats[t.Type]
	return isa.Elements{Format: format, Data: t.Data[first*format.Size():], Stride: stride}
}

// elementsIn is elementsOf for scratch memory.
func elementsIn(data []float32, format isa.Format, stride int) isa.Elements {
	return isa.Elements{Format: format, Data: bytesOf(data), Stride: stride}
}

func matrixOf(e isa.Elements) isa.Matrix {
	return isa.Matrix{Data: tensor.As[float32](e.Data), Stride: e.Stride}
}

// area is a block of a result, whose rows are stride elements apart.
type area struct {
	first, stride int
	col           int // of its first element
	rows, cols    int
}

// codedKernel is site.kernel for a coded operator, which may overwrite the operands of its steps.
func (s site) codedKernel(tile func(in []*tensor.Tensor, out tensor.Shape) kernel.Work) *kernel.Kernel {
	k := s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work { return tile(in, out[0]) })
	for i := inOperands; i < len(s.node.Inputs); i++ {
		k.InPlace = append(k.InPlace, i)
	}
	return k
}

func buildRecode(s site) (*kernel.Kernel, error) {
	r, set := recodingOf(s.node), s.set
	k := s.codedKernel(func(in []*tensor.Tensor, out tensor.Shape) (work kernel.Work) {
		if r.addsLevels(in) {
			return r.addLevels(set, out.Count())
		}
		length := 1 // of a row, if there is reason to have any
		if in[inLeft].Type == tensor.Int32 || slices.ContainsFunc(r.operands, func(o operand) bool { return o.coverage == byColumn }) {
			length = out[len(out)-1]
		}
		if len(r.steps) > 0 {
			work.WorkerScratch = recodeFloats * floatSize
		}
		work.Launch = spread(out.Count()/length, recodeCycles*float64(length*(1+len(r.steps))), func(c *kernel.Context, worker, first, end int) {
			a := area{first: first * length, stride: length, rows: end - first, cols: length}
			if length == 1 {
				a.rows, a.cols = 1, end-first
			}
			src := elementsOf(c.Inputs[inLeft], a.first, length)
			r.apply(set, c, tensor.As[float32](c.WorkerScratch(worker)), &src, &a)
		})
		return work
	})
	k.InPlace = append(k.InPlace, inLeft)
	return k, nil
}

// addsLevels reports whether all that an opRecode does is the sum of a residual connection.
func (r *recoding) addsLevels(in []*tensor.Tensor) bool {
	return len(r.steps) == 1 && r.steps[0].operand != 0 && r.steps[0].operator == isa.Add && r.operands[0].coverage == entire &&
		in[inLeft].Type == tensor.Int16 && in[inOperands].Type == tensor.Int16 && r.result == tensor.Int16 &&
		r.from.Zero == 0 && r.operands[0].Zero == 0
}

// addLevels does that in one pass, in which the arithmetic hides the wait for memory.
func (r *recoding) addLevels(set isa.Set, count int) kernel.Work {
	levels := tensor.Elements[int16]
	return kernel.Work{Launch: spread(count, recodeCycles, func(c *kernel.Context, _, first, end int) {
		set.AddLevels(levels(c.Outputs[0])[first:end], levels(c.Inputs[inLeft])[first:], levels(c.Inputs[inOperands])[first:], r.from.Scale, r.operands[0].Scale, r.to)
	})}
}

// apply recodes src into an area of the output. It needs recodeFloats of memory if there are steps.
func (r *recoding) apply(set isa.Set, c *kernel.Context, memory []float32, src *isa.Elements, a *area) {
	if len(r.steps) == 0 {
		out := elementsOf(c.Outputs[0], a.first, a.stride)
		r.decode(set, c, &out, src, a)
		return
	}
	cols := min(a.cols, chainBlock)
	rows := chainBlock / cols
	for row := 0; row < a.rows; row += rows {
		for col := 0; col < a.cols; col += cols {
			part := area{a.first + row*a.stride + col, a.stride, a.col + col, min(rows, a.rows-row), min(cols, a.cols-col)}
			to, from := elementsIn(memory, isa.Float, part.cols), *src
			from.Data = src.Data[(row*src.Stride+col)*src.Format.Size():]
			r.decode(set, c, &to, &from, &part)
			r.takeSteps(set, c, memory, part)
		}
	}
}

// decode converts src, with the bias and the scale of a product if it is sums.
func (r *recoding) decode(set isa.Set, c *kernel.Context, dst, src *isa.Elements, a *area) {
	conversion := isa.Conversion{Rows: a.rows, Cols: a.cols, Dst: *dst, Src: *src, To: r.to, From: r.from, Unscaled: r.unscaled}
	if t := c.Input(inSumBias); t != nil {
		if bias := tensor.Elements[int32](t); len(bias) == 1 {
			conversion.From.Zero = -bias[0]
		} else {
			conversion.Addends = bias[a.col:]
		}
	}
	if scales := floats(c.Input(inSumScale)); len(scales) == 1 {
		conversion.From.Scale = scales[0]
	} else if scales != nil {
		conversion.Scales = scales[a.col:]
	}
	if offsets := c.Input(inSumOffset); offsets != nil {
		conversion.Offsets = floats(offsets)[a.col:]
	}
	set.Convert(conversion)
}

// takeSteps takes the block at the start of memory to the output, which it writes last.
func (r *recoding) takeSteps(set isa.Set, c *kernel.Context, memory []float32, a area) {
	value, out := isa.Matrix{Data: memory, Stride: a.cols}, elementsOf(c.Outputs[0], a.first, a.stride)
	for i, s := range r.steps {
		dst := value
		if i == len(r.steps)-1 && out.Format == isa.Float {
			dst = matrixOf(out)
		}
		switch {
		case s.operand == 0 && dst.Stride == a.cols:
			set.Map(s.function, dst, value, 1, a.rows*a.cols)
		case s.operand == 0:
			set.Map(s.function, dst, value, a.rows, a.cols)
		case s.reversed:
			set.Combine(s.operator, dst, r.operand(set, c, memory[chainBlock:], s.operand, a), value, a.rows, a.cols)
		default:
			set.Combine(s.operator, dst, value, r.operand(set, c, memory[chainBlock:], s.operand, a), a.rows, a.cols)
		}
	}
	if out.Format != isa.Float {
		set.Convert(isa.Conversion{Rows: a.rows, Cols: a.cols, Dst: out, Src: elementsIn(memory, isa.Float, a.cols), To: r.to})
	}
}

// operand returns the floats that an input has for an area, in memory if they must be decoded.
func (r *recoding) operand(set isa.Set, c *kernel.Context, memory []float32, input int, a area) isa.Matrix {
	o, t := r.operands[input-inOperands], c.Inputs[input]
	src, rows, cols, stride := elementsOf(t, 0, 0), 1, 1, 0
	switch o.coverage {
	case byColumn:
		src, cols = elementsOf(t, a.col, 0), a.cols
	case entire:
		src, rows, cols, stride = elementsOf(t, a.first, a.stride), a.rows, a.cols, a.cols
	}
	if src.Format != isa.Float {
		dst := elementsIn(memory, isa.Float, stride)
		set.Convert(isa.Conversion{Rows: rows, Cols: cols, Dst: dst, Src: src, From: o.Coding})
		src = dst
	}
	m := matrixOf(src)
	m.Repeated = o.coverage == single
	return m
}
