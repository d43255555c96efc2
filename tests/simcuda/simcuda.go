// Package simcuda builds, loads and controls a simulated CUDA driver, which runs PTX on the host and is stricter
// than the real one. It is implementation, not public API.
//
// The driver's API is in the folder driver, where simcuda.h has the controls for other languages. The folders
// ptx and machine translate and run kernels.
package simcuda

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// Library returns the path of the simulated driver, which it first brings up to date. All who load that path
// in one process share one state.
func Library(t testing.TB) string {
	t.Helper()
	if OnHardware() {
		t.Skip("it needs the simulated driver")
	}
	path, err := build()
	require.NoError(t, err)
	return path
}

// OnHardware reports whether PLAIT_TEST_GPU asks for the tests to use a real GPU. Those that
// need the simulator then skip.
func OnHardware() bool { return os.Getenv("PLAIT_TEST_GPU") != "" }

// Shared returns the controls of the driver at [Library].
func Shared(t testing.TB) *Driver {
	t.Helper()
	return load(t, Library(t))
}

// New loads a driver with a path and a state of its own. The test fails if it ends with a violation that it has
// not taken, or with a context still pushed.
func New(t testing.TB) *Driver {
	t.Helper()
	library := Library(t)
	code, err := os.ReadFile(library)
	require.NoError(t, err)
	// Beside the original, where it finds the machine that runs kernels.
	file, err := os.CreateTemp(filepath.Dir(library), "instance-*.so")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, os.Remove(file.Name())) })
	_, err = file.Write(code)
	require.NoError(t, err)
	require.NoError(t, file.Close())

	d := load(t, file.Name())
	t.Cleanup(func() {
		d.Release()
		// A finalizer may be between its push and its pop.
		popped := func() bool { return d.count("pushed") == 0 }
		assert.Eventually(t, popped, 10*time.Second, time.Millisecond, "a context is still pushed")
		assert.Empty(t, d.TakeViolations(), "the driver was misused")
	})
	return d
}

// Toolkit returns the folder of the CUDA 12.0 toolkit that has include and lib.
func Toolkit(t testing.TB) string {
	t.Helper()
	build := filepath.Dir(filepath.Dir(Library(t)))
	return filepath.Join(cmp.Or(os.Getenv("PLAIT_CUDA_TOOLKIT"), filepath.Join(build, "cuda")), "targets", "x86_64-linux")
}

var build = sync.OnceValues(func() (string, error) {
	module, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("finding the checkout: %w", err)
	}
	root := filepath.Dir(strings.TrimSpace(string(module)))
	if output, err := exec.Command("make", "-C", root, "simcuda").CombinedOutput(); err != nil {
		return "", fmt.Errorf("make simcuda: %w\n%s", err, output)
	}
	// `go test` keeps a result until a folder that the test itself has read changes.
	err = filepath.WalkDir(filepath.Join(root, "tests", "simcuda"), func(_ string, _ fs.DirEntry, err error) error {
		return err
	})
	return filepath.Join(root, "build", "simcuda", "libsimcuda.so"), err
})
