package optimize

import (
	"gonum.org/v1/gonum/graph/simple"
	"gonum.org/v1/gonum/graph/topo"

	"github.com/plait-runtime/plait/core/graph"
)

// maxLinked bounds the nodes that are linked or inlined beyond those of the main graph. A few
// functions that each call the next one twice describe any number of them.
const maxLinked = 1 << 20

// A node that is large in itself counts as one more for so many of its inputs and outputs, and for so
// many bytes of names and elements of attributes.
const (
	valuesPerNode   = 16
	elementsPerNode = 1024
)

var errTooLarge = graph.Unsupportedf("the model's functions and inner graphs expand to more than %d nodes", maxLinked)

// spend counts nodes against maxLinked.
func (j *job) spend(nodes int) error {
	if j.budget -= nodes; j.budget < 0 {
		return errTooLarge
	}
	return j.gauge.Step(nodes)
}

// weightOf returns how many nodes a definition's node counts as.
func weightOf(n *graph.NodeDef) int {
	elements := 0
	for _, names := range [][]string{n.Inputs, n.Outputs} {
		for _, name := range names {
			elements += len(name)
		}
	}
	for _, attr := range n.Attrs {
		switch list := attr.(type) {
		case []int64:
			elements += len(list)
		case []float32:
			elements += len(list)
		case string:
			elements += len(list)
		case []string:
			for _, text := range list {
				elements += 1 + len(text)
			}
		}
	}
	return 1 + (len(n.Inputs)+len(n.Outputs)+len(n.Attrs))/valuesPerNode + elements/elementsPerNode
}

// extent is what follows for a function from the calls alone.
type extent struct {
	recursive bool // it lies on a cycle of calls
	nodes     int  // with those of its calls that do not recurse written out, needed or not, up to just past graph.MaxNodes
}

// extents returns that of each function of the model, in linear time.
func (s Scope) extents() map[*graph.Function]extent {
	var functions []*graph.Function
	calls, ids := simple.NewDirectedGraph(), map[*graph.Function]simple.Node{}
	for _, f := range s.Model.Functions {
		ids[f], functions = simple.Node(len(functions)), append(functions, f)
		calls.AddNode(ids[f])
	}
	for _, f := range functions {
		for n := range f.AllNodes() {
			if callee := s.Callee(n); callee != nil && callee != f {
				calls.SetEdge(simple.Edge{F: ids[f], T: ids[callee]})
			}
		}
	}
	extents := map[*graph.Function]extent{}
	for _, cycle := range topo.TarjanSCC(calls) { // Those that are called come first.
		for _, id := range cycle {
			f, e := functions[id.ID()], extent{recursive: len(cycle) > 1}
			for n := range f.AllNodes() {
				callee := s.Callee(n)
				if e.recursive, e.nodes = e.recursive || callee == f, e.nodes+weightOf(n); !extents[callee].recursive {
					e.nodes = min(e.nodes+extents[callee].nodes, graph.MaxNodes+1)
				}
			}
			extents[f] = e
		}
	}
	return extents
}
