package ops

import (
	"fmt"
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

// OpAttention is softmax(scale·Q·Kᵀ + mask)·V, computed without ever holding all the scores.
//
// Q is [B, Hq, S, D], K is [B, Hkv, T, D], V is [B, Hkv, T, Dv], and the output is [B, Hq, S, Dv].
// A batch of 1 broadcasts, and each head of K and V serves Hq/Hkv neighbouring heads of Q. The mask
// broadcasts to [B, Hq, S, T]. An offset, which broadcasts to [B], makes it causal: see Attention.Keys.
const OpAttention graph.Op = "plait.Attention"

// The positions of the inputs of OpAttention.
const (
	AttentionQ = iota
	AttentionK
	AttentionV
	AttentionMask
	AttentionOffset
)

func init() {
	register(Op{
		Name: OpAttention, Since: 1, T: Floats, AnyRank: true,
		Inputs: []Input{
			{Name: "Q"}, {Name: "K"}, {Name: "V"},
			{Name: "mask", Optional: true}, {Name: "offset", Types: Int64s, Optional: true},
		},
		Build: func(n *Node) Operator {
			a := ReadAttention(n.AttrReader)
			if a.Window != 0 && n.Inputs[AttentionOffset] == 0 {
				n.Failf("it has a window, and no offset")
			}
			if a.Floor >= 0 {
				n.Failf(`attribute "floor" is %v, expected less than 0`, a.Floor)
			}
			return Operator{Shape: attentionShape, Run: byFloat(n.T, runAttention[float32], runAttention[float64])(a)}
		},
	})
}

// Attention holds the attributes of OpAttention.
type Attention struct {
	Scale float32
	// Softcap, if above 0, makes softcap·tanh(s/softcap) of each scaled score s, before the mask.
	Softcap float32
	// Floor makes the mask a Where: an element at or below it takes the place of the score, whatever
	// that is. Without the attribute it is NaN, and all elements are added.
	Floor float32
	// Window, if above 0, is the most keys that a causal query sees.
	Window int
	// ZeroNaN gives weights of 0 to a query whose softmax is NaN, as it is if all scores are -∞.
	ZeroNaN bool
}

// ReadAttention reads the attributes of OpAttention.
func ReadAttention(r *graph.AttrReader) Attention {
	r.Require("scale")
	return Attention{
		Scale: r.Float("scale", 1), Softcap: r.Float("softcap", 0), Floor: r.Float("floor", float32(math.NaN())),
		Window: r.Int("window", 0), ZeroNaN: r.Bool("zero_nan", false),
	}
}

// Keys returns the range of keys that a causal query sees: those up to query + offset. The others
// have no bearing on the result, even if they are NaN. A query that sees none yields zeros.
func (a Attention) Keys(query int, offset int64, keys int) (first, end int) {
	end = query + 1 + int(min(max(offset, -beyondAnySize), beyondAnySize))
	if a.Window > 0 && a.Window < end {
		first = end - a.Window
	}
	return min(first, keys), min(max(end, 0), keys)
}

func attentionShape(in []*graph.Fact) ([]graph.Shape, error) {
	q, k, v := shapeOrUnknown(in[AttentionQ], 4), shapeOrUnknown(in[AttentionK], 4), shapeOrUnknown(in[AttentionV], 4)
	mismatch := func() error { return fmt.Errorf("queries %v cannot attend to keys %v with values %v", q, k, v) }
	if len(q) != 4 || len(k) != 4 || len(v) != 4 || q[3].Differs(k[3]) || k[1:3].Differs(v[1:3]) {
		return nil, mismatch()
	}
	batch, fitsK := q[0].Broadcast(k[0])
	batch, fitsV := batch.Broadcast(v[0])
	if !fitsK || !fitsV {
		return nil, mismatch()
	}
	if err := checkGroups(q[1], k[1]); err != nil {
		return nil, err
	}
	if mask := optional(in, AttentionMask); mask != nil {
		if err := broadcastsTo("the mask", mask.Shape, graph.Shape{batch, q[1], q[2], k[2]}); err != nil {
			return nil, err
		}
	}
	if offset := optional(in, AttentionOffset); offset != nil {
		if err := broadcastsTo("the offset", offset.Shape, graph.Shape{batch}); err != nil {
			return nil, err
		}
	}
	return one(graph.Shape{batch, q[1], q[2], v[3]})
}

// checkGroups fails unless each head of keys can serve equally many heads of queries.
func checkGroups(queries, keys graph.Dim) error {
	if heads, known := (graph.Shape{queries, keys}).Sizes(); known && heads[0] != 0 && (heads[1] == 0 || heads[0]%heads[1] != 0) {
		return fmt.Errorf("%d heads of queries cannot share %d heads of keys", heads[0], heads[1])
	}
	return nil
}

func runAttention[T tensor.Float](a Attention) Run {
	return func(c *kernel.Context) error {
		q, k, v := c.Inputs[AttentionQ], c.Inputs[AttentionK], c.Inputs[AttentionV]
		shape, y := c.Outputs[0].Shape, tensor.Elements[T](c.Outputs[0])
		heads, queries, keys, depth, width := shape[1], shape[2], k.Shape[2], k.Shape[3], shape[3]
		masks, strides := []T{0}, make([]int, 4)
		if mask := c.Input(AttentionMask); mask != nil {
			masks, strides = tensor.Elements[T](mask), BroadcastStrides(shape, mask.Shape)
		}
		inStrips(c, len(y)/width, width, keys*(depth+1), func(s strip) {
			batch, head, query := s.row/queries/heads, s.row/queries%heads, s.row%queries
			headOf := func(t *tensor.Tensor) int { return batch%t.Shape[0]*t.Shape[1] + head/(heads/t.Shape[1]) }
			first, end := 0, keys
			if offset := c.Input(AttentionOffset); offset != nil {
				first, end = a.Keys(query, tensor.Elements[int64](offset)[batch%offset.Shape.Count()], keys)
			}
			attend(a, y[s.offset:][:s.length], end-first, depth,
				matrix[T]{tensor.Elements[T](q), (headOf(q)*queries + query) * depth, depth, 1},
				matrix[T]{tensor.Elements[T](k), (headOf(k)*keys + first) * depth, 1, depth},
				matrix[T]{tensor.Elements[T](v), (headOf(v)*keys+first)*width + s.column, width, 1},
				matrix[T]{masks, batch*strides[0] + head*strides[1] + query*strides[2] + first*strides[3], 0, strides[3]})
		})
		return nil
	}
}

// attend computes a strip of one query's result, where k is transposed. It takes the keys a chunk at
// a time, and scales down what it has summed whenever it meets a higher score.
func attend[T tensor.Float](a Attention, y []T, keys, depth int, q, k, v, mask matrix[T]) {
	var sums, scores [chunk]float64
	var weights [chunk]T
	peak, total := -math.MaxFloat64, 0.0 // From -∞, a first chunk that is all masked would give NaN.
	for first := 0; first < keys; first += chunk {
		part, before := scores[:min(chunk, keys-first)], peak
		clear(part)
		addProduct(part, depth, q, k.from(0, first))
		for j, product := range part {
			part[j] = float64(score(a, product, mask.at(0, first+j)))
			peak = max(peak, part[j])
		}
		decay := math.Exp(before - peak)
		total *= decay
		for j := range y {
			sums[j] *= decay
		}
		for j, s := range part {
			weights[j] = T(math.Exp(s - peak))
			total += float64(weights[j])
		}
		addProduct(sums[:len(y)], len(part), matrix[T]{weights[:], 0, 0, 1}, v.from(first, 0))
	}
	if keys == 0 || a.ZeroNaN && (total == 0 || math.IsNaN(total)) {
		sums, total = [chunk]float64{}, 1
		addProduct(sums[:len(y)], keys, matrix[T]{elements: []T{0}}, v) // A value that is NaN still shows.
	}
	for j := range y {
		y[j] = T(sums[j] / total)
	}
}

// score rounds as an Add would, so that a huge mask swallows the product.
func score[T tensor.Float](a Attention, product float64, mask T) T {
	if mask <= T(a.Floor) {
		return mask
	}
	s := product * float64(a.Scale)
	if limit := float64(a.Softcap); limit > 0 {
		s = limit * math.Tanh(s/limit)
	}
	return T(s) + mask
}
