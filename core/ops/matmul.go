package ops

import (
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(matMul, gemm) }

var matMul = Op{
	Name: "MatMul", Since: 1, T: Floats | Indices | 1<<tensor.Uint32 | 1<<tensor.Uint64, Inputs: pair,
	Build: func(n *Node) Operator {
		// Integers wrap around, so the unsigned type of a size serves the signed one too.
		run := multiplyBatches[uint64, uint64]
		switch n.T {
		case tensor.Float32:
			run = multiplyBatches[float32, float64]
		case tensor.Float64:
			run = multiplyBatches[float64, float64]
		case tensor.Int32, tensor.Uint32:
			run = multiplyBatches[uint32, uint64]
		}
		return Operator{Shape: matMulShape, Run: run}
	},
}

func matMulShape(in []*graph.Fact) ([]graph.Shape, error) {
	a, b := in[0].Shape, in[1].Shape
	if len(a) > 0 && len(b) > 0 {
		aBatch, bBatch := max(len(a)-2, 0), max(len(b)-2, 0)
		batch, err := Broadcast(a[:aBatch], b[:bBatch])
		if err == nil && !a[len(a)-1].Differs(b[bBatch]) {
			// A vector has no rows on the left, and no columns on the right.
			return one(slices.Concat(batch, a[aBatch:len(a)-1], b[bBatch+1:]))
		}
	}
	return nil, fmt.Errorf("cannot multiply %v by %v", a, b)
}

// batchedProduct is the sizes of a product of the first two inputs, which matMulShape has accepted.
type batchedProduct struct {
	batches              tensor.Shape
	rows, depth, columns int
	operands             *Walk // finds the matrices of each batch
}

func batchedProductOf(c *kernel.Context) batchedProduct {
	a, b := c.Inputs[0].Shape, c.Inputs[1].Shape
	aBatch, bBatch := max(len(a)-2, 0), max(len(b)-2, 0)
	batches := c.Outputs[0].Shape[:max(aBatch, bBatch)]
	return batchedProduct{batches, a[aBatch : len(a)-1].Count(), b[bBatch], b[bBatch+1:].Count(), Broadcasting(batches, a[:aBatch], b[:bBatch])}
}

// strips calls body for each strip of the output, with where its row starts in the first input, and
// its first column in the second.
func (m batchedProduct) strips(c *kernel.Context, body func(s strip, aStart, bStart int)) {
	inStrips(c, m.batches.Count()*m.rows, m.columns, m.depth, func(s strip) {
		batch, row := s.row/m.rows, s.row%m.rows
		body(s, (m.operands.At(0, batch)*m.rows+row)*m.depth, m.operands.At(1, batch)*m.depth*m.columns+s.column)
	})
}

func multiplyBatches[T tensor.Number, W tensor.Wide](c *kernel.Context) error {
	a, b, y := tensor.Elements[T](c.Inputs[0]), tensor.Elements[T](c.Inputs[1]), tensor.Elements[T](c.Outputs[0])
	m := batchedProductOf(c)
	m.strips(c, func(s strip, aStart, bStart int) {
		var sums [chunk]W
		addProduct(sums[:s.length], m.depth, matrix[T]{a, aStart, m.depth, 1}, matrix[T]{b, bStart, m.columns, 1})
		for j, sum := range sums[:s.length] {
			y[s.offset+j] = T(sum)
		}
	})
	return nil
}

var gemm = Op{
	Name: "Gemm", Since: 1, T: matMul.T, AnyRank: true,
	Inputs: []Input{{Name: "A"}, {Name: "B"}, {Name: "C", Optional: true}},
	Build: func(n *Node) Operator {
		if n.Version < 7 {
			n.Ignore("broadcast")
		}
		g := gemmAttrs{
			alpha: float64(n.Float("alpha", 1)), beta: float64(n.Float("beta", 1)),
			transA: n.Bool("transA", false), transB: n.Bool("transB", false),
		}
		run := byFloat(n.T, runGemm[float32, float64], runGemm[float64, float64])
		if Integers.Has(n.T) {
			run = bySize(n.T, nil, nil, runGemm[uint32, int64], runGemm[uint64, int64])
			if g.alpha != float64(int64(g.alpha)) || g.beta != float64(int64(g.beta)) {
				n.Fail(graph.Unsupportedf("alpha and beta are %v and %v, expected whole numbers for %v", g.alpha, g.beta, n.T))
			}
		}
		return Operator{Shape: g.shape, Run: run(g)}
	},
}

type gemmAttrs struct {
	alpha, beta    float64
	transA, transB bool
}

func (g gemmAttrs) shape(in []*graph.Fact) ([]graph.Shape, error) {
	a, aNote := gemmOperand(in[0], g.transA)
	b, bNote := gemmOperand(in[1], g.transB)
	if len(a) != 2 || len(b) != 2 {
		return nil, fmt.Errorf("inputs A and B have ranks %d and %d, expected 2", len(a), len(b))
	}
	if a[1].Differs(b[0]) {
		return nil, fmt.Errorf("cannot multiply %v%s by %v%s", a, aNote, b, bNote)
	}
	shape := graph.Shape{a[0], b[1]}
	if addend := optional(in, 2); addend != nil {
		if err := broadcastsTo("C", addend.Shape, shape); err != nil {
			return nil, err
		}
	}
	return one(shape)
}

