package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(gridSample, affineGrid) }

// A grid holds points whose coordinates come last axis first, and run from -1 to 1 over the input.

var gridSample = Op{
	Name: "GridSample", Since: 16, T: Floats, Inputs: []Input{{Name: "X"}, {Name: "grid", Types: Floats}},
	Build: func(n *Node) Operator {
		mode := n.Choice("mode", "linear", "nearest", "cubic", "bilinear", "bicubic")
		padding := n.Choice("padding_mode", "zeros", "border", "reflection")
		g := &gridSampler{
			radius:  map[string]int{"linear": 1, "bilinear": 1, "cubic": 2, "bicubic": 2}[mode],
			clamps:  padding == "border",
			mirrors: padding == "reflection",
			aligned: n.Bool("align_corners", false),
		}
		run := byFloat(n.T,
			byFloat(n.Inputs[1], runGridSample[float32, float32], runGridSample[float32, float64]),
			byFloat(n.Inputs[1], runGridSample[float64, float32], runGridSample[float64, float64]))
		return Operator{Shape: gridSampleShape, Run: run(g)}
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
func runGridSample[T, G tensor.Float](g *gridSampler) Run {
	return func(c *kernel.Context) error {
		x, y, grid := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Outputs[0]), tensor.Elements[G](c.Inputs[1])
		shape, points := c.Inputs[0].Shape, c.Outputs[0].Shape[2:].Count()
		channels, plane, area := shape[1], shape[2:], shape[2:].Count()
		if area == 0 {
			clear(y)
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
					applyStencils(y[channel*points+first:], x[channel*area:], s)
				}
			})
		})
		return nil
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

var affineGrid = Op{
	Name: "AffineGrid", Since: 20, T: Floats, Inputs: []Input{{Name: "theta"}, {Name: "size", Types: Int64s, Shapes: true}},
	Build: func(n *Node) Operator {
		return Operator{Shape: affineGridShape, Run: byFloat(n.T, runAffineGrid[float32], runAffineGrid[float64])(n.Bool("align_corners", false))}
	},
}

func affineGridShape(in []*graph.Fact) ([]graph.Shape, error) {
	size, err := listedSizes("size", in[1])
	if err != nil {
		return nil, err
	}
	theta, rank := in[0].Shape, graph.Fixed(len(size)-2)
	if len(size) < 3 || theta.Differs(graph.Shape{size[0], rank, rank.Add(graph.Fixed(1))}) {
		return nil, fmt.Errorf("theta has shape %v and size is %v, expected [N, 2, 3] for [N, C, H, W], or [N, 3, 4] for [N, C, D, H, W]", theta, size)
	}
	return one(slices.Concat(theta[:1], size[2:], graph.Shape{rank}))
}

func runAffineGrid[T tensor.Float](aligned bool) Run {
	coordinate := func(i, size int) float64 {
		if !aligned || size == 1 { // A single element cannot lie at both ends, and lies in the middle.
			return float64(2*i+1)/float64(size) - 1
		}
		return float64(2*i)/float64(size-1) - 1
	}
	return func(c *kernel.Context) error {
		shape, y := c.Outputs[0].Shape, tensor.Elements[T](c.Outputs[0])
		plane, rank := shape[1:len(shape)-1], len(shape)-2
		width, rows := plane[rank-1], plane[:rank-1].Count()
		inStrips(c, shape[0]*rows, width, rank, func(s strip) {
			for part := range rank {
				theta := tensor.Elements[T](c.Inputs[0])[(s.row/rows*rank+part)*(rank+1):]
				start, row := float64(theta[rank]), s.row
				for i := 1; i < rank; i++ {
					size := plane[rank-1-i]
					start, row = start+float64(theta[i])*coordinate(row%size, size), row/size
				}
				for j := range s.length {
					y[(s.offset+j)*rank+part] = T(start + float64(theta[0])*coordinate(s.column+j, width))
				}
			}
		})
		return nil
	}
}
