package plan

import (
	"errors"
	"fmt"
	"slices"
)

// Verify checks a function, and a layout of it unless that is nil: no cycle, no read before its
// value is there, no unordered overlap, no missing wait or release.
//
// It shares nothing with the passes that it checks. It works out what is ordered from the steps
// alone, as the executor will meet them.
func Verify(f *Function, l *Layout) error {
	v := &verifier{
		Function: f,
		arrived:  make([]knowledge, len(f.Segments)), triggered: make([]int, len(f.Segments)),
		steps: make([]int, len(f.Lanes)), queued: make([]progress, len(f.Lanes)), lastWork: make([]int, len(f.Lanes)),
		events: make([]*record, len(f.Events)), runs: make([]*record, len(f.Nodes)), prepared: make([]bool, len(f.Nodes)),
		releases: map[int][]*record{}, uses: map[int][]*Node{},
	}
	for index := range f.Segments {
		if err := v.segment(index); err != nil {
			return fmt.Errorf("segment %d: %w", index, err)
		}
	}
	if err := v.checkEnd(); err != nil || l == nil {
		return err
	}
	return v.checkOverlaps(l)
}

// progress counts, for each lane, the steps that are past.
type progress []int

func (p progress) has(lane, step int) bool { return lane < len(p) && p[lane] >= step }

func (p progress) with(lane, step int) progress {
	changed := append(slices.Clone(p), make(progress, max(0, lane+1-len(p)))...)
	changed[lane] = max(changed[lane], step)
	return changed
}

func (p progress) and(other progress) progress {
	for lane, step := range other {
		if !p.has(lane, step) {
			p = p.with(lane, step)
		}
	}
	return p
}

// knowledge is what the host knows at some step.
type knowledge struct{ submitted, done progress }

// record is a step, and what is done before it takes effect.
type record struct {
	lane, step int
	after      progress
}

func (r *record) in(p progress) bool { return r != nil && p.has(r.lane, r.step) }

// follows reports whether the step takes effect only after another is done.
func (r *record) follows(other *record) bool {
	return other.in(r.after) || other != nil && other.lane == r.lane && other.step < r.step
}

type verifier struct {
	*Function
	arrived   []knowledge // by segment, from those that trigger it
	triggered []int
	steps     []int      // by lane, so far
	lastWork  []int      // by lane
	queued    []progress // by lane: what its stream has been made to wait for
	atEnd     progress

	events   []*record
	runs     []*record // by node
	prepared []bool
	releases map[int][]*record
	uses     map[int][]*Node // by buffer, with the writer first
}

func (v *verifier) segment(index int) error {
	segment, known := &v.Segments[index], v.arrived[index]
	if v.triggered[index] != segment.Waits {
		return fmt.Errorf("it waits for %d segments, but %d trigger it", segment.Waits, v.triggered[index])
	}
	lanes := []int{segment.Lane}
	if segment.Region != nil {
		lanes = segment.Region.Lanes
	}
	for _, lane := range lanes {
		if v.steps[lane] > 0 && !known.submitted.has(lane, v.steps[lane]) {
			return fmt.Errorf("nothing orders it after the segment before it on lane %d", lane)
		}
	}
	for _, step := range segment.Steps {
		if !slices.Contains(lanes, step.Lane) {
			return fmt.Errorf("it has a step on lane %d, which is not one of its own", step.Lane)
		}
		v.steps[step.Lane]++
		if err := v.step(step, step.Lane, &known); err != nil {
			return err
		}
	}
	for _, lane := range lanes {
		if known.submitted = known.submitted.with(lane, v.steps[lane]); v.Lanes[lane] == Host {
			known.done = known.done.with(lane, v.steps[lane])
		}
	}
	v.atEnd = v.atEnd.and(known.done)
	for _, next := range segment.Triggers {
		if next <= index {
			return fmt.Errorf("it triggers segment %d, which is not a later one and may close a cycle", next)
		}
		v.arrived[next] = knowledge{v.arrived[next].submitted.and(known.submitted), v.arrived[next].done.and(known.done)}
		v.triggered[next]++
	}
	return nil
}

