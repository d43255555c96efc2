package cuda

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/cuda/kernels"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/tests/simcuda"
)

// modules returns the shipped PTX, by name.
func modules(t *testing.T) map[string]string {
	paths, err := fs.Glob(kernels.PTX, "*.ptx")
	require.NoError(t, err)
	all := map[string]string{}
	for _, path := range paths {
		ptx, err := kernels.PTX.ReadFile(path)
		require.NoError(t, err)
		all[strings.TrimSuffix(path, ".ptx")] = string(ptx)
	}
	return all
}

func TestNoTwoEntriesShareAName(t *testing.T) {
	seen := map[string]string{}
	for module, ptx := range modules(t) {
		for _, match := range regexp.MustCompile(`\.entry (\w+)\(`).FindAllStringSubmatch(ptx, -1) {
			assert.Empty(t, seen[match[1]], "%s is in %s too", match[1], module)
			seen[match[1]] = module
		}
	}
	assert.Contains(t, seen, "probe")
}

func TestAParameterOfAnotherSizeIsRefused(t *testing.T) {
	_, err := testGPU(t).load("probe", "probe", 16)
	require.ErrorContains(t, err, "no such entry whose parameter is 16 bytes")
}

// The tests here are worth as much as the simulator would notice of a kernel that lacked a barrier.
func TestAProductWithoutItsBarriersIsCaught(t *testing.T) {
	d := simcuda.New(t)
	g, err := open(d.Path, 0)
	require.NoError(t, err)
	for name, ptx := range modules(t) {
		g.code.modules[name], err = g.LoadModule(regexp.MustCompile(`\bbar\.sync\s+0;`).ReplaceAllString(ptx, ""))
		require.NoError(t, err)
	}
	b := graphtest.New(1)
	b.Output(b.Op("MatMul", b.Input(40, 50), b.Weights(50, 40)))
	_, err = on(newBackend(g, backend.Strict)).Runner(t, b.Graph(t)).Try(t, b.Feeds...)
	require.ErrorContains(t, err, "poisoned")
	assert.Contains(t, strings.Join(d.TakeViolations(), "\n"), "barrier")
}

func TestASurveyRunsAKernelOnEachGPU(t *testing.T) {
	d := simcuda.New(t)
	d.Poison(1, 700)
	s := look(d.Path)
	require.NoError(t, s.Err)
	assert.Equal(t, "12.0", s.Version)
	require.Len(t, s.GPUs, 2)
	require.NoError(t, s.GPUs[0].Err)
	assert.Equal(t, 86, s.GPUs[0].Capability)
	assert.Equal(t, 1, d.Counts().DirectKernels)
	require.ErrorContains(t, s.GPUs[1].Err, "poisoned")
}
