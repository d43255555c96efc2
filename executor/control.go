package executor

import (
	"fmt"
	"time"

	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
)

// MaxCallDepth is how deep calls may nest. Their frames are on the heap, so this guards against
// recursion with no end, and not the stack.
const MaxCallDepth = 1000

// call starts the body of a Call, or the chosen one of an If, which writes the node's own outputs.
// Once that has ended, it gives its frame back.
func (f *frame) call(n *plan.Node) (*frame, error) {
	state := &f.nodes[n.Index]
	if state.body != nil {
		f.endBody(n)
		return nil, nil
	}
	function, inputs, depth := n.Bodies[0], state.Inputs, f.depth
	if n.Action == plan.If {
		holds, err := single[bool](inputs[0], "the condition")
		if err != nil {
			return nil, err
		}
		if inputs = inputs[1:]; !holds {
			function = n.Bodies[1]
		}
	} else if depth++; depth > MaxCallDepth {
		return nil, fmt.Errorf("calls nest deeper than the limit of %d", MaxCallDepth)
	}
	return f.startBody(n, function, state.Allocator, depth).enter(inputs)
}

func (f *frame) startBody(n *plan.Node, function *plan.Function, alloc kernel.Allocator, depth int) *frame {
	body := f.run.frameFor(function)
	f.nodes[n.Index].body, body.alloc, body.depth = body, alloc, depth
	if f.run.tracer != nil {
		body.started = time.Now()
	}
	return body
}

func (f *frame) endBody(n *plan.Node) {
	state := &f.nodes[n.Index]
	if f.run.tracer != nil {
		f.run.tracer.control(n, &state.Context, state.body.started)
	}
	f.run.retire(state.body)
	state.body = nil
}

// enter returns a body's frame, ready to start on the inputs.
func (f *frame) enter(inputs []*tensor.Tensor) (*frame, error) {
	if err := f.layOut(inputs); err != nil {
		return nil, err
	}
	if err := f.house(); err != nil {
		return nil, err
	}
	if err := f.begin(inputs); err != nil {
		return nil, err
	}
	return f, nil
}

// single returns the only element of a tensor that steers control flow.
func single[T bool | int64](t *tensor.Tensor, name string) (element T, err error) {
	if want := tensor.TypeOf[T](); t.Type != want || len(t.Data) != want.Size() {
		return element, fmt.Errorf("%s is %v %v, expected one %v", name, t.Type, t.Shape, want)
	}
	return tensor.Elements[T](t)[0], nil
}
