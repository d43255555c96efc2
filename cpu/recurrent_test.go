package cpu_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// small returns weights that keep a recurrence from magnifying its rounding errors.
func small(b *builder, constant bool, shape ...int) string {
	t := b.Random(shape...)
	for i := range tensor.Elements[float32](t) {
		tensor.Elements[float32](t)[i] /= float32(1 + shape[len(shape)-1]/8)
	}
	if constant {
		return b.Const(t)
	}
	return b.Feed(t)
}

func TestRecurrences(t *testing.T) {
	for seed := range uint64(240) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 3))
			cell := seed % 3
			op, gates, outputs := []graph.Op{"RNN", "GRU", "LSTM"}[cell], []int{1, 3, 4}[cell], []int{2, 2, 3}[cell]
			steps, batch, depth, hidden := pick(r, 0, 1, 2, 5), pick(r, 1, 1, 2, 7, 13), pick(r, 0, 3, 20), pick(r, 1, 16, 21, 70)
			switch seed % 20 {
			case 0:
				steps, batch, hidden = 3, pick(r, 1, 4), 270 // Threads share each step.
			case 1:
				steps, batch, hidden = pick(r, 2, 100), pick(r, 1, 100), 16 // The input is multiplied in parts.
			}
			direction, directions := pick(r, "forward", "reverse", "bidirectional"), 1
			if direction == "bidirectional" {
				directions = 2
			}
			a := attrs{"direction": direction, "layout": r.IntN(2)}
			x, state := []int{steps, batch, depth}, []int{directions, batch, hidden}
			if a["layout"] == 1 {
				x, state = []int{batch, steps, depth}, []int{batch, directions, hidden}
			}
			if op == "GRU" {
				a["linear_before_reset"] = r.IntN(2)
			}
			if op == "LSTM" && seed%2 == 0 {
				a[graph.CellLimitAttr] = float32(0.4)
			}
			switch r.IntN(10) {
			case 0:
				a["clip"] = float32(0.5)
			case 1:
				a["activations"] = slices.Concat([]string{"Sigmoid", "Sigmoid", "Relu"}[:cell+1], []string{"Sigmoid", "Tanh", "Tanh"}[:(directions-1)*int(cell+1)])
			}
			lengths := make([]int32, batch)
			for i := range lengths {
				lengths[i] = pick(r, int32(steps), r.Int32N(int32(steps)+1))
			}
			agree(t, func(b *builder) string {
				input := b.Random(x...)
				if elements := tensor.Elements[float32](input); seed%7 == 0 && len(elements) > 0 {
					elements[r.IntN(len(elements))] = nan
				}
				inputs := []string{
					b.Feed(input), small(b, r.IntN(3) > 0, directions, gates*hidden, depth), small(b, r.IntN(3) > 0, directions, gates*hidden, hidden),
					pick(r, "", b.Weights(directions, 2*gates*hidden)), pick(r, "", b.Feed(tensor.Vector(lengths...))),
				}
				for range outputs - 1 {
					inputs = append(inputs, pick(r, "", b.Feed(b.Random(state...))))
				}
				results := b.Node(op, a, outputs, inputs...)
				b.Output(results[1:]...)
				return results[0]
			})
		})
	}
}

func TestARecurrenceRefusesALengthBeyondItsSteps(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("RNN", b.Input(2, 1, 3), b.Weights(1, 4, 3), b.Weights(1, 4, 4), "", b.Feed(tensor.Vector[int32](3))))
	_, err := graphtest.On(cpu.New(1), 1).Runner(t, b.Graph(t)).Try(t, b.Feeds...)
	require.ErrorContains(t, err, "sequence 0 has length 3, expected 0 to 2")
}
