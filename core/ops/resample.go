package ops

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// resampling is the samples of all the axes of a Resize. A row lies along the last.
type resampling []Samples

// kernel returns the kernel of a Resize, which takes the samples of its axes.
func (s sampler) kernel(n *Node) func(c *kernel.Context, r resampling) {
	var run func(c *kernel.Context, r resampling, outside *tensor.Tensor)
	if s.mode == "nearest" {
		run = bySize(n.T, copyNearest[uint8], copyNearest[uint16], copyNearest[uint32], copyNearest[uint64])
	} else if run = interpolators[n.T]; run == nil {
		n.Fail(graph.Unsupportedf("mode %q is not supported for %v", s.mode, n.T))
	}
	if n.T == tensor.String { // The kernel for int64 serves them.
		if s.crops() && s.extrapolation != 0 {
			n.Failf("extrapolation_value is %v, which is no string", s.extrapolation)
		}
		return nil
	}
	outside := tensor.Narrow(n.T, tensor.Shape{}, []float64{s.extrapolation})
	return func(c *kernel.Context, r resampling) { run(c, r, outside) }
}

var interpolators = map[tensor.Type]func(*kernel.Context, resampling, *tensor.Tensor){
	tensor.Float32: interpolate[float32], tensor.Float64: interpolate[float64],
	tensor.Int8: interpolate[int8], tensor.Int16: interpolate[int16], tensor.Int32: interpolate[int32], tensor.Int64: interpolate[int64],
	tensor.Uint8: interpolate[uint8], tensor.Uint16: interpolate[uint16], tensor.Uint32: interpolate[uint32], tensor.Uint64: interpolate[uint64],
}

// strips calls body for each strip of the output.
func (r resampling) strips(c *kernel.Context, body func(s strip)) {
	taps, columns := 1, len(r[len(r)-1].Firsts)
	for _, axis := range r {
		taps *= axis.Taps
	}
	inStrips(c, c.Outputs[0].Shape.Count()/columns, columns, taps, body)
}

// rows calls visit for each row of the input that a row of the output is made of: none, if it lies
// outside. The resampling lacks the last axis.
func (r resampling) rows(outRow int, visit func(inRow int, weight float64)) {
	if len(r) == 0 {
		visit(0, 1)
		return
	}
	axis := &r[len(r)-1]
	out := outRow % len(axis.Firsts)
	if first := int(axis.Firsts[out]); first >= 0 {
		r[:len(r)-1].rows(outRow/len(axis.Firsts), func(inRow int, weight float64) {
			for tap, tapWeight := range axis.Weights[out*axis.Taps:][:axis.Taps] {
				visit(inRow*axis.in+first+tap, weight*tapWeight)
			}
		})
	}
}

// copyNearest serves every type of the size of T.
func copyNearest[T tensor.Integer](c *kernel.Context, r resampling, outside *tensor.Tensor) {
	x, columns, fill := tensor.Elements[T](c.Inputs[0]), r[len(r)-1], tensor.Elements[T](outside)[0]
	r.strips(c, func(s strip) {
		var row []T
		r[:len(r)-1].rows(s.row, func(inRow int, _ float64) { row = x[inRow*columns.in:] })
		y := tensor.Elements[T](c.Outputs[0])[s.offset:][:s.length]
		for j, first := range columns.Firsts[s.column:][:s.length] {
			if row == nil || first < 0 {
				y[j] = fill
			} else {
				y[j] = row[first]
			}
		}
	})
}

// interpolate rounds integers to the nearest that their type has.
func interpolate[T tensor.Number](c *kernel.Context, r resampling, outside *tensor.Tensor) {
	x, columns, fill := tensor.Elements[T](c.Inputs[0]), r[len(r)-1], tensor.Elements[T](outside)[0]
	whole := Integers.Has(outside.Type)
	lowest, highest := limitsAsFloats(outside.Type)
	r.strips(c, func(s strip) {
		firsts, weights, taps := columns.Firsts[s.column:][:s.length], columns.Weights[s.column*columns.Taps:], columns.Taps
		var sums [chunk]float64
		inside := false
		r[:len(r)-1].rows(s.row, func(inRow int, rowWeight float64) {
			inside = true
			row := x[inRow*columns.in:]
			for j, first := range firsts {
				var sum float64
				for tap, element := range row[max(first, 0):][:taps] {
					sum += weights[j*taps+tap] * float64(element)
				}
				sums[j] += rowWeight * sum
			}
		})
		y := tensor.Elements[T](c.Outputs[0])[s.offset:][:s.length]
		for j, first := range firsts {
			switch {
			case !inside || first < 0:
				y[j] = fill
			case whole:
				y[j] = T(saturated(math.RoundToEven(sums[j]), lowest, highest))
			default:
				y[j] = T(sums[j])
			}
		}
	})
}

// limitsAsFloats returns the least and the greatest float64 that an integer type holds.
func limitsAsFloats(t tensor.Type) (lowest, highest float64) {
	low, high := IntegerLimits(t)
	return float64(low), math.Floor(math.Nextafter(float64(high)+1, 0))
}
