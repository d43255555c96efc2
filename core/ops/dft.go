package ops

import (
	"fmt"
	"math/cmplx"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(dft, stft) }

// The last axis of a signal holds the real part of each element, and may hold the imaginary part.

var dft = Op{
	Name: "DFT", Since: 17, T: Floats,
	Inputs: []Input{
		{Name: "input"},
		{Name: "dft_length", Types: Indices, Optional: true, Shapes: true},
		{Name: "axis", Types: Int64s, Optional: true, Shapes: true},
	},
	Build: func(n *Node) Operator {
		d := dftAttrs{axis: -2, inverse: n.Bool("inverse", false), onesided: n.Bool("onesided", false)}
		if n.Version < 20 {
			d.axis = n.Int("axis", 1)
		}
		return Operator{Shape: d.shape, Run: byFloat(n.T, runDFT[float32], runDFT[float64])(d)}
	},
}

type dftAttrs struct {
	axis              int // unless an input gives it
	inverse, onesided bool
}

func (d dftAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	x := in[0].Shape
	if err := checkSignal(x); err != nil {
		return nil, err
	}
	if err := holdOneElement(in[1:], "dft_length", "axis"); err != nil {
		return nil, err
	}
	shape := append(slices.Clone(x[:len(x)-1]), graph.Fixed(2))
	if d.inverse && d.onesided {
		shape[len(x)-1] = graph.Fixed(1)
	}
	axis, known := sizeOr(optional(in, 2), graph.Fixed(d.axis)).Value()
	if !known {
		return one(append(graph.UnknownShape(len(x)-1), shape[len(x)-1]))
	}
	if axis < -len(x) || axis == -1 || axis > len(x)-2 {
		return nil, fmt.Errorf("axis %d is not a signal axis of %v, whose last holds the parts of complex numbers", axis, x)
	}
	axis = position(axis, len(x))
	length := x[axis]
	if d.inverse && d.onesided {
		length = length.Sub(graph.Fixed(1)).Mul(graph.Fixed(2))
	}
	var err error
	shape[axis], err = spectrumSize(sizeOr(optional(in, 1), length), d.onesided && !d.inverse)
	return []graph.Shape{shape}, err
}

func checkSignal(x graph.Shape) error {
	if last := len(x) - 1; last < 1 || x[last].Differs(graph.Fixed(1)) && x[last].Differs(graph.Fixed(2)) {
		return fmt.Errorf("the signal has shape %v, expected a further last axis of 1 for real numbers, or of 2 for complex ones", x)
	}
	return nil
}

// spectrumSize checks the length of a transform, and returns how many of its results are kept.
func spectrumSize(length graph.Dim, halved bool) (graph.Dim, error) {
	if n, known := length.Value(); known && (n < 1 || n > maxTransform) {
		return length, fmt.Errorf("the transform has length %d, expected 1 to %d", n, maxTransform)
	}
	if halved {
		return length.FloorDiv(2).Add(graph.Fixed(1)), nil
	}
	return length, nil
}

// runDFT takes the inverse as the conjugate of the transform of the conjugate.
func runDFT[T tensor.Float](d dftAttrs) Run {
	pool := new(transforms)
	return func(c *kernel.Context) error {
		x, y := c.Inputs[0], c.Outputs[0]
		axis := int(elementOr(c.Input(2), int64(d.axis)))
		outer, given, xStep := Around(x.Shape, axis)
		_, kept, yStep := Around(y.Shape, axis)
		xParts, yParts, length := x.Shape[len(x.Shape)-1], y.Shape[len(y.Shape)-1], kept
		if d.onesided && !d.inverse {
			length = int(elementOr(c.Input(1), int64(given)))
		}
		inner := yStep / yParts
		return inTransforms(c, pool, outer*inner, length, func(t *transform, line int) {
			loadSignal(t.signal, tensor.Elements[T](x), line/inner*given*xStep+line%inner*xParts, xStep, given, xParts)
			if d.inverse {
				if d.onesided {
					t.mirror()
				}
				for k, z := range t.signal {
					t.signal[k] = cmplx.Conj(z)
				}
			}
			t.forward(xParts == 1)
			if d.inverse {
				for k, z := range t.signal {
					t.signal[k] = complex(real(z)/float64(length), -imag(z)/float64(length))
				}
			}
			storeSignal(tensor.Elements[T](y)[line/inner*kept*yStep+line%inner*yParts:], yStep, yParts, t.signal[:kept])
		})
	}
}

