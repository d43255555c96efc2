package plait_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait"
)

func TestAConvertedModelRuns(t *testing.T) {
	path := filepath.Join(t.TempDir(), "digits.plait")
	require.ErrorIs(t, plait.Convert("absent.ort", path, true), plait.ErrFile)
	require.NoError(t, plait.Convert(digits, path, true, plait.Threads(1)))
	session, err := plait.Open(path)
	require.NoError(t, err)
	defer func() { assert.NoError(t, session.Close()) }()

	outputs, err := session.Run(t.Context(), map[string]*plait.Value{"pixels": plait.Tensor(seven, 1, 64)})
	require.NoError(t, err)
	probabilities, err := plait.Elements[float32](outputs[0])
	require.NoError(t, err)
	assert.Equal(t, 7, slices.Index(probabilities, slices.Max(probabilities)))
}

func TestThePartsOfASplitModelRunInOrder(t *testing.T) {
	folder := t.TempDir()
	_, err := plait.Split(digits, folder, plait.SplitOptions{Stages: 2, Sizes: map[string]int{"rows": 1}})
	require.ErrorIs(t, err, plait.ErrInvalidArgument)
	paths, err := plait.Split(digits, folder, plait.SplitOptions{Stages: 2, Balance: "weights", Sizes: map[string]int{"batch": 8}, Prepared: true})
	require.NoError(t, err)
	require.Len(t, paths, 2)

	values := map[string]*plait.Value{"pixels": plait.Tensor(seven, 1, 64)}
	for _, path := range paths {
		part, err := plait.Open(path)
		require.NoError(t, err)
		outputs, err := part.Run(t.Context(), values)
		require.NoError(t, err)
		values = map[string]*plait.Value{part.Outputs()[0].Name: outputs[0]}
		require.NoError(t, part.Close())
	}
	probabilities, err := plait.Elements[float32](values["probabilities"])
	require.NoError(t, err)
	assert.Equal(t, 7, slices.Index(probabilities, slices.Max(probabilities)))
}
