package ops

import (
	"fmt"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// TransposedWindow is how a ConvTranspose spreads each element of its input over its output.
type TransposedWindow struct {
	window        Window
	outputPadding []int
	outputShape   []int
	// oddBefore says that the start takes the greater half of a padding that is worked out.
	oddBefore bool
}

// ReadTransposedWindow reads all the attributes of a ConvTranspose but "group".
func ReadTransposedWindow(r *graph.AttrReader, version int) TransposedWindow {
	w := TransposedWindow{
		window:        ReadWindow(r),
		outputPadding: readFigures(r, "output_padding", 0),
		outputShape:   readFigures(r, "output_shape", 0),
	}
	w.oddBefore = w.window.AutoPad != "SAME_UPPER"
	if version < 11 && len(w.outputShape) > 0 {
		w.oddBefore = !w.oddBefore
	}
	return w
}

// OutShape checks the window against the spatial sizes of an input and of a kernel, and returns
// those of the output.
func (w TransposedWindow) OutShape(in, kernel graph.Shape) (graph.Shape, error) {
	// Some exporters begin output_shape with the batch and the channels.
	if p, s := len(w.outputPadding), len(w.outputShape); p != 0 && p != len(in) || s != 0 && s != len(in) && s != len(in)+2 {
		return nil, fmt.Errorf("output_padding %s and output_shape %s do not suit the spatial sizes %v",
			tensor.List(w.outputPadding), tensor.List(w.outputShape), in)
	}
	return w.window.outShape(in, kernel, func(axis int, s Span) graph.Dim { return w.outSize(axis, len(in), s, in[axis]) })
}

// fullSize returns the size of an axis of the output before the padding is cut from it.
func (w TransposedWindow) fullSize(axis int, s Span, in graph.Dim) graph.Dim {
	overhang := s.reach() - s.Stride
	if len(w.outputPadding) > 0 {
		overhang += w.outputPadding[axis]
	}
	return in.Mul(graph.Fixed(s.Stride)).Add(graph.Fixed(overhang))
}

func (w TransposedWindow) outSize(axis, rank int, s Span, in graph.Dim) graph.Dim {
	switch {
	case len(w.outputShape) > 0:
		return graph.Fixed(w.outputShape[len(w.outputShape)-rank+axis])
	case w.window.same():
		return in.Mul(graph.Fixed(s.Stride))
	}
	return w.fullSize(axis, s, in).Sub(graph.Fixed(s.Before + s.After))
}

// Spans returns, for sizes that OutShape has accepted, the spans of the convolution that this is the
// transpose of. So Out is the size of the input, and In that of the output: tap t of input i adds to
// output Start(i) + t·Dilation, for the taps that Taps(i) gives. An output may get no tap at all.
// Before is never negative, and After is where the output goes on past the last tap.
func (w TransposedWindow) Spans(in, kernel tensor.Shape) []Span {
	spans := make([]Span, len(in))
	for axis := range spans {
		s := w.window.span(axis, len(in), kernel[axis])
		s.Out = in[axis]
		s.In, _ = w.outSize(axis, len(in), s, graph.Fixed(s.Out)).Value()
		if len(w.outputShape) > 0 || w.window.same() {
			full, _ := w.fullSize(axis, s, graph.Fixed(s.Out)).Value()
			padding := max(0, full-s.In)
			if s.Before = padding / 2; w.oddBefore {
				s.Before = padding - padding/2
			}
		}
		s.After = (s.Out-1)*s.Stride + s.reach() - s.Before - s.In
		spans[axis] = s
	}
	return spans
}

// spread is a slide followed backwards, from the elements under its windows to the windows: the
// first are the outputs of its operator, and the second the inputs.
type spread []Span

// phases parts a strip into the outputs that lie a stride apart, which take the same taps from
// neighbouring inputs. It calls body for each part, as a strip whose elements lie step apart.
func (w spread) phases(s strip, body func(part strip, step int)) {
	step := w[len(w)-1].Stride
	for phase := range min(step, s.length) {
		body(strip{row: s.row, column: s.column + phase, length: (s.length - phase + step - 1) / step, offset: s.offset + phase}, step)
	}
}

// taps calls visit for each tap that reaches some outputs of a phase: those from first up to end.
// For the first of them, it comes from element in of the plane. No axis of the input may be empty.
func (w spread) taps(part strip, visit func(tap, first, end, in int)) {
	span := w[len(w)-1]
	w[:len(w)-1].rows(part.row, func(tapRow, inRow int) {
		span.reaching(part.column, part.length, func(tap, in int) {
			first := max(0, -in)
			visit(tapRow*span.Kernel+tap, first, min(part.length, span.Out-in), inRow*span.Out+in+first)
		})
	})
}

// rows calls visit for each row of the kernel that takes a row of the input to a row of the output.
// The spread lacks the last axis.
func (w spread) rows(outRow int, visit func(tapRow, inRow int)) {
	if len(w) == 0 {
		visit(0, 0)
		return
	}
	span := &w[len(w)-1]
	w[:len(w)-1].rows(outRow/span.In, func(tapRow, inRow int) {
		span.reaching(outRow%span.In, 1, func(tap, in int) { visit(tapRow*span.Kernel+tap, inRow*span.Out+in) })
	})
}

// reaching calls visit for each tap that some window has on one of count elements, which lie a stride
// apart from at on. It names the window that would have that tap on the first of them.
func (s Span) reaching(at, count int, visit func(tap, window int)) {
	at += s.Before
	end := min(s.Kernel, (at+(count-1)*s.Stride)/s.Dilation+1)
	for tap := max(0, at-(s.Out-1)*s.Stride+s.Dilation-1) / s.Dilation; tap < end; tap++ {
		if start := at - tap*s.Dilation; start%s.Stride == 0 {
			visit(tap, start/s.Stride)
		}
	}
}
