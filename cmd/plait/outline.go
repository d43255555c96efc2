package main

import (
	"cmp"
	"slices"
	"time"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/internal/engine"
)

// outline is a plan for a table, a drawing or JSON.
type outline struct {
	venue
	Inputs    []form            `json:"inputs"`
	Functions []functionOutline `json:"functions"`
	Peaks     []peak            `json:"peak_memory"`
	Unplanned bool              `json:"unplanned_memory"` // whether runs take some beyond the peaks
}

type peak struct {
	Device string `json:"device"`
	Bytes  int    `json:"bytes"`
}

type functionOutline struct {
	Name     name             `json:"name"`
	Lanes    []string         `json:"lanes"` // the device of each
	Segments []segmentOutline `json:"segments"`
	early    int              // nodes that no segment has
}

type segmentOutline struct {
	Lanes    []int         `json:"lanes"` // several only if some steps are replayed
	Rank     time.Duration `json:"rank_ns"`
	Waits    []int         `json:"waits_for"`
	Triggers []int         `json:"triggers"`
	Steps    []stepOutline `json:"steps"`
}

type stepOutline struct {
	Action   string `json:"action"`
	Lane     int    `json:"lane"`
	Replayed bool   `json:"replayed,omitempty"`

	Event     *int `json:"event,omitempty"`
	eventLane int

	Operator name    `json:"operator,omitempty"`
	Node     name    `json:"node,omitempty"`
	Class    string  `json:"class,omitempty"`
	Kernel   string  `json:"kernel,omitempty"`
	Inputs   [][]int `json:"inputs,omitzero"` // nil for a shape that only a run can tell
	Outputs  [][]int `json:"outputs,omitzero"`
	Bodies   []int   `json:"bodies,omitempty"`
}

// newOutline describes a session's plan, whose main function has the given layout.
func newOutline(session *engine.Session, p *plan.Plan, layout *plan.Layout) outline {
	o, main := outline{venue: venueOf(session), Inputs: []form{}}, layout.Function
	for i, input := range session.Inputs() {
		o.Inputs = append(o.Inputs, form{name(input.Name), input.Type.String(), listed(layout.Tensors[main.Inputs[i]].Shape)})
	}
	o.Functions = append(o.Functions, outliner{p, main, layout, o.Inputs}.function())
	for _, body := range p.Functions[1:] {
		o.Functions = append(o.Functions, outliner{p, body, nil, nil}.function())
	}
	for place, size := range layout.Arenas {
		o.Peaks = append(o.Peaks, peak{engine.NameOf(p.Devices[place]), size})
	}
	o.Unplanned = slices.ContainsFunc(main.Nodes, func(n *plan.Node) bool { return n.Timing == plan.Late })
	return o
}

// outliner describes one function.
type outliner struct {
	plan *plan.Plan
	*plan.Function
	layout *plan.Layout // nil for a body, which only a run lays out
	inputs []form       // likewise
}

func (o outliner) function() functionOutline {
	f := functionOutline{
		Name:     name(o.Name),
		Lanes:    each(o.Lanes, func(place int) string { return engine.NameOf(o.plan.Devices[place]) }),
		Segments: each(o.Segments, o.segment),
	}
	for _, n := range o.Nodes {
		if n.Timing == plan.Early {
			f.early++
		}
	}
	for index, segment := range o.Segments {
		for _, next := range segment.Triggers {
			f.Segments[next].Waits = append(f.Segments[next].Waits, index)
		}
	}
	return f
}

func (o outliner) segment(segment plan.Segment) segmentOutline {
	s := segmentOutline{[]int{segment.Lane}, segment.Rank, []int{}, listed(segment.Triggers), each(segment.Steps, o.step)}
	if region := segment.Region; region != nil {
		s.Lanes = slices.Sorted(slices.Values(region.Lanes))
		for i := region.First; i < region.End; i++ {
			s.Steps[i].Replayed = true
		}
	}
	return s
}

func (o outliner) step(step plan.Step) stepOutline {
	s, n := stepOutline{Action: step.Action.String(), Lane: step.Lane}, step.Node
	switch step.Action {
	case plan.Record, plan.Wait, plan.Await:
		s.Event, s.eventLane = &step.Event, o.Events[step.Event]
	case plan.Release:
		s.Operator, s.Node = describeNode(o.Slots[step.Slot].Producer)
	case plan.Prepare:
		s.Operator, s.Node = describeNode(n)
	default:
		if s.Operator, s.Node = describeNode(n); n.Action == plan.Copy {
			s.Node = o.source(n.Inputs[0])
		}
		s.Class, s.Kernel, s.Inputs, s.Outputs = n.Class.String(), n.Name, o.shapes(n.Inputs), o.shapes(n.Outputs)
		s.Bodies = each(n.Bodies, func(body *plan.Function) int { return body.Index })
	}
	return s
}

// source names the node or the input that a copy is of.
func (o outliner) source(slot int) name {
	switch producer, input := o.Slots[slot].Producer, slices.Index(o.Inputs, slot); {
	case producer != nil && producer.Action == plan.Copy:
		return o.source(producer.Inputs[0])
	case producer != nil:
		_, node := describeNode(producer)
		return node
	case input >= 0 && o.inputs != nil:
		return o.inputs[input].Name
	}
	return "-"
}

// describeNode returns a node's operator, and its name in the model or else its first output's.
func describeNode(n *plan.Node) (op, node name) {
	if def := n.Origin.NodeDef; def != nil {
		if node = name(def.Name); node == "" && len(def.Outputs) > 0 {
			node = name(def.Outputs[0])
		}
	}
	return cmp.Or(name(n.Op), "-"), cmp.Or(node, "-")
}

func (o outliner) shapes(slots []int) [][]int {
	shapes := [][]int{}
	for _, slot := range slots {
		switch {
		case slot == plan.Absent:
		case o.Slots[slot].Fixed:
			shapes = append(shapes, listed(o.Slots[slot].Shape))
		case o.layout != nil && o.Timing(slot) != plan.Late:
			shapes = append(shapes, listed(o.layout.Tensors[slot].Shape))
		default:
			shapes = append(shapes, nil)
		}
	}
	return shapes
}
