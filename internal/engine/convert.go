package engine

import (
	"cmp"
	"errors"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
)

// Convert writes a model file as a .plait file, with a part that is prepared for these options if that
// is asked for. It returns the operators that whoever opens the file must register, beyond the options' own.
func Convert(source, destination string, prepared bool, o Options) (missing []graph.Op, err error) {
	if err := o.check(); err != nil {
		return nil, err
	}
	o.TracePrefix, o.Devices = "", nil
	s := newSession(source, o)
	defer s.Close()
	err = Guard(func() (err error) {
		if err := s.readWhole(source, o.WeightsDir); err != nil {
			return s.source.blame(err)
		}
		if err := s.source.checkSpared(destination); err != nil {
			return err
		}
		missing = slices.Sorted(maps.Keys(missingOperators(s.optimizing)))
		s.standIn(o.Operators, missing)
		return s.loadAndWrite(destination, prepared, missing, o.Writing)
	})
	if err != nil {
		return nil, withCode(cmp.Or(s.source.checkUnchanged(), err), InvalidModel)
	}
	return missing, nil
}

// readWhole reads a model that is to be copied. Of a .plait file that is the portable part, checked.
func (s *Session) readWhole(path, weightsDir string) (err error) {
	if s.model, err = s.source.readFile(path, weightsDir); err != nil {
		return err
	}
	s.optimizing.Model = s.model
	if s.source.plait != nil {
		return s.source.plait.Verify(s.source.files.Evict)
	}
	return nil
}

// checkSpared fails if a path is that of the model's external weights.
func (s *source) checkSpared(path string) error {
	target, err := os.Stat(path)
	if model, modelErr := os.Stat(s.name); cmp.Or(err, modelErr) != nil || os.SameFile(target, model) {
		return nil
	}
	for _, mapped := range s.mapped {
		if os.SameFile(target, mapped) {
			return Errorf(InvalidArgument, "%s holds weights of %s: choose another destination", path, s.name)
		}
	}
	return nil
}

// standIn gives a session operators that can be planned but not run, in the place of the caller's
// and of those that it lacks.
func (s *Session) standIn(operators []CustomOp, missing []graph.Op) {
	operators = slices.Clone(operators)
	for _, name := range missing {
		operators = append(operators, CustomOp{Name: name})
	}
	for i := range operators {
		operators[i].Build = func(graph.Attrs) (func(*kernel.Context) error, error) { return nil, nil }
	}
	s.optimizing.Ops, s.planning.Ops = registries(operators)
	s.mount(operators)
}

// loadAndWrite writes the model once planning has found it sound.
func (s *Session) loadAndWrite(path string, prepared bool, missing []graph.Op, writing func(bytes int) error) error {
	// What a missing operator hides may be all that is lacking.
	if err := s.load(s.model.Main, nil); missing != nil && errors.Is(err, errors.ErrUnsupported) {
		prepared = false
	} else if err != nil {
		return s.source.blame(err)
	}
	return s.write(path, prepared, writing)
}

func (s *Session) write(path string, prepared bool, writing func(bytes int) error) error {
	var folded device.Region
	defer folded.Free()
	contents := plaitfile.Contents{Release: Version, Model: s.model}
	if prepared {
		graphs := map[string]*graph.Graph{}
		if err := s.prepare(graphs, &folded); err != nil {
			return s.source.blame(err)
		}
		contents.Prepared = s.planning.Store.Prepared()
		contents.Prepared.Graphs = graphs
	}
	return ReplaceWatched(path, writing, func(w io.Writer) error {
		err := plaitfile.Write(w, contents, s.source.files.Evict)
		if errors.Is(err, errors.ErrUnsupported) {
			return s.source.blame(err)
		}
		return cmp.Or(s.source.checkUnchanged(), err)
	})
}

// prepare plans the likely runs of each entry, which fills the store, and adds their graphs as they
// were before that. A run that cannot be planned is left to fail when it is asked for.
func (s *Session) prepare(graphs map[string]*graph.Graph, folded *device.Region) error {
	sessions := []*Session{s}
	for i := range s.model.Entries {
		if other := (&Session{loaded: s.loaded}); other.enter(&s.model.Entries[i]) == nil {
			sessions = append(sessions, other)
		}
	}
	for _, s := range sessions {
		for _, v := range []variant{s.plans.usualVariant, s.withVariables()} {
			if graphs[s.key(&v)] != nil {
				continue
			}
			if _, err := s.executorFor(&v); err != nil {
				continue
			}
			g, err := s.optimize(&v, s.declared(&v), folded)
			if err != nil {
				return err
			}
			byName := map[string]*graph.Value{}
			for i, name := range v.outputs {
				byName[name] = g.Outputs[i]
			}
			for i, name := range slices.Sorted(slices.Values(v.outputs)) {
				g.Outputs[i] = byName[name]
			}
			graphs[s.key(&v)] = g
		}
	}
	return nil
}

// withVariables returns the variant of the usual run with a state, but for where the state lies.
func (s *Session) withVariables() variant {
	v := variant{inputs: slices.Clone(s.ports.required), outputs: slices.Clone(s.ports.outputNames)}
	for _, position := range slices.Sorted(maps.Keys(s.ports.variables)) {
		if v.inputs = append(v.inputs, position); s.ports.variables[position].Output != "" {
			v.outputs = append(v.outputs, s.ports.variables[position].Output)
		}
	}
	slices.Sort(v.inputs)
	return v
}
