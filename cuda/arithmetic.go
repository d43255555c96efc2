package cuda

import (
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// formula mirrors Formula of kernels/arithmetic.cu.
type formula int32

const (
	formulaFirst formula = iota
	formulaAdd
	formulaSubtract
	formulaMultiply
	formulaDivide
	formulaRemainder
	formulaPower
	formulaGreatest
	formulaLeast
	formulaClip
	formulaLeaky
	formulaEqual
	formulaLess
	formulaAtMost
	formulaGreater
	formulaAtLeast
	formulaIsNaN
	formulaIsInfinite
	formulaModulo
	formulaMagnitude
	formulaAnd
	formulaOr
	formulaXor
	formulaShiftLeft
	formulaShiftRight
	formulaChoose
)

type termArgs struct {
	data     pointer
	constant uint64
	element  element
	step     int32
	walk     walk
}

type arithmeticArgs struct {
	y           pointer
	terms       [3]termArgs
	byZero      faultSite
	formula     formula
	size, count int32
}

var (
	arithmeticFloats   = entry[arithmeticArgs]{"arithmetic", "arithmetic_floats"}
	arithmeticIntegers = entry[arithmeticArgs]{"arithmetic", "arithmetic_integers"}
)

// expression is a formula of a node's first inputs, with constants in the place of those that it lacks.
type expression struct {
	formula formula
	b, c    float64 // For integers, an infinity is the end of their range.
}

var expressions = map[graph.Op]expression{
	"Add": {formula: formulaAdd}, "Sub": {formula: formulaSubtract}, "Mul": {formula: formulaMultiply}, "Div": {formula: formulaDivide},
	"Sum": {formula: formulaAdd}, "Mean": {formula: formulaAdd}, "Max": {formula: formulaGreatest}, "Min": {formula: formulaLeast},
	"Mod": {formula: formulaModulo}, "Pow": {formula: formulaPower}, "PRelu": {formula: formulaLeaky},
	"Clip": {formulaClip, math.Inf(-1), math.Inf(1)}, "Where": {formula: formulaChoose},

	"Equal": {formula: formulaEqual}, "Less": {formula: formulaLess}, "LessOrEqual": {formula: formulaAtMost},
	"Greater": {formula: formulaGreater}, "GreaterOrEqual": {formula: formulaAtLeast},
	"IsNaN": {formula: formulaIsNaN}, "IsInf": {formulaIsInfinite, math.Inf(-1), math.Inf(1)},

	"And": {formula: formulaAnd}, "Or": {formula: formulaOr}, "Xor": {formula: formulaXor}, "Not": {formula: formulaXor, b: 1},
	"BitwiseAnd": {formula: formulaAnd}, "BitwiseOr": {formula: formulaOr}, "BitwiseXor": {formula: formulaXor},
	"BitwiseNot": {formula: formulaXor, b: -1}, "BitShift": {formula: formulaShiftLeft},

	// Of floats, these are unary functions.
	"Abs": {formula: formulaMagnitude}, "Neg": {formula: formulaMultiply, b: -1}, "Relu": {formula: formulaGreatest}, "Sign": {formulaClip, -1, 1},
}

func expressionOf(n *graph.Node) expression {
	e, attrs := expressions[n.Op], n.Attrs.Reader()
	switch n.Op {
	case "Mod":
		if attrs.Bool("fmod", false) {
			e.formula = formulaRemainder
		}
	case "BitShift":
		if attrs.Text("direction", "") == "RIGHT" {
			e.formula = formulaShiftRight
		}
	case "IsInf":
		if !attrs.Bool("detect_negative", true) {
			e.b = math.NaN()
		}
		if !attrs.Bool("detect_positive", true) {
			e.c = math.NaN()
		}
	case "Pow":
		e.b, _ = constantExponent(n)
	case "Sum", "Mean", "Max", "Min":
		if len(n.Inputs) == 1 {
			e.formula = formulaFirst
		}
	}
	return e
}

// constantExponent returns that of a Pow of float32, if it is one known number that float32 holds.
func constantExponent(n *graph.Node) (float64, bool) {
	if n.Op != "Pow" || n.Inputs[0].Type != tensor.Float32 {
		return 0, false
	}
	exponent, known := n.Inputs[1].Scalar()
	return exponent, known && float64(float32(exponent)) == exponent
}

func isArithmetic(n *graph.Node) bool {
	allOf := func(types ops.Types) bool {
		return !slices.ContainsFunc(n.Inputs, func(v *graph.Value) bool { return v != nil && !types.Has(v.Type) })
	}
	_, listed := expressions[n.Op]
	_, constant := constantExponent(n)
	return listed && (allOf(ops.Float32s) || allOf(wholeTypes) || constant || n.Op == "Where" && movable(n))
}

// The source of a term is the position of an input, or one of these.
const (
	fromConstant = -1
	fromOutput   = -2
)

// pass is one launch of a formula.
type pass struct {
	expression
	sources [3]int
}

// passesOf returns the launches of a node. With more than two inputs, a variadic one folds them into its output.
func passesOf(n *graph.Node) []pass {
	e := expressionOf(n)
	first, variadic := pass{e, [3]int{0, fromConstant, fromConstant}}, ops.Portable[n.Op].Inputs[0].Variadic
	if _, constant := constantExponent(n); constant {
		return []pass{first}
	}
	passes := []pass{first}
	for i, v := range n.Inputs {
		if variadic && i > 1 {
			passes = append(passes, pass{e, [3]int{fromOutput, i, fromConstant}})
		} else if v != nil {
			passes[0].sources[i] = i
		}
	}
	if n.Op == "Mean" {
		passes = append(passes, pass{expression{formula: formulaDivide, b: float64(len(n.Inputs))}, [3]int{fromOutput, fromConstant, fromConstant}})
	}
	return passes
}

func buildArithmetic(s site) (*kernel.Kernel, error) {
	passes, result := passesOf(s.node), s.node.Outputs[0].Type
	run, number := arithmeticIntegers, integerTerm
	var byZero *fault
	if s.node.Inputs[0].Type == tensor.Float32 {
		run, number = arithmeticFloats, floatTerm
	} else if s.node.Op == "Div" || s.node.Op == "Mod" {
		byZero = s.fault("integer division by zero, of %d")
	}
	return s.kernel("arithmetic", func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		count, launches := out[0].Count(), make([]arithmeticArgs, len(passes))
		for i, p := range passes {
			launches[i] = arithmeticArgs{formula: p.formula, size: int32(result.Size()), count: int32(count)}
			for j, source := range p.sources {
				switch source {
				case fromConstant:
					launches[i].terms[j] = number([3]float64{1: p.b, 2: p.c}[j])
				case fromOutput:
					launches[i].terms[j] = termOf(result, out[0], out[0])
				default:
					launches[i].terms[j] = termOf(in[source].Type, in[source].Shape, out[0])
				}
			}
		}
		return kernel.Work{Launch: func(c *kernel.Context) error {
			for i, args := range launches {
				args.y = address(c.Outputs[0])
				for j, source := range passes[i].sources {
					if source == fromOutput {
						args.terms[j].data = args.y
					} else if source != fromConstant {
						args.terms[j].data = address(c.Inputs[source])
					}
				}
				if byZero != nil {
					args.byZero = byZero.at(c)
				}
				if err := run.launch(c, inFours(count), args); err != nil {
					return err
				}
			}
			return nil
		}}
	}), nil
}

// termOf returns the term for a tensor that broadcasts to the output, or has one element.
func termOf(t tensor.Type, shape, out tensor.Shape) termArgs {
	if shape.Count() == 1 {
		return termArgs{element: elementOf(t)}
	}
	w := ops.Broadcasting(out, shape)
	term := termArgs{element: elementOf(t), step: int32(w.Step(0)), walk: walkOf(w)}
	if w.Rows() > 1 && w.Length()%4 != 0 {
		term.step = -1
	}
	return term
}

func floatTerm(x float64) termArgs { return termArgs{constant: uint64(math.Float32bits(float32(x)))} }

func integerTerm(x float64) termArgs {
	whole := int64(max(x, math.MinInt64))
	if math.IsInf(x, 1) {
		whole = math.MaxInt64
	}
	return termArgs{constant: uint64(whole), element: elementOf(tensor.Int64)}
}
