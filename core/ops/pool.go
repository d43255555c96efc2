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
		maxPool, averagePool, lpPool,
		globalPool("GlobalMaxPool", func(n *Node) reducer { return reduceMax(n.T) }),
		globalPool("GlobalAveragePool", func(n *Node) reducer { return reduceMean(n.T) }),
		globalPool("GlobalLpPool", func(n *Node) reducer {
			p := readNormOrder(n)
			return folding(0, p.plus, func(sum float64, _ int) float64 { return p.root(sum) })
		}),
	)
}

var maxPool = Op{
	Name: "MaxPool", Since: 1, T: Floats | 1<<tensor.Int8 | 1<<tensor.Uint8, Inputs: []Input{{Name: "X"}}, MaxOutputs: 2,
	Build: func(n *Node) Operator {
		n.Require("kernel_shape")
		window, columnMajor := ReadWindow(n.AttrReader), n.Bool("storage_order", false)
		run := runMaxPool(window, columnMajor, math.Inf(-1))
		switch n.T {
		case tensor.Float32:
			run = runMaxPool(window, columnMajor, float32(math.Inf(-1)))
		case tensor.Int8:
			run = runMaxPool(window, columnMajor, int8(math.MinInt8))
		case tensor.Uint8:
			run = runMaxPool(window, columnMajor, uint8(0))
		}
		return Operator{Types: []tensor.Type{n.T, tensor.Int64}, Shape: poolShape(window), Run: run}
	},
}

func poolShape(window Window) ShapeRule {
	return func(in []*graph.Fact) ([]graph.Shape, error) {
		x := in[0].Shape
		if err := checkSpatial(x); err != nil {
			return nil, err
		}
		out, err := window.OutShape(x[2:], graph.ShapeOf(window.Kernel))
		if err != nil {
			return nil, err
		}
		shape := slices.Concat(x[:2], out)
		return []graph.Shape{shape, shape}, nil
	}
}

// runMaxPool gives a window that is all padding the lowest value, and the index -1.
func runMaxPool[T tensor.Number](w Window, columnMajor bool, lowest T) Run {
	return func(c *kernel.Context) error {
		sizes := c.Inputs[0].Shape[2:]
		window, area := slide(w.Spans(sizes, w.Kernel)), sizes.Count()
		window.strips(c, 1, func(plane int, s strip) {
			x := tensor.Elements[T](c.Inputs[0])[plane*area:][:area]
			y := tensor.Elements[T](c.Outputs[0])[s.offset:][:s.length]
			for j := range y {
				y[j] = lowest
			}
			window.taps(s, func(_, first, end, in int) {
				for j, step := first, window.step(); j < end; j, in = j+1, in+step {
					y[j] = max(y[j], x[in])
				}
			})
			if len(c.Outputs) == 1 {
				return
			}
			indices := tensor.Elements[int64](c.Outputs[1])[s.offset:][:s.length]
			for j := range indices {
				indices[j] = -1
			}
			window.taps(s, func(_, first, end, in int) {
				for j, step := first, window.step(); j < end; j, in = j+1, in+step {
					if indices[j] < 0 && (x[in] == y[j] || math.IsNaN(float64(x[in]))) {
						indices[j] = int64(plane*area + storedAt(in, sizes, columnMajor))
					}
				}
			})
		})
		return nil
	}
}

// storedAt returns where the i-th element in row-major order lies in the given order.
func storedAt(i int, sizes tensor.Shape, columnMajor bool) int {
	if !columnMajor {
		return i
	}
	at := 0
	for _, size := range slices.Backward(sizes) {
		at, i = at*size+i%size, i/size
	}
	return at
}

var averagePool = Op{
	Name: "AveragePool", Since: 1, T: Floats, Inputs: []Input{{Name: "X"}},
	Build: func(n *Node) Operator {
		n.Require("kernel_shape")
		window, countPadding := ReadWindow(n.AttrReader), n.Bool("count_include_pad", false)
		run := byFloat(n.T, runAveragePool[float32], runAveragePool[float64])
		return Operator{Shape: poolShape(window), Run: run(window, countPadding)}
	},
}

