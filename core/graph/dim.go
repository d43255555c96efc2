package graph

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
)

// Dim is a size, or an integer computed from sizes: a number, or a polynomial over symbols.
// Equal Dims have the same value in every run that succeeds; unequal ones may yet coincide.
//
// Shape rules work on Dims both at load and at run time, where all are numbers and the arithmetic
// allocates nothing. It saturates, so that a size that overflows is refused as too large.
type Dim struct {
	constant int64
	terms    []term // sorted by key, and none with a coefficient of 0
}

// term is a coefficient times a product of symbols.
type term struct {
	coefficient int64
	symbols     []*symbol // sorted by key
	key         string
}

// symbol is an integer that only a run will tell. Symbols with the same key are the same.
type symbol struct {
	key    string
	label  string
	signed bool // may be negative
	caps   *Dim // if set, the symbol is the lesser of this and some number above 0
}

// maxKey bounds the text of a polynomial, and with it the work that arithmetic can take.
const maxKey = 256

var unknowns atomic.Int64

// Fixed returns a number.
func Fixed[N int | int64](n N) Dim { return Dim{constant: int64(n)} }

// Named returns the size of the given name.
func Named(name string) Dim { return (&symbol{key: strconv.Quote(name), label: name}).dim() }

// UnknownSize returns a size that equals no other.
func UnknownSize() Dim { return unknown(false) }

// UnknownInt returns an integer of either sign that equals no other.
func UnknownInt() Dim { return unknown(true) }

func unknown(signed bool) Dim {
	key := "?" + strconv.FormatInt(unknowns.Add(1), 10)
	return (&symbol{key: key, label: "?", signed: signed}).dim()
}

func (s *symbol) dim() Dim { return Dim{terms: []term{newTerm(1, []*symbol{s})}} }

func newTerm(coefficient int64, symbols []*symbol) term {
	slices.SortFunc(symbols, func(a, b *symbol) int { return cmp.Compare(a.key, b.key) })
	var key strings.Builder
	for _, s := range symbols {
		key.WriteString("*" + s.key)
	}
	return term{coefficient, symbols, key.String()}
}

// polynomial returns the canonical form of a sum. It takes over the slice.
func polynomial(constant int64, terms []term) Dim {
	slices.SortFunc(terms, func(a, b term) int { return cmp.Compare(a.key, b.key) })
	d, length := Dim{constant: constant}, 0
	for _, t := range terms {
		switch last := len(d.terms) - 1; {
		case len(t.symbols) == 0:
			d.constant = add(d.constant, t.coefficient)
		case last >= 0 && d.terms[last].key == t.key:
			d.terms[last].coefficient = add(d.terms[last].coefficient, t.coefficient)
		default:
			d.terms = append(d.terms, t)
			length += len(t.key)
		}
	}
	if length > maxKey {
		return unknown(!d.NonNegative())
	}
	d.terms = slices.DeleteFunc(d.terms, func(t term) bool { return t.coefficient == 0 })
	return d
}

// Value returns the number, if d is one.
func (d Dim) Value() (n int, known bool) { return int(d.constant), len(d.terms) == 0 }

// Is reports whether d is the given number.
func (d Dim) Is(n int) bool { return len(d.terms) == 0 && d.constant == int64(n) }

// Equal reports whether d and e are sure to be the same.
func (d Dim) Equal(e Dim) bool {
	return d.constant == e.constant && slices.EqualFunc(d.terms, e.terms, func(a, b term) bool {
		return a.coefficient == b.coefficient && a.key == b.key
	})
}

// Differs reports whether d and e are different numbers.
func (d Dim) Differs(e Dim) bool {
	return len(d.terms) == 0 && len(e.terms) == 0 && d.constant != e.constant
}

// NonNegative reports whether d is sure to be 0 or more.
func (d Dim) NonNegative() bool {
	return d.constant >= 0 && !slices.ContainsFunc(d.terms, func(t term) bool {
		return t.coefficient < 0 || slices.ContainsFunc(t.symbols, func(s *symbol) bool { return s.signed })
	})
}

// Add returns d + e.
func (d Dim) Add(e Dim) Dim {
	if len(e.terms) == 0 {
		return Dim{add(d.constant, e.constant), d.terms}
	}
	return polynomial(add(d.constant, e.constant), slices.Concat(d.terms, e.terms))
}

// Sub returns d - e.
func (d Dim) Sub(e Dim) Dim { return d.Add(e.Mul(Fixed(-1))) }

// Mul returns d × e.
func (d Dim) Mul(e Dim) Dim {
	if len(d.terms) == 0 && len(e.terms) == 0 {
		return Fixed(mul(d.constant, e.constant))
	}
	var products []term
	for _, a := range d.allTerms() {
		for _, b := range e.allTerms() {
			products = append(products, newTerm(mul(a.coefficient, b.coefficient), slices.Concat(a.symbols, b.symbols)))
		}
	}
	return polynomial(0, products)
}

