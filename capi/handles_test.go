//go:build cgo

package main

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSlotsAreReusedUntilTheirGenerationsRunOut(t *testing.T) {
	first := register(new(options))
	release[*options](first)
	second := register(new(options))
	require.Equal(t, handle{first.slot, first.generation + 1}, second)

	table.slots[second.slot].generation = math.MaxUint32
	release[*options](handle{second.slot, math.MaxUint32})
	assert.NotEqual(t, second.slot, register(new(options)).slot)
	_, err := acquire[*options](handle{second.slot, 0})
	assert.Error(t, err)
}
