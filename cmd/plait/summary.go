package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// shownElements is how many of an output's first elements a summary lists.
const shownElements = 10

// summarize returns a few lines on each output.
func summarize(names []string, outputs []tensor.Tensor) string {
	var text strings.Builder
	for i, name := range names {
		writeValue(&text, display(name), &outputs[i])
	}
	return text.String()
}

func writeValue(text *strings.Builder, name string, t *tensor.Tensor) {
	if t.Type.IsContainer() {
		writeItems(text, name, t)
		return
	}
	fmt.Fprintf(text, "%s  %v %v\n", name, t.Type, t.Shape)
	switch {
	case len(t.Data) == 0:
	case t.Type == tensor.String:
		writeFirst(text, t, func(i int) string { return fmt.Sprintf("%.40q", tensor.Text(t, i)) })
	case ops.AllFloats.Has(t.Type):
		writeElements[float64](text, t)
	case t.Type == tensor.Uint64:
		writeElements[uint64](text, t)
	default:
		writeElements[int64](text, t)
	}
}

// writeItems writes the first items of a container, or the keys and the values of a map.
func writeItems(text *strings.Builder, name string, t *tensor.Tensor) {
	if t.Type.IsMap() {
		writeValue(text, name+".keys", tensor.Item(t, 0))
		writeValue(text, name+".values", tensor.Item(t, 1))
		return
	}
	fmt.Fprintf(text, "%s  %v of %d\n", name, t.Type, tensor.ItemCount(t))
	for i := range min(tensor.ItemCount(t), shownElements) {
		writeValue(text, fmt.Sprintf("%s[%d]", name, i), tensor.Item(t, i))
	}
}

func writeFirst(text *strings.Builder, t *tensor.Tensor, element func(i int) string) {
	text.WriteString(" ")
	for i := range min(t.Shape.Count(), shownElements) {
		text.WriteString(" " + element(i))
	}
	if t.Shape.Count() > shownElements {
		text.WriteString(" ...")
	}
	text.WriteString("\n")
}

// writeElements writes the first elements of t, and its range, where W holds every element exactly.
func writeElements[W tensor.Wide](text *strings.Builder, t *tensor.Tensor) {
	count := t.Shape.Count()
	first := make([]W, min(count, shownElements))
	tensor.Load(first, t, 0, 1)
	writeFirst(text, t, func(i int) string { return formatElement(t.Type, first[i]) })
	if count == 1 {
		return
	}

	var parts []string
	s := statisticsOf[W](t)
	if s.numbers > 0 {
		parts = append(parts,
			fmt.Sprintf("min %s at %v", formatElement(t.Type, s.low), position(t.Shape, s.lowAt)),
			fmt.Sprintf("max %s at %v", formatElement(t.Type, s.high), position(t.Shape, s.highAt)),
			fmt.Sprintf("mean %.6g", s.sum/float64(s.numbers)))
	}
	if s.numbers < count {
		parts = append(parts, fmt.Sprintf("%d NaN", count-s.numbers))
	}
	fmt.Fprintf(text, "  %s\n", strings.Join(parts, ", "))
}

// statistics describes the elements that are not NaN.
type statistics[W tensor.Wide] struct {
	numbers       int
	sum           float64
	low, high     W
	lowAt, highAt int
}

func statisticsOf[W tensor.Wide](t *tensor.Tensor) (s statistics[W]) {
	var element [1]W
	for i := range t.Shape.Count() {
		tensor.Load(element[:], t, i, 1)
		w := element[0]
		if math.IsNaN(float64(w)) {
			continue
		}
		if s.numbers == 0 || w < s.low {
			s.low, s.lowAt = w, i
		}
		if s.numbers == 0 || w > s.high {
			s.high, s.highAt = w, i
		}
		s.numbers++
		s.sum += float64(w)
	}
	return s
}

func formatElement[W tensor.Wide](t tensor.Type, w W) string {
	switch {
	case t == tensor.Bool:
		return fmt.Sprint(w != 0)
	case ops.AllFloats.Has(t):
		return fmt.Sprintf("%.6g", float64(w))
	default:
		return fmt.Sprint(w)
	}
}

// position returns the index along each axis of the element at a row-major offset.
func position(shape tensor.Shape, offset int) string {
	index := make([]int, len(shape))
	for axis, size := range slices.Backward(shape) {
		index[axis], offset = offset%size, offset/size
	}
	return tensor.List(index)
}
