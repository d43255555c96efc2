package ops

import (
	"math"
	"math/bits"
	"math/cmplx"
	"sync"

	"gonum.org/v1/gonum/dsp/fourier"
)

// The library's transform of a length has room for maxFactors factors, and takes time in proportion
// to the sum of them.
const (
	maxFactors = 13
	maxFactor  = 61
	// maxTransform is the greatest length whose chirp needs no more than maxFactors fours.
	maxTransform = 1 << (2*maxFactors - 1)
)

// transform computes discrete Fourier transforms of one length, in n log n steps, for one worker.
type transform struct {
	// signal is what the caller fills in, and forward works on.
	signal []complex128
	plan   *fourier.CmplxFFT

	// A real signal takes half the work, where the library suits the length.
	realPlan   *fourier.FFT
	realSignal []float64

	// Other lengths are a convolution with a chirp (Bluestein's algorithm), of a length that suits.
	chirp, filter, padded []complex128
}

// suitsLibrary reports whether a length has few and small factors.
func suitsLibrary(n int) bool {
	twos := bits.TrailingZeros(uint(n))
	factors, rest := (twos+1)/2, n>>twos
	for factor := 3; factor <= maxFactor; factor += 2 {
		for ; rest%factor == 0; rest /= factor {
			factors++
		}
	}
	return rest == 1 && factors <= maxFactors
}

func newTransform(n int) *transform {
	t := &transform{signal: make([]complex128, n)}
	if suitsLibrary(n) {
		t.plan, t.realPlan, t.realSignal = fourier.NewCmplxFFT(n), fourier.NewFFT(n), make([]float64, n)
		return t
	}
	size := 1 << bits.Len(uint(2*n-2))
	t.plan, t.chirp, t.filter, t.padded = fourier.NewCmplxFFT(size), make([]complex128, n), make([]complex128, size), make([]complex128, size)
	for k := range t.chirp {
		t.chirp[k] = cmplx.Rect(1, -math.Pi*float64(k*k%(2*n))/float64(n))
		t.filter[k] = cmplx.Conj(t.chirp[k]) / complex(float64(size), 0)
		t.filter[(size-k)%size] = t.filter[k]
	}
	t.plan.Coefficients(t.filter, t.filter)
	return t
}

// forward replaces the signal by its spectrum. It is faster if told that the signal is real.
func (t *transform) forward(isReal bool) {
	switch n := len(t.signal); {
	case t.chirp != nil:
		for k, x := range t.signal {
			t.padded[k] = x * t.chirp[k]
		}
		clear(t.padded[n:])
		for k, x := range t.plan.Coefficients(t.padded, t.padded) {
			t.padded[k] = x * t.filter[k]
		}
		for k, x := range t.plan.Sequence(t.padded, t.padded)[:n] {
			t.signal[k] = x * t.chirp[k]
		}
	case isReal:
		for k, x := range t.signal {
			t.realSignal[k] = real(x)
		}
		t.realPlan.Coefficients(t.signal[:n/2+1], t.realSignal)
		t.mirror()
	default:
		t.plan.Coefficients(t.signal, t.signal)
	}
}

// mirror completes the spectrum of a real signal from its first half.
func (t *transform) mirror() {
	for k, n := 1, len(t.signal); k < n-k; k++ {
		t.signal[n-k] = cmplx.Conj(t.signal[k])
	}
}

// transforms keeps a node's idle transforms, whose tables cost more than a use of them.
type transforms struct{ idle sync.Pool }

// transformBytes returns the most that a transform of length n takes.
func transformBytes(n int) int {
	if suitsLibrary(n) {
		return n * (16 + 48 + 24 + 8)
	}
	return n * (2*16 + 4*(48+2*16))
}

// with lends a transform of length n to body.
func (p *transforms) with(n int, body func(t *transform)) {
	t, _ := p.idle.Get().(*transform)
	if t == nil || len(t.signal) != n {
		t = newTransform(n)
	}
	body(t)
	p.idle.Put(t)
}
