package engine

import (
	"cmp"
	_ "embed"
	"fmt"
	"slices"

	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

// mount lets a session that has just read its model take what it can from a .plait file.
func (s *Session) mount(operators []CustomOp) {
	s.custom = describeUsed(operators, s.model)
	if file := s.source.plait; file != nil {
		// A custom operator may be in C, where to read a file that was cut short would end the process.
		s.planning.Store.Mount(file, s.custom == nil)
	}
}

// describeUsed says what the optimizer is told of those custom operators that a model names.
func describeUsed(operators []CustomOp, model *graph.Model) (used []string) {
	if len(operators) == 0 {
		return nil
	}
	named := map[graph.Op]bool{}
	for _, def := range model.Defs() {
		for n := range def.AllNodes() {
			named[n.Op] = true
		}
	}
	for _, f := range model.Functions {
		for n := range f.AllNodes() {
			named[n.Op] = true
		}
	}
	for _, op := range operators {
		if named[op.Name] {
			used = append(used, fmt.Sprint(op.Name, op.Types))
		}
	}
	slices.Sort(used)
	return used
}

// optimizerDigest is that of the source which makes an optimized graph, gives it its meaning and
// encodes it. Releases may have the same Version, and a test holds this against that source.
//
//go:generate go test -run TestTheOptimizersDigestIsCurrent . -args -rewrite
//go:embed optimizer.sha256
var optimizerDigest string

// key tells all that the optimized graph of a variant depends on, beside the model. Another release may
// have other operators, and a better optimizer. The order of the outputs, which a state changes, is left out.
func (s *Session) key(v *variant) string {
	return fmt.Sprintf("Plait %s: graph %d, from %q to %q, untied %t, with %q",
		optimizerDigest, s.graph, s.inputNames(v), slices.Sorted(slices.Values(v.outputs)), v.untied, s.custom)
}

// restored returns the optimized graph of a variant from the model's file, or nil if that has none.
func (s *Session) restored(v *variant) (*graph.Graph, error) {
	if s.source.plait == nil {
		return nil, nil
	}
	bodies, err := s.source.plait.Optimized(s.key(v))
	if bodies == nil || err != nil {
		return nil, err
	}
	g, sorted := bodies[0].Graph, slices.Sorted(slices.Values(v.outputs))
	if len(g.Inputs) != len(v.inputs) || len(g.Outputs) != len(v.outputs) {
		return nil, fmt.Errorf("it has %s and %s", count(len(g.Inputs), "input"), count(len(g.Outputs), "output"))
	}
	for i, fact := range s.declared(v) {
		g.Inputs[i].Fact = fact
	}
	if err := s.infer(bodies); err != nil {
		return nil, err
	}
	outputs := make([]*graph.Value, len(v.outputs))
	for i, name := range v.outputs {
		position, _ := slices.BinarySearch(sorted, name)
		outputs[i] = g.Outputs[position]
	}
	g.Outputs = outputs
	return g, nil
}

// infer checks a file's graphs, and finds their facts. Recursive calls go by the types that the file
// gives to outputs, so those must turn out to be right.
func (s *Session) infer(bodies []*graph.Body) error {
	stated := map[*graph.Value]tensor.Type{}
	for _, body := range bodies {
		for _, v := range body.Outputs {
			stated[v] = v.Type
		}
	}
	for _, body := range slices.Backward(bodies) {
		if err := body.Rewrite(s.optimizing.Ops.Infer); err != nil {
			return err
		}
	}
	for v, t := range stated {
		if v.Type != t {
			return fmt.Errorf("an output is %v, and is said to be %v", v.Type, t)
		}
	}
	return nil
}

// Restore plans the usual run from the file's own graph once more, and returns the failure that opening
// passed over in silence, if there was one.
func (s *Session) Restore() error {
	if s.restores.Load() > 0 {
		return nil
	}
	return withCode(s.use(func() error {
		g, err := s.restored(&s.plans.usualVariant)
		if g == nil {
			return err
		}
		e, _, err := s.plan(g, &s.plans.usualVariant)
		if err == nil {
			e.Close()
		}
		return err
	}), InvalidModel)
}

// PlaitFile describes a .plait file.
type PlaitFile struct {
	Version int    // of the format
	Release string // of Plait, that wrote it
	// Graphs counts its optimized graphs, and Restored the session's plans that were made of them.
	Graphs, Restored int
	// Packed is the bytes of its packed weights, and Used those of them that the session has a use for.
	Packed, Used int
}

// PlaitFile describes the model's file, or returns nil if that is of another format.
func (s *Session) PlaitFile() *PlaitFile {
	file := s.source.plait
	if file == nil {
		return nil
	}
	d := &PlaitFile{Version: file.Version, Release: file.Release, Graphs: file.Graphs(), Restored: int(s.restores.Load())}
	inUse := map[plaitfile.Span]bool{}
	for _, packed := range s.planning.Store.Prepared().Packed {
		inUse[plaitfile.SpanOf(packed.Data)] = true
	}
	for _, packed := range file.Packed {
		if d.Packed += len(packed.Data); inUse[plaitfile.SpanOf(packed.Data)] {
			d.Used += len(packed.Data)
		}
	}
	return d
}

// CheckSums reads all of a .plait file, and holds it against its checksums. Other formats have none.
func (s *Session) CheckSums() error {
	return withCode(s.use(func() error {
		if file := s.source.plait; file != nil {
			return s.source.blame(cmp.Or(file.Ignored, file.Verify(s.source.files.Evict)))
		}
		return nil
	}), InvalidModel)
}
