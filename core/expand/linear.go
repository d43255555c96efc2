package expand

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// Linear models and support vector machines, which are products with what was learned.
func init() {
	register(
		Op{Name: "ai.onnx.ml.LinearRegressor", Since: 1, Required: 1, Expand: linearRegressor},
		Op{Name: "ai.onnx.ml.LinearClassifier", Since: 1, Required: 1, Expand: linearClassifier},
		Op{Name: "ai.onnx.ml.SVMRegressor", Since: 1, Required: 1, Expand: svmRegressor},
		Op{Name: "ai.onnx.ml.SVMClassifier", Since: 1, Required: 1, Expand: svmClassifier},
	)
}

// learnedRows reads a list of floats as a matrix of so many rows.
func learnedRows(n *Node, name string, rows int) *graph.Value {
	elements := n.Floats(name)
	if rows < 1 || len(elements) == 0 || len(elements)%rows != 0 {
		refuse(n, fmt.Errorf("attribute %q has %d elements, for %d rows", name, len(elements), rows))
		rows = 1
	}
	return graph.Constant(tensor.Of(tensor.Shape{rows, len(elements) / rows}, elements))
}

// learnedList reads a list of floats as a vector, or nil if it is empty.
func learnedList(n *Node, name string) *graph.Value {
	if elements := n.Floats(name); len(elements) > 0 {
		return graph.Constant(tensor.Vector(elements...))
	}
	return nil
}

// timesRows returns the product of each row of x with each of the rows, plus a bias if there is one.
func timesRows(n *Node, x, rows, bias *graph.Value) *graph.Value {
	return n.Add("Gemm", graph.Attrs{"transB": int64(1)}, x, rows, bias)
}

func linearScores(n *Node, targets int) *graph.Value {
	return timesRows(n, samples(n, tensor.Float32), learnedRows(n, "coefficients", targets), learnedList(n, "intercepts"))
}

func linearRegressor(n *Node) []*graph.Value {
	return only(transformScores(n, linearScores(n, n.Int("targets", 1)), readTransform(n)))
}

func linearClassifier(n *Node) []*graph.Value {
	n.Ignore("multi_class") // It tells how the model was trained.
	labels, transform := ops.ReadList(n.AttrReader, "classlabels_ints", "classlabels_strings"), readTransform(n)
	targets := cmp.Or(len(n.Floats("intercepts")), labels.Shape[0])
	scores := linearScores(n, targets)
	switch {
	case targets == labels.Shape[0]:
		return classified(n, labels, bestClass(n, scores), transformScores(n, scores, transform))
	case targets == 1 && labels.Shape[0] == 2:
		return classified(n, labels, secondIfAbove(n, scores, 0), bothClasses(n, scores, true, transform))
	}
	return refuse(n, fmt.Errorf("it has %d intercepts for %d labels", targets, labels.Shape[0]))
}

// kernelValues returns the kernel's value for each sample and each of so many support vectors.
// A machine that has none is linear in the samples themselves.
func kernelValues(n *Node, count int) *graph.Value {
	x, kind, params := samples(n, tensor.Float32), n.Choice("kernel_type", "LINEAR", "POLY", "RBF", "SIGMOID"), n.Floats("kernel_params")
	if count == 0 {
		n.Ignore("support_vectors")
		return x
	}
	if len(params) != 3 {
		if len(params) > 0 {
			n.Failf("it has %d kernel_params, expected gamma, coef0 and degree", len(params))
		}
		params = make([]float32, 3)
	}
	vectors, gamma, coef0, degree := learnedRows(n, "support_vectors", count), params[0], params[1], params[2]
	switch kind {
	case "LINEAR":
		return timesRows(n, x, vectors, nil)
	case "RBF":
		return n.Add("Exp", nil, n.Add("Mul", nil, n.Add("com.microsoft.CDist", nil, x, vectors), n.Number(x, -gamma)))
	}
	y := n.Add("Gemm", graph.Attrs{"transB": int64(1), "alpha": gamma}, x, vectors, n.Number(x, coef0))
	switch {
	case kind == "SIGMOID":
		return n.Add("Tanh", nil, y)
	case degree == 2:
		return n.Add("Mul", nil, y, y)
	case degree == 3:
		return n.Add("Mul", nil, n.Add("Mul", nil, y, y), y)
	}
	return n.Add("Pow", nil, y, n.Number(y, degree))
}

func svmRegressor(n *Node) []*graph.Value {
	y := timesRows(n, kernelValues(n, n.Int("n_supports", 0)), learnedRows(n, "coefficients", 1), learnedList(n, "rho"))
	if n.Bool("one_class", false) {
		y = n.Add("Where", nil, n.Add("Greater", nil, y, n.Number(y, 0)), n.Number(y, 1), n.Number(y, -1))
	}
	return only(transformScores(n, y, readTransform(n)))
}

func svmClassifier(n *Node) []*graph.Value {
	n.Require("coefficients", "rho")
	labels, transform := ops.ReadList(n.AttrReader, "classlabels_ints", "classlabels_strings"), readTransform(n)
	classes, counts, vectors := labels.Shape[0], int64List(n, "vectors_per_class"), 0
	for _, count := range counts {
		vectors += int(count)
	}
	k, a, b := kernelValues(n, vectors), learnedList(n, "prob_a"), learnedList(n, "prob_b")
	if vectors == 0 {
		return linearMachine(n, k, labels, transform)
	}
	if len(counts) != classes {
		return refuse(n, fmt.Errorf("it has %d labels, and support vectors for %d classes", classes, len(counts)))
	}
	vote := n.AddMany("plait.OneVsOne", graph.Attrs{"vectors_per_class": counts}, 2, k, learnedList(n, "coefficients"), learnedList(n, "rho"), a, b)
	if classes == 2 && a == nil {
		return classified(n, labels, vote[0], bothClasses(n, vote[1], transform != "NONE", transform))
	}
	return classified(n, labels, vote[0], transformScores(n, vote[1], transform))
}

// linearMachine is a classifier without support vectors, which has a row of coefficients for each class.
func linearMachine(n *Node, x *graph.Value, labels *tensor.Tensor, transform string) []*graph.Value {
	scores := timesRows(n, x, learnedRows(n, "coefficients", labels.Shape[0]), learnedList(n, "rho"))
	class := bestClass(n, scores)
	if labels.Shape[0] == 2 && len(n.Floats("prob_a")) == 0 {
		// ONNX Runtime also takes the second class where either score is high enough.
		enough := math.Nextafter32(0.5, 0)
		if slices.ContainsFunc(n.Floats("coefficients"), func(w float32) bool { return w < 0 }) {
			enough = 0
		}
		class = n.Add("Max", nil, class, secondIfAbove(n, n.Add("ReduceMax", nil, scores, graph.Ints(1)), enough))
	}
	return classified(n, labels, class, transformScores(n, scores, transform))
}
