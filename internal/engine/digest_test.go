package engine

import (
	"crypto/sha256"
	"encoding/hex"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var rewrite = flag.Bool("rewrite", false, "write optimizer.sha256")

func TestTheOptimizersDigestIsCurrent(t *testing.T) {
	hash := sha256.New()
	for _, folder := range []string{"tensor", "graph", "ops", "expand", "optimize", "format/plaitfile"} {
		paths, err := filepath.Glob(filepath.Join("..", "..", "core", folder, "*.go"))
		require.NoError(t, err)
		require.NotEmpty(t, paths)
		for _, path := range paths {
			if !strings.HasSuffix(path, "_test.go") {
				source, err := os.ReadFile(path)
				require.NoError(t, err)
				hash.Write(source)
			}
		}
	}
	digest := hex.EncodeToString(hash.Sum(nil))
	if *rewrite {
		require.NoError(t, os.WriteFile("optimizer.sha256", []byte(digest), 0o600))
		return
	}
	require.Equal(t, digest, optimizerDigest, "run `go generate ./internal/...`")
}
