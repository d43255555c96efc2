package graph_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
)

var (
	n, m = graph.Named("n"), graph.Named("m")
	num  = graph.Fixed[int]
)

func TestDimArithmeticIsCanonical(t *testing.T) {
	for _, c := range []struct {
		dim  graph.Dim
		want string
	}{
		{n.Add(m).Sub(n), "m"},
		{n.Add(num(1)).Mul(n.Sub(num(1))), "n*n-1"},
		{m.Mul(n).Sub(n.Mul(m)), "0"},
		{n.Mul(num(6)).Add(num(7)).FloorDiv(3), "2*n+2"},
		{n.Sub(num(1)).FloorDiv(2).Add(num(1)), "⌊(n+1)/2⌋"},
		{n.CeilDiv(2), "⌊(n+1)/2⌋"},
		{num(-7).FloorDiv(2), "-4"},
		{num(9).Min(4), "4"},
		{num(math.MaxInt64).Add(num(1)), "9223372036854775807"},
		{num(1 << 40).Mul(num(-1 << 40)), "-9223372036854775808"},
	} {
		assert.Equal(t, c.want, c.dim.String())
	}
}

func TestQuotientIsExactOrRefused(t *testing.T) {
	quotient, ok := n.Mul(m).Mul(num(6)).Quotient(m.Mul(num(2)))
	assert.True(t, ok)
	assert.Equal(t, "3*n", quotient.String())
	quotient, ok = n.Add(m).Mul(m).Mul(num(6)).Quotient(n.Add(m).Mul(num(2)))
	assert.True(t, ok)
	assert.Equal(t, "3*m", quotient.String())
	for _, c := range [][2]graph.Dim{{n, m}, {n, n.Add(m)}, {n, num(0)}, {n, num(2)}, {num(7), num(2)}, {num(0), num(0)}, {n.Add(num(1)), n}} {
		_, ok := c[0].Quotient(c[1])
		assert.False(t, ok, "%v / %v", c[0], c[1])
	}
}

func TestDimsBroadcast(t *testing.T) {
	for _, c := range []struct {
		a, b graph.Dim
		want string
	}{{n, num(1), "n"}, {n, num(5), "5"}, {n, n, "n"}, {n, m, "?"}, {n, n.Min(512), "n"}, {n, n.Min(1), "n"}, {m, n.Min(512), "?"}} {
		for _, pair := range [][2]graph.Dim{{c.a, c.b}, {c.b, c.a}} {
			got, ok := pair[0].Broadcast(pair[1])
			assert.True(t, ok)
			assert.Equal(t, c.want, got.String(), "%v with %v", pair[0], pair[1])
		}
	}
	_, ok := num(2).Broadcast(num(3))
	assert.False(t, ok)
}

func TestUnknownsEqualOnlyThemselves(t *testing.T) {
	u := graph.UnknownSize()
	assert.True(t, u.Add(n).Equal(n.Add(u)))
	assert.False(t, u.Equal(graph.UnknownSize()))
	assert.False(t, u.Equal(graph.Named("?")))
	assert.True(t, u.NonNegative())
	assert.False(t, graph.UnknownInt().NonNegative())
}

func TestRepeatedSquaringStaysSmall(t *testing.T) {
	d := n.Add(m)
	for range 100 {
		d = d.Mul(d).Add(n)
	}
	assert.Less(t, len(d.String()), 1000)
}
