package cpu

import (
	"math"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/lower"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/cpu/internal/isa"
)

// attention computes a block of queries at a time, whose scores stay in the cache. A task takes one
// head of the keys and values, which it packs once, and some blocks of each head that shares it.
type attention struct {
	ops.Attention
	set                isa.Set
	q, k, v, y, mask   lower.Stack // with strides of 0 where they broadcast
	keys, depth, width int
	factors            []float32 // of the products, and of their softcap's tanh

	blocks                    partition
	packedKeys, packedValues  factor
	keyPanels, valuePanels    array[float32]
	scores, zeros, rowResults array[float32]
	pitch                     int // of the scores
}

// The axes of the operands.
const (
	batchAxis = iota
	headAxis
	rowAxis
)

const (
	attentionRows = 4 * isa.TileRows
	// fewQueries, for each head of keys, are not worth packing those for.
	fewQueries = 4
)

func buildAttention(s site) (*kernel.Kernel, error) {
	base, h, threads := attention{Attention: ops.ReadAttention(s.node.Attrs.Reader()), set: s.set}, lower.HeadsOf(s.node.Attrs), s.threads
	if base.factors = []float32{base.Scale}; base.Softcap > 0 {
		base.factors = []float32{base.Scale / base.Softcap, base.Softcap}
	}
	return s.kernel(func(in []*tensor.Tensor, out []tensor.Shape) kernel.Work {
		a := base
		a.q, a.k, a.v, a.mask, a.y = h.Stacks(in, out[0])
		return a.work(threads)
	}), nil
}

func (a *attention) work(threads int) kernel.Work {
	a.keys, a.depth, a.width = a.k.Shape[rowAxis], a.k.Shape[3], a.v.Shape[3]
	keyHeads, queries := a.k.Shape[headAxis], a.y.Shape[rowAxis]
	group, units := a.y.Shape[headAxis]/keyHeads, a.y.Shape[batchAxis]*keyHeads
	a.blocks, a.pitch = partitionOf(queries, isa.TileRows, ceilDiv(queries, attentionRows)), roundUp(a.keys, isa.TileCols)|cacheLineFloats

	var own scratch
	a.scores = reserve[float32](&own, a.blocks.most()*a.pitch)
	packs, shares := queries*group > fewQueries && a.keys > 0, 1
	if packs {
		a.packedKeys = factor{taps: 1, depth: a.depth, cols: a.keys, depthStep: 1, colStep: a.k.Strides[rowAxis]}
		a.packedValues = factorOf(a.v)
		a.keyPanels = reserve[float32](&own, a.packedKeys.panels()*a.packedKeys.panelSize())
		a.valuePanels = reserve[float32](&own, a.packedValues.panels()*a.packedValues.panelSize())
		a.zeros, a.rowResults = reserve[float32](&own, a.width), reserve[float32](&own, a.blocks.most())
		if threads > 1 {
			shares = min(a.blocks.parts, ceilDiv(4*threads, units))
		}
	}
	cycles := float64(group*max(queries/shares, 2)) * float64(a.keys) * (float64(a.depth+a.width)/sumsPerCycle + 1)
	return kernel.Work{WorkerScratch: own.size, Launch: spread(units*shares, cycles, func(c *kernel.Context, worker, first, end int) {
		for i := first; i < end; i++ {
			batch, keyHead := i/shares/keyHeads, i/shares%keyHeads
			h := head{attention: a, memory: c.WorkerScratch(worker)}
			h.k, h.v = headOf(a.k, c.Inputs[ops.AttentionK], batch, keyHead), headOf(a.v, c.Inputs[ops.AttentionV], batch, keyHead)
			if offsets := c.Input(ops.AttentionOffset); offsets != nil {
				h.causal, h.offset = true, tensor.Elements[int64](offsets)[batch%offsets.Shape.Count()]
			}
			if packs {
				a.packedKeys.packAll(a.set, a.keyPanels.in(h.memory), h.k.Data)
				a.packedValues.packAll(a.set, a.valuePanels.in(h.memory), h.v.Data)
			}
			for own := keyHead * group; own < (keyHead+1)*group; own++ {
				h.q, h.y = headOf(a.q, c.Inputs[ops.AttentionQ], batch, own), headOf(a.y, c.Outputs[0], batch, own)
				if a.mask.Strides != nil {
					h.mask = headOf(a.mask, c.Inputs[ops.AttentionMask], batch, own)
					h.mask.Repeated = a.mask.Strides[3] == 0
				}
				// Causal blocks grow towards the end, so the shares take turns.
				for block := i % shares; block < a.blocks.parts && !c.Stopped(); block += shares {
					h.attend(a.blocks.part(block), packs)
				}
			}
		}
	})}
}

