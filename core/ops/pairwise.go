package ops

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(oneVsOne) }

// oneVsOne is the vote of a support vector classifier, which has a decision for each pair of classes.
//
// K has the kernel's value for each row and support vector, and those stand class by class. A vector
// has a coefficient for each class but its own. The outputs are the class that wins the most pairs,
// and either the decisions or, given the sigmoids of Platt scaling, the probability of each class.
var oneVsOne = Op{
	Name: "plait.OneVsOne", Since: 1, T: Float32s, MaxOutputs: 2,
	Inputs: []Input{{Name: "K"}, {Name: "coefficients"}, {Name: "rho"}, {Name: "prob_a", Optional: true}, {Name: "prob_b", Optional: true}},
	Build: func(n *Node) Operator {
		starts := []int{0}
		for i, count := range n.Ints("vectors_per_class") {
			if starts = append(starts, starts[i]+count); count < 0 || count > math.MaxInt32 {
				n.Failf("class %d has %d support vectors", i, count)
			}
		}
		if len(starts) < 3 || n.Outputs != 2 || n.Inputs[3] != n.Inputs[4] {
			n.Failf("it needs two classes or more, two outputs, and both or none of prob_a and prob_b")
		}
		classes, vectors := len(starts)-1, starts[len(starts)-1]
		pairs := classes * (classes - 1) / 2
		return Operator{
			Types: []tensor.Type{tensor.Int64},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				if !isTable(in[0].Shape, vectors) {
					return nil, fmt.Errorf("its classes have %d support vectors, for kernel values of shape %v", vectors, in[0].Shape)
				}
				for i, want := range []int{(classes - 1) * vectors, pairs, pairs, pairs} {
					if list := optional(in, 1+i); list != nil && list.Shape.Count().Differs(graph.Fixed(want)) {
						name := []string{"coefficients", "rho", "prob_a", "prob_b"}[i]
						return nil, fmt.Errorf("%s has %v elements, expected %d", name, list.Shape.Count(), want)
					}
				}
				rows, scores := in[0].Shape[0], pairs
				if optional(in, 3) != nil {
					scores = classes
				}
				return []graph.Shape{{rows}, {rows, graph.Fixed(scores)}}, nil
			},
			Run: func(c *kernel.Context) error {
				inBlocks(c, c.Inputs[0].Shape[0], classes*(vectors+classes), func(first, end int) { votePairs(c, starts, first, end) })
				return nil
			},
		}
	},
}

func votePairs(c *kernel.Context, starts []int, first, end int) {
	floats := tensor.Elements[float32]
	classes, vectors, width := len(starts)-1, starts[len(starts)-1], c.Outputs[1].Shape[1]
	coefficients, rho := floats(c.Inputs[1]), floats(c.Inputs[2])
	wins := make([]int, classes)
	var odds []float64 // that the class of the row beats that of the column
	if c.Input(3) != nil {
		odds = make([]float64, classes*classes)
	}
	for row := first; row < end; row++ {
		k, scores, pair := floats(c.Inputs[0])[row*vectors:], floats(c.Outputs[1])[row*width:][:width], 0
		side := func(class, against int) (sum float64) {
			values := k[starts[class]:starts[class+1]]
			for v, coefficient := range coefficients[against*vectors+starts[class]:][:len(values)] {
				sum += float64(coefficient * values[v])
			}
			return sum
		}
		clear(wins)
		for i := range classes {
			for j := i + 1; j < classes; j, pair = j+1, pair+1 {
				decision := side(i, j-1) + side(j, i) + float64(rho[pair])
				if decision > 0 {
					wins[i]++
				} else {
					wins[j]++
				}
				if odds == nil {
					scores[pair] = float32(decision)
					continue
				}
				const least = 1e-7
				p := 1 / (1 + math.Exp(decision*float64(floats(c.Inputs[3])[pair])+float64(floats(c.Inputs[4])[pair])))
				p = min(max(p, least), 1-least)
				odds[i*classes+j], odds[j*classes+i] = p, 1-p
			}
		}
		tensor.Elements[int64](c.Outputs[0])[row] = int64(slices.Index(wins, slices.Max(wins)))
		if odds != nil {
			couple(scores, odds)
		}
	}
}

// couple finds the probabilities p that best agree with the odds r of each pair, by the second method
// of Wu, Lin and Weng (2004): it minimizes p·Qp, one class at a time. It stops where LIBSVM does,
// well short of the minimum, so that it gives the probabilities that the trained model gave.
func couple(probabilities []float32, r []float64) {
	k := len(probabilities)
	memory := make([]float64, (k+2)*k)
	p, qp, q := memory[:k], memory[k:2*k], memory[2*k:]
	for i := range k {
		p[i] = 1 / float64(k)
		for j := range k {
			if j != i {
				q[i*k+i] += r[j*k+i] * r[j*k+i]
				q[i*k+j] = -r[j*k+i] * r[i*k+j]
			}
		}
	}
	multiply := func() (pqp float64) {
		for i := range k {
			qp[i] = 0
			for j := range k {
				qp[i] += q[i*k+j] * p[j]
			}
			pqp += p[i] * qp[i]
		}
		return pqp
	}
	for range 100 {
		pqp := multiply()
		if max(slices.Max(qp)-pqp, pqp-slices.Min(qp)) < 0.005/float64(k) {
			break
		}
		for i := range k {
			step := (pqp - qp[i]) / q[i*k+i]
			p[i], pqp = p[i]+step, 0
			for j := range k {
				p[j], qp[j] = p[j]/(1+step), (qp[j]+step*q[i*k+j])/(1+step)
				pqp += p[j] * qp[j]
			}
		}
	}
	for i := range p {
		probabilities[i] = float32(p[i])
	}
}
