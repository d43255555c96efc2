package weights_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/format/plaitfile"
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

func TestAFileServesOnlyWhatHasTheSameKeyAndSize(t *testing.T) {
	source, recipe := tensor.Vector[uint8](1, 2), weights.Recipe{Name: "a", Version: 1}
	digest := plaitfile.Digest{Lo: 7} // It is not computed, so any will do.
	file := &plaitfile.File{
		Blobs:  []plaitfile.Blob{{Data: source.Data, Digest: digest}},
		Packed: []plaitfile.Packed{{Key: plaitfile.Key{Recipe: "a", Version: 1, Type: tensor.Uint8, Shape: "[2]", Source: digest}, Data: []byte{9}}},
	}
	for name, c := range map[string]struct {
		source *tensor.Tensor
		recipe weights.Recipe
		want   []byte
	}{
		"the same":        {source, recipe, []byte{9}},
		"another size":    {source, recipe, []byte{0, 0}},
		"another recipe":  {source, weights.Recipe{Name: "b", Version: 1}, []byte{0}},
		"another version": {source, weights.Recipe{Name: "a", Version: 2}, []byte{0}},
		"another shape":   {source.Reshaped(tensor.Shape{1, 2}), recipe, []byte{0}},
		"another source":  {tensor.Vector[uint8](1, 3), recipe, []byte{0}},
	} {
		store := weights.NewStore(func([]byte) {})
		store.Mount(file, true)
		got, err := store.Prepare(c.source, c.recipe, len(c.want), func([]byte) {})
		require.NoError(t, err)
		assert.Equal(t, c.want, got, name)
		store.Close()
	}
}

func TestAConstantOfAFileIsKeptInPlaceIfThatIsAllowed(t *testing.T) {
	source := tensor.Vector[uint8](1, 2)
	for _, inPlace := range []bool{true, false} {
		store := weights.NewStore(func([]byte) {})
		store.Mount(&plaitfile.File{Blobs: []plaitfile.Blob{{Data: source.Data}}}, inPlace)
		kept, err := store.Keep(source.Reshaped(tensor.Shape{2, 1}), nil)
		require.NoError(t, err)
		assert.Equal(t, source.Data, kept.Data)
		assert.Equal(t, inPlace, &kept.Data[0] == &source.Data[0])
		store.Close()
	}
}
