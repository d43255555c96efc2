package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/tensor"
)

// searcher finds why outputs differ, by probes: optimized runs in which some values have taps.
//
// To watch a value is to undo every fusion across it. So a fault of a fusion is found by halving,
// between a probe that watches everything and agrees, and one that watches nothing and differs.
//
// Rounding also differs, and a node can make much of that, as at a tie. Such a node is right on the
// plain run's inputs, so these are held: its readers get the plain run's value in place of their own.
type searcher struct {
	*verifier
	held    map[*site]bool
	opaque  map[*site]bool // values that have a tap, which changes and notes nothing
	excused []*site        // the nodes that values are held for
}

// probe is how far each watched value was, at its worst, and the values that were too far, in order.
type probe struct {
	differences map[*site]Difference
	differing   []*site
}

func (p *probe) note(at *site, d Difference) {
	before, seen := p.differences[at]
	if d.Exceeds() && !before.Exceeds() {
		p.differing = append(p.differing, at)
	}
	if seen {
		d = worse(before, d)
	}
	p.differences[at] = d
}

// errMisshapen ends a probe, since the nodes that follow were planned for the value that it has.
var errMisshapen = errors.New("a value has another shape")

// search returns the fault of a node or, if there is none, the reason why outputs differ.
func (v *verifier) search(ctx context.Context) (fault error, excuse string, err error) {
	s := searcher{verifier: v, held: map[*site]bool{}}
	s.hold(v.sites...)
	alone, err := s.probe(ctx, 0)
	if err != nil {
		return nil, "", err
	}
	if len(alone.differing) > 0 {
		at := alone.differing[0]
		return fmt.Errorf("%v differs, on the plain run's inputs: %v", at, alone.differences[at]), "", nil
	}
	clear(s.held)
	for _, at := range v.sites {
		// Nearly every quantizer meets a tie, so it saves many probes to hold these from the start.
		switch {
		case quantizingItsInput.MatchString(string(at.node.Op)):
			s.excuse(at)
		case draws(at.node) || at.isCodes(at.records[0].form.Type):
			s.held[at], s.excused = true, append(s.excused, at)
		}
	}
	for settled := false; !settled && fault == nil && err == nil; {
		settled, fault, err = s.step(ctx)
	}
	for parity := 0; parity < 2 && fault == nil && err == nil; parity++ {
		fault, err = s.acrossCodes(ctx, parity)
	}
	if fault != nil || err != nil {
		return fault, "", err
	}
	if len(s.excused) == 0 {
		return errors.New("the optimized run differs, and the same plan made anew does not"), "", nil
	}
	return nil, s.explain(), nil
}

// step finds a fault, or holds more values, or finds that enough are held.
func (s *searcher) step(ctx context.Context) (settled bool, fault, err error) {
	fusedUpTo, brokenFrom := 0, len(s.sites)
	broken, err := s.probe(ctx, brokenFrom)
	if err != nil || len(broken.differing) == 0 {
		// A quantizer in which no code flipped explains nothing.
		if i := slices.IndexFunc(s.excused, func(at *site) bool { return broken.differences[at].Error > 0 }); i > 0 {
			s.excused[0], s.excused[i] = s.excused[i], s.excused[0]
		}
		return true, nil, err
	}
	sound, err := s.probe(ctx, fusedUpTo)
	if err != nil {
		return false, nil, err
	}
	if len(sound.differing) > 0 {
		return false, s.excuseAll(sound), nil
	}
	for brokenFrom-fusedUpTo > 1 {
		middle := (fusedUpTo + brokenFrom) / 2
		p, err := s.probe(ctx, middle)
		switch {
		case err != nil:
			return false, nil, err
		case len(p.differing) > 0:
			brokenFrom, broken = middle, p
		default:
			fusedUpTo, sound = middle, p
		}
	}
	// A fusion across that one value ends in one of its readers. Any other node has only met other rounding.
	across, at := s.sites[fusedUpTo], broken.differing[0]
	if d := broken.differences[at]; slices.Contains(at.sources, across) && d.Error > sound.differences[at].Error+d.Tolerance {
		return false, fmt.Errorf("%v differs, once it is optimized together with %v: %v", at, across, d), nil
	}
	broken.differing = broken.differing[:1]
	return false, s.excuseAll(broken), nil
}

