package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
)

func infoCommand() (*cobra.Command, action) {
	var model modelFlags
	command := &cobra.Command{
		Use:   "info MODEL",
		Short: "Describe a model's inputs, outputs, operators and weights",
		Example: `  plait info model.onnx
  plait info model.ort --json | jq .inputs`,
		Args:              oneModel,
		ValidArgsFunction: completeModel(),
	}
	model.addTo(command, weightsDirFlag)
	return command, func(_ context.Context, args []string) (report, error) {
		session, err := model.open(args[0])
		if err != nil {
			return nil, err
		}
		defer session.Close()
		return describe(session), nil
	}
}

type description struct {
	Format      string           `json:"format"`
	Producer    string           `json:"producer"`
	Inputs      []port           `json:"inputs"`
	Outputs     []port           `json:"outputs"`
	Entries     []string         `json:"entries,omitempty"`
	Variables   []port           `json:"variables,omitempty"`
	Operators   map[graph.Op]int `json:"operators"`
	WeightBytes int              `json:"weight_bytes"`
	Plait       *plaitFile       `json:"plait,omitempty"`
}

// plaitFile is engine.PlaitFile, with its names in JSON.
type plaitFile struct {
	Version  int    `json:"version"`
	Release  string `json:"written_by"`
	Graphs   int    `json:"optimized_graphs"`
	Restored int    `json:"optimized_graphs_used"`
	Packed   int    `json:"packed_bytes"`
	Used     int    `json:"packed_bytes_used"`
}

type port struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Shape []axis `json:"shape"` // nil if the rank is not declared

	Quantization *quantization `json:"quantization,omitempty"`
}

type quantization struct {
	Scales     []single `json:"scales"`
	ZeroPoints []int64  `json:"zero_points"`
	Axis       int      `json:"axis"`
}

func (q *quantization) String() string {
	if len(q.Scales) == 1 {
		return fmt.Sprintf("scale %v, zero point %d", q.Scales[0], q.ZeroPoints[0])
	}
	return fmt.Sprintf("%d scales and zero points along axis %d", len(q.Scales), q.Axis)
}

// axis is a size in JSON: a number, the name of a free size, or null.
type axis struct{ graph.Axis }

func (a axis) MarshalJSON() ([]byte, error) {
	switch {
	case a.Size != graph.Free:
		return json.Marshal(a.Size)
	case a.Name != "":
		return json.Marshal(a.Name)
	}
	return json.Marshal(nil)
}

func (a axis) String() string { return display(a.Axis.String()) }

func describe(session *engine.Session) description {
	model := session.Model()
	d := description{
		Format:    model.Format,
		Producer:  model.Producer,
		Inputs:    describePorts(session.Inputs()),
		Outputs:   describePorts(session.Outputs()),
		Entries:   session.Entries(),
		Variables: describePorts(session.Variables()),
		Operators: map[graph.Op]int{},
		Plait:     (*plaitFile)(session.PlaitFile()),
	}
	d.count(session.Def())
	for _, function := range model.Functions {
		d.count(function.Def)
	}
	return d
}

// count adds the operators and the weights of a graph, and of those inside it.
func (d *description) count(def *graph.Def) {
	d.WeightBytes += constantBytes(def)
	for node := range def.AllNodes() {
		d.Operators[node.Op]++
		for _, attr := range node.Attrs {
			switch attr := attr.(type) {
			case *tensor.Tensor:
				d.WeightBytes += len(attr.Data)
			case *graph.Def:
				d.WeightBytes += constantBytes(attr)
			}
		}
	}
}

func constantBytes(def *graph.Def) (total int) {
	for _, constant := range def.Constants {
		total += len(constant.Data)
	}
	return total
}

func describePorts(declared []graph.Port) []port {
	ports := make([]port, len(declared))
	for i, p := range declared {
		ports[i] = port{Name: p.Name, Type: p.Type.String()}
		if q := p.Quantization; q != nil {
			ports[i].Quantization = &quantization{each(q.Scales, func(f float32) single { return single(f) }), slices.Clone(q.ZeroPoints), q.Axis}
		}
		if p.Ranked {
			ports[i].Shape = make([]axis, len(p.Axes))
			for j, a := range p.Axes {
				ports[i].Shape[j] = axis{a}
			}
		}
	}
	return ports
}

func (d description) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "Format\t%s\n", d.Format)
	fmt.Fprintf(&text, "Producer\t%s\n", display(cmp.Or(d.Producer, "unknown")))
	fmt.Fprintf(&text, "Weights\t%d bytes\n", d.WeightBytes)
	if f := d.Plait; f != nil {
		fmt.Fprintf(&text, "Version\t%d, written by Plait %s\n", f.Version, display(f.Release))
		fmt.Fprintf(&text, "Optimized graphs\t%d, of which opening uses %d\n", f.Graphs, f.Restored)
		fmt.Fprintf(&text, "Packed weights\t%d bytes, of which opening uses %d\n", f.Packed, f.Used)
	}
	writePorts(&text, "Inputs", d.Inputs)
	writePorts(&text, "Outputs", d.Outputs)
	if len(d.Entries) > 0 {
		text.WriteString("\nEntries\n")
	}
	for _, name := range d.Entries {
		fmt.Fprintf(&text, "  %s\n", display(name))
	}
	if len(d.Variables) > 0 {
		writePorts(&text, "Variables, which last from run to run only in a state", d.Variables)
	}
	text.WriteString("\nOperators\n")
	commonestFirst := func(a, b graph.Op) int { return cmp.Or(d.Operators[b]-d.Operators[a], cmp.Compare(a, b)) }
	for _, op := range slices.SortedFunc(maps.Keys(d.Operators), commonestFirst) {
		fmt.Fprintf(&text, "  %s\t%d\n", display(string(op)), d.Operators[op])
	}
	return text.String()
}

func writePorts(text *strings.Builder, title string, ports []port) {
	fmt.Fprintf(text, "\n%s\n", title)
	for _, p := range ports {
		shape := "any shape"
		if p.Shape != nil {
			shape = tensor.List(p.Shape)
		}
		fmt.Fprintf(text, "  %s\t%s\t%s", display(p.Name), p.Type, shape)
		if p.Quantization != nil {
			fmt.Fprintf(text, "\t%v", p.Quantization)
		}
		text.WriteString("\n")
	}
}
