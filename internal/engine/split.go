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

	"github.com/plait-runtime/plait/core/graph"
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

// Part describes a file that Split wrote.
type Part struct {
	Path            string
	Inputs, Outputs []graph.Port
	Cost            float64 // its estimated share of that of all parts
	Weights         int     // in bytes
	Received        int     // estimated bytes that a run takes from earlier parts
}

// Split writes a model file as .plait files in a folder, which run one after another: all of them, or
// none. It holds the weights of one part at a time, and only if they are to be prepared. Like Convert, it
// returns the operators that whoever opens the parts must register.
func Split(source, folder string, how SplitOptions, o Options) (parts []Part, missing []graph.Op, err error) {
	if err := cmp.Or(o.check(), how.check()); err != nil {
		return nil, nil, err
	}
	o.TracePrefix, o.Devices = "", nil
	s := newSession(source, o)
	defer s.Close()
	err = Guard(func() error {
		if err := s.readWhole(source, o.WeightsDir); err != nil {
			return s.source.blame(err)
		}
		missing = slices.Sorted(maps.Keys(missingOperators(s.optimizing)))
		s.standIn(o.Operators, missing)
		cut, err := s.cut(how)
		if err != nil {
			return err
		}
		if o.Writing != nil { // before there is a folder to leave behind
			if err := o.Writing(0); err != nil {
				return err
			}
		}
		parts = describeParts(cut, folder)
		return s.writeTogether(folder, parts, func(i int, path string) error {
			return s.writePart(cut[i].Model, path, how.Prepared, missing != nil, o.Writing)
		})
	})
	if err != nil {
		return nil, nil, withCode(err, InvalidModel)
	}
	return parts, missing, nil
}

func (how *SplitOptions) check() error {
	if how.Stages < 1 {
		return Errorf(InvalidArgument, "stages is %d, expected 1 or more", how.Stages)
	}
	if !slices.Contains([]string{"", "cost", "weights"}, how.Balance) {
		return Errorf(InvalidArgument, `balance is %q, expected "cost" or "weights"`, how.Balance)
	}
	return nil
}

func (s *Session) cut(how SplitOptions) ([]split.Part, error) {
	defer s.source.files.EvictAll()
	if _, err := newPorts(s.model.Main, nil); err != nil {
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

func describeParts(cut []split.Part, folder string) (parts []Part) {
	var total float64
	for _, p := range cut {
		total += float64(p.Cost)
	}
	for i, p := range cut {
		parts = append(parts, Part{
			Path:   filepath.Join(folder, fmt.Sprintf("stage-%d-of-%d.plait", i, len(cut))),
			Inputs: p.Model.Main.Inputs, Outputs: p.Model.Main.Outputs,
			Cost: float64(p.Cost) / max(total, 1), Weights: p.Weights, Received: p.Received,
		})
	}
	return parts
}

// writePart makes the session one of a part, writes that, and lets its weights go.
func (s *Session) writePart(part *graph.Model, path string, prepared, lacking bool, watch func(bytes int) error) error {
	defer func() {
		s.entries.each((*executor.Executor).Close)
		s.entries.ready.Clear()
		s.planning.Store.Close()
		s.planning.Store = weights.NewStore(s.source.files.Evict)
	}()
	s.model, s.optimizing.Model = part, part
	if prepared {
		// What a missing operator hides may be all that is lacking.
		if err := s.load(part.Main, nil); lacking && errors.Is(err, errors.ErrUnsupported) {
			prepared = false
		} else if err != nil {
			return s.source.blame(err)
		}
	}
	return s.write(path, prepared, watch)
}

// writeTogether has the parts written out of sight, and moves them to their paths once all are whole.
func (s *Session) writeTogether(folder string, parts []Part, write func(i int, path string) error) (err error) {
	for _, part := range parts {
		if err := s.source.checkReplaceable(part.Path); err != nil {
			return err
		}
	}
	if _, absent := os.Stat(folder); absent != nil {
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		defer func() {
			if err != nil {
				_ = os.Remove(folder) // It stays if another has written to it meanwhile.
			}
		}()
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