func (v *verifier) step(step Step, lane int, known *knowledge) error {
	v.queued[lane] = v.queued[lane].and(known.done)
	here := &record{lane, v.steps[lane], v.queued[lane]}
	switch step.Action {
	case Record:
		v.events[step.Event], known.submitted = here, known.submitted.with(lane, here.step)
	case Wait, Await:
		event := v.events[step.Event]
		if !event.in(known.submitted) {
			return fmt.Errorf("it waits for event %d, which may not have been recorded", step.Event)
		}
		if step.Action == Wait && v.Lanes[event.lane] != v.Lanes[lane] {
			return fmt.Errorf("its stream waits for event %d, which is of another device", step.Event)
		}
		if step.Action == Await {
			known.done = known.done.and(event.after).with(event.lane, event.step)
		} else {
			v.queued[lane] = v.queued[lane].and(event.after).with(event.lane, event.step)
		}
	case Prepare:
		v.prepared[step.Node.Index] = true
	case Release:
		v.releases[step.Slot] = append(v.releases[step.Slot], here)
	default:
		if err := v.run(step.Node, here, known); err != nil {
			return step.Node.Origin.Blame(err)
		}
	}
	return nil
}

func (v *verifier) run(n *Node, here *record, known *knowledge) error {
	switch {
	case v.runs[n.Index] != nil:
		return errors.New("it runs twice")
	case v.Lanes[here.lane] != n.Place:
		return fmt.Errorf("it runs on lane %d, which is at another place", here.lane)
	case n.Timing == Late && n.Control == nil && !v.prepared[n.Index]:
		return errors.New("it is not prepared")
	}
	v.runs[n.Index], v.lastWork[here.lane] = here, here.step
	for _, slot := range n.Outputs {
		v.uses[v.Slots[slot].Buffer] = append(v.uses[v.Slots[slot].Buffer], n)
	}
	for i, slot := range n.Inputs {
		if slot == Absent {
			continue
		}
		if err := v.checkInput(n, i, here, known); err != nil {
			return fmt.Errorf("input %d %w", i, err)
		}
	}
	return nil
}

func (v *verifier) checkInput(n *Node, i int, here *record, known *knowledge) error {
	slot, unread, onHost := &v.Slots[n.Inputs[i]], slices.Contains(n.Unread, i), slices.Contains(n.ShapeInputs, i)
	if !unread {
		v.uses[slot.Buffer] = append(v.uses[slot.Buffer], n)
		if onHost && slot.Place != Host || !onHost && n.Action != Copy && slot.Place != n.Place {
			return errors.New("lies at another place")
		}
	}
	if slot.Producer == nil || slot.Producer.Timing == Early {
		return nil
	}
	source := v.runs[slot.Producer.Index]
	sameLane := source != nil && source.lane == here.lane
	switch {
	case unread && slot.Producer.Timing == Late && !sameLane && !source.in(known.submitted):
		return errors.New("may not have its shape yet")
	case !unread && !here.follows(source):
		return errors.New("may not have been computed yet")
	case !unread && slot.Place == Host && !source.in(known.done) && (!sameLane || n.Place != Host):
		return errors.New("may not have reached the host yet")
	}
	return nil
}

func (v *verifier) checkEnd() error {
	for lane, step := range v.lastWork {
		if step > 0 && !v.atEnd.has(lane, step) {
			return fmt.Errorf("nothing waits for the end of lane %d", lane)
		}
	}
	for _, n := range v.Nodes {
		if n.Timing != Early && v.runs[n.Index] == nil {
			return n.Origin.Blame(errors.New("it never runs"))
		}
	}
	for buffer, slot := range v.Slots {
		if slot.Home != InPool || slot.Buffer != buffer {
			continue
		}
		if releases := len(v.releases[buffer]); releases == 0 || releases != len(slot.LastUses) {
			return fmt.Errorf("slot %d is released %d times, and has %d last uses", buffer, releases, len(slot.LastUses))
		}
		for _, n := range v.uses[buffer] {
			if !slices.ContainsFunc(v.releases[buffer], func(r *record) bool { return r.follows(v.runs[n.Index]) }) {
				return n.Origin.Blame(fmt.Errorf("slot %d may be released while it uses it", buffer))
			}
		}
	}
	return nil
}
