package expand

import (
	"fmt"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// forest gathers the tables of a plait.Forest, whose comment says what they mean.
type forest struct {
	roots    []int32
	nodes    []treeNode
	votes    []int32
	weights  []float64
	features int
}

// treeNode goes on to its second child if the feature lies within the bounds.
type treeNode struct {
	low, high float64
	feature   int32
	children  [2]int32
}

// The comparisons of a split, numbered as TreeEnsemble numbers them.
const (
	splitAtMost = iota
	splitBelow
	splitAtLeast
	splitAbove
	splitEqual
	splitUnequal
	splitMember
)

// treeSplit is an inner node as a file has it.
type treeSplit struct {
	mode, feature int64
	threshold     float64
	members       []float64
	missingIsYes  bool
	yes, no       int32
}

// setSplit makes the i-th node test what a split does, with the help of further nodes if need be.
func (f *forest) setSplit(i int, s treeSplit) error {
	if s.feature < 0 || s.feature >= math.MaxInt32 {
		return fmt.Errorf("it reads feature %d", s.feature)
	}
	f.features = max(f.features, int(s.feature)+1)
	inf, t := math.Inf(1), s.threshold
	var node treeNode
	switch s.mode {
	case splitAtMost:
		node = s.ordered(-inf, t, beyond(t, inf), inf)
	case splitBelow:
		node = s.ordered(-inf, beyond(t, -inf), t, inf)
	case splitAtLeast:
		node = s.ordered(t, inf, -inf, beyond(t, -inf))
	case splitAbove:
		node = s.ordered(beyond(t, inf), inf, -inf, t)
	case splitUnequal:
		node = s.within(t, t, s.no, s.yes)
	case splitEqual:
		s.members = []float64{t}
		fallthrough
	case splitMember:
		slices.Sort(s.members)
		if node = f.among(s, s.members); s.missingIsYes {
			node = s.within(-inf, inf, f.addNode(node), s.yes)
		}
	default:
		return fmt.Errorf("its mode is %d", s.mode)
	}
	f.nodes[i] = node
	return nil
}

// beyond returns the number after t towards an infinity, or NaN, which bounds nothing, if there is none.
func beyond(t, infinity float64) float64 {
	if t == infinity {
		return math.NaN()
	}
	return math.Nextafter(t, infinity)
}

func (s treeSplit) within(low, high float64, inside, outside int32) treeNode {
	return treeNode{low, high, int32(s.feature), [2]int32{outside, inside}}
}

// ordered takes the bounds of the numbers that say yes, and of those that say no. NaN falls outside
// both, so the node tests for the answer that a missing value does not give.
func (s treeSplit) ordered(yesLow, yesHigh, noLow, noHigh float64) treeNode {
	switch {
	case !s.missingIsYes:
		return s.within(yesLow, yesHigh, s.yes, s.no)
	case math.IsNaN(s.threshold):
		return s.within(math.Inf(-1), math.Inf(1), s.no, s.yes)
	}
	return s.within(noLow, noHigh, s.no, s.yes)
}

// among returns the root of a binary search of ascending members.
func (f *forest) among(s treeSplit, members []float64) treeNode {
	switch len(members) {
	case 0:
		return s.within(0, 0, s.no, s.no)
	case 1:
		return s.within(members[0], members[0], s.yes, s.no)
	}
	lower, upper := members[:len(members)/2], members[len(members)/2:]
	return s.within(lower[0], lower[len(lower)-1], f.addNode(f.among(s, lower)), f.addNode(f.among(s, upper)))
}

func (f *forest) addNode(node treeNode) int32 {
	f.nodes = append(f.nodes, node)
	return int32(len(f.nodes) - 1)
}

// addLeaf adds the listed votes, and returns what a root or a child names them by.
func (f *forest) addLeaf(listed []int32, targets []int64, weights []float64, aggregate string) int32 {
	first, sums := len(f.weights), aggregate == "SUM" || aggregate == "AVERAGE"
	for _, i := range listed {
		if weights[i] != 0 || !sums {
			f.votes, f.weights = append(f.votes, int32(targets[i]), 1), append(f.weights, weights[i])
		}
	}
	if len(f.weights) == first { // It needs a vote, and this one changes nothing.
		f.votes, f.weights = append(f.votes, 0, 1), append(f.weights, 0)
		if !sums {
			f.weights[first] = math.NaN()
		}
	}
	f.votes[len(f.votes)-1] = 0
	return ^int32(first)
}

// acyclic reports whether all nodes can be taken away, each after all its parents. A node may have
// several: converters write a test for a set as a chain of tests that share a child.
func (f *forest) acyclic() bool {
	parents := make([]int32, len(f.nodes))
	for _, node := range f.nodes {
		for _, child := range node.children {
			if child >= 0 {
				parents[child]++
			}
		}
	}
	taken := make([]int32, 0, len(f.nodes))
	for i, count := range parents {
		if count == 0 {
			taken = append(taken, int32(i))
		}
	}
	for next := 0; next < len(taken); next++ {
		for _, child := range f.nodes[taken[next]].children {
			if child < 0 {
				continue
			}
			if parents[child]--; parents[child] == 0 {
				taken = append(taken, child)
			}
		}
	}
	return len(taken) == len(f.nodes)
}

// scores adds the nodes that give the aggregate of the votes. Those compute in the type of
// featureType, and so scikit-learn's float32 trees meet integers as they did in training.
func (f *forest) scores(n *Node, targets int, aggregate string) *graph.Value {
	if !f.acyclic() {
		n.Failf("a tree has a cycle")
	}
	t := featureType(n.Inputs[0])
	links, bounds := make([]int32, 0, 3*len(f.nodes)), make([]float64, 0, 2*len(f.nodes))
	for _, node := range f.nodes {
		if t == tensor.Float32 {
			node.low, node.high = -atMost32(-node.low), atMost32(node.high)
		}
		links, bounds = append(links, node.feature, node.children[0], node.children[1]), append(bounds, node.low, node.high)
	}
	attrs := graph.Attrs{"features": int64(f.features), "targets": int64(targets)}
	if aggregate != "AVERAGE" {
		attrs["aggregate"] = aggregate
	}
	y := n.Add("plait.Forest", attrs, samples(n, t), graph.Constant(tensor.Vector(f.roots...)),
		graph.Constant(tensor.Of(tensor.Shape{len(f.nodes), 3}, links)), graph.Constant(tensor.Narrow(t, tensor.Shape{len(f.nodes), 2}, bounds)),
		graph.Constant(tensor.Of(tensor.Shape{len(f.weights), 2}, f.votes)), graph.Constant(tensor.Narrow(t, tensor.Shape{len(f.weights)}, f.weights)))
	if aggregate == "AVERAGE" {
		y = n.Add("Div", nil, y, n.Number(y, float32(max(1, len(f.roots)))))
	}
	return y
}

// atMost32 rounds down to a float32.
func atMost32(x float64) float64 {
	near := float32(x)
	if float64(near) > x {
		near = math.Nextafter32(near, float32(math.Inf(-1)))
	}
	return float64(near)
}
