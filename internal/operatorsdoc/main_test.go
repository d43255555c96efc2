package main

import (
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestThePageIsCurrent(t *testing.T) {
	committed, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, page(), string(committed), "run `go generate ./internal/...`")
}

func TestEntriesComeFromEveryRegistry(t *testing.T) {
	all := entries()
	assert.Equal(t, entry{1, "floats"}, all["Conv"])
	assert.Equal(t, entry{10, "uint8, int8"}, all["MatMulInteger"])
	assert.Equal(t, entry{15, "as its parts"}, all["Bernoulli"])
	assert.Equal(t, entry{8, "as its graphs"}, all["Scan"])
}