// acrossCodes checks the fusions that holding codes undoes, for every other quantizer. Its flipped
// codes then reach the next one whether or not it is fused, so only what a fusion adds to that counts.
func (s *searcher) acrossCodes(ctx context.Context, parity int) (fault, err error) {
	var freed []*site
	s.opaque = map[*site]bool{}
	for i, at := range slices.DeleteFunc(slices.Clone(s.sites), func(at *site) bool { return !at.isCodes(at.records[0].form.Type) }) {
		if i%2 == parity {
			freed, s.opaque[at] = append(freed, at), true
			delete(s.held, at)
		}
	}
	if freed == nil {
		return nil, nil
	}
	defer s.hold(freed...)
	apart, err := s.probe(ctx, len(s.sites))
	if s.opaque = nil; err != nil {
		return nil, err
	}
	fused, err := s.probe(ctx, len(s.sites))
	for _, at := range fused.differing {
		d, margin := fused.differences[at], codeTolerance
		if d.Tolerance > 0 { // Integers that are more than a step off have none.
			margin = d.Tolerance
		}
		if d.Error > apart.differences[at].Error+margin {
			return fmt.Errorf("%v differs, once it is optimized together with the codes before it: %v", at, d), nil
		}
	}
	return nil, err
}

// excuseAll holds the inputs of the nodes that differ. It is a fault if they all are held already.
func (s *searcher) excuseAll(p probe) (fault error) {
	before := len(s.held)
	for _, at := range p.differing {
		s.excuse(at)
	}
	if at := p.differing[0]; len(s.held) == before {
		return fmt.Errorf("%v differs: %v", at, p.differences[at])
	}
	return nil
}

func (s *searcher) excuse(at *site) {
	s.hold(at.sources...)
	s.excused = append(s.excused, at)
}

func (s *searcher) hold(values ...*site) {
	for _, at := range values {
		s.held[at] = true
	}
}

func (s *searcher) explain() string {
	if i := slices.IndexFunc(s.excused, func(at *site) bool { return at.node != nil && draws(at.node) }); i >= 0 {
		return fmt.Sprintf("%v draws random numbers", s.excused[i])
	}
	excuse := fmt.Sprint("rounding grows or tips a tie, at ", s.excused[0])
	if slices.ContainsFunc(s.excused, func(at *site) bool { return at.node != s.excused[0].node }) {
		excuse += " or at others"
	}
	return excuse
}

// probe runs the optimized model with taps on the held values, and on all from the given one on.
// A value that differs is replaced like a held one, so that each that differs has a cause of its own.
func (s *searcher) probe(ctx context.Context, watchFrom int) (probe, error) {
	for i, at := range s.sites {
		at.setTapped(i >= watchFrom || s.held[at] || s.opaque[at])
	}
	p, visits := probe{differences: map[*site]Difference{}}, map[*site]int{}
	outputs, err := s.run(ctx, func(at *site, got *tensor.Tensor) (*tensor.Tensor, error) {
		if s.opaque[at] {
			return got, nil
		}
		if visits[at]++; visits[at] > len(at.records) {
			return got, nil // The run has taken another way, which an earlier or a later value shows.
		}
		want, err := s.read(at.records[visits[at]-1])
		if err != nil {
			return nil, err
		}
		d := at.compare(want, got, s.least)
		if draws(at.node) && !d.misshapen {
			return want, nil
		}
		switch p.note(at, d); {
		case d.misshapen:
			return nil, errMisshapen
		case d.Exceeds() || s.held[at]:
			return want, nil
		}
		return got, nil
	}, false)
	if errors.Is(err, errMisshapen) {
		return p, nil
	}
	if err != nil {
		return p, fmt.Errorf("outputs differ, and a run in search of the cause fails: %w", err)
	}
	for i, end := range s.ends {
		p.note(end, end.compare(&s.plain[i], &outputs[i], s.least))
	}
	return p, nil
}