// inTransforms calls body for each of a number of signals, with a transform of their length.
func inTransforms(c *kernel.Context, pool *transforms, signals, length int, body func(t *transform, i int)) error {
	held := min(signals, c.Run.Pool.Seats()) * transformBytes(length)
	if err := c.Run.Heap.Hold(held); err != nil {
		return err
	}
	defer c.Run.Heap.Drop(held)
	inBlocks(c, signals, 4*length, func(first, end int) {
		pool.with(length, func(t *transform) {
			for i := first; i < end; i++ {
				body(t, i)
			}
		})
	})
	return nil
}

// loadSignal reads as many of count elements as fit, and fills up with zeros.
func loadSignal[T tensor.Float](signal []complex128, x []T, at, step, count, parts int) {
	count = min(count, len(signal))
	for k := range count {
		var imaginary T
		if parts == 2 {
			imaginary = x[at+k*step+1]
		}
		signal[k] = complex(float64(x[at+k*step]), float64(imaginary))
	}
	clear(signal[count:])
}

func storeSignal[T tensor.Float](y []T, step, parts int, signal []complex128) {
	for k, z := range signal {
		if y[k*step] = T(real(z)); parts == 2 {
			y[k*step+1] = T(imag(z))
		}
	}
}

// stft also takes a real signal without its last axis, as PyTorch exports it.
var stft = Op{
	Name: "STFT", Since: 17, T: Floats,
	Inputs: []Input{
		{Name: "signal"}, {Name: "frame_step", Types: Indices, Shapes: true},
		{Name: "window", Optional: true}, {Name: "frame_length", Types: Indices, Optional: true, Shapes: true},
	},
	Build: func(n *Node) Operator {
		return Operator{Shape: stftShape(n.Bool("onesided", true)), Run: byFloat(n.T, runSTFT[float32], runSTFT[float64])()}
	},
}

func stftShape(onesided bool) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		x, window, stated := in[0].Shape, optional(in, 2), optional(in, 3)
		if len(x) != 2 && (len(x) != 3 || checkSignal(x) != nil) {
			return nil, fmt.Errorf("the signal has shape %v, expected batch, length, and 1 for real numbers or 2 for complex ones", x)
		}
		if err := holdOneElement([]*graph.Fact{in[1], stated}, "frame_step", "frame_length"); err != nil {
			return nil, err
		}
		length := sizeOr(stated, x[1])
		if window != nil {
			if len(window.Shape) != 1 || stated != nil && length.Differs(window.Shape[0]) {
				return nil, fmt.Errorf("the window has shape %v, expected one axis of the frame's length", window.Shape)
			}
			length = window.Shape[0]
		}
		bins, err := spectrumSize(length, onesided)
		if err != nil {
			return nil, err
		}
		frames, room := graph.UnknownSize(), x[1].Sub(length)
		switch step, known := sizeOr(in[1], graph.Dim{}).Value(); {
		case isNegative(room):
			return nil, fmt.Errorf("a frame of %v does not fit in the signal %v", length, x)
		case known && step < 1:
			return nil, fmt.Errorf("frame_step is %d, expected 1 or more", step)
		case known:
			frames = room.FloorDiv(step).Add(graph.Fixed(1))
		}
		return one(graph.Shape{x[0], frames, bins, graph.Fixed(2)})
	}
}

func runSTFT[T tensor.Float]() Run {
	pool := new(transforms)
	return func(c *kernel.Context) error {
		x, y := c.Inputs[0], c.Outputs[0]
		batch, frames, bins, samples, parts := y.Shape[0], y.Shape[1], y.Shape[2], x.Shape[1], x.Shape[2:].Count()
		step, length := int(elementOr(c.Inputs[1], int64(0))), int(elementOr(c.Input(3), int64(samples)))
		var window []T
		if w := c.Input(2); w != nil {
			window, length = tensor.Elements[T](w), w.Shape[0]
		}
		return inTransforms(c, pool, batch*frames, length, func(t *transform, frame int) {
			loadSignal(t.signal, tensor.Elements[T](x), (frame/frames*samples+frame%frames*step)*parts, parts, length, parts)
			for k, weight := range window {
				t.signal[k] = complex(real(t.signal[k])*float64(weight), imag(t.signal[k])*float64(weight))
			}
			t.forward(parts == 1)
			storeSignal(tensor.Elements[T](y)[frame*bins*2:], 2, 2, t.signal[:bins])
		})
	}
}
