package plait_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait"
)

const digits = "examples/digits/digits.ort"

// seven is an image of 8 by 8 pixels, each from 0 to 16.
var seven = []float32{
	0, 0, 12, 16, 16, 16, 12, 0,
	0, 0, 4, 4, 4, 14, 10, 0,
	0, 0, 0, 0, 3, 16, 2, 0,
	0, 0, 4, 8, 14, 14, 6, 0,
	0, 0, 8, 16, 16, 12, 6, 0,
	0, 0, 0, 11, 10, 0, 0, 0,
	0, 0, 3, 16, 3, 0, 0, 0,
	0, 0, 12, 10, 0, 0, 0, 0,
}

func Example() {
	session, err := plait.Open("examples/digits/digits.ort")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = session.Close() }()

	outputs, err := session.Run(context.Background(), map[string]*plait.Value{"pixels": plait.Tensor(seven, 1, 64)})
	if err != nil {
		log.Panic(err)
	}
	probabilities, err := plait.Elements[float32](outputs[0])
	if err != nil {
		log.Panic(err)
	}
	fmt.Println(slices.Index(probabilities, slices.Max(probabilities)))
	// Output: 7
}

func TestASessionDescribesItselfAndItsOutputsOutliveIt(t *testing.T) {
	model, err := os.ReadFile(digits)
	require.NoError(t, err)
	session, err := plait.OpenBytes(model, plait.Threads(2))
	require.NoError(t, err)
	clear(model)
	assert.Equal(t, []plait.Port{{Name: "pixels", Type: plait.Float32, Shape: []int{-1, 64}, SizeNames: []string{"batch", ""}}}, session.Inputs())

	inputs := map[string]*plait.Value{"pixels": plait.Tensor(slices.Repeat(seven, 3), 3, 64)}
	outputs, err := session.Run(t.Context(), inputs, session.Outputs()[0].Name)
	require.NoError(t, err)
	require.NoError(t, session.Close())
	require.NoError(t, session.Close())

	assert.Equal(t, []int{3, 10}, outputs[0].Shape())
	assert.Equal(t, "float32", outputs[0].Type().String())
	probabilities, err := plait.Elements[float32](outputs[0])
	require.NoError(t, err)
	assert.Greater(t, probabilities[27], float32(0.5))
	_, err = plait.Elements[int64](outputs[0])
	require.EqualError(t, err, "the value holds float32, not int64")
	_, err = session.Run(t.Context(), inputs)
	require.EqualError(t, err, "the session is closed")
}

func TestErrorsHaveTheirKinds(t *testing.T) {
	opened := func(_ *plait.Session, err error) error { return err }
	session, err := plait.Open(digits)
	require.NoError(t, err)
	ran := func(ctx context.Context, pixels *plait.Value) error {
		_, err := session.Run(ctx, map[string]*plait.Value{"pixels": pixels})
		return err
	}
	stopped, stop := context.WithCancel(t.Context())
	stop()
	for _, c := range []struct {
		err   error
		kinds []error
	}{
		{opened(plait.Open("missing.onnx")), []error{plait.ErrFile, os.ErrNotExist}},
		{opened(plait.Open("examples")), []error{plait.ErrFile}},
		{opened(plait.Open("go.mod")), []error{plait.ErrInvalidModel}},
		{opened(plait.OpenBytes(nil)), []error{plait.ErrInvalidModel}},
		{opened(plait.Open(digits, plait.Threads(-1))), []error{plait.ErrInvalidArgument}},
		{opened(plait.Open(digits, plait.Precision("int8"))), []error{plait.ErrInvalidArgument}},
		{opened(plait.Open(digits, plait.Device("cuda"))), []error{plait.ErrDevice}}, // It is not imported here.
		{ran(t.Context(), nil), []error{plait.ErrInvalidArgument}},
		{ran(t.Context(), plait.Tensor(seven[1:], 1, 64)), []error{plait.ErrInvalidArgument}},
		{ran(t.Context(), plait.Tensor(seven, -1, 64)), []error{plait.ErrInvalidArgument}},
		{ran(stopped, plait.Tensor(seven, 1, 64)), []error{context.Canceled}},
	} {
		for _, kind := range c.kinds {
			require.ErrorIs(t, c.err, kind)
		}
		require.NotErrorIs(t, c.err, plait.ErrInternal)
	}
}
