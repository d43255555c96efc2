package optimize

import (
	"math"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

const (
	// maxScoreSteps bounds the search from a Softmax back to the product of Q and K.
	maxScoreSteps = 10
	// maxFactor bounds the constant factors that move, so that nothing overflows in another place.
	maxFactor = 1 << 20
	// swallowing is so low that adding any score to it leaves it as it is.
	swallowing = -1e30
)

// scoreStep is a node that the scores of attention pass through.
type scoreStep struct {
	*graph.Node
	through int // the input that has the scores
}

// operand returns the other input of an Add, a Mul or a Div.
func (s scoreStep) operand() *graph.Value { return s.Inputs[1-s.through] }

// scales reports whether the step multiplies or divides by a single number.
func (s scoreStep) scales() bool {
	if s.Op != "Mul" && (s.Op != "Div" || s.through != 0) {
		return false
	}
	factor, scaled := s.operand(), s.Inputs[s.through]
	if value, known := factor.Scalar(); known && !(math.Abs(math.Log(math.Abs(value))) <= math.Log(maxFactor)) {
		return false
	}
	return factor.Ranked && factor.Shape.Count().Is(1) && len(factor.Shape) <= len(scaled.Shape)
}

// scoreInputs has the inputs by which scores may enter each operator.
var scoreInputs = map[graph.Op][]int{"Mul": {0, 1}, "Div": {0}, "Tanh": {0}, "Add": {0, 1}, "Where": {1, 2}, "Reshape": {0}}

// traceScores returns a MatMul and the steps that lead from it to v, by values that all pass a test.
func traceScores(v *graph.Value, most int, passes func(v *graph.Value) bool) []scoreStep {
	n := v.Producer
	if n == nil || most == 0 || !v.Ranked || !passes(v) {
		return nil
	}
	if n.Op == "MatMul" {
		return []scoreStep{{Node: n}}
	}
	for _, i := range scoreInputs[n.Op] {
		if steps := traceScores(n.Inputs[i], most-1, passes); steps != nil {
			return append(steps, scoreStep{n, i})
		}
	}
	return nil
}

// scoring gathers what is done to the scores into one scale, one cap and one mask.
//
// A Where that puts a negative number in the place of scores becomes a mask with a floor, which is
// exact. It joins other masks only if its number swallows what is added to it. Then an addend as low
// as that number hides a score that is NaN, as the Where does.
type scoring struct {
	*graph.Patch
	scale, softcap float64
	factors        []scoreStep // that only a run tells
	mask           *graph.Value
	masks          int
	floor          float64     // the highest number of a Where; NaN without one
	masked         graph.Shape // of the scores where the masks apply
	reshaped       bool
	reshapedSince  bool // the last mask
	rank           int  // of the product
}

func newScoring(p *graph.Patch, product *graph.Node) *scoring {
	return &scoring{Patch: p, scale: 1, floor: math.NaN(), rank: len(product.Outputs[0].Shape)}
}

// follow takes in the steps after the product, and reports whether the operator can do the same.
func (s *scoring) follow(steps []scoreStep) bool {
	for i := 0; i < len(steps); i++ {
		step, ok := steps[i], false
		switch unmasked := s.mask == nil && s.softcap == 0; {
		case step.Op == "Reshape":
			ok, s.reshaped, s.reshapedSince = keepsMatrices(step.Node), true, true
		case step.Op == "Add" || step.Op == "Where":
			ok = s.takeMask(step)
		case step.scales() && unmasked:
			ok = true
			s.takeFactor(step)
		case step.Op == "Tanh" && unmasked && i+1 < len(steps) && steps[i+1].Op == "Mul" && steps[i+1].scales():
			i++
			s.softcap, _ = steps[i].operand().Scalar()
			ok = s.softcap > 0
		}
		if !ok {
			return false
		}
	}
	return s.masks < 2 || !(s.floor > swallowing)
}

func (s *scoring) takeFactor(step scoreStep) {
	switch value, known := step.operand().Scalar(); {
	case !known:
		s.factors = append(s.factors, step)
	case step.Op == "Div":
		s.scale /= value
	default:
		s.scale *= value
	}
}

// unscaled takes in the factors of Q or of K, and returns it without them.
func (s *scoring) unscaled(v *graph.Value) *graph.Value {
	for n := v.From("Mul", "Div"); n != nil; n = v.From("Mul", "Div") {
		step := scoreStep{n, 0}
		if !step.scales() {
			step.through = 1
		}
		if !step.scales() {
			break
		}
		s.takeFactor(step)
		v = n.Inputs[step.through]
	}
	return v
}

func (s *scoring) takeMask(step scoreStep) bool {
	scores, result := step.Inputs[step.through].Shape, step.Outputs[0].Shape
	if len(result) != len(scores) || len(scores) != s.rank && len(scores) != 4 ||
		s.reshaped && !result.Equal(scores) || s.mask != nil && s.reshapedSince {
		return false
	}
	s.masked, s.reshapedSince = scores, false
	s.masks++
	if step.Op == "Add" {
		if addend := unexpanded(step.operand(), scores); s.mask == nil {
			s.mask = addend
		} else {
			s.mask = s.Add("Add", nil, s.mask, addend)
		}
		return true
	}
	inputs := []*graph.Value{unexpanded(step.Inputs[0], scores), step.Inputs[1], step.Inputs[2]}
	fill, known := inputs[3-step.through].Scalar()
	if !known || !(fill < 0) {
		return false
	}
	if inputs[step.through] = s.mask; s.mask == nil {
		inputs[step.through] = graph.Number(tensor.Float32, 0)
	}
	if s.mask = s.Add("Where", nil, inputs...); !(s.floor > fill) {
		s.floor = fill
	}
	return true
}

// unexpanded returns a mask as it was before an Expand that broadcasting does just as well.
func unexpanded(mask *graph.Value, scores graph.Shape) *graph.Value {
	if expand := mask.From("Expand"); expand != nil && mask.Shape.Within(scores) {
		return expand.Inputs[0]
	}
	return mask
}

// attrs returns the attributes that score alike.
func (s *scoring) attrs() graph.Attrs {
	attrs := graph.Attrs{"scale": float32(s.scale)}
	if s.softcap > 0 {
		attrs["scale"], attrs["softcap"] = float32(s.scale*s.softcap), float32(s.softcap)
	}
	if !math.IsNaN(s.floor) {
		attrs["floor"] = float32(s.floor)
	}
	return attrs
}
