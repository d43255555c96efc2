package engine

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/executor"
)

// Verdict is what a verification found.
type Verdict struct {
	Outputs []Difference
	// Fault names the first node that differs or yields NaN, or is nil.
	Fault error
	// OwnNaN says that the fault is NaN which the model, or its inputs, give in any run.
	OwnNaN bool
	// Excuse says why outputs differ though no node does, or is empty.
	Excuse string
}

// verifier holds what the runs of one verification share.
type verifier struct {
	session *Session
	call    call
	model   *graph.Model // with its taps
	ends    []*site      // of the outputs
	plain   []tensor.Tensor
	least   float64 // tolerance of floats
	*recorder
}

// Verify holds a run against one of the graph as it is in the file, on the plain kernels.
func (s *Session) Verify(ctx context.Context, r *Request) (verdict Verdict, err error) {
	err = s.use(func() error {
		c, err := s.statelessCall(r)
		if err != nil {
			return err
		}
		e, err := s.executorFor(&c.variant)
		if err != nil {
			return err
		}
		v := newVerifier(s, c)
		defer v.close()
		tuned, tunedErr := s.execute(ctx, e, &c)
		e.Trim()
		v.plain, err = v.run(ctx, v.add, true)
		switch {
		case err != nil && tunedErr != nil:
			return tunedErr
		case err != nil:
			return fmt.Errorf("the plain run fails, where the optimized one does not: %w", err)
		case tunedErr != nil:
			verdict.Fault = fmt.Errorf("the optimized run fails, where the plain one does not: %w", tunedErr)
			return nil
		}
		verdict, err = v.judge(ctx, tuned)
		return err
	})
	return verdict, withCode(err, RunFailed)
}

func newVerifier(s *Session, c call) *verifier {
	v := &verifier{session: s, call: c, recorder: newRecorder()}
	if s.Rounds() { // tf32 has the digits of float16.
		v.least = halfTolerances[tensor.Float16]
	}
	var fed []string
	for _, position := range c.variant.inputs {
		fed = append(fed, s.ports.def.Inputs[position].Name)
	}
	scope := s.optimizing
	scope.Model = &graph.Model{Main: s.ports.def, Functions: s.model.Functions}
	v.model, v.ends = tapModel(scope, fed, c.outputs)
	return v
}

func (v *verifier) judge(ctx context.Context, tuned []tensor.Tensor) (verdict Verdict, err error) {
	plainNaN, tunedNaN := -1, -1
	for i, end := range slices.Backward(v.ends) {
		verdict.Outputs = slices.Insert(verdict.Outputs, 0, end.compare(&v.plain[i], &tuned[i], v.least))
		if hasNaN(&v.plain[i]) {
			plainNaN = i
		} else if hasNaN(&tuned[i]) {
			tunedNaN = i
		}
	}
	differs := slices.ContainsFunc(verdict.Outputs, Difference.Exceeds)
	if v.err != nil && (differs || plainNaN >= 0) {
		verdict.Fault = fmt.Errorf("an output differs or has NaN, and the plain run's values could not be kept to find the cause: %w", v.err)
		return verdict, nil
	}
	if differs {
		if verdict.Fault, verdict.Excuse, err = v.search(ctx); err != nil || verdict.Fault != nil {
			return verdict, err
		}
	}
	if verdict.OwnNaN = plainNaN >= 0; verdict.OwnNaN {
		verdict.Fault, err = v.traceNaN(v.ends[plainNaN])
	} else if tunedNaN >= 0 {
		verdict.Fault = fmt.Errorf("output %q has NaN in the optimized run alone, because %s", v.ends[tunedNaN].name, verdict.Excuse)
	}
	return verdict, err
}

// traceNaN follows NaN back from an output of the plain run. NaN that the model masks is on no such way.
func (v *verifier) traceNaN(end *site) (fault, err error) {
	origin, earliest := end, math.MaxInt
	for at := (*site)(nil); at != origin; {
		at = origin
		for _, source := range at.sources {
			for _, r := range source.records {
				if r.moment >= earliest {
					break
				}
				value, err := v.read(r)
				if err != nil {
					return nil, err
				}
				if hasNaN(value) {
					origin, earliest = source, r.moment
				}
			}
		}
	}
	for i, position := range v.call.variant.inputs {
		name := v.session.ports.def.Inputs[position].Name
		if slices.ContainsFunc(origin.sources, func(s *site) bool { return s.tap == nil && s.name == name }) && hasNaN(v.call.inputs[i]) {
			return fmt.Errorf("input %q has NaN, which reaches output %q", name, end.name), nil
		}
	}
	return fmt.Errorf("%v yields NaN, in the plain run too, which reaches output %q", origin, end.name), nil
}

// run plans and runs the model with the taps that are set, and keeps nothing of the plan.
func (v *verifier) run(ctx context.Context, visit visitor, plain bool) (outputs []tensor.Tensor, err error) {
	defer func() {
		if err != nil {
			err = renamed{err}
		}
	}()
	s, tap := v.session, visit.operator()
	if err := s.source.checkUnchanged(); err != nil {
		return nil, err
	}
	g, err := s.link(*v.model.Main, &v.call.variant, s.declared(&v.call.variant))
	if err != nil {
		return nil, err
	}
	var folded device.Region
	defer folded.Free()
	scope, planning, running := optimize.Scope{Ops: s.optimizing.Ops.With(tap), Model: v.model}, s.planning, s.running
	planning.Ops, planning.Store, running.Trace = planning.Ops.With(tap), weights.NewStore(s.source.files.Evict), nil
	defer planning.Store.Close()
	running.Mode = executor.Serial // Visitors are called one at a time.
	if plain {
		planning.Places, err = []plan.Place{{Backend: backend.Portable{}, Lanes: 1}}, scope.Check(g)
	} else {
		err = scope.Run(g, &folded)
	}
	if err != nil {
		return nil, err
	}
	p, err := plan.Build(g, planning)
	if err != nil {
		return nil, err
	}
	folded.Free()
	e := executor.New(p, running)
	defer e.Close()
	outputs = make([]tensor.Tensor, len(v.ends))
	return outputs, e.Run(ctx, v.call.inputs, outputs, onGoHeap)
}

// renamed is a failure of the model with taps, in the names of the file.
type renamed struct{ error }

func (r renamed) Error() string { return strings.ReplaceAll(r.error.Error(), beforeTap, "") }
func (r renamed) Unwrap() error { return r.error }
