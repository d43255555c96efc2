package engine

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/split"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/executor"
)

// SplitOptions says how to cut a model.
type SplitOptions struct {
	Stages   int
	Balance  string         // "cost", which is the default, or "weights"
	Sizes    map[string]int // free sizes of the inputs to balance for
	Prepared bool           // as for Convert
}

// Check fails if the options suit no model.
func (how *SplitOptions) Check() error {
	if how.Stages < 1 {
		return Errorf(InvalidArgument, "stages is %d, expected 1 or more", how.Stages)
	}
	if !slices.Contains([]string{"", "cost", "weights"}, how.Balance) {
		return Errorf(InvalidArgument, `balance is %q, expected "cost" or "weights"`, how.Balance)
	}
	return nil
}

// Part describes a file that Split wrote.
type Part struct {
	Path            string
	Inputs, Outputs []graph.Port // without the inputs that have defaults
	Cost            float64      // its estimated share of that of all parts
	Weights         int          // in bytes
	Received        int          // estimated bytes that a run takes from earlier parts
	Missing         []graph.Op   // that whoever opens it must register, beyond the options' own
}

// Split writes a model file as .plait files in a folder, which run one after another: all of them, or
// none. It holds the weights of one part at a time, and only if they are to be prepared.
func Split(source, folder string, how SplitOptions, o Options) (parts []Part, err error) {
	if err := cmp.Or(o.check(), how.Check()); err != nil {
		return nil, err
	}
	o.TracePrefix, o.Devices = "", nil
	s := newSession(source, o)
	defer s.Close()
	err = Guard(func() error {
		if err := s.readWhole(source, o.WeightsDir); err != nil {
			return s.source.blame(err)
		}
		known := s.optimizing.Ops
		s.standIn(o.Operators, slices.Sorted(maps.Keys(missingOperators(s.optimizing))))
		cut, err := s.cut(how)
		if err != nil {
			return err
		}
		if o.Writing != nil { // before there is a folder to leave behind
			if err := o.Writing(0); err != nil {
				return err
			}
		}
		parts = describeParts(cut, folder, known)
		return s.writeTogether(folder, parts, func(i int, path string) error {
			s.turnTo(cut[i].Model)
			s.standIn(o.Operators, parts[i].Missing)
			if !how.Prepared {
				return s.write(path, false, o.Writing)
			}
			return s.loadAndWrite(path, true, parts[i].Missing, o.Writing)
		})
	})
	if err != nil {
		return nil, withCode(err, InvalidModel)
	}
	return parts, nil
}

func (s *Session) cut(how SplitOptions) ([]split.Part, error) {
	defer s.source.files.EvictAll()
	const outlines = 3 // that are held together
	_, err := newPorts(s.model.Main, nil)
	if err := cmp.Or(err, checkNodes(s.model), device.Probe(outlines*nodeBytes*len(s.model.Main.Nodes))); err != nil {
		return nil, s.source.blame(err)
	}
	parts, err := split.Cut(s.optimizing, split.Options{
		Stages: how.Stages, ByWeights: how.Balance == "weights", Sizes: how.Sizes, Cost: s.planning.Places[plan.Host].Cost,
	})
	if _, refused := errors.AsType[split.Refusal](err); refused {
		return nil, Errorf(InvalidArgument, "%s cannot be split into %s: %w", s.source.name, count(how.Stages, "stage"), err)
	}
	return parts, s.source.blame(err)
}

func describeParts(cut []split.Part, folder string, known ops.Registry) (parts []Part) {
	var total float64
	for _, p := range cut {
		total += float64(p.Cost)
	}
	for i, p := range cut {
		parts = append(parts, Part{
			Path:   filepath.Join(folder, fmt.Sprintf("stage-%d-of-%d.plait", i, len(cut))),
			Inputs: split.Required(p.Model.Main), Outputs: p.Model.Main.Outputs,
			Cost: float64(p.Cost) / max(total, 1), Weights: p.Weights, Received: p.Received,
			Missing: slices.Sorted(maps.Keys(missingOperators(optimize.Scope{Ops: known, Model: p.Model}))),
		})
	}
	return parts
}

// turnTo makes the session one of another model from the same source, and lets its plans and weights go.
func (s *Session) turnTo(model *graph.Model) {
	s.entries.each((*executor.Executor).Close)
	s.entries.ready.Clear()
	s.planning.Store.Close()
	s.planning.Store = weights.NewStore(s.source.files.Evict)
	s.model, s.optimizing.Model = model, model
}

// writeTogether has the parts written out of sight, and moves them to their paths once all are whole.
func (s *Session) writeTogether(folder string, parts []Part, write func(i int, path string) error) (err error) {
	for _, part := range parts {
		if err := s.source.checkReplaceable(part.Path); err != nil {
			return err
		}
	}
	defer func(made []string) {
		for i := 0; err != nil && i < len(made); i++ {
			_ = os.Remove(made[i]) // It stays if another has written to it meanwhile.
		}
	}(absentFolders(folder))
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return writing(folder, err)
	}
	hidden, err := os.MkdirTemp(folder, ".split")
	if err != nil {
		return writing(folder, err)
	}
	defer func() { _ = os.RemoveAll(hidden) }() // What is left there is of no use to the caller.
	pending := func(part Part) string { return filepath.Join(hidden, filepath.Base(part.Path)) }
	for i, part := range parts {
		if err := write(i, pending(part)); err != nil {
			if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Path == pending(part) {
				return writing(part.Path, err)
			}
			return err
		}
	}
	for i, part := range parts {
		if err := os.Rename(pending(part), part.Path); err != nil {
			for _, moved := range parts[:i] {
				_ = os.Remove(moved.Path) // They do not fit any older parts beside them.
			}
			return writing(part.Path, err)
		}
	}
	return nil
}

// absentFolders returns a folder and those around it, as far as they have yet to be made.
func absentFolders(folder string) []string {
	if _, err := os.Lstat(folder); !errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return append([]string{folder}, absentFolders(filepath.Dir(folder))...)
}

// writing returns a failure of the file system as one to write a path that the caller knows.
func writing(path string, err error) error {
	return &fs.PathError{Op: "write", Path: path, Err: cmp.Or(errors.Unwrap(err), err)}
}

// checkReplaceable fails if a path is that of one of the model's files, or of what is no file.
func (s *source) checkReplaceable(path string) error {
	target, err := os.Stat(path)
	if err == nil && !target.Mode().IsRegular() {
		return writing(path, errors.New("not a regular file"))
	}
	for _, mapped := range s.mapped {
		if err == nil && os.SameFile(target, mapped) {
			return Errorf(InvalidArgument, "%s is a file of the model that is to be split: choose another folder", path)
		}
	}
	return nil
}
