package main

import (
	"fmt"
	"strings"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func (o outline) String() string {
	var text strings.Builder
	text.WriteString("Inputs\n")
	for _, input := range o.Inputs {
		fmt.Fprintf(&text, "  %s\n", input.columns())
	}
	for number, f := range o.Functions {
		fmt.Fprintf(&text, "\n%s\n", strings.Join(f.heading(number), "\n  "))
		if f.early > 0 {
			fmt.Fprintf(&text, "  Nodes of shape arithmetic, computed ahead of the run: %d\n", f.early)
		}
		for index, segment := range f.Segments {
			segment.write(&text, index)
		}
	}
	fmt.Fprintf(&text, "\n%s\n", strings.Join(o.memory(), "\n  "))
	if o.Unplanned {
		text.WriteString("  Values whose shapes only a run can tell, and those of bodies, come on top.\n")
	}
	return text.String()
}

// memory returns a title, and a row for each device.
func (o outline) memory() []string {
	return append([]string{"Peak memory"}, each(o.Peaks, func(p peak) string {
		if p.Device == engine.CPU {
			p.Device = "the host"
		}
		return fmt.Sprintf("%s\t%d bytes", p.Device, p.Bytes)
	})...)
}

// heading returns a title, and a line for each lane.
func (f functionOutline) heading(number int) []string {
	lines := []string{fmt.Sprintf("Function %d: %s", number, f.Name)}
	for lane, device := range f.Lanes {
		where := "on the host"
		if device != engine.CPU {
			where = "a stream of " + device
		}
		lines = append(lines, fmt.Sprintf("Lane %d: %s", lane, where))
	}
	return lines
}

func (s segmentOutline) title(index int) string {
	lanes := fmt.Sprint("lane ", s.Lanes[0])
	if len(s.Lanes) > 1 {
		lanes = "lanes " + tensor.List(s.Lanes)
	}
	title := fmt.Sprintf("Segment %d: %s, rank %v", index, lanes, rounded(s.Rank))
	if n := s.replayed(); n > 0 {
		title += fmt.Sprintf(", replays %d steps (|) as one graph", n)
	}
	return title
}

func (s segmentOutline) replayed() (steps int) {
	for _, step := range s.Steps {
		if step.Replayed {
			steps++
		}
	}
	return steps
}

func (s segmentOutline) write(text *strings.Builder, index int) {
	fmt.Fprintf(text, "  %s", s.title(index))
	if len(s.Waits) > 0 {
		fmt.Fprintf(text, ", waits for %s", tensor.List(s.Waits))
	}
	if len(s.Triggers) > 0 {
		fmt.Fprintf(text, ", triggers %s", tensor.List(s.Triggers))
	}
	text.WriteString("\n")
	for _, step := range s.Steps {
		margin := "    "
		if step.Replayed {
			margin = "  | "
		}
		if len(s.Lanes) > 1 {
			margin += fmt.Sprintf("lane %d\t", step.Lane)
		}
		fmt.Fprintf(text, "%s%s\t%s\t%s\t", margin, step.what(), step.Class, step.Kernel)
		if step.Inputs != nil {
			fmt.Fprintf(text, "%s -> %s", listShapes(step.Inputs), listShapes(step.Outputs))
		}
		if len(step.Bodies) > 0 {
			fmt.Fprintf(text, ", by functions %s", tensor.List(step.Bodies))
		}
		text.WriteString("\n")
	}
}

// what returns three columns: the action, and its operator and node, or its event.
func (s stepOutline) what() string {
	if s.Event != nil {
		return fmt.Sprintf("%s\tevent %d of lane %d\t", s.Action, *s.Event, s.eventLane)
	}
	return fmt.Sprintf("%s\t%s\t%s", s.Action, s.Operator, s.Node)
}

func listShapes(shapes [][]int) string {
	return strings.Join(each(shapes, func(shape []int) string {
		if shape == nil {
			return "?"
		}
		return tensor.List(shape)
	}), " ")
}
