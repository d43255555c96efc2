package optimize

import (
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// recognizeAttention puts one operator in the place of Softmax(Q·Kᵀ)·V. The conditions are:
//
//   - All is float32, and Q, K and V are all of rank 3 or all of rank 4.
//   - The Softmax is over the keys, and nothing else reads the scores at any stage.
//   - The scores are scaled, then capped, and then masked: see scoring.
//   - K and V have the heads of Q, or one.
//   - A Reshape on the way only parts or joins batch and heads, and then Q, K and V do not broadcast.
func recognizeAttention(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "MatMul" || n.Outputs[0].Type != tensor.Float32 || !n.Outputs[0].Ranked {
		return nil
	}
	softmax, guarded := softmaxBehind(n.Inputs[0])
	if softmax == nil {
		return nil
	}
	steps := traceScores(softmax.Inputs[0], maxScoreSteps, (*graph.Value).UsedOnce)
	if steps == nil {
		return nil
	}
	s := newScoring(p, steps[0].Node)
	if !s.follow(steps[1:]) {
		return nil
	}
	q, transposed, v := s.unscaled(steps[0].Inputs[0]), s.unscaled(steps[0].Inputs[1]), n.Inputs[1]
	rank := len(v.Shape)
	if rank != 3 && rank != 4 || len(q.Shape) != rank || len(transposed.Shape) != rank || len(n.Inputs[0].Shape) != rank {
		return nil
	}
	k := s.unscaled(swapLastAxes(p, transposed))
	reshaped := s.reshaped || n.Inputs[0].From("Reshape") != nil
	if reshaped && (rank != 3 || !q.Shape[0].Equal(k.Shape[0]) || !q.Shape[0].Equal(v.Shape[0])) {
		return nil
	}
	if rank == 3 {
		return s.attendFolded(q, k, v, guarded)
	}
	if !k.Shape[1].Equal(v.Shape[1]) || !k.Shape[1:2].Within(q.Shape[1:2]) {
		return nil
	}
	return only(s.attend(q, k, v, guarded))
}

// softmaxBehind returns the Softmax over the last axis that gives the weights, if nothing else reads
// it. PyTorch guards it with a Where that puts 0 in the place of NaN.
func softmaxBehind(weights *graph.Value) (softmax *graph.Node, guarded bool) {
	if reshape := weights.From("Reshape"); reshape != nil && weights.UsedOnce() && keepsMatrices(reshape) {
		weights = reshape.Inputs[0]
	}
	if !weights.UsedOnce() {
		return nil, false
	}
	if guard := weights.From("Where"); guard != nil {
		m := call("Where", call("IsNaN", x), number(0), x).match(guard)
		if m == nil || !keepsForm(guard, m[theInput]) || !guard.Inputs[0].UsedOnce() || !m[theInput].UsedTwice() {
			return nil, false
		}
		weights, guarded = m[theInput], true
	}
	if softmax = weights.From("Softmax"); softmax == nil || !weights.Ranked {
		return nil, false
	}
	twos := slices.Repeat(tensor.Shape{2}, len(weights.Shape))
	if _, along, inner := ops.ReadSoftmax(softmax.Attrs.Reader(), softmax.Version).Of(twos); along != 2 || inner != 1 {
		return nil, false
	}
	return softmax, guarded
}

// attend adds the operator, for operands of rank 4.
func (s *scoring) attend(q, k, v *graph.Value, guarded bool) *graph.Value {
	for _, factor := range s.factors {
		q = s.Add(factor.Op, nil, q, factor.operand())
	}
	k, v = withoutRepeats(s.Patch, k, v)
	// An Add stretches the scores to the mask, where the operator stretches only the mask.
	stretch := func(operand *graph.Value, axes graph.Attrs) *graph.Value {
		sizes := s.Add("Concat", graph.Attrs{"axis": int64(0)}, s.Add("Shape", axes, s.mask), graph.Ints(1))
		return s.Add("Expand", nil, operand, sizes)
	}
	if s.mask != nil {
		mask := widened(s.mask.Shape, 4)
		if !cannotStretch(mask[:3], q.Shape[:3]) {
			q = stretch(q, graph.Attrs{"end": int64(-1)})
		}
		if !cannotStretch(mask[3:], k.Shape[2:3]) && !k.Shape[2].Equal(v.Shape[2]) {
			k = stretch(k, graph.Attrs{"start": int64(-1)})
		}
	}
	attrs := s.attrs()
	if guarded {
		attrs["zero_nan"] = int64(1)
	}
	return s.Add(ops.OpAttention, attrs, q, k, v, s.mask)
}

// attendFolded is attend for operands of rank 3, whose heads are part of the batch. They get back
// the heads that the mask has.
func (s *scoring) attendFolded(q, k, v *graph.Value, guarded bool) []*graph.Value {
	if len(s.masked) != 4 {
		unfold := func(v *graph.Value) *graph.Value { return s.Add("Unsqueeze", nil, v, graph.Ints(1)) }
		if s.mask != nil && len(s.mask.Shape) == 3 {
			s.mask = unfold(s.mask)
		}
		return only(s.Add("Squeeze", nil, s.attend(unfold(q), unfold(k), unfold(v), guarded), graph.Ints(1)))
	}
	heads, fixed := s.masked[1].Value()
	if !fixed || heads == 0 {
		return nil
	}
	reshape := func(v *graph.Value, sizes ...*graph.Value) *graph.Value {
		sizes = append(sizes, s.Add("Shape", graph.Attrs{"start": int64(-2)}, v))
		return s.Add("Reshape", graph.Attrs{"allowzero": int64(1)}, v, s.Add("Concat", graph.Attrs{"axis": int64(0)}, sizes...))
	}
	folded := s.Add("Shape", graph.Attrs{"end": int64(1)}, q)
	batch := s.Add("Div", nil, folded, graph.Ints(heads))
	unfold := func(v *graph.Value) *graph.Value { return reshape(v, batch, graph.Ints(heads)) }
	return only(reshape(s.attend(unfold(q), unfold(k), unfold(v), guarded), folded))
}

// cannotStretch reports whether broadcasting with an operand leaves a shape of the same rank as it
// is, in every run that succeeds.
func cannotStretch(operand, shape graph.Shape) bool {
	return slices.EqualFunc(operand, shape, func(a, b graph.Dim) bool {
		both, _ := a.Broadcast(b)
		return both.Equal(b)
	})
}

// measureOperands takes the Shape of scores or of repeated heads from what they are made of, so that
// they need not be computed for its sake.
func measureOperands(p *graph.Patch, n *graph.Node) []*graph.Value {
	if n.Op != "Shape" || len(n.Outputs[0].Elems) == 0 {
		return nil
	}
	var operands []*graph.Value
	if once := unrepeated(n.Inputs[0]); once != nil {
		operands = only(once)
	} else if steps := traceScores(n.Inputs[0], maxScoreSteps, func(v *graph.Value) bool { return v.Ranked }); steps != nil {
		s := newScoring(p, steps[0].Node)
		k, perm := Transposed(s.unscaled(steps[0].Inputs[1]))
		if len(perm) < 3 || perm[len(perm)-2] != len(perm)-1 {
			return nil
		}
		operands = []*graph.Value{s.unscaled(steps[0].Inputs[0]), k}
	} else {
		return nil
	}
	var sizes []*graph.Value
	for _, dim := range n.Outputs[0].Elems {
		holder := slices.IndexFunc(operands, func(v *graph.Value) bool { return slices.ContainsFunc(v.Shape, dim.Equal) })
		if size, fixed := dim.Value(); fixed {
			sizes = append(sizes, graph.Ints(size))
		} else if holder < 0 {
			return nil
		} else {
			axis := int64(slices.IndexFunc(operands[holder].Shape, dim.Equal))
			sizes = append(sizes, p.Add("Shape", graph.Attrs{"start": axis, "end": axis + 1}, operands[holder]))
		}
	}
	return only(p.Add("Concat", graph.Attrs{"axis": int64(0)}, sizes...))
}
