package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(gridSample) }

// A grid holds points whose coordinates come last axis first, and run from -1 to 1 over the input.

var gridSample = Op{
	Name: "GridSample", Since: 16, T: Numbers | Bools | Strings, Inputs: []Input{{Name: "X"}, {Name: "grid", Types: Floats}},
	Build: func(n *Node) Operator {
		mode := n.Choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic")
		padding := n.Choice("padding_mode", "zeros", "border", "reflection")
		g := &gridSampler{
			radius:  map[string]int{"linear": 1, "bilinear": 1, "cubic": 2, "bicubic": 2}[mode],
			clamps:  padding == "border",
			mirrors: padding == "reflection",
			aligned: n.Bool("align_corners", false),
		}
		var apply planeSampler
		switch {
		case Floats.Has(n.T):
			apply = byFloat(n.T, sampleFloats[float32], sampleFloats[float64])
		case g.radius == 0:
			apply = bySize(n.T, sampleNearest[uint8], sampleNearest[uint16], sampleNearest[uint32], sampleNearest[uint64])
		case Integers.Has(n.T):
			apply = sampleIntegers
		case !Narrow.Has(n.T):
			n.Fail(graph.Unsupportedf("mode %q is not supported for %v", mode, n.T))
		}
		return Operator{Shape: gridSampleShape, Run: byFloat(n.Inputs[1], runGridSample[float32], runGridSample[float64])(g, apply)}
	},
}

func gridSampleShape(in []*graph.Fact) ([]graph.Shape, error) {
	x, grid := in[0].Shape, in[1].Shape
	if err := checkSpatial(x); err != nil {
		return nil, err
	}
	last := len(x) - 1
	if len(grid) != len(x) || grid[0].Differs(x[0]) || grid[last].Differs(graph.Fixed(last-1)) {
		return nil, fmt.Errorf("the grid has shape %v, expected the rank and the batch of the input %v, and a last axis of %d", grid, x, last-1)
	}
	return one(slices.Concat(x[:2], grid[1:last]))
}

type gridSampler struct {
	radius          int  // 0 for the nearest element, 1 for linear and 2 for cubic
	clamps, mirrors bool // what lies outside, if not zeros
	aligned         bool // -1 and 1 are the centres of the outer elements, and not their edges
}

// runGridSample locates points in the type of the grid, since rounding decides which element is the nearest.
func runGridSample[G tensor.Float](g *gridSampler, apply planeSampler) Run {
	return func(c *kernel.Context) error {
		x, y, grid := c.Inputs[0], c.Outputs[0], tensor.Elements[G](c.Inputs[1])
		shape, points := x.Shape, y.Shape[2:].Count()
		channels, plane, area := shape[1], shape[2:], shape[2:].Count()
		if area == 0 {
			clear(y.Data)
			return nil
		}
		inPoints(c, shape[0], points, 4*channels, func(item, first, end int) {
			sampleAll(first, end, func(s *stencils, point int) {
				s.add(plane, 1, func(shares []share, axis int) []share {
					at, size := grid[(item*points+point+1)*len(plane)-1-axis], plane[axis]
					if g.aligned {
						return g.shares(shares, float64((at+1)/2*G(size-1)), size)
					}
					return g.shares(shares, float64(((at+1)*G(size)-1)/2), size)
				})
			}, func(s *stencils, first int) {
				for channel := item * channels; channel < (item+1)*channels; channel++ {
					apply(y, x, channel*points+first, channel*area, s)
				}
			})
		})
		return nil
	}
}

// planeSampler writes to y, from an offset on, the samples of the plane of x that starts at another.
type planeSampler func(y, x *tensor.Tensor, to, from int, s *stencils)

func sampleFloats[T tensor.Float](y, x *tensor.Tensor, to, from int, s *stencils) {
	applyStencils(tensor.Elements[T](y)[to:], tensor.Elements[T](x)[from:], s)
}

// sampleNearest serves every type of the size of E, for samples of at most one share.
func sampleNearest[E bitPattern](y, x *tensor.Tensor, to, from int, s *stencils) {
	out, in, start := tensor.Elements[E](y)[to:], tensor.Elements[E](x)[from:], 0
	for i, end := range s.ends {
		if out[i] = 0; start < end {
			out[i] = in[s.shares[start].at]
		}
		start = end
	}
}

// sampleIntegers truncates what it has interpolated, as the standard's cast does, within the type's range.
func sampleIntegers(y, x *tensor.Tensor, to, from int, s *stencils) {
	lowest, highest := limitsAsFloats(y.Type)
	start := 0
	for i, end := range s.ends {
		var sum, element [1]float64
		for ; start < end; start++ {
			tensor.Load(element[:], x, from+s.shares[start].at, 1)
			sum[0] += s.shares[start].weight * element[0]
		}
		// Rounding in the weights must not take a flat region of 7 down to 6.
		sum[0] = saturated(math.Trunc(sum[0]*(1+0x1p-48)), lowest, highest)
		tensor.Store(y, to+i, sum[:])
	}
}

// shares appends those of the elements around x. A point that is NaN has none.
func (g *gridSampler) shares(shares []share, x float64, size int) []share {
	if g.radius == 1 && !g.clamps && !g.mirrors {
		return linearShares(shares, x, size)
	}
	if math.IsNaN(x) {
		return shares
	}
	x = min(max(x, -beyondAnySize), beyondAnySize)
	first, end := int(math.Floor(x))+1-g.radius, int(math.Floor(x))+1+g.radius
	if g.radius == 0 {
		first = int(math.RoundToEven(x))
		end = first + 1
	}
	for i := first; i < end; i++ {
		weight := 1.0
		switch distance := math.Abs(float64(i) - x); g.radius {
		case 1:
			weight = 1 - distance
		case 2:
			weight = cubicWeight(-0.75, distance)
		}
		if at := g.fold(i, size); at >= 0 && at < size {
			shares = withShare(shares, at, weight)
		}
	}
	return shares
}

// fold returns the element that the padding repeats at a position.
func (g *gridSampler) fold(i, size int) int {
	switch {
	case g.clamps || g.mirrors && size == 1:
		return min(max(i, 0), size-1)
	case !g.mirrors || i >= 0 && i < size:
		return i
	case g.aligned:
		i = max(i, -i) % (2*size - 2)
		return min(i, 2*size-2-i)
	}
	i = max(i, -1-i) % (2 * size)
	return min(i, 2*size-1-i)
}
