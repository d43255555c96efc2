package plan

import (
	"slices"
	"sync"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/ops"
	"github.com/plait-runtime/plait/core/tensor"
)

// custom returns the kernel of a custom operator, which takes inputs of any type.
func custom(n *graph.Node, registry ops.Registry) (*kernel.Kernel, error) {
	types := make([]tensor.Type, len(n.Inputs))
	for i := range types {
		types[i] = tensor.Float32
	}
	operator, err := registry.Build(withTypes(n, types))
	if err != nil {
		return nil, err
	}
	return operator.Kernel(), nil
}

// withTypes returns a node like n, of whose inputs only the given types are known.
func withTypes(n *graph.Node, types []tensor.Type) *graph.Node {
	typed := &graph.Node{Op: n.Op, Version: n.Version, Attrs: n.Attrs, Origin: n.Origin}
	for i, v := range n.Inputs {
		if v != nil {
			v = &graph.Value{Fact: graph.Fact{Type: types[i]}}
		}
		typed.Inputs = append(typed.Inputs, v)
	}
	for range n.Outputs {
		typed.Outputs = append(typed.Outputs, &graph.Value{Producer: typed})
	}
	return typed
}

// typedKernel is a node's kernel for one set of input types.
type typedKernel struct {
	*kernel.Kernel
	in, out []tensor.Type
}

// perType returns the kernel of a node whose input types only a run can tell. It has the host's
// back end build another for each set of types that it meets.
func perType(untyped *graph.Node, o *Options) *kernel.Kernel {
	// Its constants may be gone by the time of a run, so keep nothing of them.
	n := withTypes(untyped, make([]tensor.Type, len(untyped.Inputs)))
	var mu sync.Mutex
	var built []typedKernel
	find := func(types []tensor.Type) (k typedKernel, err error) {
		mu.Lock()
		defer mu.Unlock()
		if i := slices.IndexFunc(built, func(k typedKernel) bool { return slices.Equal(k.in, types) }); i >= 0 {
			return built[i], nil
		}
		typed := withTypes(n, types)
		if o.Ops.NeedsWidening(typed) {
			return k, graph.Unsupportedf("its inputs are %v, and it takes narrow types only where they are known at load; "+
				"declare the types of the custom operator's outputs", tensor.List(slices.DeleteFunc(slices.Clone(types), func(t tensor.Type) bool { return t == 0 })))
		}
		if err := o.Ops.Infer(typed); err != nil {
			return k, err
		}
		if k.Kernel, err = o.Places[Host].Build(typed, o.Store); err != nil {
			return k, err
		}
		for _, v := range typed.Outputs {
			k.out = append(k.out, v.Type)
		}
		k.in = types
		built = append(built, k)
		return k, nil
	}
	return &kernel.Kernel{Name: "per type", Traits: o.Ops[n.Op].Traits(), Prepare: func(in []*tensor.Tensor) (kernel.Work, error) {
		types := make([]tensor.Type, len(in))
		for i, t := range in {
			if t != nil {
				types[i] = t.Type
			}
		}
		k, err := find(types)
		if err != nil {
			return kernel.Work{}, err
		}
		work, err := k.Prepare(in)
		work.Types = k.out
		return work, err
	}}
}
