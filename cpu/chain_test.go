package cpu_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestChainsOverRandomSteps(t *testing.T) {
	for seed := range uint64(150) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 6))
			shape := []int{pick(r, 1, 3), pick(r, 1, 7, 90), pick(r, 1, 5, 24, 2500)}
			lowered := agree(t, func(b *builder) string {
				operand := func() string {
					x := b.Random(pick(r, 1, shape[0]), pick(r, 1, shape[1]), pick(r, 1, shape[2]))
					if elements := tensor.Elements[float32](x); len(elements) > 100 {
						elements[r.IntN(len(elements))] = float32(math.NaN())
					}
					return b.Feed(x)
				}
				// The first value is read again at the end, and is there for the output to overwrite.
				first := b.Op("Softmax", b.Feed(b.Random(shape...)))
				y := first
				for range 1 + r.IntN(5) {
					switch op := pick[graph.Op](r, "Add", "Sub", "Mul", "Max", "Min", "PRelu", "Relu", "Tanh"); {
					case op == "Relu" || op == "Tanh":
						y = b.Op(op, y)
					case op == "PRelu" || r.IntN(2) == 0:
						y = b.Op(op, y, operand())
					default:
						y = b.Op(op, operand(), y)
					}
				}
				return b.Op("Add", y, first)
			})
			assert.Equal(t, "Softmax cpu.Chain", lowered)
		})
	}
}

func TestChainsEnd(t *testing.T) {
	lowers(t, []lowering{
		{"at a value that is read twice", func(b *builder) string {
			y := b.Op("Tanh", b.Feed(b.Random(3, 9)))
			return b.Op("Mul", y, y)
		}, "Tanh Mul"},
		{"at a value that is broadcast", func(b *builder) string {
			return b.Op("Add", b.Op("Tanh", b.Feed(b.Random(9))), b.Feed(b.Random(3, 9)))
		}, "Tanh Add"},
	})
}
