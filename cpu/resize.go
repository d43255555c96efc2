package cpu

import (
	"slices"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// resampler resizes the middle axis: each output is a weighted run of inputs or, with one tap, a copy.
type resampler struct {
	threeAxes
	set     isa.Set
	taps    int
	firsts  []int64
	weights []float32
}

// maxResized bounds the samples of an axis that are worked out before the output is known to fit in memory.
const maxResized = 1 << 23

// buildResize resizes one axis at a time. Each pass along an inner axis works on single elements or
// short rows, so it comes when the tensor is smallest: last among those that shrink, and first among
// those that grow.
func buildResize(s site) (*kernel.Kernel, error) {
	samplings, sample, set, plain := ops.ReadSamplings(s.node), ops.ReadResize(s.node), s.set, s.operator.Run
	if s.node.Inputs[0].Type != tensor.Float32 {
		return nil, nil
	}
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		if len(out[0]) == 0 || slices.ContainsFunc(samplings(in), func(a ops.Sampling) bool { return a.Out > maxResized/a.Taps }) {
			return kernel.Work{Launch: plain}
		}
		samples, err := sample(in)
		if err != nil {
			return kernel.Work{Launch: plain}
		}
		var shrinking, growing []int
		for axis, along := range samples {
			switch {
			case slices.Contains(along.Firsts, -1):
				return kernel.Work{Launch: plain} // Some outputs lie outside the input.
			case along.Unchanged:
			case out[0][axis] < in[0].Shape[axis]:
				shrinking = append(shrinking, axis)
			default:
				growing = slices.Insert(growing, 0, axis)
			}
		}
		axes := append(shrinking, growing...)
		if len(axes) == 0 {
			return kernel.Work{Launch: plain}
		}
		var memory scratch
		launch, src, shape := func(*kernel.Context) error { return nil }, firstInput, slices.Clone(in[0].Shape)
		for i, axis := range axes {
			r := &resampler{set: set, taps: samples[axis].Taps, firsts: samples[axis].Firsts}
			for _, weight := range samples[axis].Weights {
				r.weights = append(r.weights, float32(weight))
			}
			r.outer, r.along, r.inner = ops.Around(shape, axis)
			shape[axis] = out[0][axis]
			dst := firstOutput
			if i < len(axes)-1 {
				between := reserve[float32](&memory, shape.Count())
				dst = func(c *kernel.Context) []float32 { return between.in(c.Scratch()) }
			}
			launch, src = then(launch, r.launch(dst, src)), dst
		}
		return kernel.Work{Scratch: memory.size, Launch: launch}
	}), nil
}

func (r *resampler) launch(dst, src func(c *kernel.Context) []float32) launcher {
	size, cycles := len(r.firsts), float64(r.taps)
	if r.inner > 1 {
		cycles = 15 + float64(r.taps*r.inner)/6
	}
	return spread(r.outer*size, cycles, func(c *kernel.Context, _, first, end int) {
		for first < end {
			from := first % size
			count := min(end-first, size-from)
			y, x := dst(c)[first*r.inner:][:count*r.inner], src(c)[first/size*r.along*r.inner:]
			if r.inner == 1 {
				r.elements(y, x, r.firsts[from:][:count], r.weights[from*r.taps:])
			} else {
				r.rows(y, x, r.firsts[from:][:count], r.weights[from*r.taps:])
			}
			first += count
		}
	})
}

func (r *resampler) rows(y, x []float32, firsts []int64, weights []float32) {
	for i, first := range firsts {
		if to, from := y[i*r.inner:][:r.inner], x[int(first)*r.inner:]; r.taps == 1 {
			copy(to, from)
		} else {
			r.set.WeighRows(to, weights[i*r.taps:][:r.taps], isa.Matrix{Data: from, Stride: r.inner})
		}
	}
}

func (r *resampler) elements(y, x []float32, firsts []int64, weights []float32) {
	switch taps := r.taps; taps {
	case 1:
		for i, first := range firsts {
			y[i] = x[first]
		}
	case 2:
		for i, first := range firsts {
			y[i] = x[first]*weights[2*i] + x[first+1]*weights[2*i+1]
		}
	default:
		for i, first := range firsts {
			var sum float32
			for tap, element := range x[first:][:taps] {
				sum += element * weights[i*taps+tap]
			}
			y[i] = sum
		}
	}
}
