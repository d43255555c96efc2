package engine

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
)

// call is a request that has been checked, as its plan takes it.
type call struct {
	variant
	inputs    []*tensor.Tensor
	alloc     kernel.Allocator
	brokenTie error
	ready     device.Event
	results   []tensor.Tensor // empty, and perhaps with room for them
}

// Run runs the model. The shapes of the results are shared, and must not be changed.
func (s *Session) Run(ctx context.Context, r *Request) (outputs []tensor.Tensor, err error) {
	err = s.use(func() (err error) {
		if r.State != nil {
			outputs, err = r.State.run(ctx, s, r)
			return err
		}
		c, err := s.statelessCall(r)
		if err != nil {
			return err
		}
		e, err := s.executorFor(&c.variant)
		if err == nil {
			outputs, err = s.execute(ctx, e, &c)
		}
		return err
	})
	if err != nil {
		return nil, withCode(err, RunFailed)
	}
	return outputs, nil
}

func onGoHeap(_ int, _ tensor.Type, _ tensor.Shape, size int) ([]byte, error) {
	return device.Make(size)
}

func (s *Session) statelessCall(r *Request) (call, error) {
	inputs, err := s.ports.placeInputs(r, &s.ports.signature, nil)
	if err != nil {
		return call{}, withCode(err, InvalidArgument)
	}
	return s.newCall(r, &s.ports.signature, inputs)
}

// newCall completes a request, given the tensor for each of the model's inputs that is fed.
func (s *Session) newCall(r *Request, usual *signature, inputs []*tensor.Tensor) (call, error) {
	c := call{variant: variant{outputs: usual.outputNames}, alloc: r.Alloc}
	if c.alloc == nil {
		c.alloc = onGoHeap
	}
	if r.OutputNames != nil {
		var err error
		if c.outputs, err = s.ports.resolve(r.OutputNames); err != nil {
			return c, withCode(err, InvalidArgument)
		}
	}
	// Models often give one name to sizes that are free to differ. So a broken tie calls for a plan
	// that does not rely on it, and is the caller's fault only if the run then fails.
	c.brokenTie = s.ports.checkTies(inputs)
	c.untied = c.brokenTie != nil
	c.variant.inputs, c.inputs = s.ports.fed(inputs)
	if r.Resident != nil {
		c.reside(r, s.devicePlace())
	}
	return c, nil
}

func (s *Session) execute(ctx context.Context, e *executor.Executor, c *call) ([]tensor.Tensor, error) {
	outputs := slices.Grow(c.results, len(c.outputs))[:len(c.outputs)]
	err := s.admit(ctx, func() error { return e.RunAfter(ctx, c.ready, c.inputs, outputs, c.alloc) })
	if err == nil {
		return outputs, cmp.Or(s.source.watch.check(), s.ports.checkPromises(c.outputs, outputs))
	}
	if _, ok := errors.AsType[executor.ShapeError](err); ok {
		err = s.explain(&c.variant, c.inputs, err)
	}
	switch code := classify(err, RunFailed); {
	case code == Cancelled || code == DeadlineExceeded:
		return nil, stoppedBy(err)
	case code == RunFailed && c.brokenTie != nil:
		return nil, Errorf(InvalidArgument, "%w; %s", c.brokenTie, err.Error())
	}
	return nil, err
}

// allTurns is the weight of a run that has the session to itself. Any other weighs 1.
const allTurns = math.MaxInt32

// admit does a run. Under a memory limit, one that finds no room beside the others waits until it
// can have the session to itself.
func (s *Session) admit(ctx context.Context, run func() error) error {
	if s.turns == nil {
		return run()
	}
	take := func(turns int64) error {
		if err := s.turns.Acquire(ctx, turns); err != nil {
			return err
		}
		defer s.turns.Release(turns)
		return run()
	}
	err := take(1)
	if _, crowded := errors.AsType[executor.Crowded](err); crowded {
		return take(allTurns)
	}
	return err
}

// Stopped returns the failure of a run whose context is done, or nil while it is not.
func Stopped(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return stoppedBy(err)
	}
	return nil
}

func stoppedBy(cause error) error {
	if classify(cause, Cancelled) == DeadlineExceeded {
		return withCode(stopped{"the run passed its deadline", cause}, DeadlineExceeded)
	}
	return withCode(stopped{"the run was cancelled", cause}, Cancelled)
}

// stopped says what a context's error means, to callers that know of no contexts.
type stopped struct {
	message string
	cause   error
}

func (s stopped) Error() string { return s.message }
func (s stopped) Unwrap() error { return s.cause }