// gemmOperand returns the shape in which an operand is multiplied, and what a message adds to it.
func gemmOperand(f *graph.Fact, transposed bool) (graph.Shape, string) {
	shape := shapeOrUnknown(f, 2)
	if transposed && len(shape) == 2 {
		return graph.Shape{shape[1], shape[0]}, " (once transposed)"
	}
	return shape, ""
}

// shapeOrUnknown returns the shape of an input or, if it is unranked, one of the rank that it must have.
func shapeOrUnknown(f *graph.Fact, rank int) graph.Shape {
	if f.Ranked {
		return f.Shape
	}
	return graph.UnknownShape(rank)
}

func runGemm[T tensor.Number, W tensor.Wide](g gemmAttrs) Run {
	return func(c *kernel.Context) error {
		shape, y := c.Outputs[0].Shape, tensor.Elements[T](c.Outputs[0])
		a, b := matrixOf[T](c.Inputs[0], g.transA), matrixOf[T](c.Inputs[1], g.transB)
		depth := len(a.elements) / shape[0]
		addend := matrix[T]{elements: []T{0}}
		if t := c.Input(2); t != nil && g.beta != 0 { // As in BLAS, a beta of 0 hides even a NaN.
			strides := BroadcastStrides(shape, t.Shape)
			addend = matrix[T]{tensor.Elements[T](t), 0, strides[0], strides[1]}
		}
		inStrips(c, shape[0], shape[1], depth, func(s strip) {
			var sums [chunk]W
			addProduct(sums[:s.length], depth, a.from(s.row, 0), b.from(0, s.column))
			for j, sum := range sums[:s.length] {
				y[s.offset+j] = T(W(g.alpha)*sum + W(g.beta)*W(addend.at(s.row, s.column+j)))
			}
		})
		return nil
	}
}

// matrix is evenly spaced elements, of which the first is at start.
type matrix[T tensor.Number] struct {
	elements            []T
	start, down, across int
}

func matrixOf[T tensor.Number](t *tensor.Tensor, transposed bool) matrix[T] {
	if transposed {
		return matrix[T]{tensor.Elements[T](t), 0, 1, t.Shape[1]}
	}
	return matrix[T]{tensor.Elements[T](t), 0, t.Shape[1], 1}
}

func (m *matrix[T]) at(row, column int) T { return m.elements[m.start+row*m.down+column*m.across] }

// from returns the part that starts at an element.
func (m *matrix[T]) from(row, column int) matrix[T] {
	return matrix[T]{m.elements, m.start + row*m.down + column*m.across, m.down, m.across}
}

// addProduct adds to sums the first row of a times b, which has depth rows.
// It is the inner loop of every plain product and convolution.
func addProduct[A, B tensor.Number, W tensor.Wide](sums []W, depth int, a matrix[A], b matrix[B]) {
	if b.across != 1 {
		addByColumns(sums, depth, a, b)
		return
	}
	row := func(k int) (W, []B) { return W(a.at(0, k)), b.elements[b.start+k*b.down:][:len(sums)] }
	k := 0
	for ; k+4 <= depth; k += 4 { // Four rows share each load and store of a sum.
		a0, b0 := row(k)
		a1, b1 := row(k + 1)
		a2, b2 := row(k + 2)
		a3, b3 := row(k + 3)
		for j := range sums {
			sums[j] += a0*W(b0[j]) + a1*W(b1[j]) + a2*W(b2[j]) + a3*W(b3[j])
		}
	}
	for ; k < depth; k++ {
		a0, b0 := row(k)
		for j := range sums {
			sums[j] += a0 * W(b0[j])
		}
	}
}

// addByColumns is addProduct for a b whose rows are not contiguous.
func addByColumns[A, B tensor.Number, W tensor.Wide](sums []W, depth int, a matrix[A], b matrix[B]) {
	j := 0
	for ; j+4 <= len(sums); j += 4 { // Four sums keep the adder busy, where one would wait for itself.
		var s0, s1, s2, s3 W
		for k, i, at := 0, a.start, b.start+j*b.across; k < depth; k, i, at = k+1, i+a.across, at+b.down {
			weight := W(a.elements[i])
			s0 += weight * W(b.elements[at])
			s1 += weight * W(b.elements[at+b.across])
			s2 += weight * W(b.elements[at+2*b.across])
			s3 += weight * W(b.elements[at+3*b.across])
		}
		sums[j], sums[j+1], sums[j+2], sums[j+3] = sums[j]+s0, sums[j+1]+s1, sums[j+2]+s2, sums[j+3]+s3
	}
	for ; j < len(sums); j++ {
		var sum W
		for k := range depth {
			sum += W(a.at(0, k)) * W(b.at(k, j))
		}
		sums[j] += sum
	}
}
