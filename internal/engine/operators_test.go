package engine

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestMissingOperatorsAreThoseOfBodiesAndCalledFunctions(t *testing.T) {
	b := graphtest.New(1)
	b.Function("Idle", 1, func(in []string) []string { return []string{b.Op("Sort", in...)} })
	b.Function("Used", 1, func(in []string) []string { return []string{b.Op("Used", b.Op("Warp", in...))} })
	b.With("Loop", graph.Attrs{"body": b.Sub(1, func(in []string) []string {
		return []string{b.Op("Used", in...), b.Op("Used", in...), b.Op("Warp", in...), b.Op("If"), b.Op("Scan")}
	})})
	assert.EqualError(t, checkOperators("m", b.Scope()), "m needs 1 operator that Plait lacks: Warp (2 nodes)")
}
