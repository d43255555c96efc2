package tests

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// isFuzzWorker reports whether the process is given its inputs by another.
func isFuzzWorker() bool { return flag.Lookup("test.fuzzworker").Value.String() == "true" }

// sown returns, by format, models that other tests have left in graphtest.SeedFolder. Of those that have
// the same operators and types it takes a few, since the fuzzer gives each seed the same time.
var sown = sync.OnceValue(func() map[string][][]byte {
	const alike = 2
	seeds, taken := map[string][][]byte{}, map[string]int{}
	entries, _ := os.ReadDir(graphtest.SeedFolder) // There are none without it.
	for _, entry := range entries {
		file, _ := os.ReadFile(filepath.Join(graphtest.SeedFolder, entry.Name()))
		model, err := readModel(file)
		if err != nil {
			continue
		}
		kind := map[string]bool{model.Format: true}
		for n := range model.Main.AllNodes() {
			kind[fmt.Sprint(n.Op, len(n.Inputs), len(n.Attrs))] = true
		}
		if key := fmt.Sprint(kind); taken[key] < alike {
			seeds[model.Format], taken[key] = append(seeds[model.Format], file), taken[key]+1
		}
	}
	return seeds
})

func onnxSeeds(testing.TB) (seeds [][]byte) {
	for _, name := range slices.Sorted(maps.Keys(patterns)) {
		for seed := range uint64(4) {
			m := maker{graphtest.New(seed)}
			m.Output(patterns[name](m))
			m.dropUnread()
			seeds = append(seeds, files.ONNX(m.Model()))
		}
	}
	for seed := range uint64(8) {
		seeds = append(seeds, files.ONNX(graphtest.RandomGraph(seed).Model()))
	}
	return slices.Concat(seeds, sown()["onnx"])
}

func modelsOf(t testing.TB, seeds [][]byte) (models []*graph.Model) {
	for _, seed := range seeds {
		model, err := readModel(seed)
		require.NoError(t, err)
		models = append(models, model)
	}
	return models
}

func ortSeeds(t testing.TB) (seeds [][]byte) {
	for _, model := range modelsOf(t, onnxSeeds(t)) {
		seeds = append(seeds, files.ORT(model))
	}
	return seeds
}

func plaitSeeds(t testing.TB) [][]byte {
	seeds := [][]byte{readSample(t, version1), readSample(t, converted(t, sampleModel(), withCopy(t)))}
	path := filepath.Join(t.TempDir(), "model")
	for _, source := range slices.Concat(onnxSeeds(t), liteModels(t)) {
		require.NoError(t, os.WriteFile(path, source, 0o600))
		// Some models are meant to be refused, and some fold into far too much.
		if _, err := engine.Convert(path, path, true, withCopy(t)); err != nil {
			continue
		}
		if seed := readSample(t, path); len(seed) <= 64<<10 {
			seeds = append(seeds, seed)
		}
	}
	return seeds
}

func tfliteSeeds(t testing.TB) [][]byte { return slices.Concat(liteModels(t), sown()["tflite"]) }

// circleSeeds has LiteRT's too, since Circle extends its format.
func circleSeeds(t testing.TB) [][]byte {
	seeds := slices.Concat(circleModels(), sown()["circle"])
	for _, seed := range tfliteSeeds(t) {
		file := flatbuffer(slices.Clone(seed))
		copy(file[4:], "CIR0")
		file[file.field(file.follow(0), 0)] = 0 // the version
		seeds = append(seeds, file)
	}
	return seeds
}
