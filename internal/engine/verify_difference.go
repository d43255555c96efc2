package engine

import (
	"bytes"
	"cmp"
	"fmt"
	"iter"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Difference is how far a value is from that of the plain run.
type Difference struct {
	// Error is, for floats, the largest difference as a share of the largest element. For other types
	// it is the share of the elements that differ. For another shape or type it is infinite.
	Error, Tolerance float64
	detail           string
	misshapen        bool
}

// Exceeds reports whether it is more than rounding.
func (d Difference) Exceeds() bool { return d.Error > d.Tolerance }

func (d Difference) String() string {
	return fmt.Sprintf("error %.3g, tolerance %.3g: %s", d.Error, d.Tolerance, d.detail)
}

func worse(a, b Difference) Difference {
	if b.misshapen || b.Error-b.Tolerance > a.Error-a.Tolerance {
		return b
	}
	return a
}

const (
	floatTolerance = 1e-4
	// codeTolerance is the share of quantized codes that may be one step off. Ties flip fewer, and
	// rounding in a wrong direction flips more.
	codeTolerance = 1.0 / 8
	// masking is above the numbers that masks add, from -10,000 down. Those are not the scale of a value.
	masking = -9000
	// leastScale leaves out the floats that are too small to have all their digits.
	leastScale = 1e-30
)

// halfTolerances are four steps at the largest element.
var halfTolerances = map[tensor.Type]float64{tensor.Float16: 0x1p-8, tensor.BFloat16: 0x1p-5}

// compare holds a value of the site against the plain run's. Floats have at least the given tolerance.
func (s *site) compare(want, got *tensor.Tensor, least float64) Difference {
	switch t := want.Type; {
	case t != got.Type || !slices.Equal(want.Shape, got.Shape):
		return Difference{math.Inf(1), 0, fmt.Sprintf("it is %v %v, expected %v %v", got.Type, got.Shape, t, want.Shape), true}
	case t.IsContainer():
		return s.compareItems(tensor.Items(want), tensor.Items(got), least)
	case t == tensor.String:
		return compareStrings(want, got)
	case ops.AllFloats.Has(t):
		return compareFloats(want, got, max(least, s.tolerance(t)))
	}
	return compareIntegers(want, got, s.isCodes(want.Type))
}

// tolerance returns that of floats. What is cast from halves is no more exact than they are.
func (s *site) tolerance(t tensor.Type) float64 {
	tolerance := max(floatTolerance, halfTolerances[cmp.Or(s.halves, t)])
	if s.node != nil && s.node.Op == "Cast" {
		for _, source := range s.sources {
			tolerance = max(tolerance, halfTolerances[source.halves])
		}
	}
	return tolerance
}

func (s *site) isCodes(t tensor.Type) bool {
	return s.node != nil && t.Bits() <= 16 && !ops.AllFloats.Has(t) && quantizing.MatchString(string(s.node.Op))
}

func (s *site) compareItems(want, got []*tensor.Tensor, least float64) (d Difference) {
	if len(want) != len(got) {
		return Difference{math.Inf(1), 0, fmt.Sprintf("it has %s, expected %d", count(len(got), "item"), len(want)), true}
	}
	for i := range want {
		item := s.compare(want[i], got[i], least)
		if item.detail = fmt.Sprintf("item %d: %s", i, item.detail); i == 0 {
			d = item
		}
		d = worse(d, item)
	}
	return d
}

func compareStrings(want, got *tensor.Tensor) (d Difference) {
	for i := range want.Shape.Count() {
		if w, g := tensor.Text(want, i), tensor.Text(got, i); !bytes.Equal(w, g) {
			d.Error += 1 / float64(want.Shape.Count())
			d.detail = fmt.Sprintf("element %d is %.40q, expected %.40q", i, g, w)
		}
	}
	return d
}

func compareIntegers(want, got *tensor.Tensor, codes bool) (d Difference) {
	differing, total := 0, float64(max(want.Shape.Count(), 1))
	if codes {
		d.Tolerance = max(codeTolerance, 1/total)
	}
	for i, pair := range pairs[int64](want, got) {
		w, g := pair[0], pair[1]
		if w == g {
			continue
		}
		far := g != w-1 && g != w+1
		if differing++; differing == 1 || far && d.Tolerance > 0 {
			d.detail = fmt.Sprintf("element %d is %d, expected %d", i, g, w)
		}
		if far {
			d.Tolerance = 0
		}
	}
	d.Error = float64(differing) / total
	return d
}

func compareFloats(want, got *tensor.Tensor, tolerance float64) Difference {
	d, scale := Difference{Tolerance: tolerance}, leastScale
	for _, pair := range pairs[float64](want, want) {
		if w := pair[0]; w > masking && !math.IsInf(w, 0) {
			scale = max(scale, math.Abs(w))
		}
	}
	for i, pair := range pairs[float64](want, got) {
		w, g := pair[0], pair[1]
		if w == g || math.IsNaN(w) && math.IsNaN(g) {
			continue
		}
		share := math.Abs(w-g) / max(scale, math.Abs(w))
		if math.IsNaN(share) {
			share = math.Inf(1)
		}
		if share > d.Error {
			d.Error, d.detail = share, fmt.Sprintf("element %d is %.7g, expected %.7g", i, g, w)
		}
	}
	return d
}

func hasNaN(t *tensor.Tensor) bool {
	if t.Type.IsContainer() {
		return slices.ContainsFunc(tensor.Items(t), hasNaN)
	}
	if ops.AllFloats.Has(t.Type) {
		for _, pair := range pairs[float64](t, t) {
			if math.IsNaN(pair[0]) {
				return true
			}
		}
	}
	return false
}

// pairs yields the elements of two tensors of one shape, side by side.
func pairs[W tensor.Wide](a, b *tensor.Tensor) iter.Seq2[int, [2]W] {
	return func(yield func(int, [2]W) bool) {
		var left, right [256]W
		for first, total := 0, a.Shape.Count(); first < total; first += len(left) {
			length := min(len(left), total-first)
			tensor.Load(left[:length], a, first, 1)
			tensor.Load(right[:length], b, first, 1)
			for i := range length {
				if !yield(first+i, [2]W{left[i], right[i]}) {
					return
				}
			}
		}
	}
}
