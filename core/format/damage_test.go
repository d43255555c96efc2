package format_test

import (
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

var damageable = map[string]func() []byte{"onnx": onnxSample, "ort": ortSample, "tflite": tfliteSample}

func TestEveryPrefixIsAnError(t *testing.T) {
	for name, build := range damageable {
		t.Run(name, func(t *testing.T) {
			data := build()
			for size := range data {
				// The rest of the file is still within the prefix's capacity.
				_, err := format.Read(data[:size], noFiles)
				require.Error(t, err, "%d bytes", size)
				if size >= 8 {
					require.Regexp(t, "cut short|no opset import", err.Error(), "%d bytes", size)
				}
			}
		})
	}
}

func TestAChangedByteGivesAnErrorOrASoundModelInLittleMemory(t *testing.T) {
	for name, build := range damageable {
		t.Run(name, func(t *testing.T) {
			data := build()
			for at, original := range data {
				values := []byte{0, 0xff, original + 1, original - 1, original + 4, original ^ 0x10, original ^ 0x80}
				used := allocated(func() {
					for _, data[at] = range values {
						checkErrorOrSound(t, data)
					}
				})
				require.Less(t, used, uint64(1<<20), "byte %d", at)
				data[at] = original
			}
		})
	}
}

func TestAMemoryFaultGoesOnToTheCaller(t *testing.T) {
	for name, build := range damageable {
		t.Run(name, func(t *testing.T) {
			data, path := build(), filepath.Join(t.TempDir(), "model")
			require.NoError(t, os.WriteFile(path, data[:8], 0o600))
			file, err := os.Open(path)
			require.NoError(t, err)
			// As if the file had been cut after it was mapped: only its first page is backed.
			page := os.Getpagesize()
			mapping, err := unix.Mmap(int(file.Fd()), 0, 2*page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_PRIVATE)
			require.NoError(t, err)
			require.NoError(t, file.Close())
			t.Cleanup(func() { assert.NoError(t, unix.Munmap(mapping)) })
			cut := mapping[page-8:][:len(data)]
			copy(cut, data[:8])

			defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
			defer func() { assert.Implements(t, (*interface{ Addr() uintptr })(nil), recover()) }()
			_, _ = format.Read(cut, noFiles)
		})
	}
}

func checkErrorOrSound(t *testing.T, data []byte) {
	model, err := format.Read(slices.Clone(data), func(string) ([]byte, error) { return make([]byte, 16), nil })
	if err != nil {
		require.Nil(t, model)
		return
	}
	require.NotEmpty(t, model.Main.Outputs)
	checkTensors(t, model.Main)
}

func checkTensors(t *testing.T, def *graph.Def) {
	require.NotNil(t, def.Constants)
	for _, constant := range def.Constants {
		require.NoError(t, constant.Check())
	}
	for _, node := range def.Nodes {
		for _, attr := range node.Attrs {
			switch attr := attr.(type) {
			case *tensor.Tensor:
				require.NoError(t, attr.Check())
			case *graph.Def:
				checkTensors(t, attr)
			}
		}
	}
}

func allocated(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc
}
