package expand

import "github.com/plait-runtime/plait/core/graph"

func init() { register(Op{Name: "Compress", Since: 9, Required: 2, Expand: compress}) }

func compress(n *Node) []*graph.Value {
	x, condition := n.Inputs[0], n.Inputs[1]
	if condition.Ranked && len(condition.Shape) != 1 {
		n.Failf("condition has shape %v, expected one axis", condition.Shape)
	}
	if !n.Has("axis") {
		x = n.Add("Reshape", nil, x, graph.Ints(-1))
	}
	chosen := n.Add("Squeeze", nil, n.Add("NonZero", nil, condition), graph.Ints(0))
	return only(n.Add("Gather", graph.Attrs{"axis": int64(n.Int("axis", 0))}, x, chosen))
}
