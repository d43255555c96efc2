package graphtest

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// SeedFolder is where tests leave their models for the fuzz targets to start from, unless it is empty.
var SeedFolder = os.Getenv("PLAIT_SEEDS")

// maxSeed is the most bytes of a seed. In a larger one, most mutations would only change a weight.
const maxSeed = 16 << 10

// Model returns the builder's model. Each feed after the first is the default of its input, since
// invented shapes, axes or indices would seldom be valid.
func (b *Builder) Model() *graph.Model {
	def := b.Def
	def.Constants = maps.Clone(def.Constants)
	for i, feed := range b.Feeds {
		if i > 0 && i < len(def.Inputs) && !feed.Type.IsContainer() {
			def.Constants[def.Inputs[i].Name] = feed
		}
	}
	return &graph.Model{Main: &def, Functions: b.Functions}
}

// Sow leaves the model in SeedFolder.
func (b *Builder) Sow(t testing.TB) {
	t.Helper()
	if SeedFolder == "" || len(b.Def.Nodes) > 100 || slices.ContainsFunc(b.Feeds, func(t *tensor.Tensor) bool { return t.Check() != nil }) {
		return
	}
	if file := files.ONNX(b.Model()); len(file) <= maxSeed {
		require.NoError(t, os.WriteFile(filepath.Join(SeedFolder, fmt.Sprintf("%x", sha256.Sum256(file))), file, 0o600))
	}
}

// OneNode returns the builder of one node, whose inputs are fed, or absent where they are nil.
// A version of 0 is the newest.
func OneNode(op graph.Op, version int, attrs graph.Attrs, in []*tensor.Tensor, outputs int) *Builder {
	b := New(1)
	if version != 0 {
		b.Version = version
	}
	inputs := make([]string, len(in))
	for i, t := range in {
		if t != nil {
			inputs[i] = b.Feed(t)
		}
	}
	b.Output(b.Node(op, attrs, outputs, inputs...)...)
	return b
}
