package split

import (
	"slices"
	"strconv"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// declarer describes the values that pass between parts. A type, a rank or a number on a port is a
// promise, and so comes from what is certain. A name is not, since a run whose sizes of one name
// differ gets a plan of its own.
type declarer struct {
	*model
	names    map[string]bool   // that it has made up for values
	carriers map[string]string // by the sizes that they carry
	unnamed  []graph.Dim       // that it has numbered
}

func (d *declarer) port(name string) graph.Port {
	certain, tied := d.certain.values[name], d.tied.values[name]
	port := graph.Port{Name: name, Type: certain.Type, Ranked: certain.Ranked && !certain.Type.IsContainer()}
	if port.Ranked {
		port.Axes = d.axes(certain.Shape, tied.Shape)
	}
	return port
}

// carrier returns the port of the empty tensor that stands for a list of sizes.
func (d *declarer) carrier(sizes string) graph.Port {
	if d.carriers[sizes] == "" {
		d.carriers[sizes] = d.unused(sizes + "/sizes")
	}
	certain, _ := d.certain.values[sizes].Dims()
	tied, _ := d.tied.values[sizes].Dims()
	return graph.Port{Name: d.carriers[sizes], Type: tensor.Float32, Ranked: true, Axes: append([]graph.Axis{{Size: 0}}, d.axes(certain, tied)...)}
}

// input returns an input of the model, with names for the free sizes that it shares with other ports.
func (d *declarer) input(port graph.Port, others []graph.Port) graph.Port {
	v := d.tied.values[port.Name]
	if v == nil || len(others) == 0 || len(v.Shape) != len(port.Axes) {
		return port
	}
	port.Axes = slices.Clone(port.Axes)
	for i, dim := range v.Shape {
		if slices.ContainsFunc(d.unnamed, dim.Equal) {
			port.Axes[i].Name = d.nameOf(dim)
		}
	}
	return port
}

func (d *declarer) axes(certain, tied graph.Shape) []graph.Axis {
	axes := make([]graph.Axis, len(certain))
	for i, dim := range certain {
		size, known := dim.Value()
		if axes[i].Size = size; known {
			continue
		}
		if axes[i].Size = graph.Free; len(tied) == len(certain) {
			axes[i].Name = d.nameOf(tied[i])
		}
	}
	return axes
}

// nameOf returns the same name for sizes that are sure to be equal: their formula, if they have one.
func (d *declarer) nameOf(dim graph.Dim) string {
	if _, isNumber := dim.Value(); !isNumber && !strings.Contains(dim.String(), "?") {
		return dim.String()
	}
	i := slices.IndexFunc(d.unnamed, dim.Equal)
	if i < 0 {
		i, d.unnamed = len(d.unnamed), append(d.unnamed, dim)
	}
	return "plait.size" + strconv.Itoa(i)
}

// unused returns a name that no value has.
func (d *declarer) unused(name string) string {
	for d.names[name] || d.producers[name] != nil || d.inputs[name].Name != "" || d.def.Constants[name] != nil {
		name += "_"
	}
	d.names[name] = true
	return name
}
