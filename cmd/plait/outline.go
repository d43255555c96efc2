package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// outline is a plan in words, for a table or a drawing. Its names are safe for a terminal.
type outline struct {
	inputs    []string // a row of each
	functions []functionOutline
	peaks     []string // a row for each place
	unplanned bool     // whether runs take memory beyond the peaks
}

type functionOutline struct {
	title    string
	lanes    []string
	early    int // nodes that no segment has
	segments []segmentOutline
}

type segmentOutline struct {
	lane            int
	rank            time.Duration
	waits, triggers []int
	steps           []stepOutline
}

type stepOutline struct {
	action, subject     string // such as "launch" and an operator, or "wait" and an event
	node, class, kernel string
	shapes              string
	bodies              []int
}

// newOutline describes a plan, whose main function has the given layout and inputs.
func newOutline(inputs []graph.Port, p *plan.Plan, layout *plan.Layout) outline {
	var o outline
	main := layout.Function
	for i, input := range inputs {
		o.inputs = append(o.inputs, fmt.Sprintf("%s\t%v\t%v", display(input.Name), input.Type, layout.Tensors[main.Inputs[i]].Shape))
	}
	o.functions = append(o.functions, outliner{p, main, layout}.function())
	for _, body := range p.Functions[1:] {
		o.functions = append(o.functions, outliner{p, body, nil}.function())
	}
	for place, size := range layout.Arenas {
		o.peaks = append(o.peaks, fmt.Sprintf("%s\t%d bytes", display(device.Name(p.Devices[place])), size))
	}
	o.unplanned = slices.ContainsFunc(main.Nodes, func(n *plan.Node) bool { return n.Timing == plan.Late })
	return o
}

// outliner describes one function.
type outliner struct {
	plan *plan.Plan
	*plan.Function
	layout *plan.Layout // nil for a body, which only a run lays out
}

func (o outliner) function() functionOutline {
	f := functionOutline{
		title:    fmt.Sprintf("Function %d: %s", o.Index, display(o.Name)),
		segments: make([]segmentOutline, len(o.Segments)),
	}
	for lane, place := range o.Lanes {
		where := "on the host"
		if place != plan.Host {
			where = "a stream of " + display(o.plan.Devices[place].Name())
		}
		f.lanes = append(f.lanes, fmt.Sprintf("Lane %d: %s", lane, where))
	}
	for _, n := range o.Nodes {
		if n.Timing == plan.Early {
			f.early++
		}
	}
	for index, segment := range o.Segments {
		s := &f.segments[index]
		s.lane, s.rank, s.triggers = segment.Lane, segment.Rank, segment.Triggers
		for _, next := range segment.Triggers {
			f.segments[next].waits = append(f.segments[next].waits, index)
		}
		for _, step := range segment.Steps {
			s.steps = append(s.steps, o.step(step))
		}
	}
	return f
}

func (o outliner) step(step plan.Step) stepOutline {
	s, n := stepOutline{action: step.Action.String()}, step.Node
	switch step.Action {
	case plan.Record, plan.Wait, plan.Await:
		s.subject = fmt.Sprintf("event %d of lane %d", step.Event, o.Events[step.Event])
	case plan.Release:
		s.subject, s.node = describeNode(o.Slots[step.Slot].Producer)
	case plan.Prepare:
		s.subject, s.node = describeNode(n)
	default:
		s.subject, s.node = describeNode(n)
		s.class, s.kernel = n.Class.String(), n.Name
		s.shapes = o.shapes(n.Inputs) + " -> " + o.shapes(n.Outputs)
		for _, body := range n.Bodies {
			s.bodies = append(s.bodies, body.Index)
		}
	}
	return s
}

// describeNode returns a node's operator, and its name in the model or else its first output's.
func describeNode(n *plan.Node) (op, name string) {
	if def := n.Origin.NodeDef; def != nil {
		if name = def.Name; name == "" && len(def.Outputs) > 0 {
			name = def.Outputs[0]
		}
	}
	return display(cmp.Or(string(n.Op), "-")), display(cmp.Or(name, "-"))
}

func (o outliner) shapes(slots []int) string {
	var texts []string
	for _, slot := range slots {
		switch {
		case slot == plan.Absent:
		case o.Slots[slot].Fixed:
			texts = append(texts, o.Slots[slot].Shape.String())
		case o.layout != nil && o.Timing(slot) != plan.Late:
			texts = append(texts, o.layout.Tensors[slot].Shape.String())
		default:
			texts = append(texts, "?")
		}
	}
	return strings.Join(texts, " ")
}

func (s segmentOutline) title(index int) string {
	return fmt.Sprintf("Segment %d: lane %d, rank %v", index, s.lane, rounded(s.rank))
}

// String returns the outline with tabs between its columns.
func (o outline) String() string {
	var text strings.Builder
	text.WriteString("Inputs\n")
	for _, row := range o.inputs {
		fmt.Fprintf(&text, "  %s\n", row)
	}
	for _, f := range o.functions {
		fmt.Fprintf(&text, "\n%s\n", f.title)
		for _, lane := range f.lanes {
			fmt.Fprintf(&text, "  %s\n", lane)
		}
		if f.early > 0 {
			fmt.Fprintf(&text, "  Nodes of shape arithmetic, computed ahead of the run: %d\n", f.early)
		}
		for index, segment := range f.segments {
			segment.write(&text, index)
		}
	}
	text.WriteString("\nPeak memory\n")
	for _, row := range o.peaks {
		fmt.Fprintf(&text, "  %s\n", row)
	}
	if o.unplanned {
		text.WriteString("  Values whose shapes only a run can tell, and those of bodies, come on top.\n")
	}
	return text.String()
}

func (s segmentOutline) write(text *strings.Builder, index int) {
	fmt.Fprintf(text, "  %s", s.title(index))
	if len(s.waits) > 0 {
		fmt.Fprintf(text, ", waits for %s", tensor.List(s.waits))
	}
	if len(s.triggers) > 0 {
		fmt.Fprintf(text, ", triggers %s", tensor.List(s.triggers))
	}
	text.WriteString("\n")
	for _, step := range s.steps {
		fmt.Fprintf(text, "    %s\t%s\t%s\t%s\t%s\t%s", step.action, step.subject, step.node, step.class, step.kernel, step.shapes)
		if len(step.bodies) > 0 {
			fmt.Fprintf(text, ", by functions %s", tensor.List(step.bodies))
		}
		text.WriteString("\n")
	}
}
