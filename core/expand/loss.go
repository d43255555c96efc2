package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() {
	register(
		Op{Name: "NegativeLogLikelihoodLoss", Since: 12, Required: 2, Optional: 1, Expand: negativeLogLikelihood},
		Op{Name: "SoftmaxCrossEntropyLoss", Since: 12, Required: 2, Optional: 1, Expand: softmaxCrossEntropy},
	)
}

var alongClasses = graph.Attrs{"axis": int64(1)}

func softmaxCrossEntropy(n *Node) []*graph.Value {
	logarithms := n.Add("LogSoftmax", alongClasses, n.Inputs[0])
	return []*graph.Value{n.Add("NegativeLogLikelihoodLoss", n.PassOn(), logarithms, n.Inputs[1], n.Input(2)), logarithms}
}

func negativeLogLikelihood(n *Node) []*graph.Value {
	x, labels := n.Inputs[0], n.Cast(n.Inputs[1], tensor.Int64)
	unlessIgnored := func(v *graph.Value) *graph.Value { return v }
	if n.Has("ignore_index") {
		ignored := n.Add("Equal", nil, labels, graph.Constant(tensor.Scalar(int64(n.Int("ignore_index", 0)))))
		unlessIgnored = func(v *graph.Value) *graph.Value { return n.Add("Where", nil, ignored, n.Number(v, 0), v) }
	}
	labels = unlessIgnored(labels)
	picked := n.Add("GatherElements", alongClasses, x, n.Add("Unsqueeze", nil, labels, graph.Ints(1)))
	losses, weights := n.Add("Neg", nil, n.Add("Squeeze", nil, picked, graph.Ints(1))), n.Number(x, 1)
	if n.Input(2) != nil {
		weights = n.Add("Gather", nil, n.Inputs[2], labels)
		losses = n.Add("Mul", nil, losses, weights)
	}
	losses, weights = unlessIgnored(losses), unlessIgnored(weights)

	toScalar := graph.Attrs{"keepdims": int64(0)}
	switch n.Choice("reduction", "mean", "sum", "none") {
	case "sum":
		return only(n.Add("ReduceSum", toScalar, losses))
	case "mean": // The sums have the same quotient, but may overflow a float16.
		return only(n.Add("Div", nil, n.Add("ReduceMean", toScalar, losses), n.Add("ReduceMean", toScalar, weights)))
	}
	return only(losses)
}
