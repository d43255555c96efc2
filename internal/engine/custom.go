package engine

import (
	"fmt"
	"slices"
	"strings"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/optimize"
	"github.com/plait-runtime/plait/core/tensor"
)

// CustomOp is an operator of the caller's.
type CustomOp struct {
	Name graph.Op
	// Types has the type of each output. Where it is 0, or beyond its end, each launch picks one.
	Types []tensor.Type
	// Build is called once for each node in each plan, and never twice at once for a session.
	// The launch that it returns must Allocate each output, and may be called from several threads.
	Build func(attrs graph.Attrs) (launch func(c *kernel.Context) error, err error)
}

// Register adds a custom operator.
func (o *Options) Register(op CustomOp) error {
	if (optimize.Scope{Ops: ops.Portable}).Knows(op.Name) || strings.HasPrefix(string(op.Name), "plait.") {
		return Errorf(InvalidArgument, "operator %s is Plait's own: give a custom one another domain", op.Name)
	}
	if slices.ContainsFunc(o.Operators, func(other CustomOp) bool { return other.Name == op.Name }) {
		return Errorf(InvalidArgument, "operator %s is registered already", op.Name)
	}
	for i, t := range op.Types {
		if t != 0 && t.Size() == 0 {
			return Errorf(InvalidArgument, "operator %s: output %d has the type %v, and custom operators take only types of whole bytes", op.Name, i, t)
		}
	}
	o.Operators = append(slices.Clip(o.Operators), op)
	return nil
}

// registries returns the operators for inference, which meets a node many times and so leaves the
// caller's code alone, and those for building kernels.
func registries(custom []CustomOp) (inferring, building ops.Registry) {
	inferring, building = ops.Portable, ops.Portable
	for _, op := range custom {
		inferring, building = inferring.With(op.define(false)), building.With(op.define(true))
	}
	return inferring, building
}

func (op CustomOp) define(build bool) ops.Op {
	return ops.Op{
		Name: op.Name, Form: ops.Custom, AnyRank: true, MaxOutputs: ops.Many,
		Inputs: []ops.Input{{Name: "input", Types: ops.Any, Optional: true, Variadic: true}},
		Build: func(n *ops.Node) ops.Operator {
			operator := ops.Operator{
				Types: make([]tensor.Type, n.Outputs),
				Shape: func([]*graph.Fact) ([]graph.Shape, error) { return nil, ops.ErrUnranked },
			}
			copy(operator.Types, op.Types)
			if attrs := n.All(); build {
				launch, err := op.Build(detached(attrs))
				n.Fail(err)
				operator.Run = checked(launch, operator.Types)
			}
			return operator
		},
	}
}

// detached returns attributes whose tensors do not lie in the model's file.
func detached(attrs graph.Attrs) graph.Attrs {
	for name, value := range attrs {
		if t, ok := value.(*tensor.Tensor); ok {
			attrs = attrs.With(name, t.Clone())
		}
	}
	return attrs
}

// checked holds a launch to its contract: each output once, of a type that it may have.
func checked(launch ops.Run, declared []tensor.Type) ops.Run {
	return func(c *kernel.Context) error {
		// The type of an input may not have been known at load.
		if i := slices.IndexFunc(c.Inputs, func(t *tensor.Tensor) bool { return t != nil && t.Type.Size() == 0 }); i >= 0 {
			return graph.Unsupportedf("input %d is %v: custom operators take only types of whole bytes", i, c.Inputs[i].Type)
		}
		allocate, allocated := c.Allocator, make([]bool, len(declared))
		defer func() { c.Allocator = allocate }()
		c.Allocator = func(i int, t tensor.Type, shape tensor.Shape, size int) ([]byte, error) {
			switch {
			case i < 0 || i >= len(declared):
				return nil, fmt.Errorf("there is no output %d: the node has %d", i, len(declared))
			case allocated[i]:
				return nil, fmt.Errorf("output %d is allocated twice", i)
			case t.Size() == 0:
				return nil, fmt.Errorf("output %d cannot have the type %v: custom operators take only types of whole bytes", i, t)
			case declared[i] != 0 && declared[i] != t:
				return nil, fmt.Errorf("output %d is %v, but was registered as %v", i, t, declared[i])
			}
			data, err := allocate(i, t, shape, size)
			allocated[i] = err == nil
			return data, err
		}
		if err := launch(c); err != nil {
			return callersOwn{err}
		}
		if i := slices.Index(allocated, false); i >= 0 && !c.Stopped() {
			return fmt.Errorf("the operator did not allocate its output %d", i)
		}
		return nil
	}
}
