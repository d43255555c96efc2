package expand_test

import (
	"fmt"
	"maps"
	"math"
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

const (
	treeRegressor  = "ai.onnx.ml.TreeEnsembleRegressor"
	treeClassifier = "ai.onnx.ml.TreeEnsembleClassifier"
)

var (
	missing  = float32(math.NaN())
	infinite = float32(math.Inf(1))
)

func merged(a, b attrs) attrs {
	both := maps.Clone(a)
	maps.Copy(both, b)
	return both
}

// column returns one feature or one score for some rows.
func column(elements ...float32) tensors { return tensors{f32(shape{len(elements), 1}, elements...)} }

// stump is a tree whose split sends a first feature of at most 0 to leaf 1, and others to leaf 2.
var stump = attrs{
	"nodes_treeids": []int64{0, 0, 0}, "nodes_nodeids": []int64{0, 1, 2}, "nodes_featureids": []int64{0, 0, 0},
	"nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF"}, "nodes_values": []float32{0, 0, 0},
	"nodes_truenodeids": []int64{1, 0, 0}, "nodes_falsenodeids": []int64{2, 0, 0},
}

// says gives 1 where the split of the stump holds, and 0 elsewhere.
var says = merged(stump, attrs{
	"n_targets": int64(1), "target_treeids": []int64{0}, "target_nodeids": []int64{1}, "target_ids": []int64{0}, "target_weights": []float32{1},
})

func TestTreeSplits(t *testing.T) {
	var examples []example
	for mode, holds := range map[string]func(x, threshold float32) bool{
		"BRANCH_LEQ": func(x, t float32) bool { return x <= t }, "BRANCH_LT": func(x, t float32) bool { return x < t },
		"BRANCH_GTE": func(x, t float32) bool { return x >= t }, "BRANCH_GT": func(x, t float32) bool { return x > t },
		"BRANCH_EQ": func(x, t float32) bool { return x == t }, "BRANCH_NEQ": func(x, t float32) bool { return x != t },
	} {
		values := []float32{-infinite, -math.MaxFloat32, 0, math.SmallestNonzeroFloat32, math.Nextafter32(1, 0), 1, math.Nextafter32(1, 2), infinite, missing}
		for _, threshold := range values {
			for tracks := range int64(2) {
				want := make([]float32, len(values))
				for i, x := range values {
					if holds(x, threshold) || tracks == 1 && math.IsNaN(float64(x)) {
						want[i] = 1
					}
				}
				examples = append(examples, example{
					name: fmt.Sprintf("%s %v, with missing values to %d", mode, threshold, tracks), op: treeRegressor, in: column(values...), want: column(want...),
					attrs: merged(says, attrs{"nodes_modes": []string{mode, "LEAF", "LEAF"}, "nodes_values": []float32{threshold, 0, 0}, "nodes_missing_value_tracks_true": []int64{tracks, 0, 0}}),
				})
			}
		}
	}
	check(t, examples)
}

