//go:build cgo

package main

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSlotsAreReusedUntilTheirGenerationsRunOut(t *testing.T) {
	first := register(new(options))
	release[*options](first)
	second := register(new(options))
	require.Equal(t, handle{first.slot, first.generation + 1}, second)

	table.slots[second.slot].generation = 1<<generationBits - 1
	release[*options](handle{second.slot, 1<<generationBits - 1})
	assert.NotEqual(t, second.slot, register(new(options)).slot)
	_, err := acquire[*options](handle{second.slot, 0})
	assert.Error(t, err)
}
