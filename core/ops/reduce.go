package ops

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		reduction("ReduceSum", 13, Numbers, reduceSum, nil),
		reduction("ReduceMean", 18, Numbers, reduceMean, nil),
		reduction("ReduceMax", 18, Any, reduceMax, nil),
		reduction("ReduceMin", 18, Any, reduceMin, nil),
		reduction("ReduceProd", 18, Numbers, reduceProd, graph.Shape.Count),
		reduction("ReduceL1", 18, Numbers, reduceL1, nil),
		reduction("ReduceL2", 18, Numbers, reduceL2, nil),
		reduction("ReduceSumSquare", 18, Numbers, reduceSumSquare, nil),
		reduction("ReduceLogSum", 18, Numbers, reduceLogSum, nil),
		reduction("ReduceLogSumExp", 18, Numbers, reduceLogSumExp, nil),
	)
}

// reducer is a kernel that reduces the marked axes of its first input.
type reducer func(c *kernel.Context, reduced []bool)

func reduceSum(t tensor.Type) reducer {
	return byWide(t, folding(0, plus[float64], nil), folding(0, plus[int64], nil), folding(0, plus[uint64], nil))
}

func reduceProd(t tensor.Type) reducer {
	return byWide(t, folding(1, times[float64], nil), folding(1, times[int64], nil), folding(1, times[uint64], nil))
}

// reduceMean gives NaN for no floats, and 0 for no integers.
func reduceMean(t tensor.Type) reducer {
	return byWide(t,
		folding(0, plus, func(sum float64, count int) float64 { return sum / float64(count) }),
		folding(0, plus, func(sum int64, count int) int64 { return sum / int64(max(count, 1)) }),
		folding(0, plus, func(sum uint64, count int) uint64 { return sum / uint64(max(count, 1)) }))
}

func reduceMax(t tensor.Type) reducer {
	lowest, _ := IntegerLimits(t)
	return byWide(t, folding(math.Inf(-1), greatest, nil), folding(lowest, greatest, nil), folding(uint64(0), greatest, nil))
}

func reduceMin(t tensor.Type) reducer {
	_, highest := IntegerLimits(t)
	return byWide(t, folding(math.Inf(1), least, nil), folding(int64(highest), least, nil), folding(highest, least, nil))
}

func reduceL1(t tensor.Type) reducer {
	return byWide(t,
		folding(0, func(sum, x float64) float64 { return sum + math.Abs(x) }, nil),
		folding(0, func(sum, x int64) int64 { return sum + magnitude(x) }, nil),
		folding(0, plus[uint64], nil))
}

// reduceL2 takes integers as floats too, since their squares could overflow.
func reduceL2(tensor.Type) reducer {
	return folding(0, plusSquare, func(sum float64, _ int) float64 { return math.Sqrt(sum) })
}

func reduceSumSquare(t tensor.Type) reducer {
	return byWide(t, folding(0, plusSquare[float64], nil), folding(0, plusSquare[int64], nil), folding(0, plusSquare[uint64], nil))
}

func plusSquare[W tensor.Wide](sum, x W) W { return sum + x*x }

func reduceLogSum(tensor.Type) reducer {
	return folding(0, plus, func(sum float64, _ int) float64 { return math.Log(sum) })
}

func reduceLogSumExp(tensor.Type) reducer { return folding(math.Inf(-1), logAddExp, nil) }

// logAddExp returns log(exp(a) + exp(b)), even where those would overflow.
func logAddExp(a, b float64) float64 {
	if a == b { // Infinities have no difference.
		return a + math.Ln2
	}
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}

// IntegerLimits returns the range of an integer type, or of bool.
func IntegerLimits(t tensor.Type) (lowest int64, highest uint64) {
	bits := 8 * t.Size()
	switch {
	case Signed.Has(t):
		return -1 << (bits - 1), 1<<(bits-1) - 1
	case Unsigned.Has(t):
		return 0, 1<<bits - 1
	}
	return 0, 1
}

// reduction defines an operator that reduces the axes that it is given, which were an attribute
// before the stated version. If it can be followed on sizes, dims does that.
func reduction(
	name graph.Op, attrBefore int, types Types, reducerFor func(tensor.Type) reducer, dims func(graph.Shape) graph.Dim,
) Op {
	return Op{
		Name: name, Since: 1, T: types,
		Inputs: []Input{{Name: "data"}, {Name: "axes", Types: Int64s, Optional: true, Shapes: true, AttrBefore: attrBefore}},
		Build: func(n *Node) Operator {
			r, reduce := ReadReduction(n.AttrReader), reducerFor(n.T)
			operator := Operator{Shape: r.shape, Run: func(c *kernel.Context) error {
				reduce(c, r.Axes(c.Inputs))
				return nil
			}}
			if dims != nil {
				operator.Elems = func(in []*graph.Fact, out graph.Shape) []graph.Dim {
					if !isSmall(in[0].Shape) || !out.Count().Is(1) {
						return nil
					}
					elems, _ := in[0].Dims()
					return []graph.Dim{dims(elems)}
				}
			}
			return operator
		},
	}
}

