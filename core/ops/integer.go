package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// The integer products are exact, but that a sum wraps around at 32 bits.
func init() { register(matMulInteger, convInteger) }

func integerOperands(a, b string) []Input {
	return []Input{
		{Name: a, Types: Bytes}, {Name: b, Types: Bytes},
		{Name: a + "_zero_point", Types: Bytes, Optional: true}, {Name: b + "_zero_point", Types: Bytes, Optional: true},
	}
}

// integerProduct checks that each zero point has the type of its operand, and picks the kernel for
// the type of one operand.
func integerProduct(n *Node, shape ShapeRule, operand int, signed, unsigned Run) Operator {
	for i, zero := range n.Inputs[2:] {
		if zero != 0 && zero != n.Inputs[i] {
			n.Failf("input %d is %v, but its zero point is %v", i, n.Inputs[i], zero)
		}
	}
	operator := Operator{Types: []tensor.Type{tensor.Int32}, Shape: shape, Run: unsigned}
	if n.Inputs[operand] == tensor.Int8 {
		operator.Run = signed
	}
	return operator
}

var matMulInteger = Op{
	Name: "MatMulInteger", Since: 10, Inputs: integerOperands("a", "b"),
	Build: func(n *Node) Operator {
		return integerProduct(n, matMulIntegerShape, 1, multiplyIntegers[int8], multiplyIntegers[uint8])
	},
}

func matMulIntegerShape(in []*graph.Fact) ([]graph.Shape, error) {
	shapes, err := matMulShape(in)
	if err != nil {
		return nil, err
	}
	for i, line := range []string{"row", "column"} {
		if zero := optional(in, 2+i); zero != nil && !suitsLines(zero.Shape, in[i].Shape, i, len(in[1-i].Shape)) {
			return nil, fmt.Errorf("the zero point of %v has shape %v, expected one element, or one for each %s", in[i].Shape, zero.Shape, line)
		}
	}
	return shapes, nil
}

// suitsLines reports whether a zero point is for all of an operand, or for each row (on side 0) or
// column (on side 1): as a vector or, between matrices, in the operand's shape with a depth of 1.
func suitsLines(zero, operand graph.Shape, side, otherRank int) bool {
	rank := len(operand)
	switch {
	case mayBeSingle(zero):
		return true
	case rank < 2:
		return false
	case len(zero) == 1:
		return !zero[0].Differs(operand[rank-2+side])
	}
	lines := slices.Clone(operand)
	lines[rank-1-side] = graph.Fixed(1)
	return otherRank > 1 && broadcastsTo("", zero, lines) == nil
}

// zeroPoints is those of an operand, as a matrix that has a row for each batch of the product.
type zeroPoints struct {
	*tensor.Tensor
	batches *Walk
	step    int // between those of one batch
}

func zeroPointsOf(t *tensor.Tensor, batches tensor.Shape) zeroPoints {
	if t == nil || t.Shape.Count() == 1 {
		return zeroPoints{tensor.Scalar(elementOr[int64](t, 0)), Broadcasting(batches, nil), 0}
	}
	rank := max(len(t.Shape)-2, 0)
	lines := t.Shape[rank:].Count()
	strides := BroadcastStrides(batches, t.Shape[:rank])
	for axis := range strides {
		strides[axis] *= lines
	}
	return zeroPoints{t, NewWalk(batches, strides), min(lines-1, 1)}
}

func (z zeroPoints) load(dst []int64, batch, line int) {
	tensor.Load(dst, z.Tensor, z.batches.At(0, batch)+line*z.step, z.step)
}

func multiplyIntegers[B int8 | uint8](c *kernel.Context) error {
	m, y := batchedProductOf(c), tensor.Elements[int32](c.Outputs[0])
	aZeros, bZeros := zeroPointsOf(c.Input(2), m.batches), zeroPointsOf(c.Input(3), m.batches)
	m.strips(c, func(s strip, aStart, bStart int) {
		var sums, zeros [chunk]int64
		aZeros.load(zeros[:1], s.row/m.rows, s.row%m.rows)
		a := centered{codes: c.Inputs[0], step: 1, zero: zeros[0]}
		total := addCentered(sums[:s.length], m.depth, &a, aStart, matrix[B]{tensor.Elements[B](c.Inputs[1]), bStart, m.columns, 1})
		bZeros.load(zeros[:s.length], s.row/m.rows, s.column)
		for j, sum := range sums[:s.length] {
			y[s.offset+j] = int32(sum - total*zeros[j])
		}
	})
	return nil
}

// centered is evenly spaced codes, less their zero point.
type centered struct {
	codes  *tensor.Tensor
	step   int
	zero   int64
	buffer [chunk]int64
}

// addCentered is addProduct for the row of a that begins at start. It returns the sum of that row,
// with which the caller takes the zero point of b out of the sums, and not out of each element.
func addCentered[B int8 | uint8](sums []int64, depth int, a *centered, start int, b matrix[B]) (total int64) {
	for k := 0; k < depth; k += chunk {
		row := a.buffer[:min(chunk, depth-k)]
		tensor.Load(row, a.codes, start+k*a.step, a.step)
		for i := range row {
			row[i] -= a.zero
			total += row[i]
		}
		addProduct(sums, len(row), matrix[int64]{elements: row, across: 1}, b.from(k, 0))
	}
	return total
}

var convInteger = Op{
	Name: "ConvInteger", Since: 10, Inputs: integerOperands("x", "w"), AnyRank: true,
	Build: func(n *Node) Operator {
		v := readConv(n)
		return integerProduct(n, v.integerShape, 0, convolveIntegers[int8](v), convolveIntegers[uint8](v))
	},
}

func (v convAttrs) integerShape(in []*graph.Fact) ([]graph.Shape, error) {
	shapes, err := v.shape(in[:2])
	if err != nil {
		return nil, err
	}
	if zero := optional(in, 3); zero != nil && !mayBeSingle(zero.Shape) {
		if err := checkPerChannel("w_zero_point", zero.Shape, shapes[0][1]); err != nil {
			return nil, err
		}
	}
	return shapes, holdOneElement(in[2:], "x_zero_point")
}

// convolveIntegers is runConv for codes. The padding stands for the zero point, and so adds nothing.
func convolveIntegers[X int8 | uint8](v convAttrs) Run {
	return func(c *kernel.Context) error {
		m := v.convolutionOf(c)
		xZero, wZeros := elementOr[int64](c.Input(2), 0), zeroPointsOf(c.Input(3), nil)
		m.strips(c, m.channels, func(plane int, s strip) {
			var sums [chunk]int64
			var wZero [1]int64
			wZeros.load(wZero[:], 0, plane%m.filters)
			weights := centered{codes: c.Inputs[1], step: m.kernelArea, zero: wZero[0]}
			m.products(plane, s, func(first, end, wStart, xStart int) {
				inputs := matrix[X]{tensor.Elements[X](c.Inputs[0]), xStart, m.area, m.step()}
				total := addCentered(sums[first:end], m.channels, &weights, wStart, inputs)
				for j := first; j < end; j++ {
					sums[j] -= total * xZero
				}
			})
			tensor.Store(c.Outputs[0], s.offset, sums[:s.length])
		})
		return nil
	}
}
