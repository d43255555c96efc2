package weights_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/core/weights"
)

func TestAWeightIsPackedOnceForEachContentAndRecipe(t *testing.T) {
	store := weights.NewStore(func([]byte) {})
	defer store.Close()
	packs := 0
	for _, c := range []struct {
		source *tensor.Tensor
		recipe weights.Recipe
		want   byte // which packing serves it
	}{
		{tensor.Vector[int32](1, 2), weights.Recipe{Name: "a", Version: 1}, 1},
		{tensor.Vector[int32](1, 2), weights.Recipe{Name: "a", Version: 1}, 1},
		{tensor.Vector[int32](1, 3), weights.Recipe{Name: "a", Version: 1}, 2},
		{tensor.Vector[int32](1, 2), weights.Recipe{Name: "a", Version: 2}, 3},
		{tensor.Vector[uint32](1, 2), weights.Recipe{Name: "a", Version: 1}, 4},
		{tensor.Of(tensor.Shape{2, 1}, []int32{1, 2}), weights.Recipe{Name: "a", Version: 1}, 5},
	} {
		packed, err := store.Prepare(c.source, c.recipe, 1, func(dst []byte) { packs++; dst[0] = byte(packs) })
		require.NoError(t, err)
		assert.Equal(t, []byte{c.want}, packed)
	}
}

func TestAKeptConstantOutlivesItsSource(t *testing.T) {
	evicted := 0
	store := weights.NewStore(func(source []byte) { evicted += len(source) })
	defer store.Close()
	elements := make([]int32, 5<<20)
	for i := range elements {
		elements[i] = int32(i)
	}
	source := tensor.Vector(slices.Clone(elements)...)
	kept, err := store.Keep(source, nil)
	require.NoError(t, err)
	clear(source.Data)
	assert.True(t, slices.Equal(elements, tensor.Elements[int32](kept)))
	assert.GreaterOrEqual(t, evicted, len(source.Data))
}
