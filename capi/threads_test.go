//go:build cgo

package main

import (
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/internal/engine"
)

func TestGOMAXPROCSRisesAboveWorkersPlusCallers(t *testing.T) {
	const callers = 5
	workers := runtime.GOMAXPROCS(0)
	opened, err := engine.Open("../examples/digits/digits.ort", engine.Options{Threads: 1 + workers})
	require.NoError(t, err)
	defer opened.Close()

	s := &session{Session: opened}
	for range 2 {
		for range callers {
			s.enter()
		}
		for range callers {
			s.leave()
		}
		assert.Equal(t, workers+callers+1, runtime.GOMAXPROCS(0))
	}
}
