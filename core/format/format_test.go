package format_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

const lfsPointer = "version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 90387606\n"

func noFiles(string) ([]byte, error) { return nil, fs.ErrNotExist }

func mustRead(t *testing.T, data []byte) *graph.Model {
	t.Helper()
	model, err := format.Read(data, noFiles)
	require.NoError(t, err)
	return model
}

func narrow(t tensor.Type, elements ...float64) *tensor.Tensor {
	return tensor.Narrow(t, tensor.Shape{len(elements)}, elements)
}

func texts(elements ...string) *tensor.Tensor {
	return tensor.EncodeStrings(tensor.Shape{len(elements)}, elements).Tensor()
}

// refusal is a row of a table of files that give an error.
type refusal struct {
	name        string
	data        []byte
	want        string
	unsupported bool
}

func checkRefusals(t *testing.T, refusals []refusal) {
	for _, test := range refusals {
		t.Run(test.name, func(t *testing.T) {
			model, err := format.Read(test.data, noFiles)
			require.ErrorContains(t, err, test.want)
			assert.Equal(t, test.unsupported, errors.Is(err, errors.ErrUnsupported))
			assert.Nil(t, model)
		})
	}
}

func liesIn(part, whole []byte) bool {
	return uintptr(unsafe.Pointer(unsafe.SliceData(part)))-uintptr(unsafe.Pointer(unsafe.SliceData(whole))) < uintptr(len(whole))
}

// sample is what the small model of each format holds.
func sample(format string) *graph.Model {
	body := &graph.Def{
		Outputs:   []graph.Port{{Name: "z"}},
		Constants: map[string]*tensor.Tensor{},
		Nodes:     []graph.NodeDef{{Op: "Relu", Version: 17, Inputs: []string{"x"}, Outputs: []string{"z"}, Attrs: graph.Attrs{}}},
	}
	return &graph.Model{Format: format, Producer: "loom", Main: &graph.Def{
		Inputs: []graph.Port{{
			Name: "x", Type: tensor.Float32, Ranked: true,
			Axes: []graph.Axis{{Size: graph.Free, Name: "batch"}, {Size: 2}},
		}},
		Outputs:   []graph.Port{{Name: "y"}},
		Constants: map[string]*tensor.Tensor{"w": tensor.Vector[float32](1, 2)},
		Nodes: []graph.NodeDef{{
			Name: "warp", Op: "com.acme.Warp", Version: 3, Inputs: []string{"x", "", "w"}, Outputs: []string{"y"},
			Attrs: graph.Attrs{
				"mode": "edge", "pads": []int64{1, -1}, "labels": []string{"a", "b"},
				"fill": tensor.Scalar[int64](7), "body": body,
			},
		}},
	}}
}

var samples = map[string]func() []byte{"onnx": onnxSample, "ort": ortSample}

func TestOnlyTensorDataLiesInTheFile(t *testing.T) {
	for name, build := range samples {
		t.Run(name, func(t *testing.T) {
			data, want := build(), sample(name)
			model := mustRead(t, data)
			require.Equal(t, want, model)

			clear(data)
			clear(want.Main.Constants["w"].Data)
			clear(want.Main.Nodes[0].Attrs["fill"].(*tensor.Tensor).Data)
			assert.Equal(t, want, model)
		})
	}
}