// Reduction is the attributes of ReduceSum and its like.
type Reduction struct{ keepDims, noopIfEmpty bool }

// ReadReduction reads them.
func ReadReduction(r *graph.AttrReader) Reduction {
	return Reduction{r.Bool("keepdims", true), r.Bool("noop_with_empty_axes", false)}
}

// Axes marks those that are reduced, for inputs that the shape rule has accepted.
func (r Reduction) Axes(in []*tensor.Tensor) []bool {
	var axes []int
	if len(in) > 1 {
		axes = ints(in[1])
	}
	reduced, _ := r.mark(axes, len(in[0].Shape))
	return reduced
}

// mark returns which axes are reduced.
func (r Reduction) mark(axes []int, rank int) ([]bool, error) {
	if len(axes) == 0 && !r.noopIfEmpty {
		return axesFrom(0, rank), nil
	}
	return AxisSet(axes, rank)
}

func (r Reduction) shape(in []*graph.Fact) ([]graph.Shape, error) {
	shape := in[0].Shape
	var axes []int
	if fact := optional(in, 1); fact != nil {
		var known bool
		if axes, known = fact.Ints(); !known && r.keepDims {
			return one(graph.UnknownShape(len(shape)))
		} else if !known {
			return nil, ErrUnranked
		}
	}
	reduced, err := r.mark(axes, len(shape))
	if err != nil {
		return nil, err
	}
	return one(reducedShape(shape, reduced, r.keepDims))
}

// axesFrom marks an axis and all after it.
func axesFrom(axis, rank int) []bool {
	return slices.Concat(make([]bool, axis), slices.Repeat([]bool{true}, rank-axis))
}

func reducedShape(shape graph.Shape, reduced []bool, keepDims bool) graph.Shape {
	var out graph.Shape
	for axis, dim := range shape {
		if !reduced[axis] {
			out = append(out, dim)
		} else if keepDims {
			out = append(out, graph.Fixed(1))
		}
	}
	return out
}

// folding returns the reducer that folds the elements of each output in row-major order, and then
// applies finish, if there is one, to the result and their number.
func folding[W tensor.Wide](identity W, fold func(result, x W) W, finish func(result W, count int) W) reducer {
	return func(c *kernel.Context, reduced []bool) {
		data := c.Inputs[0]
		outputs, terms := SplitWalk(data.Shape, reduced)
		count := terms.Sizes.Count()
		inStrips(c, outputs.Rows(), outputs.Length(), count, func(s strip) {
			var resultChunk, xs [chunk]W
			results := resultChunk[:s.length]
			for j := range results {
				results[j] = identity
			}
			start := outputs.Offset(0, s.row) + s.column*outputs.Step(0)
			// The inner loop goes whichever way the elements are neighbours: across the outputs, or within each.
			if outputs.Step(0) == 1 || count == 0 {
				for term := range count {
					tensor.Load(xs[:s.length], data, start+terms.At(0, term), 1)
					for j, result := range results {
						results[j] = fold(result, xs[j])
					}
				}
			} else {
				for j, result := range results {
					for term := 0; term < count; {
						loaded := xs[:min(chunk, terms.Length()-term%terms.Length())]
						tensor.Load(loaded, data, start+j*outputs.Step(0)+terms.At(0, term), 1)
						for _, x := range loaded {
							result = fold(result, x)
						}
						term += len(loaded)
					}
					results[j] = result
				}
			}
			if finish != nil {
				for j, result := range results {
					results[j] = finish(result, count)
				}
			}
			tensor.Store(c.Outputs[0], s.offset, results)
		})
	}
}

// SplitWalk returns the walks over the kept and the reduced axes of a tensor. In one or the other,
// the elements of a row are neighbours.
func SplitWalk(shape tensor.Shape, reduced []bool) (kept, terms *Walk) {
	keptSizes, termSizes := slices.Clone(shape), slices.Clone(shape)
	for axis := range shape {
		if reduced[axis] {
			keptSizes[axis] = 1
		} else {
			termSizes[axis] = 1
		}
	}
	return NewWalk(keptSizes, shape.Strides()), NewWalk(termSizes, shape.Strides())
}
