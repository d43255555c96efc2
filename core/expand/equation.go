package expand

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// label names an axis of an Einsum: by a letter or, within an ellipsis, by its place from the end,
// which is negative.
type label int

func (l label) unnamed() bool { return l < 0 }

var subscripts = regexp.MustCompile(`^([A-Za-z]*)(\.\.\.)?([A-Za-z]*)$`)

// parseEquation returns the labels of each operand of an Einsum, and those of its output. Where a
// rank is unknown, an ellipsis counts as one axis.
func parseEquation(equation string, inputs []*graph.Value) (operands [][]label, output []label, err error) {
	left, right, explicit := strings.Cut(strings.ReplaceAll(equation, " ", ""), "->")
	terms := strings.Split(left, ",")
	if len(terms) != len(inputs) {
		return nil, nil, fmt.Errorf("equation %q has %d operands, and the node has %d", equation, len(terms), len(inputs))
	}
	uses, widest := map[label]int{}, 0
	for i, text := range terms {
		unnamed := 0
		if strings.Contains(text, "...") {
			if unnamed = 1; inputs[i].Ranked {
				unnamed = max(len(inputs[i].Shape)-len(text)+len("..."), 0)
			}
		}
		labels, ok := labelsOf(text, unnamed)
		if !ok || len(labels) > tensor.MaxRank || inputs[i].Ranked && len(labels) != len(inputs[i].Shape) {
			return nil, nil, fmt.Errorf("%q in equation %q does not fit input %d of shape %v", text, equation, i, inputs[i].Shape)
		}
		for _, l := range labels {
			uses[l]++
		}
		operands, widest = append(operands, labels), max(widest, unnamed)
	}
	if !explicit {
		return operands, slices.DeleteFunc(slices.Sorted(maps.Keys(uses)), func(l label) bool { return l > 0 && uses[l] > 1 }), nil
	}
	output, ok := labelsOf(right, widest)
	for _, l := range output {
		ok, uses[l] = ok && uses[l] > 0, 0
	}
	if !ok {
		return nil, nil, fmt.Errorf("the output of equation %q must have labels of its operands, each at most once", equation)
	}
	return operands, output, nil
}

// labelsOf reads the subscripts of one tensor, where an ellipsis stands for the given number of axes.
func labelsOf(text string, unnamed int) (labels []label, ok bool) {
	parts := subscripts.FindStringSubmatch(text)
	if parts == nil {
		return nil, false
	}
	for _, letter := range parts[1] {
		labels = append(labels, label(letter))
	}
	for place := -unnamed; place < 0 && parts[2] != ""; place++ {
		labels = append(labels, label(place))
	}
	for _, letter := range parts[3] {
		labels = append(labels, label(letter))
	}
	return labels, true
}
