//go:build cgo

package main

import (
	"cmp"
	"slices"
)

// span is the memory of a run's input, or of an output that the caller gives.
type span struct {
	start, end uintptr
	index      int
	output     bool
}

// checkOverlaps fails if a given output shares memory with any other value. Inputs may share theirs.
func (r *run) checkOverlaps() error {
	spans := appendSpans(make([]span, 0, 16), r.given, true)
	if len(spans) == 0 {
		return nil
	}
	spans = appendSpans(spans, r.inputs, false)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.start, b.start) })
	var input, output span // that reach furthest so far
	for _, s := range spans {
		switch {
		case s.start < output.end && s.output:
			return r.shares(max(s.index, output.index), r.outputLabel(min(s.index, output.index)))
		case s.start < output.end:
			return r.shares(output.index, r.inputLabel(s.index))
		case s.start < input.end && s.output:
			return r.shares(s.index, r.inputLabel(input.index))
		case s.output:
			output = s
		case s.end > input.end:
			input = s
		}
	}
	return nil
}

func (r *run) shares(output int, other string) error {
	return invalid("%s: the value shares memory with %s", r.outputLabel(output), other)
}

func appendSpans(spans []span, values []*value, output bool) []span {
	for i, v := range values {
		if v != nil && len(v.Data) > 0 {
			start := uintptr(v.address())
			spans = append(spans, span{start, start + uintptr(len(v.Data)), i, output})
		}
	}
	return spans
}