func TestTreeEnsembleRegressor(t *testing.T) {
	const op = treeRegressor
	tenth := says.Without("nodes_values").With("nodes_values_as_tensor", tensor.Vector(0.1, 0, 0))
	// Tree 4 is a single leaf, and the others' ids are in no order. Target 1 has a vote only from leaf 9.
	two := attrs{
		"nodes_treeids": []int64{7, 4, 7, 7}, "nodes_nodeids": []int64{5, 0, 9, 2}, "nodes_featureids": []int64{0, 0, 0, 0},
		"nodes_modes": []string{"BRANCH_LEQ", "LEAF", "LEAF", "LEAF"}, "nodes_values": []float32{0, 0, 0, 0},
		"nodes_truenodeids": []int64{9, 0, 0, 0}, "nodes_falsenodeids": []int64{2, 0, 0, 0}, "n_targets": int64(2),
		"target_treeids": []int64{7, 4, 7}, "target_nodeids": []int64{9, 0, 9}, "target_ids": []int64{0, 0, 1}, "target_weights": []float32{6, 2, -4},
	}
	chain := merged(says, attrs{
		"nodes_treeids": []int64{0, 0, 0, 0}, "nodes_nodeids": []int64{0, 1, 2, 3}, "nodes_featureids": []int64{0, 0, 0, 0},
		"nodes_modes": []string{"BRANCH_EQ", "LEAF", "BRANCH_EQ", "LEAF"}, "nodes_values": []float32{3, 0, 5, 0},
		"nodes_truenodeids": []int64{1, 0, 1, 0}, "nodes_falsenodeids": []int64{2, 0, 3, 0},
	})
	x, pairs := column(0, 1), func(elements ...float32) tensors { return tensors{f32(shape{2, 2}, elements...)} }
	check(t, []example{
		{name: "sums, and adds the base", op: op, attrs: two.With("base_values", []float32{10, 20}), in: x, want: pairs(18, 16, 12, 20)},
		{name: "averages over the trees", op: op, attrs: two.With("aggregate_function", "AVERAGE"), in: x, want: pairs(4, -2, 1, 0)},
		{name: "takes the least vote, or 0 of none", op: op, attrs: two.With("aggregate_function", "MIN"), in: x, want: pairs(2, -4, 2, 0)},
		{name: "takes the greatest vote", op: op, attrs: two.With("aggregate_function", "MAX"), in: x, want: pairs(6, -4, 2, 0)},
		{name: "leaves zeros out of a softmax", op: op, attrs: two.With("post_transform", "SOFTMAX_ZERO"), in: x, want: pairs(0.99999386, 6.1441747e-6, 1, 0)},
		{name: "transforms a single target", op: op, attrs: says.With("post_transform", "LOGISTIC"), in: x, want: column(0.7310586, 0.5)},
		{name: "approximates the probit", op: op, attrs: merged(says, attrs{"post_transform": "PROBIT", "target_weights": []float32{0.875}, "base_values": []float32{0.1}}),
			in: x, want: column(1.9590493, -1.2817129)},
		{name: "lets splits share a child", op: op, attrs: chain, in: column(3, 4, 5), want: column(1, 0, 1)},
		{name: "does not round a threshold to the input", op: op, attrs: tenth, in: column(0.1, math.Nextafter32(0.1, 0)), want: column(0, 1)},
		{name: "compares doubles as such", op: op, attrs: tenth, in: tensors{tensor.Of(shape{2, 1}, []float64{0.1, 0.1 + 1e-12})}, want: column(1, 0)},
		{name: "takes a vector of integers for one row", op: op, attrs: says, in: tensors{tensor.Vector[int64](0, 9)}, want: column(1)},

		{name: "refuses a cycle", op: op, attrs: chain.With("nodes_falsenodeids", []int64{2, 0, 0, 0}), in: x, err: "a tree has a cycle"},
		{name: "refuses an unknown child", op: op, attrs: says.With("nodes_truenodeids", []int64{3, 0, 0}), in: x, err: "node 0 of tree 0: tree 0 has no node 3"},
		{name: "refuses an id twice", op: op, attrs: says.With("nodes_nodeids", []int64{0, 1, 1}), in: x, err: "tree 0 has two nodes 1"},
		{name: "refuses a vote of no node", op: op, attrs: says.With("target_treeids", []int64{1}), in: x, err: "vote 0: tree 1 has no node 1"},
		{name: "refuses a target out of range", op: op, attrs: says.With("target_ids", []int64{1}), in: x, err: "votes for target 1 of 1"},
		{name: "refuses a feature that the input lacks", op: op, attrs: says.With("nodes_featureids", []int64{2, 0, 0}), in: x, err: "read 3 features, and the input has 1"},
		{name: "refuses a negative feature", op: op, attrs: says.With("nodes_featureids", []int64{-1, 0, 0}), in: x, err: "it reads feature -1"},
		{name: "refuses a short list", op: op, attrs: says.With("nodes_values", []float32{0}), in: x, err: "lists of its nodes have from 1 to 3 entries"},
		{name: "names a list of the wrong kind", op: op, attrs: says.With("nodes_values", "0"), in: x, err: `"nodes_values" must be a list of floats`},
	})
}

