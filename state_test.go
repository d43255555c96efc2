package plait_test

import (
	"context"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait"
)

// account is the model that tests/python/account.py describes.
const account = "tests/testdata/account.tflite"

func number(x float32) *plait.Value { return plait.Tensor([]float32{x}, 1, 1) }

// A state keeps the model's variable, a total that starts at 10.
func ExampleState() {
	session := must(plait.Open(account))
	defer func() { _ = session.Close() }()
	add := must(session.Entry("add"))
	defer func() { _ = add.Close() }()
	state := must(session.NewState(nil))
	defer func() { _ = state.Close() }()

	inputs := map[string]*plait.Value{"plus": number(5), "minus": number(2)}
	for range 3 {
		outputs := must(add.RunWith(context.Background(), state, inputs, "total"))
		fmt.Println(must(plait.Elements[float32](outputs[0])))
	}
	// Output:
	// [13]
	// [16]
	// [19]
}

func TestEntriesShareAStateAndOutliveTheirSession(t *testing.T) {
	session := must(plait.Open(account))
	assert.Equal(t, []string{"add", "read", "decode"}, session.Entries())
	add, read := must(session.Entry("add")), must(session.Entry("read"))
	_, err := session.Entry("sum")
	require.ErrorIs(t, err, plait.ErrInvalidArgument)
	require.NoError(t, session.Close())
	assert.Equal(t, &plait.Quantization{Scales: []float32{0.5}, ZeroPoints: []int64{-3}}, read.Outputs()[0].Quantization)
	halves := func(state *plait.State) int8 {
		return must(plait.Elements[int8](must(read.RunWith(t.Context(), state, nil))[0]))[0] + 3
	}

	state := must(add.NewState(map[string]string{"change": "plus"}))
	for _, want := range []int8{22, 26, 32} {
		assert.Len(t, must(add.RunWith(t.Context(), state, map[string]*plait.Value{"minus": number(-1)})), 1)
		assert.Equal(t, want, halves(state))
		assert.EqualValues(t, 20, halves(nil))
	}
	require.NoError(t, state.Reset())
	assert.EqualValues(t, 20, halves(state))
	require.NoError(t, state.Close())
	_, err = read.RunWith(t.Context(), state, nil)
	require.EqualError(t, err, "the state is closed")
}
