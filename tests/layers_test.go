// Package tests holds the tests that cross packages.
package tests

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/plait-runtime/plait/"

// core lists its packages from the bottom up. Each imports only those before it.
var core = []string{"tensor", "graph", "device", "format", "workers", "weights", "kernel", "ops", "expand", "optimize", "lower", "backend", "split", "plan"}

// layer returns the part of the project that a package belongs to, and its height.
// The back ends and the executor are of one height, and so know nothing of each other.
func layer(path string) (name string, height int) {
	parts := strings.Split(strings.TrimPrefix(path, module), "/")
	switch parts[0] {
	case "core":
		return parts[1], slices.Index(core, parts[1])
	case "cpu", "cuda", "executor":
		return parts[0], len(core)
	case "internal":
		return parts[1], len(core) + 1
	}
	return parts[0], len(core) + 2
}

func TestImportsPointOneWayAndOnlyTheCLibraryNeedsCgo(t *testing.T) {
	listing, err := exec.CommandContext(t.Context(), "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	require.NoError(t, err)
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		name, height := layer(paths[0])
		require.GreaterOrEqual(t, height, 0, "%s has no place among the layers", paths[0])
		for _, path := range paths[1:] {
			if path == "C" {
				assert.Equal(t, "capi", name, "%s needs cgo", paths[0])
			}
			if imported, below := layer(path); strings.HasPrefix(path, module) && imported != name {
				assert.Less(t, below, height, "%s imports %s", paths[0], path)
			}
		}
	}
}
