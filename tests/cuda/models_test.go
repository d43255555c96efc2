package cuda

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/cpu"

	"github.com/plait-runtime/plait/core/plan"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/internal/npy"
)

// recorded is a model of the shared material, with the results of its own runtime.
type recorded struct {
	Inputs, Outputs []string
	Tolerance       float64

	path   string
	arrays map[string]*tensor.Tensor
}

func exported(t *testing.T, name string) (m recorded) {
	t.Helper()
	folder := filepath.Join(exportedFolder(t), name)
	about, err := os.ReadFile(filepath.Join(folder, "about.json"))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(about, &m))
	paths, err := filepath.Glob(filepath.Join(folder, "model.*"))
	require.NoError(t, err)
	archive, err := npy.Open(filepath.Join(folder, "io.npz"))
	require.NoError(t, err)
	defer archive.Close()
	m.path, m.arrays = paths[0], map[string]*tensor.Tensor{}
	for _, array := range archive.Arrays {
		m.arrays[array.Name], err = array.Read()
		require.NoError(t, err)
	}
	return m
}

func exportedFolder(t *testing.T) string {
	const folder = "../../../shared/models/exported"
	if _, err := os.Stat(folder); err != nil && os.Getenv("CI") == "" {
		t.Skip("../shared is absent")
	}
	return folder
}

// check runs the model kernel by kernel, then as it is captured, and then as a replay.
func (m recorded) check(t *testing.T, path string, tolerance float64, pairs ...string) *engine.Session {
	t.Helper()
	s, err := engine.Open(path, options(t, pairs...))
	require.NoError(t, err)
	t.Cleanup(s.Close)
	r := &engine.Request{InputNames: m.Inputs, OutputNames: m.Outputs}
	var want []tensor.Tensor
	for i := range m.Inputs {
		r.Inputs = append(r.Inputs, m.arrays[fmt.Sprint("in", i)])
	}
	for i := range m.Outputs {
		want = append(want, *m.arrays[fmt.Sprint("out", i)])
	}
	first, err := s.Run(t.Context(), r)
	require.NoError(t, err)
	graphtest.RequireClose(t, want, first, tolerance)
	for range 2 {
		again, err := s.Run(t.Context(), r)
		require.NoError(t, err)
		graphtest.RequireClose(t, first, again, 0)
	}
	return s
}

func TestTheExportedModelsGiveTheirRecordedResults(t *testing.T) {
	folders, err := os.ReadDir(exportedFolder(t))
	require.NoError(t, err)
	for order, folder := range folders {
		t.Run(folder.Name(), func(t *testing.T) {
			if strings.Contains(folder.Name(), "nchwc") && cpu.X86.HasAVX512F {
				t.Skip("nothing shows that its blocks are of 8, and this processor's are of 16")
			}
			if d := useGPU(t); d != nil {
				d.SetSeed(order)
			}
			m := exported(t, folder.Name())
			m.check(t, m.path, m.Tolerance)
		})
	}
}

var floatModels = []string{"bert_dynamo", "bert_torchscript", "cnn_dynamo", "gpt2_torchscript", "llama_dynamo_opset23", "whisper_torchscript"}

func TestTensorCoresKeepToThePrecisionOfTheirFactors(t *testing.T) {
	// Each factor is off by up to 2⁻¹¹, and these models are under ten products deep.
	const tolerance = 10 * 2 * 0x1p-11
	for _, name := range floatModels {
		for _, precision := range []string{"tf32", "float16"} {
			t.Run(name+" in "+precision, func(t *testing.T) {
				useGPU(t)
				m := exported(t, name)
				m.check(t, m.path, tolerance, "precision", precision)
			})
		}
	}
}

func TestFloatModelsRunOnTheDeviceButForTheirShapeArithmetic(t *testing.T) {
	useGPU(t)
	for _, name := range floatModels {
		s, err := engine.Open(exported(t, name).path, options(t))
		require.NoError(t, err)
		defer s.Close()
		m := exported(t, name)
		var shapes []tensor.Shape
		for _, port := range s.Inputs() {
			shapes = append(shapes, m.arrays[fmt.Sprint("in", slices.Index(m.Inputs, port.Name))].Shape)
		}
		p, _, err := s.Plan(shapes)
		require.NoError(t, err)
		main, regions := p.Main(), 0
		for _, n := range main.Nodes {
			if n.Action == plan.Copy && main.Slots[n.Outputs[0]].Place == plan.Host {
				assert.Equal(t, plan.InOutput, main.Slots[n.Outputs[0]].Home, "%s: a value comes back to the host", name)
			}
			if n.Place == plan.Host && n.Action == plan.Launch {
				sizes := n.Timing == plan.Early || n.Op == "Shape" || n.Op == "Gather"
				assert.True(t, sizes && !fromInputs(main, n), "%s: %s runs on the host", name, n.Op)
			}
		}
		for _, segment := range main.Segments {
			if segment.Region != nil {
				regions++
			}
		}
		assert.Equal(t, 1, regions, name)
	}
}

// fromInputs reports whether a node reads the elements of an input, or of a view of one.
func fromInputs(f *plan.Function, n *plan.Node) bool {
	for i, slot := range n.Inputs {
		if slot != plan.Absent && !slices.Contains(n.Unread, i) && f.Slots[f.Slots[slot].Buffer].Home == plan.InCaller {
			return true
		}
	}
	return false
}

func TestAFileThatWasPreparedForTheCPURunsOnTheGPU(t *testing.T) {
	useGPU(t)
	m, path := exported(t, "cnn_dynamo"), filepath.Join(t.TempDir(), "model.plait")
	_, err := engine.Convert(m.path, path, true, options(t))
	require.NoError(t, err)
	m.check(t, path, m.Tolerance)
}
