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

func init() {
	register(
		Op{Name: "ai.onnx.ml.TreeEnsembleRegressor", Since: 1, Required: 1, Expand: treeRegressor},
		Op{Name: "ai.onnx.ml.TreeEnsembleClassifier", Since: 1, Required: 1, Expand: treeClassifier},
		Op{Name: "ai.onnx.ml.TreeEnsemble", Since: 5, Required: 1, Expand: treeEnsemble},
	)
}

func treeRegressor(n *Node) []*graph.Value {
	n.Require("n_targets")
	targets, aggregate := n.Int("n_targets", 1), n.Choice("aggregate_function", "SUM", "AVERAGE", "MIN", "MAX")
	f, err := readTreeLists(n, "target").forest(targets, aggregate)
	if err != nil {
		return refuse(n, err)
	}
	y := plusBase(n, f.scores(n, targets, aggregate), realList(n, "base_values"), targets)
	return only(n.Cast(transformScores(n, y, readTransform(n)), tensor.Float32))
}

func plusBase(n *Node, scores *graph.Value, base []float64, targets int) *graph.Value {
	if len(base) == 0 {
		return scores
	}
	if len(base) != targets {
		n.Failf("it has %d base values for %d targets", len(base), targets)
	}
	return n.Add("Add", nil, scores, n.Add("CastLike", nil, graph.Constant(tensor.Vector(base...)), scores))
}

func treeClassifier(n *Node) []*graph.Value {
	labels := ops.ReadList(n.AttrReader, "classlabels_int64s", "classlabels_strings")
	lists, base, transform := readTreeLists(n, "class"), realList(n, "base_values"), readTransform(n)
	classes := labels.Shape[0]
	f, err := lists.forest(classes, "SUM")
	if err != nil {
		return refuse(n, err)
	}
	var class, scores *graph.Value
	if classes == 2 {
		class, scores = twoClassTrees(n, f, lists, base, transform)
	} else {
		scores = plusBase(n, f.scores(n, classes, "SUM"), base, classes)
		class, scores = bestClass(n, scores), transformScores(n, scores, transform)
	}
	return classified(n, labels, class, n.Cast(scores, tensor.Float32))
}

// twoClassTrees follows ONNX Runtime, for which converters write: the standard says nothing of this.
// One score decides, against a threshold. Converters put it in the votes for the first class, though
// it speaks for the second: as a probability if no vote is negative, and else as a margin.
func twoClassTrees(n *Node, f *forest, lists *treeLists, base []float64, transform string) (class, scores *graph.Value) {
	first, second := slices.Contains(lists.targets, 0), slices.Contains(lists.targets, 1)
	probability := (!first || !second) && transform != "LOGISTIC" && !slices.ContainsFunc(lists.weights, func(w float64) bool { return w < 0 })
	var decisive *graph.Value
	switch {
	case !second && len(base) < 2:
		decisive = plusBase(n, f.scores(n, 1, "SUM"), base, 1)
		scores = bothClasses(n, decisive, probability, transform)
	case first && second && len(base) == 2:
		decisive = plusBase(n, scoreOf(n, f.scores(n, 2, "SUM"), 0), base[1:], 1)
		scores = transformScores(n, bothClasses(n, decisive, false, "NONE"), transform)
	default:
		if len(base) == 1 {
			base = []float64{base[0], 0}
		}
		scores = plusBase(n, f.scores(n, 2, "SUM"), base, 2)
		if decisive = scoreOf(n, scores, 0); second {
			decisive = scoreOf(n, scores, 1)
		}
		scores = transformScores(n, scores, transform)
	}
	if probability {
		return secondIfAbove(n, decisive, 0.5), scores
	}
	return secondIfAbove(n, decisive, 0), scores
}

func treeEnsemble(n *Node) []*graph.Value {
	n.Require("n_targets", "tree_roots")
	n.Ignore("nodes_hitrates")
	targets := n.Int("n_targets", 1)
	aggregate := numberedChoice(n, "aggregate_function", 1, "AVERAGE", "SUM", "MIN", "MAX")
	f, err := readEnsemble(n, targets, aggregate)
	if err != nil {
		return refuse(n, err)
	}
	y := transformScores(n, f.scores(n, targets, aggregate), numberedChoice(n, "post_transform", 0, scoreTransforms...))
	return only(n.Add("CastLike", nil, y, n.Inputs[0]))
}

// numberedChoice reads an integer that stands for one of the choices.
func numberedChoice(n *Node, name string, fallback int, choices ...string) string {
	i := n.Int(name, fallback)
	if i < 0 || i >= len(choices) {
		n.Fail(graph.Unsupportedf("attribute %q is %d, expected 0 to %d", name, i, len(choices)-1))
		return choices[fallback]
	}
	return choices[i]
}

// readEnsemble reads the trees of a TreeEnsemble, which lists its splits and its leaves apart.
func readEnsemble(n *Node, targets int, aggregate string) (*forest, error) {
	modes, thresholds := numberTensor[int64](n, "nodes_modes"), numberTensor[float64](n, "nodes_splits")
	features, missing := int64List(n, "nodes_featureids"), int64List(n, "nodes_missing_value_tracks_true")
	yes, yesIsLeaf := int64List(n, "nodes_truenodeids"), int64List(n, "nodes_trueleafs")
	no, noIsLeaf := int64List(n, "nodes_falsenodeids"), int64List(n, "nodes_falseleafs")
	votes, weights := int64List(n, "leaf_targetids"), numberTensor[float64](n, "leaf_weights")
	members, count := numberTensor[float64](n, "membership_values"), len(modes)
	err := cmp.Or(
		sameLengths("nodes", count, len(thresholds), len(features), len(yes), len(yesIsLeaf), len(no), len(noIsLeaf), cmp.Or(len(missing), count)),
		sameLengths("leaves", len(votes), len(weights)),
		checkTargets(votes, targets),
	)
	if err != nil {
		return nil, err
	}
	f, leaves := &forest{nodes: make([]treeNode, count)}, make([]int32, len(votes))
	for i := range leaves {
		leaves[i] = f.addLeaf([]int32{int32(i)}, votes, weights, aggregate)
	}
	name := func(id, isLeaf int64) int32 {
		switch {
		case isLeaf != 0 && uint64(id) < uint64(len(leaves)):
			return leaves[id]
		case isLeaf != 0:
			err = fmt.Errorf("there is no leaf %d", id)
		case uint64(id) >= uint64(count):
			err = fmt.Errorf("there is no node %d", id)
		}
		return int32(id)
	}
	for i, mode := range modes {
		s := treeSplit{
			mode: mode, feature: features[i], threshold: thresholds[i], missingIsYes: len(missing) > 0 && missing[i] != 0,
			yes: name(yes[i], yesIsLeaf[i]), no: name(no[i], noIsLeaf[i]),
		}
		if mode == splitMember {
			if len(members) == 0 {
				return nil, fmt.Errorf("node %d has no set in membership_values", i)
			}
			if end := slices.IndexFunc(members, math.IsNaN); end >= 0 {
				s.members, members = members[:end], members[end+1:]
			} else {
				s.members, members = members, nil
			}
		}
		if err := cmp.Or(err, f.setSplit(i, s)); err != nil {
			return nil, fmt.Errorf("node %d: %w", i, err)
		}
	}
	for _, root := range int64List(n, "tree_roots") {
		f.roots = append(f.roots, name(root, 0))
	}
	return f, err
}