func runAveragePool[T tensor.Float](w Window, countPadding bool) Run {
	counted := func(span Span, out int) float64 {
		if countPadding {
			return float64(span.PaddedTaps(out))
		}
		first, end := span.Taps(out)
		return float64(end - first)
	}
	return func(c *kernel.Context) error {
		sizes, y := c.Inputs[0].Shape[2:], tensor.Elements[T](c.Outputs[0])
		window, area, last := slide(w.Spans(sizes, w.Kernel)), sizes.Count(), len(sizes)-1
		window.strips(c, 1, func(plane int, s strip) {
			x := tensor.Elements[T](c.Inputs[0])[plane*area:][:area]
			var sums [chunk]float64
			window.taps(s, func(_, first, end, in int) {
				for j, step := first, window.step(); j < end; j, in = j+1, in+step {
					sums[j] += float64(x[in])
				}
			})
			rows, row := 1.0, s.row
			for axis := last - 1; axis >= 0; axis-- {
				rows, row = rows*counted(window[axis], row%window[axis].Out), row/window[axis].Out
			}
			for j, sum := range sums[:s.length] {
				y[s.offset+j] = T(sum / (rows * counted(window[last], s.column+j)))
			}
		})
		return nil
	}
}

var lpPool = Op{
	Name: "LpPool", Since: 1, T: Floats, Inputs: []Input{{Name: "X"}},
	Build: func(n *Node) Operator {
		n.Require("kernel_shape")
		window := ReadWindow(n.AttrReader)
		return Operator{Shape: poolShape(window), Run: byFloat(n.T, runLpPool[float32], runLpPool[float64])(window, readNormOrder(n))}
	},
}

// normOrder is the p of an Lp norm.
type normOrder float64

func readNormOrder(n *Node) (p normOrder) {
	if n.Version == 1 {
		p = normOrder(n.Float("p", 2))
	} else {
		p = normOrder(n.Int("p", 2))
	}
	if !(p > 0) {
		n.Failf(`attribute "p" is %v, expected more than 0`, p)
	}
	return p
}

func (p normOrder) plus(sum, x float64) float64 {
	if p == 2 {
		return sum + x*x
	}
	return sum + math.Pow(math.Abs(x), float64(p))
}

func (p normOrder) root(sum float64) float64 { return math.Pow(sum, 1/float64(p)) }

func runLpPool[T tensor.Float](w Window, p normOrder) Run {
	return func(c *kernel.Context) error {
		sizes, y := c.Inputs[0].Shape[2:], tensor.Elements[T](c.Outputs[0])
		window, area := slide(w.Spans(sizes, w.Kernel)), sizes.Count()
		window.strips(c, 1, func(plane int, s strip) {
			x := tensor.Elements[T](c.Inputs[0])[plane*area:][:area]
			var sums [chunk]float64
			window.taps(s, func(_, first, end, in int) {
				for j, step := first, window.step(); j < end; j, in = j+1, in+step {
					sums[j] = p.plus(sums[j], float64(x[in]))
				}
			})
			for j, sum := range sums[:s.length] {
				y[s.offset+j] = T(p.root(sum))
			}
		})
		return nil
	}
}

// globalPool defines the reduction of all the spatial axes.
func globalPool(name graph.Op, reducerFor func(*Node) reducer) Op {
	return Op{
		Name: name, Since: 1, T: Floats, Inputs: []Input{{Name: "X"}},
		Build: func(n *Node) Operator {
			reduce := reducerFor(n)
			return Operator{
				Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
					if err := checkSpatial(in[0].Shape); err != nil {
						return nil, err
					}
					return one(reducedShape(in[0].Shape, axesFrom(2, len(in[0].Shape)), true))
				},
				Run: func(c *kernel.Context) error {
					reduce(c, axesFrom(2, len(c.Inputs[0].Shape)))
					return nil
				},
			}
		},
	}
}
