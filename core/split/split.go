// Package split cuts a model into parts that run one after another, and are wired by name alone.
//
// It cuts the definition, since the optimized graph has folded, and so read, all the weights. What
// it needs to know of shapes, costs and fusions, it takes from outlines of that graph.
//
// It is implementation, not public API.
package split

import (
	"fmt"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
)

// Options says how to cut.
type Options struct {
	Stages    int            // at least 1
	ByWeights bool           // the parts share the bytes of the weights evenly, and not the cost
	Sizes     map[string]int // free sizes of the inputs, for which costs and bytes are estimated
	Cost      func(n *graph.Node) time.Duration
}

// Part is a stage of a model. Its constants are the model's own, and not copies.
type Part struct {
	Model    *graph.Model
	Cost     time.Duration // estimated, of a run
	Weights  int           // in bytes
	Received int           // estimated bytes that a run takes from earlier parts
}

// Refusal says why a sound model cannot be cut as was asked.
type Refusal struct{ error }

func refuse(format string, args ...any) error { return Refusal{fmt.Errorf(format, args...)} }

// Cut returns the parts of the main graph of the scope's model.
func Cut(scope optimize.Scope, o Options) ([]Part, error) {
	if variables := scope.Model.Main.Variables; len(variables) > 0 {
		return nil, refuse("it keeps variables from run to run, such as %q, and parts have no state in common", variables[0].Input)
	}
	for _, port := range slices.Concat(scope.Model.Main.Inputs, scope.Model.Main.Outputs) {
		if !utf8.ValidString(port.Name) {
			return nil, refuse("the name %q is not UTF-8, and the parts list its inputs and outputs in JSON", port.Name)
		}
	}
	m := &model{Scope: scope, def: scope.Model.Main, memory: &device.Region{}}
	defer m.memory.Free()
	if err := m.read(); err != nil {
		return nil, err
	}
	if err := m.survey(); err != nil {
		return nil, err
	}
	if err := m.estimate(o); err != nil {
		return nil, err
	}
	m.assignRoles()
	stages, err := m.choose(o)
	if err != nil {
		return nil, err
	}
	return m.assemble(stages), nil
}