// allTerms returns the terms with the constant as one of them.
func (d Dim) allTerms() []term {
	if d.constant == 0 {
		return d.terms
	}
	return append(slices.Clip(d.terms), term{coefficient: d.constant})
}

// FloorDiv returns ⌊d / n⌋, for n above 0.
func (d Dim) FloorDiv(n int) Dim {
	divisor := int64(n)
	whole, rest := Fixed(d.constant/divisor), Fixed(d.constant%divisor)
	if rest.constant < 0 {
		whole.constant, rest.constant = whole.constant-1, rest.constant+divisor
	}
	for _, t := range d.terms {
		if t.coefficient%divisor == 0 {
			whole.terms = append(whole.terms, term{t.coefficient / divisor, t.symbols, t.key})
		} else {
			rest.terms = append(rest.terms, t)
		}
	}
	if len(rest.terms) == 0 {
		return whole
	}
	return whole.Add(rest.apply("⌊(%s)/%d⌋", n).dim())
}

// CeilDiv returns ⌈d / n⌉, for n above 0.
func (d Dim) CeilDiv(n int) Dim { return d.Sub(Fixed(1)).FloorDiv(n).Add(Fixed(1)) }

// Quotient returns d / e, if it is exact, and either it or e is a single product.
func (d Dim) Quotient(e Dim) (Dim, bool) {
	if len(d.terms) == 0 && len(e.terms) == 0 && e.constant != 0 {
		return Fixed(d.constant / e.constant), d.constant%e.constant == 0
	}
	if len(e.allTerms()) != 1 {
		for i := 0; i < len(d.terms) && !e.Is(0); i++ {
			if q, ok := (Dim{terms: d.terms[i : i+1]}).Quotient(Dim{terms: e.terms[:1]}); ok && q.Mul(e).Equal(d) {
				return q, true
			}
		}
		return Dim{}, false
	}
	divisor := e.allTerms()[0]
	var quotients []term
	for _, t := range d.allTerms() {
		left := slices.Clone(t.symbols)
		for _, s := range divisor.symbols {
			i := slices.IndexFunc(left, func(l *symbol) bool { return l.key == s.key })
			if i < 0 {
				return Dim{}, false
			}
			left = slices.Delete(left, i, i+1)
		}
		if t.coefficient%divisor.coefficient != 0 {
			return Dim{}, false
		}
		quotients = append(quotients, newTerm(t.coefficient/divisor.coefficient, left))
	}
	return polynomial(0, quotients), true
}

// Min returns the lesser of d and n.
func (d Dim) Min(n int) Dim {
	if len(d.terms) == 0 {
		return Fixed(min(d.constant, int64(n)))
	}
	s := d.apply("min(%s, %d)", n)
	s.signed = s.signed || n < 0
	if n > 0 {
		s.caps = &d
	}
	return s.dim()
}

// apply returns the symbol for a function of d and n that has the sign of d.
func (d Dim) apply(format string, n int) *symbol {
	return &symbol{
		key:    fmt.Sprintf(format, d.format(func(s *symbol) string { return s.key }), n),
		label:  fmt.Sprintf(format, d, n),
		signed: !d.NonNegative(),
	}
}

// Broadcast returns the size that d and e broadcast to, and false if they cannot.
func (d Dim) Broadcast(e Dim) (Dim, bool) {
	switch {
	case e.Is(1) || d.Equal(e) || e.caps(d):
		return d, true
	case d.Is(1) || d.caps(e):
		return e, true
	case len(d.terms) == 0:
		return d, len(e.terms) != 0
	case len(e.terms) == 0:
		return e, true
	}
	return UnknownSize(), true
}

// caps reports whether d is min(e, n) for some n above 0, as a slice of a table of positions is.
// Where such a pair broadcasts, it is to e.
func (d Dim) caps(e Dim) bool {
	if len(d.terms) != 1 {
		return false
	}
	s := d.terms[0].symbols[0]
	return s.caps != nil && s.caps.Equal(e) && d.Equal(s.dim())
}

func (d Dim) String() string { return d.format(func(s *symbol) string { return s.label }) }

func (d Dim) format(name func(*symbol) string) string {
	if len(d.terms) == 0 {
		return strconv.FormatInt(d.constant, 10)
	}
	var sum []string
	for _, t := range d.allTerms() {
		var product []string
		if t.coefficient != 1 || len(t.symbols) == 0 {
			product = append(product, strconv.FormatInt(t.coefficient, 10))
		}
		for _, s := range t.symbols {
			product = append(product, name(s))
		}
		sum = append(sum, strings.Join(product, "*"))
	}
	return strings.ReplaceAll(strings.Join(sum, "+"), "+-", "-")
}

func add(a, b int64) int64 {
	if sum := a + b; (sum > a) == (b > 0) {
		return sum
	}
	return saturated(b > 0)
}

func mul(a, b int64) int64 {
	if product := a * b; a == 0 || product/a == b && (a != -1 || b != math.MinInt64) {
		return product
	}
	return saturated((a > 0) == (b > 0))
}

func saturated(positive bool) int64 {
	if positive {
		return math.MaxInt64
	}
	return math.MinInt64
}
