package optimize

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// pattern is a formula that a value may follow. It calls rest for each way in which the value
// does, with the variables bound, until rest agrees.
type pattern func(m *match, v *graph.Value, rest func() bool) bool

// match holds the values of a pattern's variables.
type match [variables]*graph.Value

type variable int

const (
	theInput variable = iota
	theEpsilon
	theMean
	theMeanSquare
	variables
)

// match returns how the first output of a node follows the pattern, or nil.
func (p pattern) match(n *graph.Node) *match {
	if m := new(match); p(m, n.Outputs[0], func() bool { return true }) {
		return m
	}
	return nil
}

// as binds a variable to the value. Wherever the variable stands, the value must be the same.
func (p pattern) as(name variable) pattern {
	return func(m *match, v *graph.Value, rest func() bool) bool {
		before := m[name]
		if before != nil && before != v {
			return false
		}
		if m[name] = v; p(m, v, rest) {
			return true
		}
		m[name] = before
		return false
	}
}

// where matches the values that pass a test.
func where(test func(v *graph.Value) bool) pattern {
	return func(_ *match, v *graph.Value, rest func() bool) bool { return test(v) && rest() }
}

var anything = where(func(*graph.Value) bool { return true })

// number matches a constant with one element, which is the given one as nearly as a float32 is,
// or as its own type allows.
func number(want float64) pattern {
	return where(func(v *graph.Value) bool {
		got, ok := v.Scalar()
		if ok && ops.Halves.Has(v.Type) {
			return got == v.Type.Decode(v.Type.Encode(want, false))
		}
		return ok && math.Abs(got-want) <= 0x1p-23*math.Abs(want)
	})
}

// call matches the result of an operator whose first inputs match the operands.
func call(op graph.Op, operands ...pattern) pattern {
	return func(m *match, v *graph.Value, rest func() bool) bool {
		n := v.From(op)
		var from func(i int) bool
		from = func(i int) bool {
			if i == len(operands) {
				return rest()
			}
			return n.Input(i) != nil && operands[i](m, n.Inputs[i], func() bool { return from(i + 1) })
		}
		return n != nil && from(0)
	}
}

func anyOf(patterns ...pattern) pattern {
	return func(m *match, v *graph.Value, rest func() bool) bool {
		for _, p := range patterns {
			if p(m, v, rest) {
				return true
			}
		}
		return false
	}
}

func add(a, b pattern) pattern { return anyOf(call("Add", a, b), call("Add", b, a)) }
func sub(a, b pattern) pattern { return call("Sub", a, b) }
func mul(a, b pattern) pattern { return anyOf(call("Mul", a, b), call("Mul", b, a)) }

// div matches a / b, and a·(1/b).
func div(a, b pattern) pattern {
	return anyOf(call("Div", a, b), mul(a, anyOf(call("Reciprocal", b), call("Div", number(1), b))))
}

// product matches a·b·c, however it is grouped.
func product(a, b, c pattern) pattern {
	return anyOf(mul(mul(a, b), c), mul(mul(a, c), b), mul(mul(b, c), a))
}

// over matches a / n, and a times the number 1/n.
func over(a pattern, n float64) pattern { return anyOf(call("Div", a, number(n)), mul(a, number(1/n))) }

func square(a pattern) pattern { return anyOf(call("Pow", a, number(2)), call("Mul", a, a)) }
func cube(a pattern) pattern   { return anyOf(call("Pow", a, number(3)), mul(square(a), a)) }
