package tflite

import (
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// settings is the options of a custom operator that has them as a FlexBuffer. Like LiteRT, it takes
// a number of either kind for the other.
type settings struct {
	node  *node
	attrs graph.Attrs
}

func (n *node) settings() settings {
	attrs, isMap := readFlexMap(&n.Budget, n.customOptions)
	if !isMap {
		n.failf("its options are not a FlexBuffers map")
	}
	return settings{n, attrs}
}

func (s settings) number(name string) float64 {
	switch number := s.attrs[name].(type) {
	case int64:
		return float64(number)
	case float32:
		return float64(number)
	}
	s.node.failf("it has no number for its option %q", name)
	return 0
}

func (s settings) float(name string) float32 { return float32(s.number(name)) }

func (s settings) integer(name string) int { return int(int32(s.number(name))) }

func (s settings) integerOr(name string, fallback int) int {
	if s.attrs[name] == nil {
		return fallback
	}
	return s.integer(name)
}

// words returns the first int32 values of options that are the bytes of a C struct.
func (n *node) words(count int) []int {
	words := tensor.As[int32](n.customOptions)
	if len(words) < count {
		n.failf("its options have %d bytes, expected at least %d", len(n.customOptions), count*tensor.Int32.Size())
		return make([]int, count)
	}
	return widen(words[:count])
}