func TestTreeEnsembleClassifier(t *testing.T) {
	const op = treeClassifier
	votes := func(classes []int64, weights ...float32) attrs {
		return merged(stump, attrs{
			"classlabels_int64s": []int64{5, 7}, "class_ids": classes, "class_weights": weights,
			"class_treeids": make([]int64, len(classes)), "class_nodeids": []int64{1, 2, 1, 2}[:len(classes)],
		})
	}
	first, both, x := []int64{0, 0}, []int64{0, 0, 1, 1}, column(0, 1)
	result := func(a, b int64, scores ...float32) tensors {
		return tensors{tensor.Vector(a, b), f32(shape{2, 2}, scores...)}
	}
	check(t, []example{
		{name: "takes one score for a probability if no vote is negative", op: op, attrs: votes(first, 0.5, 0.75), in: x, want: result(5, 7, 0.5, 0.5, 0.25, 0.75)},
		{name: "takes it for a margin otherwise", op: op, attrs: votes(first, -1, 0.125).With("base_values", []float32{0.125}), in: x, want: result(5, 7, 0.875, -0.875, -0.25, 0.25)},
		{name: "takes it for a margin under a logistic", op: op, attrs: votes(first, 0, 0.2).With("post_transform", "LOGISTIC"), in: x, want: result(5, 7, 0.5, 0.5, 0.450166, 0.549834)},
		{name: "decides by the second of two scores", op: op, attrs: votes(both, 1, -1, -1, 1), in: x, want: result(5, 7, 1, -1, -1, 1)},
		{name: "mirrors the first of two scores that have two bases", op: op, attrs: votes(both, -2, 1, 9, 9).With("base_values", []float32{9, 1}), in: x, want: result(5, 7, 1, -1, -2, 2)},
		{name: "names the best of more classes", op: op, in: x,
			attrs: merged(votes([]int64{2, 1}, 1, 1).Without("classlabels_int64s"), attrs{"classlabels_strings": []string{"a", "b", "c"}, "post_transform": "SOFTMAX"}),
			want:  tensors{shapedTexts(shape{2}, "c", "b"), f32(shape{2, 3}, 0.21194156, 0.21194156, 0.5761169, 0.21194156, 0.5761169, 0.21194156)}},
		{name: "refuses a class without a label", op: op, attrs: votes([]int64{0, 2}, 1, 1), in: x, err: "votes for target 2 of 2"},
	})
}

func TestTreeEnsemble(t *testing.T) {
	const op = "ai.onnx.ml.TreeEnsemble"
	sets := attrs{
		"n_targets": int64(1), "tree_roots": []int64{0}, "nodes_modes": tensor.Vector[uint8](6, 6), "nodes_splits": f32(shape{2}, 0, 0),
		"nodes_featureids": []int64{0, 0}, "nodes_missing_value_tracks_true": []int64{0, 1},
		"nodes_truenodeids": []int64{0, 1}, "nodes_trueleafs": []int64{1, 1}, "nodes_falsenodeids": []int64{1, 2}, "nodes_falseleafs": []int64{0, 1},
		"leaf_targetids": []int64{0, 0, 0}, "leaf_weights": f32(shape{3}, 1, 2, 3), "membership_values": f32(shape{8}, 9, 0, 4, 2.5, 7, missing, 3, missing),
	}
	x := column(0)
	check(t, []example{
		{name: "tests for sets", op: op, attrs: sets, in: column(0, 2.5, 4, 7, 9, 3, missing, -1, 5, 10), want: column(1, 1, 1, 1, 1, 2, 2, 3, 3, 3)},
		{name: "gives the type of its input", op: op, attrs: sets, in: tensors{tensor.Of(shape{1, 1}, []float64{3})}, want: tensors{tensor.Of(shape{1, 1}, []float64{2})}},
		{name: "refuses too few sets", op: op, attrs: sets.With("membership_values", f32(shape{2}, 1, missing)), in: x, err: "node 1 has no set"},
		{name: "refuses a leaf out of range", op: op, attrs: sets.With("nodes_truenodeids", []int64{0, 3}), in: x, err: "node 1: there is no leaf 3"},
		{name: "refuses a root out of range", op: op, attrs: sets.With("tree_roots", []int64{2}), in: x, err: "there is no node 2"},
		{name: "refuses a cycle", op: op, attrs: sets.With("nodes_falsenodeids", []int64{0, 2}), in: x, err: "a tree has a cycle"},
	})
}
