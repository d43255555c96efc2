package plaitfile

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func keep([]byte) {}

func bytesOf(t *testing.T, c Contents) []byte {
	t.Helper()
	var file bytes.Buffer
	require.NoError(t, Write(&file, c, keep))
	return file.Bytes()
}

func modelOf(nodes ...graph.NodeDef) Contents {
	return Contents{Model: &graph.Model{Main: &graph.Def{Nodes: nodes}}}
}

func TestWhatAFileCannotHoldIsRefusedByName(t *testing.T) {
	for want, n := range map[string]graph.NodeDef{
		`node "n" (Transpose): attribute "perm" is a []int, which a .plait file cannot hold`:                    {Name: "n", Op: "Transpose", Attrs: graph.Attrs{"perm": []int{0}}},
		`node "n" (plait.Attention): its operator is private to this release, and a .plait file cannot hold it`: {Name: "n", Op: "plait.Attention"},
	} {
		assert.EqualError(t, Write(io.Discard, modelOf(n), keep), want)
	}
}

func TestTheNewestVersionIsWrittenAsANumber(t *testing.T) {
	for op, want := range map[graph.Op]int{"Relu": NewestOpset, "ai.onnx.ml.Scaler": newestML, "com.microsoft.Gelu": 1} {
		f, err := Read(bytesOf(t, modelOf(graph.NodeDef{Op: op, Version: graph.Newest})))
		require.NoError(t, err)
		assert.Equal(t, want, f.Model.Main.Nodes[0].Version, op)
	}
}

func TestGraphsThatNestTooDeepOrTooWideToBeReadAreNotWritten(t *testing.T) {
	nest := func(depth int, branches ...string) error {
		def := &graph.Def{}
		for range depth {
			attrs := graph.Attrs{}
			for _, name := range branches {
				attrs[name] = def
			}
			def = &graph.Def{Nodes: []graph.NodeDef{{Op: "If", Attrs: attrs}}}
		}
		return Write(io.Discard, Contents{Model: &graph.Model{Main: def}}, keep)
	}
	require.NoError(t, nest(64, "a"))
	require.ErrorContains(t, nest(70, "a"), "nested more than 64 deep")
	require.ErrorContains(t, nest(40, "a", "b"), "far more than fits")
}

func TestEqualConstantsAreHeldOnce(t *testing.T) {
	const size = 1 << 16
	c := modelOf()
	c.Model.Main.Constants = map[string]*tensor.Tensor{"a": tensor.Vector(make([]uint8, size)...), "b": tensor.Vector(make([]int32, size/4)...)}
	assert.Less(t, len(bytesOf(t, c)), size+1024)
}

// sparse leaves a hole for each huge page of zeros.
type sparse struct{ *os.File }

var hole = make([]byte, device.HugePage)

func (s sparse) Write(data []byte) (int, error) {
	if bytes.Equal(data, hole) {
		_, err := s.Seek(int64(len(data)), io.SeekCurrent)
		return len(data), err
	}
	return s.File.Write(data)
}

func TestWeightsMayLieBeyond4GiB(t *testing.T) {
	file, err := os.Create(filepath.Join(t.TempDir(), "large.plait"))
	require.NoError(t, err)
	defer func() { assert.NoError(t, file.Close()) }()
	zeros, err := device.Alloc(4<<30 + 1) // It is never written, and so takes no memory.
	if err != nil {
		t.Skip(err)
	}
	defer zeros.Free()
	c, last := modelOf(), bytes.Repeat([]byte("last"), maxSmall)
	c.Model.Main.Constants = map[string]*tensor.Tensor{"a": tensor.Vector(zeros.Bytes...), "b": tensor.Vector(last...)}
	c.Prepared = &Prepared{Packed: []Packed{{Key{Recipe: "any"}, []byte("packed")}}}
	require.NoError(t, Write(sparse{file}, c, keep))

	var files device.Files
	defer files.Close()
	data, err := files.Map(file)
	require.NoError(t, err)
	f, err := Read(data)
	require.NoError(t, err)
	f.ReadPrepared(files.Reserve)
	size := len(f.Model.Main.Constants["a"].Data)
	assert.Equal(t, 4<<30+1, size)
	assert.Equal(t, last, f.Model.Main.Constants["b"].Data)
	assert.Equal(t, c.Prepared.Packed, f.Packed)
}
