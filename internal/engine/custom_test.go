package engine

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func withOperator(t *testing.T, launch func(c *kernel.Context) error, types ...tensor.Type) (o Options) {
	t.Helper()
	build := func(graph.Attrs) (func(*kernel.Context) error, error) { return launch, nil }
	require.NoError(t, o.Register(CustomOp{Name: "acme.Op", Types: types, Build: build}))
	return o
}

// pick gives the input that its first one counts to.
func pick(c *kernel.Context) error {
	chosen := c.Input(int(tensor.Elements[int64](c.Inputs[0])[0]))
	if chosen == nil {
		return errors.New("that input is absent")
	}
	output, err := c.Allocate(0, chosen.Type, chosen.Shape)
	if err == nil {
		copy(output.Data, chosen.Data)
	}
	return err
}

type countingBuilds struct {
	backend.Backend
	built *[]tensor.Type
}

func (c countingBuilds) Build(n *graph.Node, store *weights.Store) (*kernel.Kernel, error) {
	*c.built = append(*c.built, n.Inputs[0].Type)
	return c.Backend.Build(n, store)
}

func picking() *graphtest.Builder {
	b := graphtest.New(1)
	picked := b.Op("acme.Op", b.Feed(tensor.Scalar[int64](0)), b.Const(tensor.Vector[float32](1, 2)), "", b.Const(tensor.Scalar[int64](3)))
	b.Output(b.Op("Neg", picked))
	return b
}

func TestAConsumerIsBuiltOnceForEachTypeThatItMeets(t *testing.T) {
	b := picking()
	s := openWith(t, b, withOperator(t, pick))
	var built []tensor.Type
	s.planning.Places[0].Backend = countingBuilds{s.planning.Places[0].Backend, &built}
	asFloats, asInt := *tensor.Vector[float32](-1, -2), *tensor.Scalar[int64](-3)
	for _, c := range []struct {
		which int64
		want  tensor.Tensor
	}{{1, asFloats}, {3, asInt}, {1, asFloats}} {
		graphtest.RequireClose(t, []tensor.Tensor{c.want}, run(t, s, Request{Inputs: []*tensor.Tensor{tensor.Scalar(c.which)}}), 0)
	}
	assert.Equal(t, []tensor.Type{tensor.Float32, tensor.Int64}, built)

	_, err := s.Run(t.Context(), &Request{Inputs: []*tensor.Tensor{tensor.Scalar[int64](2)}})
	require.EqualError(t, err, `node "n0" (acme.Op): that input is absent`)
}

func TestHalvesMustBeDeclaredToBeWidened(t *testing.T) {
	half := tensor.Narrow(tensor.Float16, tensor.Shape{}, []float64{1.5})
	launch := func(c *kernel.Context) error { return c.Copy(0, half) }
	b := picking()
	got := run(t, openWith(t, b, withOperator(t, launch, tensor.Float16)), Request{Inputs: b.Feeds})
	assert.Equal(t, []float64{-1.5}, tensor.Widen[float64](&got[0]))

	_, err := openWith(t, b, withOperator(t, launch)).Run(t.Context(), &Request{Inputs: b.Feeds})
	require.ErrorContains(t, err, "its inputs are [float16], and it takes narrow types only where they are known at load")
}

func TestAnOutputKeepsItsDeclaredType(t *testing.T) {
	b := picking()
	b.Def.Outputs[0].Type = tensor.Float32
	s := openWith(t, b, withOperator(t, pick))
	run(t, s, Request{Inputs: []*tensor.Tensor{tensor.Scalar[int64](1)}})
	_, err := s.Run(t.Context(), &Request{Inputs: []*tensor.Tensor{tensor.Scalar[int64](3)}})
	require.EqualError(t, err, `output "n1.0" is declared as float32, but the graph computed int64`)
}

func TestACustomOperatorIsHeldToItsContract(t *testing.T) {
	allocate := func(t tensor.Type, outputs ...int) func(c *kernel.Context) error {
		return func(c *kernel.Context) (err error) {
			for _, i := range outputs {
				_, err = c.Allocate(i, t, nil)
			}
			return err
		}
	}
	for want, launch := range map[string]func(*kernel.Context) error{
		"did not allocate its output 0":                   allocate(tensor.Float32),
		"output 0 is allocated twice":                     allocate(tensor.Float32, 0, 0),
		"there is no output 1":                            allocate(tensor.Float32, 1),
		"output 0 is int8, but was registered as float32": allocate(tensor.Int8, 0),
		"cannot have the type complex64":                  allocate(14, 0),
	} {
		b := picking()
		_, err := openWith(t, b, withOperator(t, launch, tensor.Float32)).Run(t.Context(), &Request{Inputs: b.Feeds})
		assert.ErrorContains(t, err, want)
	}
}

func TestANameCannotBeRegisteredTwice(t *testing.T) {
	o := withOperator(t, pick)
	require.ErrorContains(t, o.Register(CustomOp{Name: "acme.Op"}), "registered already")
	for _, own := range []graph.Op{"Add", "Loop", "com.microsoft.Gelu", graph.OpCall} {
		require.ErrorContains(t, o.Register(CustomOp{Name: own}), "is Plait's own")
	}
}
