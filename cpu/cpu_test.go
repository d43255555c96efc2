package cpu_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

type (
	attrs   = graph.Attrs
	builder = graphtest.Builder
)

// tolerance is the share of the largest result by which float32 sums may differ from exact ones.
const tolerance = 1e-5

// agree holds the tuned kernels against the plain ones, on one thread and on three, which must give
// the same bits. It returns the operators of the lowered graph.
func agree(t *testing.T, build func(b *builder) string) (lowered string) {
	t.Helper()
	return agreeWithin(t, tolerance, build)
}

func agreeWithin(t *testing.T, share float64, build func(b *builder) string) (lowered string) {
	t.Helper()
	needTunedKernels(t)
	b := graphtest.New(1)
	b.Output(build(b))
	g := b.Graph(t)
	alone := graphtest.On(cpu.New(1), 1).Runner(t, g).Results(t, b.Feeds...)
	graphtest.RequireClose(t, b.Want(t), alone, share)
	together := graphtest.On(cpu.New(3), 3).Runner(t, b.Graph(t)).Results(t, b.Feeds...)
	graphtest.RequireClose(t, alone, together, 0)
	return graphtest.Ops(g)
}

func needTunedKernels(t *testing.T) {
	t.Helper()
	if cpu.New(1) == (backend.Portable{}) {
		t.Skip("this processor has no tuned kernels")
	}
}

type lowering struct {
	name  string
	build func(b *builder) string
	want  string
}

func lowers(t *testing.T, cases []lowering) {
	t.Helper()
	for _, c := range cases {
		t.Run(c.name, func(t *testing.T) { assert.Equal(t, c.want, agree(t, c.build)) })
	}
}

// constOrInput returns a random operand, which kernels pack at load or in each run.
func constOrInput(b *builder, constant bool, shape ...int) string {
	if constant {
		return b.Weights(shape...)
	}
	return b.Feed(b.Random(shape...))
}