func TestOtherFilesAreToldForWhatTheyAre(t *testing.T) {
	checkRefusals(t, []refusal{
		{name: "empty", want: "the file is empty"},
		{name: "Git LFS pointer", data: []byte(lfsPointer), want: "Git LFS pointer"},
		{name: "web page", data: []byte("\n<!DOCTYPE html><html>Sign in</html>"), want: "a web page"},
		{name: "web page with a byte order mark", data: []byte("\ufeff<html></html>"), want: "a web page"},
		{name: "text", data: []byte("Entry not found"), want: "is text"},
		{name: "JSON", data: []byte("{\n\t\"model_type\": \"bért\"\r\n}"), want: "is text"},
		{name: "zip", data: []byte("PK\x03\x04\x00\x00\x08\x08archive/data.pkl"), want: "zip archive"},
		{name: "web page in Latin-1", data: []byte("<HTML lang=fr>Acc\xe8s refus\xe9"), want: "a web page"},
		{name: "old PyTorch", data: []byte("\x80\x02\x8a\x0a\x6c\xfc\x9c\x46\xf9\x20"), want: "a PyTorch checkpoint"},
		{name: "Keras", data: []byte("\x89HDF\r\n\x1a\n\x00"), want: "HDF5"},
		{name: "GGUF", data: []byte("GGUF\x03\x00\x00\x00"), want: "GGUF"},
		{name: "zstd", data: []byte("\x28\xb5\x2f\xfd\x24\x01"), want: "zstd"},
		{name: "zeros", data: make([]byte, 64), want: "the file is not an ONNX, ORT, LiteRT, Circle or Plait model"},
		{name: "image", data: []byte("\x89PNG\r\n\x1a\n\x00\x00"), want: "the file is not an ONNX, ORT, LiteRT, Circle or Plait model"},
		{
			name: "safetensors that begin like ONNX", data: []byte("\x08\x01\x00\x00\x00\x00\x00\x00{\"w\":"),
			want: "a safetensors file",
		},
		{
			name: "ONNX tensor", data: onnxTensor("w", tensor.Uint8, []int64{1}, nested(9, []byte{1})),
			want: "the file is not an ONNX, ORT, LiteRT, Circle or Plait model",
		},
	})
}

func TestAProducerMaySpellAFlatbufferIdentifier(t *testing.T) {
	data := slices.Concat(integer(1, 8), text(2, "ORTModule"), nested(7, nested(12, text(1, "y"))), opset("", 17))
	require.Equal(t, "ORTM", string(data[4:8]))
	assert.Equal(t, "onnx", mustRead(t, data).Format)
}

func TestSharedModelsReadAndLink(t *testing.T) {
	const folder = "../../../shared/models"
	if _, err := os.Stat(folder); err != nil && os.Getenv("CI") == "" {
		t.Skip("the shared models are absent:", err)
	}
	paths, err := filepath.Glob(folder + "/*/*/model.*")
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(filepath.Base(filepath.Dir(path)), func(t *testing.T) {
			data, err := os.ReadFile(path)
			require.NoError(t, err)
			files := func(location string) ([]byte, error) {
				return os.ReadFile(filepath.Join(filepath.Dir(path), location))
			}
			model, err := format.Read(data, files)
			require.NoError(t, err)
			assert.Equal(t, filepath.Ext(path), "."+model.Format)

			var names []string
			for _, port := range model.Main.Inputs {
				assert.Positive(t, port.Type, port.Name)
				names = append(names, port.Name)
			}
			for node := range model.Main.AllNodes() {
				assert.Positive(t, node.Version, node.Name)
			}
			_, err = graph.Link(model.Main, names, make([]graph.Fact, len(names)))
			require.NoError(t, err)

			_, err = format.Read(data[:len(data)/2], files)
			assert.Regexp(t, "the file is cut short(: it has| or damaged)", err)
		})
	}
}

// everyAxis is what a size of zero, a negative, an absent and a named one read as.
var everyAxis = []graph.Axis{{Size: 0}, {Size: graph.Free}, {Size: graph.Free}, {Size: graph.Free, Name: "n"}}

func TestAListedInitializerIsAnInputFromIRVersion4(t *testing.T) {
	for irVersion, want := range map[int64][]graph.Port{3: {{Name: "x"}}, 4: {{Name: "w"}, {Name: "x"}}} {
		for _, data := range [][]byte{
			onnxModel(irVersion, opset("", 8),
				onnxInput("w"), onnxInput("x"), nested(5, onnxTensor("w", tensor.Uint8, nil, packed(5, 1)))),
			ortModel("6", irVersion, table{0: []table{ortTensor("w", tensor.Scalar[uint8](1))}, 5: []string{"w", "x"}}),
		} {
			model := mustRead(t, data)
			assert.Equal(t, want, model.Main.Inputs, "%s of IR version %d", model.Format, irVersion)
			assert.Contains(t, model.Main.Constants, "w")
		}
	}
}

func TestGraphsMayNest64Deep(t *testing.T) {
	for _, data := range [][]byte{onnxNested(64), ortNested(64, 1)} {
		assert.Len(t, slices.Collect(mustRead(t, data).Main.AllNodes()), 64)
	}
}
