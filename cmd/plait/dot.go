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

// dot returns the outline in the language of Graphviz: a cluster for each function, and a box for
// each segment. Arrows lead to what a segment triggers and, dashed, to the bodies that it runs.
func (o outline) dot() string {
	var text strings.Builder
	fmt.Fprintf(&text, "digraph plan {\n  compound=true\n  label=%s\n", label(append([]string{"Peak memory"}, o.peaks...)...))
	fmt.Fprintf(&text, "  node [shape=box, style=filled, colorscheme=set3%d]\n", laneColours)
	for number, f := range o.functions {
		fmt.Fprintf(&text, "  subgraph cluster%d {\n    label=%s\n", number, label(append([]string{f.title}, f.lanes...)...))
		if len(f.segments) == 0 {
			fmt.Fprintf(&text, "    f%ds0 [label=\"no steps\", style=dotted]\n", number)
		}
		for index, s := range f.segments {
			fmt.Fprintf(&text, "    f%ds%d [label=%s, fillcolor=%d]\n", number, index, label(s.lines(index)...), s.lane%laneColours+1)
		}
		text.WriteString("  }\n")
	}
	// An arrow inside a cluster would draw both of its ends into it.
	for number, f := range o.functions {
		for index, s := range f.segments {
			s.writeArrows(&text, number, index)
		}
	}
	text.WriteString("}\n")
	return text.String()
}

func (s segmentOutline) lines(index int) []string {
	lines := []string{s.title(index)}
	for _, step := range s.steps[:min(len(s.steps), drawnSteps)] {
		lines = append(lines, strings.TrimSpace(step.action+" "+step.subject+" "+step.node))
	}
	if more := len(s.steps) - drawnSteps; more > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", more))
	}
	return lines
}

func (s segmentOutline) writeArrows(text *strings.Builder, function, index int) {
	for _, next := range s.triggers {
		fmt.Fprintf(text, "  f%[1]ds%[2]d -> f%[1]ds%[3]d\n", function, index, next)
	}
	for _, step := range s.steps {
		for _, body := range step.bodies {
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