// headOf returns one head of a tensor, which may have no elements.
func headOf(s lower.Stack, t *tensor.Tensor, batch, head int) isa.Matrix {
	return from(isa.Matrix{Data: floats(t), Stride: s.Strides[rowAxis]}, 0, batch*s.Strides[batchAxis]+head*s.Strides[headAxis])
}

// from returns the part of a matrix that starts at a row and a column.
func from(m isa.Matrix, row, col int) isa.Matrix {
	if m.Repeated {
		col = 0
	}
	m.Data = m.Data[min(len(m.Data), row*m.Stride+col):]
	return m
}

// head is the operands of one head of queries.
type head struct {
	*attention
	q, k, v, y, mask isa.Matrix
	causal           bool
	offset           int64
	memory           []byte
}

func (h *head) seen(query int) interval {
	if !h.causal {
		return interval{0, h.keys}
	}
	first, end := h.Keys(query, h.offset, h.keys)
	return interval{first, end}
}

// attend computes some queries. Together they know nothing of rows that are all masked, and give
// unseen values a weight of 0, which is not enough for a NaN. So a row that is not finite is redone.
func (h *head) attend(queries interval, together bool) {
	keys := interval{h.seen(queries.first).first &^ (isa.TileCols - 1), h.seen(queries.end - 1).end}
	if !together || keys.size() <= 0 {
		for query := queries.first; query < queries.end; query++ {
			h.attendOne(query)
		}
		return
	}
	if h.attendBlock(queries, keys); !h.causal && !h.ZeroNaN {
		return
	}
	zeros, results := h.zeros.in(h.memory), h.rowResults.in(h.memory)[:queries.size()]
	clear(zeros)
	h.set.DotRows(results, zeros, from(h.y, queries.first, 0))
	for i, result := range results {
		if result != 0 {
			h.attendOne(queries.first + i)
		}
	}
}

func (h *head) attendBlock(queries, keys interval) {
	scores, keyStep := isa.Matrix{Data: h.scores.in(h.memory), Stride: h.pitch}, h.packedKeys.panelSize()
	h.set.Multiply(isa.Product{
		Rows: queries.size(), Cols: keys.size(), Left: isa.Dense(from(h.q, queries.first, 0), h.depth),
		Right: isa.Panels{Data: h.keyPanels.in(h.memory)[keys.first/isa.TileCols*keyStep:], Step: keyStep},
		Scale: h.factors[0], Clamp: isa.Unbounded, Out: scores,
	})
	h.weigh(scores, queries, keys)
	h.set.Multiply(isa.Product{
		Rows: queries.size(), Cols: h.width, Left: isa.Dense(scores, keys.size()),
		Right: isa.Panels{Data: h.valuePanels.in(h.memory)[keys.first*isa.TileCols:], Step: h.packedValues.panelSize()},
		Scale: 1, Clamp: isa.Unbounded, Out: from(h.y, queries.first, 0),
	})
}

func (h *head) attendOne(query int) {
	keys, y := h.seen(query), from(h.y, query, 0).Data[:h.width]
	if keys.size() <= 0 {
		clear(y)
		return
	}
	scores := isa.Matrix{Data: h.scores.in(h.memory)[:keys.size()]}
	if clear(scores.Data); h.depth > 0 {
		h.set.DotRows(scores.Data, from(h.q, query, 0).Data[:h.depth], from(h.k, keys.first, 0))
	}
	h.set.Combine(isa.Mul, scores, scores, isa.Matrix{Data: h.factors, Repeated: true}, 1, keys.size())
	if h.weigh(scores, interval{query, query + 1}, keys); h.ZeroNaN && math.IsNaN(float64(scores.Data[0])) {
		clear(scores.Data)
	}
	h.set.WeighRows(y, scores.Data, from(h.v, keys.first, 0))
}

// weigh turns scaled products into weights.
func (h *head) weigh(scores isa.Matrix, queries, keys interval) {
	rows, cols := queries.size(), keys.size()
	if h.Softcap > 0 {
		h.set.Map(isa.Function{Kind: isa.Tanh}, scores, scores, rows, cols)
		h.set.Combine(isa.Mul, scores, scores, isa.Matrix{Data: h.factors[1:], Repeated: true}, rows, cols)
	}
	if h.mask.Data != nil {
		h.set.Mask(scores, from(h.mask, queries.first, keys.first), rows, cols, h.Floor)
	}
	for row := 0; h.causal && row < rows; row++ {
		seen, line := h.seen(queries.first+row), from(scores, row, 0).Data[:cols]
		for _, unseen := range [...][]float32{line[:min(cols, seen.first-keys.first)], line[max(0, seen.end-keys.first):]} {
			for i := range unseen {
				unseen[i] = isa.Unbounded.Min
			}
		}
	}
	h.set.Softmax(scores, scores, rows, cols)
}
