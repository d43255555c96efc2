package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// maxWindow bounds every figure of a window, so that no product of them overflows.
const maxWindow = 1 << 24

// Window is how a convolution or a pool slides over the spatial axes of its input.
// A list that is empty stands for its default.
type Window struct {
	Kernel    []int
	Strides   []int
	Dilations []int
	Pads      []int // all the starts, and then all the ends
	AutoPad   string
	Ceil      bool // a last window may overhang the padding
}

// ReadWindow reads the attributes that convolutions and pools share.
func ReadWindow(r *graph.AttrReader) Window {
	return Window{
		Kernel:    readFigures(r, "kernel_shape", 1),
		Strides:   readFigures(r, "strides", 1),
		Dilations: readFigures(r, "dilations", 1),
		Pads:      readFigures(r, "pads", 0),
		AutoPad:   r.Choice("auto_pad", "NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER", ""),
		Ceil:      r.Bool("ceil_mode", false),
	}
}

// readFigures reads a list of sizes or steps of a window.
func readFigures(r *graph.AttrReader, name string, least int) []int {
	figures := r.Ints(name)
	if slices.ContainsFunc(figures, func(n int) bool { return n < least || n > maxWindow }) {
		r.Fail(fmt.Errorf("attribute %q is %s, expected %d to %d", name, tensor.List(figures), least, maxWindow))
	}
	return figures
}

// readPositive reads a count or a size that is bounded like the figures of a window.
func readPositive(n *Node, name string, fallback int) int {
	figure := n.Int(name, fallback)
	if figure < 1 || figure > maxWindow {
		n.Failf("attribute %q is %d, expected 1 to %d", name, figure, maxWindow)
	}
	return figure
}

// Span is a window along one axis of a given size.
type Span struct {
	In, Out                  int
	Kernel, Stride, Dilation int
	Before, After            int // padding
}

// Start returns where the first tap of an output lies in the input, which may be in the padding.
func (s Span) Start(out int) int { return out*s.Stride - s.Before }

// Taps returns the taps of an output that lie within the input, from first up to end.
func (s Span) Taps(out int) (first, end int) {
	return s.tapsBefore(out, 0), s.tapsBefore(out, s.In)
}

// PaddedTaps returns how many taps of an output lie within the input or its padding.
func (s Span) PaddedTaps(out int) int { return s.tapsBefore(out, s.In+s.After) }

func (s Span) tapsBefore(out, limit int) int {
	return min(s.Kernel, max(0, limit-s.Start(out)+s.Dilation-1)/s.Dilation)
}

func (s Span) reach() int { return (s.Kernel-1)*s.Dilation + 1 }

func (w Window) same() bool { return w.AutoPad == "SAME_UPPER" || w.AutoPad == "SAME_LOWER" }

// span returns what the attributes alone say of an axis.
func (w Window) span(axis, rank, kernel int) Span {
	at := func(list []int, i, fallback int) int {
		if len(list) == 0 {
			return fallback
		}
		return list[i]
	}
	s := Span{Kernel: kernel, Stride: at(w.Strides, axis, 1), Dilation: at(w.Dilations, axis, 1)}
	if w.AutoPad != "VALID" {
		s.Before, s.After = at(w.Pads, axis, 0), at(w.Pads, rank+axis, 0)
	}
	return s
}

// outSize returns the number of windows along an axis.
func (w Window) outSize(s Span, in graph.Dim) graph.Dim {
	if w.same() {
		return in.CeilDiv(s.Stride)
	}
	if !w.Ceil {
		room := in.Add(graph.Fixed(s.Before + s.After - s.reach()))
		return room.FloorDiv(s.Stride).Add(graph.Fixed(1))
	}
	// A window that would start in the end padding is left out.
	return in.Add(graph.Fixed(s.Before + min(0, s.After-s.reach()+s.Stride))).CeilDiv(s.Stride)
}

// OutShape checks the window against the spatial sizes of an input and of a kernel, and returns
// those of the output.
func (w Window) OutShape(in, kernel graph.Shape) (graph.Shape, error) {
	return w.outShape(in, kernel, func(axis int, s Span) graph.Dim { return w.outSize(s, in[axis]) })
}

// outShape is OutShape with any way to size an axis, from what the attributes say of it.
func (w Window) outShape(in, kernel graph.Shape, size func(axis int, s Span) graph.Dim) (graph.Shape, error) {
	rank := len(in)
	fits := func(list []int, length int) bool { return len(list) == 0 || len(list) == length }
	if len(kernel) != rank || !fits(w.Kernel, rank) || !fits(w.Strides, rank) || !fits(w.Dilations, rank) || !fits(w.Pads, 2*rank) {
		return nil, fmt.Errorf("kernel %v, strides %s, dilations %s and pads %s do not suit the spatial sizes %v",
			kernel, tensor.List(w.Strides), tensor.List(w.Dilations), tensor.List(w.Pads), in)
	}
	out := make(graph.Shape, rank)
	for axis := range out {
		taps, known := kernel[axis].Value()
		if len(w.Kernel) > 0 {
			if known && taps != w.Kernel[axis] {
				return nil, fmt.Errorf("kernel_shape is %s, but the weights have %v", tensor.List(w.Kernel), kernel)
			}
			taps, known = w.Kernel[axis], true
		}
		if !known {
			out[axis] = graph.UnknownSize()
			continue
		}
		if taps < 1 || taps > maxWindow {
			return nil, fmt.Errorf("the kernel is %v, expected sizes of 1 to %d", kernel, maxWindow)
		}
		out[axis] = size(axis, w.span(axis, rank, taps))
		// Only an empty axis may have no windows.
		if size, known := out[axis].Value(); known && (size < 0 || size == 0 && !in[axis].Is(0)) {
			return nil, fmt.Errorf("kernel %v does not fit in the spatial sizes %v", kernel, in)
		}
	}
	return out, nil
}

// Spans returns the window along each spatial axis, for sizes that OutShape has accepted.
func (w Window) Spans(in, kernel tensor.Shape) []Span {
	spans := make([]Span, len(in))
	for axis := range spans {
		s := w.span(axis, len(in), kernel[axis])
		s.In = in[axis]
		s.Out, _ = w.outSize(s, graph.Fixed(s.In)).Value()
		if w.same() {
			padding := max(0, (s.Out-1)*s.Stride+s.reach()-s.In)
			s.Before, s.After = padding/2, padding-padding/2
			if w.AutoPad == "SAME_LOWER" {
				s.Before, s.After = s.After, s.Before
			}
		}
		spans[axis] = s
	}
	return spans
}
