package tests

import (
	"encoding/binary"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// declared adds an input whose feed has no data, and so may be of any size.
func (m maker) declared(t tensor.Type, sizes ...int) string {
	return m.Feed(&tensor.Tensor{Type: t, Shape: sizes})
}

const (
	vast        = 1 << 40
	unsupported = tensor.Type(14)
	// tooVast is the fate of a model that opens, and whose inputs no test could hold.
	tooVast = "cannot be invented"
)

// Each is of a kind that the fuzz targets found, as a panic, a hang or runaway memory.
var hostile = map[string]struct {
	build func(m maker) string
	want  string // of opening or running, unless both succeed
}{
	"a pool of a vast row": {func(m maker) string {
		return m.With("AveragePool", attrs{"kernel_shape": []int{2}}, m.declared(tensor.Float32, 1, 1, vast))
	}, tooVast},
	"a pool of a vast volume": {func(m maker) string {
		return m.With("MaxPool", attrs{"kernel_shape": []int{2, 2, 2}}, m.declared(tensor.Float32, 1, 1, 2, 1<<20, 1<<20))
	}, tooVast},
	"a pool of a vast row of codes": {func(m maker) string {
		return m.With("MaxPool", attrs{"kernel_shape": []int{1, 2}}, m.declared(tensor.Int8, 1, 2, 1, vast))
	}, tooVast},
	"a depthwise convolution of a vast row": {func(m maker) string {
		return m.With("Conv", attrs{"group": 2}, m.declared(tensor.Float32, 1, 2, vast), m.Weights(2, 1, 2))
	}, tooVast},
	"a depthwise ConvTranspose of a vast row": {func(m maker) string {
		return m.With("ConvTranspose", attrs{"group": 2}, m.declared(tensor.Float32, 1, 2, vast), m.Weights(2, 1, 2))
	}, tooVast},
	"a ConvTranspose of many phases and taps": {func(m maker) string {
		return m.With("ConvTranspose", attrs{"strides": []int{1, 4096}}, m.in(1, 2, 1, 2), m.declared(tensor.Float32, 2, 2, 1<<20, 1))
	}, tooVast},
	"a Resize that weighs a vast row": {func(m maker) string {
		return m.With("Resize", attrs{"mode": "linear", "antialias": 1}, m.declared(tensor.Float32, 1<<29), "", "", m.sizes(1))
	}, tooVast},
	"fused PRelus whose X turns out smaller than a slope": {func(m maker) string {
		one := m.Op("Compress", m.Weights(2), m.declared(tensor.Bool, 2))
		return m.Op("PRelu", m.Op("PRelu", one, m.Weights(1)), m.Weights(3))
	}, "cannot broadcast"},
	"an expansion that makes a number of an unsupported type": {func(m maker) string {
		return m.Op("NegativeLogLikelihoodLoss", m.Const(&tensor.Tensor{Type: unsupported, Shape: shape{1, 2}}), m.declared(tensor.Int64, 1))
	}, "complex64"},
	"an old attribute for an input of an unsupported type": {func(m maker) string {
		m.Version = 6
		return m.With("Clip", attrs{"min": float32(1)}, m.Const(&tensor.Tensor{Type: unsupported}))
	}, "complex64"},
}

func TestHostileModelsOpenAtOnceOrAreRefused(t *testing.T) {
	for name, c := range hostile {
		t.Run(name, func(t *testing.T) {
			m := maker{graphtest.New(1)}
			m.Output(c.build(m))
			if err := survive(t, files.ONNX(&graph.Model{Main: &m.Def}), diceOf(nil)); c.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.want)
			}
		})
	}
}

func TestAPreparedPartThatLiesAboutABlobIsNotBelieved(t *testing.T) {
	const offsetAt, sizeAt = 0, 8
	m := maker{graphtest.New(1)}
	m.Output(m.Op("MatMul", m.in(2, 3), m.Op("Neg", m.Weights(3, 4))))
	whole := readSample(t, converted(t, m.Model(), engine.Options{}))
	for name, c := range map[string]struct {
		at    int
		value int64
	}{"it is absent, though small": {offsetAt, -1}, "it is shorter": {sizeAt, 4}} {
		blobs := len(partOf(whole, preparedAt).blobs)
		require.Equal(t, 2, blobs, "the folded weights, and their panels")
		for i := range blobs {
			t.Run(fmt.Sprint(name, "/", i), func(t *testing.T) {
				file := slices.Clone(whole)
				binary.LittleEndian.PutUint64(partOf(file, preparedAt).blobs[i][c.at:], uint64(c.value))
				require.NoError(t, survive(t, sealed(file), diceOf(nil)))
				s, err := engine.OpenBytes(file, engine.Options{})
				require.NoError(t, err)
				defer s.Close()
				got, err := s.Run(t.Context(), &engine.Request{Inputs: m.Feeds})
				require.NoError(t, err)
				graphtest.RequireClose(t, m.Want(t), got, 1e-5)
			})
		}
	}
}
