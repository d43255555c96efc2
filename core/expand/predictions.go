package expand

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// What the classifiers and the regressors of ai.onnx.ml share.

// featureType returns the type to compute in, for an input that may be of integers.
func featureType(x *graph.Value) tensor.Type {
	if x.Type == tensor.Float64 || x.Type == 0 {
		return tensor.Float64
	}
	return tensor.Float32
}

// samples returns the first input with a row for each sample. A vector is one sample.
func samples(n *Node, t tensor.Type) *graph.Value {
	x := n.Inputs[0]
	if x.Type == tensor.String || x.Ranked && len(x.Shape) != 1 && len(x.Shape) != 2 {
		n.Failf("its input is %v %v, expected numbers along 1 or 2 axes", x.Type, x.Shape)
	}
	return n.Add("Flatten", graph.Attrs{"axis": int64(-1)}, n.Cast(x, t))
}

// scoreTransforms is in the order in which TreeEnsemble numbers them.
var scoreTransforms = []string{"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}

func readTransform(n *Node) string { return n.Choice("post_transform", scoreTransforms...) }

func transformScores(n *Node, y *graph.Value, transform string) *graph.Value {
	switch transform {
	case "SOFTMAX":
		return n.Add("Softmax", nil, y)
	case "LOGISTIC":
		return n.Add("Sigmoid", nil, y)
	case "SOFTMAX_ZERO": // A score of zero keeps a probability of zero.
		zero := n.Add("LessOrEqual", nil, n.Add("Abs", nil, y), n.Number(y, 1e-7))
		others := n.Add("Softmax", nil, n.Add("Where", nil, zero, n.Number(y, -math.MaxFloat32), y))
		return n.Add("Where", nil, zero, n.Number(y, 0), others)
	case "PROBIT":
		return probit(n, y)
	}
	return y
}

// probit is √2·erf⁻¹(2p − 1), by the approximation of Winitzki (2008). That is off by up to 0.2%,
// but it is what both ONNX's reference and ONNX Runtime compute.
func probit(n *Node, p *graph.Value) *graph.Value {
	const a = 0.147
	times := func(v *graph.Value, factor float32) *graph.Value { return n.Add("Mul", nil, v, n.Number(v, factor)) }
	x := n.Add("Sub", nil, times(p, 2), n.Number(p, 1))
	logarithm := n.Add("Log", nil, n.Add("Mul", nil, times(p, 4), n.Add("Sub", nil, n.Number(p, 1), p)))
	v := n.Plus(times(logarithm, 0.5), n.Number(p, 2/(math.Pi*a)))
	root := n.Add("Sqrt", nil, n.Plus(n.Add("Mul", nil, v, v), times(logarithm, -1/a)))
	return n.Add("Mul", nil, n.Add("Sign", nil, x), n.Add("Sqrt", nil, times(n.Add("Abs", nil, n.Add("Sub", nil, root, v)), 2)))
}

// bothClasses makes two columns of the one score s of a binary classifier: 1 − s and s of a
// probability, and −s and s of a margin. Like ONNX Runtime, it applies only the transform that suits
// the one or the other.
func bothClasses(n *Node, s *graph.Value, probability bool, transform string) *graph.Value {
	other, suits := n.Add("Neg", nil, s), "LOGISTIC"
	if probability {
		other, suits = n.Add("Sub", nil, n.Number(s, 1), s), "PROBIT"
	}
	scores := n.Add("Concat", graph.Attrs{"axis": int64(1)}, other, s)
	if transform != suits {
		return scores
	}
	return transformScores(n, scores, transform)
}

// scoreOf returns one column of the scores.
func scoreOf(n *Node, scores *graph.Value, class int) *graph.Value {
	return n.Add("Gather", graph.Attrs{"axis": int64(1)}, scores, graph.Ints(class))
}

// secondIfAbove returns for each row of one score whether it is above a threshold, as class 0 or 1.
func secondIfAbove(n *Node, score *graph.Value, threshold float32) *graph.Value {
	above := n.Add("Greater", nil, n.Add("Squeeze", nil, score, graph.Ints(1)), n.Number(score, threshold))
	return n.Cast(above, tensor.Int64)
}

// bestClass returns the first class of each row that has its highest score.
func bestClass(n *Node, scores *graph.Value) *graph.Value {
	return n.Add("ArgMax", graph.Attrs{"axis": int64(1), "keepdims": int64(0)}, scores)
}

// classified returns the outputs of a classifier.
func classified(n *Node, labels *tensor.Tensor, class, scores *graph.Value) []*graph.Value {
	return []*graph.Value{n.Add("Gather", nil, graph.Constant(labels), class), scores}
}
