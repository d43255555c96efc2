package expand

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// OpFlexAttention has graphs for attributes, which only the optimizer can link: see Flex.
const OpFlexAttention graph.Op = "ai.onnx.preview.FlexAttention"

func init() {
	register(Op{Name: "Attention", Since: 23, Required: 3, Optional: 4, Expand: standardAttention})
}

// standardAttention follows the standard's errata: a query whose keys are all masked yields zeros,
// and with nonpad_kv_seqlen the causal queries are the last of the tokens that it counts.
func standardAttention(n *Node) []*graph.Value {
	mask, pastKey, pastValue, lengths := n.Input(3), n.Input(4), n.Input(5), n.Input(6)
	q, k, v := n.Inputs[0], n.Inputs[1], n.Inputs[2]
	merged := len(q.Shape) == 3 || !q.Ranked && n.Has("q_num_heads")
	if merged {
		shared := headCount(n, "kv_num_heads")
		q, k, v = splitHeads(n, q, headCount(n, "q_num_heads")), splitHeads(n, k, shared), splitHeads(n, v, shared)
	}
	n.Ignore("q_num_heads", "kv_num_heads")
	if (pastKey == nil) != (pastValue == nil) {
		n.Failf("it must have both past_key and past_value, or neither")
	}
	k, v = afterPast(n, pastKey, k), afterPast(n, pastValue, v)

	a := precise(n, q, k, v)
	a.softcap, a.zeroMasked = n.Float("softcap", 0), mask != nil || lengths != nil
	if mask != nil {
		a.takeMask(n, mask)
	}
	switch causal := n.Bool("is_causal", false); {
	case causal && lengths != nil:
		a.offset = n.Add("Sub", nil, lengths, n.Size(q, 2))
	case causal:
		a.offset = pastLength(n, pastKey)
	case lengths != nil:
		a.hide(n, n.Add("Less", nil, places(n, k, 2), forEachOfBatch(n, lengths)), minusInfinity)
	}

	var y, scores *graph.Value
	switch mode := n.Int("qk_matmul_output_mode", 0); {
	case mode < 0 || mode > 3:
		n.Failf(`attribute "qk_matmul_output_mode" is %d, expected 0 to 3`, mode)
		return nil
	case n.Wants(3):
		s := a.inStages(n)
		y, scores = s.result, n.Add("CastLike", nil, []*graph.Value{s.scaled, s.capped, s.masked, s.weights}[mode], q)
	default:
		y = a.result(n)
	}
	if y = n.Add("CastLike", nil, y, q); merged {
		y = mergeHeads(n, y)
	}
	return []*graph.Value{y, k, v, scores}
}

// precise reads the scale and the precision of an attention, which is never less than float32.
func precise(n *Node, q, k, v *graph.Value) attention {
	switch precision := n.Int("softmax_precision", int(tensor.Float32)); {
	case precision != int(tensor.Type(precision)) || !(ops.Floats | ops.Halves).Has(tensor.Type(precision)):
		n.Failf(`attribute "softmax_precision" is %d, expected a type of float`, precision)
	case precision == int(tensor.Float64):
		q = n.Cast(q, tensor.Float64)
	case ops.Halves.Has(q.Type):
		q = n.Cast(q, tensor.Float32)
	}
	a := attention{q: q, k: n.Add("CastLike", nil, k, q), v: n.Add("CastLike", nil, v, q), scale: n.Float("scale", 0)}
	if a.scale == 0 && n.Has("scale") {
		a.q, a.scale = n.Add("Mul", nil, q, n.Number(q, 0)), 1
	}
	return a
}

// takeMask takes the standard's mask, which since opset 24 hides the keys that it is too short for.
func (a *attention) takeMask(n *Node, mask *graph.Value) {
	switch mask.Type {
	case 0:
		n.Fail(graph.Unsupportedf("only a run tells whether its mask is of bools"))
	case tensor.Bool:
		a.hide(n, mask, minusInfinity)
	default:
		a.add(n, n.Add("CastLike", nil, mask, a.q))
	}
	if n.Version >= 24 && (!mask.Ranked || len(mask.Shape) > 0) {
		a.padMask(n, minusInfinity)
	}
}

// padMask makes the mask as long as the keys, if it is shorter.
func (a *attention) padMask(n *Node, number float32) {
	missing := n.Add("Sub", nil, n.Size(a.k, 2), n.Size(a.mask, -1))
	if dims, known := missing.Dims(); !known || len(dims) != 1 || !dims[0].Is(0) {
		pads := n.List(graph.Ints(0), n.Add("Max", nil, missing, graph.Ints(0)))
		a.mask = n.Add("Pad", nil, a.mask, pads, n.Number(a.q, number), graph.Ints(-1))
	}
}

// Flex expands a node of OpFlexAttention, given the inputs that it names, and a function that writes
// out the graph of an attribute on a value.
func Flex(p *graph.Patch, node *graph.Node, inputs []*graph.Value, apply func(*graph.Def, *graph.Value) *graph.Value) []*graph.Value {
	op := Op{Name: OpFlexAttention, Required: 3, Expand: func(n *Node) []*graph.Value {
		a := precise(n, n.Inputs[0], n.Inputs[1], n.Inputs[2])
		if !n.Has("score_mod") && !n.Has("prob_mod") {
			return only(n.Add("CastLike", nil, a.result(n), n.Inputs[0]))
		}
		modified := func(name string, v *graph.Value) *graph.Value {
			def := n.Graph(name)
			if def == nil {
				return v
			}
			given := v
			if n.Has("softmax_precision") {
				given = n.Cast(v, tensor.Type(n.Int("softmax_precision", 0)))
			}
			return n.reshapeLike(n.Add("CastLike", nil, apply(def, given), v), v)
		}
		weights := modified("prob_mod", n.Add("Softmax", nil, modified("score_mod", a.scores(n))))
		return only(n.Add("CastLike", nil, groupedProduct(n, weights, a.v), n.Inputs[0]))
	}}
	all := func(int) bool { return true }
	return op.apply(&Node{Version: node.Version, Inputs: inputs, Outputs: len(node.Outputs), patch: p, named: all}, node.Attrs)
}
