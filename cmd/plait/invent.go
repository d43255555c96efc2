package main

import (
	"cmp"
	"math/rand/v2"
	"regexp"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// The sizes that nothing gives, but for a batch, which is 1.
const (
	usualTokens   = 16
	usualSide     = 224
	usualChannels = 3
	usualSamples  = 512
	fewestIDs     = 32 // in a vocabulary
)

var batchName = regexp.MustCompile(`(?i)batch`)

// inventor makes up inputs that a model is likely to take.
type inventor struct {
	sizing
	roles        []role
	past, tokens int // the lengths of the first cache, and of the first token ids
}

// newInventor settles every shape. With a cache, they are those of one step of generating text.
func newInventor(s sizing) (*inventor, error) {
	v, order := &inventor{sizing: s, roles: rolesOf(s.inputs)}, tensor.FirstAxes(len(s.inputs))
	slices.SortStableFunc(order, func(a, b int) int { return int(v.roles[a] - v.roles[b]) })
	cached := false
	for _, i := range order {
		port, role := s.inputs[i], v.roles[i]
		if err := s.complete(i, func(axis int) int { return v.size(port, role, axis, cached) }); err != nil {
			return nil, err
		}
		switch shape := s.shapes[i]; {
		case role == cache && !cached && len(shape) > 2:
			v.past, cached = shape[len(shape)-2], true
		case role == tokens && v.tokens == 0 && len(shape) > 0:
			v.tokens = shape[len(shape)-1]
		}
	}
	return v, nil
}

func (v *inventor) size(port graph.Port, role role, axis int, cached bool) int {
	rank := len(port.Axes)
	switch last := axis == rank-1; {
	case batchName.MatchString(port.Axes[axis].Name), role == state, role == tokens && cached:
		return 1
	case role == mask && last && v.tokens > 0:
		return v.past + v.tokens
	case (role == positions || role == segments) && last && v.tokens > 0:
		return v.tokens
	case axis == 0 && (role != tokens || !last):
		return 1
	case role == image && axis == 1 && (port.Axes[3].Size == graph.Free || port.Axes[3].Size > 4):
		return usualChannels
	case role == image:
		return usualSide
	case role == other && rank == 2 && ops.AllFloats.Has(port.Type):
		return usualSamples
	}
	return usualTokens
}

// invent returns a value for an input, and what it is. Each input has random numbers of its own, so
// it stays the same when another is given.
func (v *inventor) invent(input int) (value *tensor.Tensor, what string, err error) {
	return v.value(v.inputs[input].Type, v.shapes[input], v.roles[input], rand.New(rand.NewPCG(uint64(input), 0)))
}

var words = []string{"the", "quick", "brown", "fox", "jumps", "over", "a", "lazy", "dog"}

func (v *inventor) value(t tensor.Type, shape tensor.Shape, role role, random *rand.Rand) (*tensor.Tensor, string, error) {
	switch {
	case t.IsOptional():
		return tensor.EncodeItems(t).Tensor(), "none", nil
	case t.IsSequence():
		item, what, err := v.value(t.Item(), shape, role, random)
		if err != nil {
			return nil, "", err
		}
		return tensor.EncodeItems(t, item).Tensor(), "one item of " + what, nil
	case t.IsMap():
		key, _, _ := v.value(t.Key(), tensor.Shape{1}, other, random) // One element always fits.
		item, _, _ := v.value(t.Item(), tensor.Shape{1}, other, random)
		return tensor.EncodeItems(t, key, item).Tensor(), "one entry", nil
	case t == tensor.String:
		picks, _, err := v.value(tensor.Int64, shape, tokens, random)
		if err != nil {
			return nil, "", err
		}
		word := func(i int) string { return words[int(tensor.Elements[int64](picks)[i])%len(words)] }
		return tensor.EncodeTexts(shape, tensor.Indexed(shape.Count(), word)).Tensor(), "words", nil
	}
	size, err := shape.Bytes(t)
	if err != nil {
		return nil, "", err
	}
	data, err := device.Make(size)
	if err != nil {
		return nil, "", err
	}
	value := &tensor.Tensor{Type: t, Shape: shape, Data: data}
	what, element := v.elements(t, shape, role, random)
	for i := range shape.Count() {
		tensor.Store(value, i, []float64{element(i)})
	}
	return value, what, nil
}

func (v *inventor) elements(t tensor.Type, shape tensor.Shape, role role, random *rand.Rand) (string, func(i int) float64) {
	all := func(n int) func(int) float64 { return func(int) float64 { return float64(n) } }
	switch isFloat := ops.AllFloats.Has(t); {
	case t == tensor.Bool:
		return "true", all(1)
	case role == mask:
		return "ones", all(1)
	case role == segments || role == state:
		return "zeros", all(0)
	case role == sampleRate:
		return "16000", all(16000)
	case role == lengths:
		return "lengths", all(cmp.Or(v.past+v.tokens, 1))
	case role == positions && len(shape) > 0:
		return "positions", func(i int) float64 { return float64(v.past + i%shape[len(shape)-1]) }
	case role == tokens:
		return "token ids", func(int) float64 { return float64(1 + random.IntN(fewestIDs-1)) }
	case role == image && isFloat:
		return "pixels from 0 to 1", func(int) float64 { return random.Float64() }
	case isFloat:
		return "normal numbers", func(int) float64 { return random.NormFloat64() }
	case t.Bits() <= 8:
		return "random codes", func(int) float64 { return float64(random.IntN(256)) }
	}
	return "ones", all(1)
}
