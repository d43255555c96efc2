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

// treeLists is the attributes of TreeEnsembleClassifier and TreeEnsembleRegressor: lists that have an
// entry for each node, leaves too, and lists that have one for each vote.
type treeLists struct {
	trees, ids, features, yes, no, missing []int64
	thresholds                             []float64
	modes                                  []string

	voteTrees, voteIDs, targets []int64
	weights                     []float64

	byTree map[int64][]int32 // the entries of each tree's nodes, by ascending id
}

var splitModes = map[string]int64{
	"BRANCH_LEQ": splitAtMost, "BRANCH_LT": splitBelow, "BRANCH_GTE": splitAtLeast,
	"BRANCH_GT": splitAbove, "BRANCH_EQ": splitEqual, "BRANCH_NEQ": splitUnequal,
}

// readTreeLists reads the lists, of which those of the votes have names that start with the prefix.
func readTreeLists(n *Node, prefix string) *treeLists {
	n.Ignore("nodes_hitrates", "nodes_hitrates_as_tensor")
	return &treeLists{
		trees: int64List(n, "nodes_treeids"), ids: int64List(n, "nodes_nodeids"), features: int64List(n, "nodes_featureids"),
		yes: int64List(n, "nodes_truenodeids"), no: int64List(n, "nodes_falsenodeids"),
		missing: int64List(n, "nodes_missing_value_tracks_true"), thresholds: realList(n, "nodes_values"), modes: n.Texts("nodes_modes"),
		voteTrees: int64List(n, prefix+"_treeids"), voteIDs: int64List(n, prefix+"_nodeids"),
		targets: int64List(n, prefix+"_ids"), weights: realList(n, prefix+"_weights"),
	}
}

// int64List reads a list without a copy.
func int64List(n *Node, name string) []int64 {
	return graph.ReadAttr[[]int64](n.AttrReader, name, "a list of integers", nil)
}

// realList reads a list of floats, or the tensor that stands for it where doubles are needed.
func realList(n *Node, name string) []float64 {
	if list := n.Floats(name); len(list) > 0 {
		return tensor.Widen[float64](tensor.Vector(list...))
	}
	return numberTensor[float64](n, name+"_as_tensor")
}

// numberTensor reads the elements of a tensor of numbers.
func numberTensor[W tensor.Wide](n *Node, name string) []W {
	t := n.Tensor(name)
	if t == nil {
		return nil
	}
	if !(ops.Numbers | ops.Halves).Has(t.Type) {
		n.Failf("attribute %q is %v, expected numbers", name, t.Type)
		return nil
	}
	return tensor.Widen[W](t)
}

// sameLengths fails unless lists that describe the same things all have the same length.
func sameLengths(of string, lengths ...int) error {
	if least, most := slices.Min(lengths), slices.Max(lengths); least != most {
		return fmt.Errorf("the lists of its %s have from %d to %d entries", of, least, most)
	}
	return nil
}

// checkTargets fails unless all votes are for one of so many targets.
func checkTargets(votes []int64, targets int) error {
	if targets < 1 || targets > math.MaxInt32 {
		return fmt.Errorf("it has %d targets", targets)
	}
	for _, target := range votes {
		if target < 0 || target >= int64(targets) {
			return fmt.Errorf("a leaf votes for target %d of %d", target, targets)
		}
	}
	return nil
}

// forest checks the lists and converts them. The first node that is listed of a tree is its root.
func (l *treeLists) forest(targets int, aggregate string) (*forest, error) {
	count := len(l.trees)
	if err := cmp.Or(
		sameLengths("nodes", count, len(l.ids), len(l.features), len(l.yes), len(l.no), len(l.thresholds), len(l.modes), cmp.Or(len(l.missing), count)),
		sameLengths("votes", len(l.voteTrees), len(l.voteIDs), len(l.targets), len(l.weights)),
		checkTargets(l.targets, targets),
	); err != nil {
		return nil, err
	}
	roots, err := l.index()
	if err != nil {
		return nil, err
	}
	f := &forest{}
	names, err := l.addLeaves(f, aggregate)
	if err != nil {
		return nil, err
	}
	for _, root := range roots {
		f.roots = append(f.roots, names[root])
	}
	for i, name := range names {
		if name < 0 {
			continue
		}
		if err := l.addSplit(f, i, names); err != nil {
			return nil, fmt.Errorf("node %d of tree %d: %w", l.ids[i], l.trees[i], err)
		}
	}
	return f, nil
}

// index fills byTree, and returns the entries of the roots.
func (l *treeLists) index() (roots []int32, err error) {
	l.byTree = map[int64][]int32{}
	for i, tree := range l.trees {
		entries := l.byTree[tree]
		if l.byTree[tree] = append(entries, int32(i)); entries == nil {
			roots = append(roots, int32(i))
		}
	}
	for _, root := range roots {
		entries := l.byTree[l.trees[root]]
		slices.SortFunc(entries, func(a, b int32) int { return cmp.Compare(l.ids[a], l.ids[b]) })
		for i, entry := range entries[1:] {
			if l.ids[entry] == l.ids[entries[i]] {
				return nil, fmt.Errorf("tree %d has two nodes %d", l.trees[root], l.ids[entry])
			}
		}
	}
	return roots, nil
}

// entry returns where a node is listed.
func (l *treeLists) entry(tree, id int64) (int32, error) {
	entries := l.byTree[tree]
	if uint64(id) < uint64(len(entries)) && l.ids[entries[id]] == id { // Ids mostly count from 0.
		return entries[id], nil
	}
	if i, found := slices.BinarySearchFunc(entries, id, func(entry int32, id int64) int { return cmp.Compare(l.ids[entry], id) }); found {
		return entries[i], nil
	}
	return 0, fmt.Errorf("tree %d has no node %d", tree, id)
}

// addLeaves adds the leaves and room for the splits, and returns the forest's name for each entry.
// Old converters give votes to splits too, which count for nothing.
func (l *treeLists) addLeaves(f *forest, aggregate string) (names []int32, err error) {
	voters, votes := make([]int32, len(l.weights)), make([]int32, len(l.weights))
	for i := range voters {
		if voters[i], err = l.entry(l.voteTrees[i], l.voteIDs[i]); err != nil {
			return nil, fmt.Errorf("vote %d: %w", i, err)
		}
		votes[i] = int32(i)
	}
	slices.SortFunc(votes, func(a, b int32) int { return int(cmp.Or(voters[a]-voters[b], a-b)) })
	names, splits := make([]int32, len(l.modes)), int32(0)
	for i, mode := range l.modes {
		own := 0
		for own < len(votes) && voters[votes[own]] == int32(i) {
			own++
		}
		if mode == "LEAF" {
			names[i] = f.addLeaf(votes[:own], l.targets, l.weights, aggregate)
		} else {
			names[i], splits = splits, splits+1
		}
		votes = votes[own:]
	}
	f.nodes = make([]treeNode, splits)
	return names, nil
}

func (l *treeLists) addSplit(f *forest, i int, names []int32) error {
	mode, known := splitModes[l.modes[i]]
	if !known {
		return fmt.Errorf("its mode is %q", l.modes[i])
	}
	yes, errYes := l.entry(l.trees[i], l.yes[i])
	no, errNo := l.entry(l.trees[i], l.no[i])
	if err := cmp.Or(errYes, errNo); err != nil {
		return err
	}
	return f.setSplit(int(names[i]), treeSplit{
		mode: mode, feature: l.features[i], threshold: l.thresholds[i],
		missingIsYes: len(l.missing) > 0 && l.missing[i] != 0, yes: names[yes], no: names[no],
	})
}
