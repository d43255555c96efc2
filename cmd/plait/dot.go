package main

import (
	"fmt"
	"strings"
)

// A drawing is for the outline of a plan, and Graphviz refuses very long labels.
const (
	drawnSteps = 12  // of a segment
	drawnRunes = 100 // of a line
)

// laneColours is the size of the Graphviz colour scheme that tells lanes apart.
const laneColours = 12

// Graphviz reads both backslash escapes and HTML entities in a label.
var labelEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;", "\t", " ")

// drawing is an outline in the language of Graphviz: a cluster for each function, and a box for
// each segment. Arrows lead to what a segment triggers and, dashed, to the bodies that it runs.
type drawing outline

func (o drawing) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "digraph plan {\n  compound=true\n  label=%s\n", label(outline(o).memory()...))
	fmt.Fprintf(&text, "  node [shape=box, style=filled, colorscheme=set3%d]\n", laneColours)
	for number, f := range o.Functions {
		fmt.Fprintf(&text, "  subgraph cluster%d {\n    label=%s\n", number, label(f.heading(number)...))
		if len(f.Segments) == 0 {
			fmt.Fprintf(&text, "    f%ds0 [label=\"no steps\", style=dotted]\n", number)
		}
		for index, s := range f.Segments {
			fmt.Fprintf(&text, "    f%ds%d [label=%s, fillcolor=%d]\n", number, index, label(s.lines(index)...), s.Lanes[0]%laneColours+1)
		}
		text.WriteString("  }\n")
	}
	// An arrow inside a cluster would draw both of its ends into it.
	for number, f := range o.Functions {
		for index, s := range f.Segments {
			s.writeArrows(&text, number, index)
		}
	}
	text.WriteString("}\n")
	return text.String()
}

func (s segmentOutline) lines(index int) []string {
	lines := []string{s.title(index)}
	for _, step := range s.Steps[:min(len(s.Steps), drawnSteps)] {
		line := strings.TrimSpace(step.what())
		if step.Replayed {
			line = "| " + line
		}
		lines = append(lines, line)
	}
	if more := len(s.Steps) - drawnSteps; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func (s segmentOutline) writeArrows(text *strings.Builder, function, index int) {
	for _, next := range s.Triggers {
		fmt.Fprintf(text, "  f%[1]ds%[2]d -> f%[1]ds%[3]d\n", function, index, next)
	}
	for _, step := range s.Steps {
		for _, body := range step.Bodies {
			fmt.Fprintf(text, "  f%ds%d -> f%ds0 [style=dashed", function, index, body)
			if body != function {
				fmt.Fprintf(text, ", lhead=cluster%d", body)
			}
			text.WriteString("]\n")
		}
	}
}

// label returns a quoted string of lines that are set flush left.
func label(lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		if runes := []rune(line); len(runes) > drawnRunes {
			line = string(runes[:drawnRunes]) + "..."
		}
		text.WriteString(labelEscapes.Replace(line) + `\l`)
	}
	return `"` + text.String() + `"`
}
