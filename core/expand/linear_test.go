package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestLinearModels(t *testing.T) {
	const regressor, classifier = "ai.onnx.ml.LinearRegressor", "ai.onnx.ml.LinearClassifier"
	x, labels := tensors{f32(shape{2, 2}, 1, 2, -3, 1)}, []int64{5, 7}
	check(t, []example{
		{name: "has a row of coefficients for each target", op: regressor, in: x, want: tensors{f32(shape{2, 2}, 15, 31, 9, 15)},
			attrs: attrs{"targets": int64(2), "coefficients": []float32{1, 2, 3, 4}, "intercepts": []float32{10, 20}}},
		{name: "names the best class", op: classifier, in: x, want: tensors{tensor.Vector[int64](5, 7), f32(shape{2, 2}, 0.7310586, 0.5, 0.04742587, 0.5)},
			attrs: attrs{"classlabels_ints": labels, "coefficients": []float32{1, 0, 0, 0}, "post_transform": "LOGISTIC", "multi_class": int64(1)}},
		{name: "complements a single score", op: classifier, in: x, want: tensors{tensor.Vector[int64](7, 5), f32(shape{2, 2}, 0.75, 0.25, 4.75, -3.75)},
			attrs: attrs{"classlabels_ints": labels, "coefficients": []float32{1, 0}, "intercepts": []float32{-0.75}}},
		{name: "refuses a partial row", op: regressor, in: x, attrs: attrs{"targets": int64(2), "coefficients": []float32{1, 2, 3}}, err: "has 3 elements, for 2 rows"},
		{name: "refuses classes without labels", op: classifier, in: x, err: "3 intercepts for 2 labels",
			attrs: attrs{"classlabels_ints": labels, "coefficients": make([]float32, 6), "intercepts": make([]float32, 3)}},
	})
}

func TestSVMRegressor(t *testing.T) {
	const op = "ai.onnx.ml.SVMRegressor"
	machine := func(kernel string, degree float32) attrs {
		return attrs{
			"kernel_type": kernel, "kernel_params": []float32{0.5, 1, degree},
			"n_supports": int64(2), "support_vectors": []float32{1, 2}, "coefficients": []float32{1, -1}, "rho": []float32{0.5},
		}
	}
	x := column(0, 2)
	check(t, []example{
		{name: "LINEAR", op: op, attrs: machine("LINEAR", 0), in: x, want: column(0.5, -1.5)},
		{name: "POLY of degree 2", op: op, attrs: machine("POLY", 2), in: x, want: column(0.5, -4.5)},
		{name: "POLY of degree 3", op: op, attrs: machine("POLY", 3), in: x, want: column(0.5, -18.5)},
		{name: "POLY of degree 4", op: op, attrs: machine("POLY", 4), in: x, want: column(0.5, -64.5)},
		{name: "RBF", op: op, attrs: machine("RBF", 0), in: x, want: column(0.9711954, 0.10653066)},
		{name: "SIGMOID", op: op, attrs: machine("SIGMOID", 0), in: x, want: column(0.5, 0.46897283)},
		{name: "gives a sign for one class", op: op, attrs: machine("LINEAR", 0).With("one_class", int64(1)), in: column(0, 0.5), want: column(1, -1)},
		{name: "is linear without vectors", op: op, attrs: attrs{"kernel_type": "RBF", "coefficients": []float32{3}, "rho": []float32{1}}, in: x, want: column(1, 7)},
	})
}

func TestSVMClassifier(t *testing.T) {
	const op = "ai.onnx.ml.SVMClassifier"
	two := attrs{
		"classlabels_ints": []int64{5, 7}, "vectors_per_class": []int64{1, 1}, "kernel_params": []float32{0, 0, 0},
		"support_vectors": []float32{1, -1}, "coefficients": []float32{1, -1}, "rho": []float32{0},
	}
	three := merged(two, attrs{
		"classlabels_ints": []int64{5, 7, 9}, "vectors_per_class": []int64{1, 1, 1},
		"support_vectors": []float32{1, 2, 3}, "coefficients": []float32{1, -1, -1, 2, 1, -1}, "rho": []float32{0, 0, 2},
	})
	x, labels := column(1, -1), tensor.Vector[int64]
	check(t, []example{
		{name: "mirrors the decision between two classes", op: op, attrs: two, in: x, want: tensors{labels(5, 7), f32(shape{2, 2}, -2, 2, 2, -2)}},
		{name: "gives a decision for each pair", op: op, attrs: three, in: x, want: tensors{labels(7, 5), f32(shape{2, 3}, -1, -1, 1, 1, 1, 3)}},
		{name: "couples the pairs' probabilities", op: op, attrs: merged(three, attrs{"prob_a": []float32{-1, -1, -1}, "prob_b": []float32{0, 0.5, 0}}),
			in: x, want: tensors{labels(7, 5), f32(shape{2, 3}, 0.13787188, 0.60195225, 0.26017585, 0.57391655, 0.2856557, 0.1404278)}},
		{name: "has a row for each class without vectors", op: op, attrs: two.Without("vectors_per_class"), in: column(0.25, -0.25, 0),
			want: tensors{labels(7, 7, 5), f32(shape{3, 2}, 0.25, -0.25, -0.25, 0.25, 0, 0)}},
		{name: "refuses too few coefficients", op: op, attrs: three.With("coefficients", []float32{1, 2, 3}), in: x, err: "coefficients has 3 elements, expected 6"},
		{name: "refuses a negative count", op: op, attrs: two.With("vectors_per_class", []int64{3, -1}), in: x, err: "class 1 has -1 support vectors"},
	})
}
