package tensor_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestContainersNestAndGiveTheirItemsBack(t *testing.T) {
	keys, values := tensor.EncodeStrings(tensor.Shape{3}, []string{"añb", "", "c"}).Tensor(), tensor.Vector[float32](1, 2, 3)
	scores := tensor.EncodeItems(tensor.MapOf(tensor.String, tensor.Float32), keys, values).Tensor()
	list := tensor.EncodeItems(tensor.SequenceOf(scores.Type), scores, scores).Tensor()
	maybe := tensor.EncodeItems(tensor.OptionalOf(list.Type), list).Tensor()

	assert.Equal(t, "optional(sequence(map(string, float32)))", maybe.Type.String())
	assert.True(t, maybe.Type.Supported())
	assert.Equal(t, []*tensor.Tensor{scores, scores}, tensor.Items(tensor.Item(maybe, 0)))
	assert.Equal(t, []*tensor.Tensor{keys, values}, tensor.Items(scores))
	require.NoError(t, keys.Check())
	assert.Equal(t, []string{"añb", "", "c"}, tensor.Strings(keys))
	assert.Error(t, keys.Reshaped(tensor.Shape{2}).Check())
}

func TestOtherNestingsAreNotSupported(t *testing.T) {
	list := tensor.SequenceOf(tensor.Float32)
	for _, nested := range []tensor.Type{
		tensor.SequenceOf(list), tensor.MapOf(tensor.Int64, list), tensor.SequenceOf(tensor.OptionalOf(tensor.Bool)), tensor.SequenceOf(0),
	} {
		assert.False(t, nested.Supported(), "%v", nested)
	}
}
