package main

import (
	"regexp"
	"slices"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
)

// role is what an input seems to be for. Their shapes are settled in this order.
type role int

const (
	cache role = iota
	tokens
	image
	other
	state
	positions
	segments
	lengths
	sampleRate
	mask
)

// roleNames is how exporters name inputs. The first that matches counts.
var roleNames = []struct {
	role    role
	integer bool // only
	name    *regexp.Regexp
}{
	{mask, false, regexp.MustCompile(`(?i)mask`)},
	{positions, true, regexp.MustCompile(`(?i)position`)},
	{segments, true, regexp.MustCompile(`(?i)type|segment`)},
	{lengths, true, regexp.MustCompile(`(?i)len(gth)?s?($|_)`)},
	{tokens, true, regexp.MustCompile(`(?i)ids|tokens`)},
	{sampleRate, false, regexp.MustCompile(`(?i)^sr$|sampl(e|ing)_?rate`)},
	{cache, false, regexp.MustCompile(`(?i)past|cache`)},
	{state, false, regexp.MustCompile(`(?i)(^|_)state($|_)|^[hc]0?$`)},
}

// rolesOf goes by names and, where those say nothing, by shapes and by the order that models of text have.
func rolesOf(inputs []graph.Port) (roles []role) {
	for _, port := range inputs {
		guess, rank := roleByName(port), len(port.Axes)
		switch {
		case guess != other:
		case ops.Indices.Has(port.Type) && (rank > 1 || rank == 1 && port.Axes[0].Size == graph.Free):
			usual := slices.DeleteFunc([]role{tokens, mask}, func(r role) bool { return slices.Contains(roles, r) })
			guess = append(usual, segments)[0]
		case rank == 4 && slices.Contains(roles, tokens) && port.Axes[2].Size == graph.Free && port.Axes[3].Size > 4:
			guess = cache
		case rank == 4:
			guess = image
		}
		roles = append(roles, guess)
	}
	return roles
}

func roleByName(port graph.Port) role {
	for _, r := range roleNames {
		if r.name.MatchString(port.Name) && (ops.Indices.Has(port.Type) || !r.integer) && (r.role != cache || len(port.Axes) > 2) {
			return r.role
		}
	}
	return other
}
