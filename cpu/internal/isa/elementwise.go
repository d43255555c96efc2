package isa

// Elementwise is the microkernels that take each element, or each row, by itself.
type Elementwise interface {
	// Transpose sets dst to the transpose of src. The rows and columns are those of src.
	Transpose(dst, src Matrix, rows, cols int)
	// Map applies a function to each element. The operands are the same, or do not overlap.
	Map(f Function, dst, src Matrix, rows, cols int)
	// Combine applies an operator to each pair of elements. Of a and b, one may be Repeated.
	Combine(op Operator, dst, a, b Matrix, rows, cols int)
	// Softmax normalizes each row.
	Softmax(dst, src Matrix, rows, cols int)
	// Mask adds a mask, which may be Repeated, to scores. An element at or below the floor replaces its score.
	Mask(scores, mask Matrix, rows, cols int, floor float32)
	// Normalize scales each row, of the length of n.Scale, to a mean square of 1.
	Normalize(dst, src []float32, n Norm)
}

// Function is a function of one element, with its parameters.
type Function struct {
	Kind Kind
	A, B float32
}

// Kind names a function.
type Kind int

// The functions.
const (
	Copy        Kind = iota
	Clamp            // between A and B
	LeakyRelu        // of slope A
	HardSigmoid      // of A·x + B
	HardSwish
	Sigmoid
	Swish // x·sigmoid(A·x)
	Tanh
	Gelu
	GeluTanh
	Exp
	Sqrt
	Reciprocal
	Neg
	Abs
	Erf
	Log
	Power // to an exponent A that is no integer
	Sin
	Cos
	Elu // A·(e^x - 1) below 0, and else B·x
	Softplus
	Mish
	Floor
	Ceil
	Round // to even
)

// Operator is an operator of two elements.
type Operator int

// The operators.
const (
	Add Operator = iota
	Sub
	Mul
	Div
	Max
	Min
	PRelu // a, times b where it is negative
)

// Norm is the parameters of a normalization.
type Norm struct {
	Scale, Bias []float32 // Bias may be empty
	Epsilon     float32
	Center      bool // subtract the mean first
}
