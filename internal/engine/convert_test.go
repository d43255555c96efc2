package engine

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"testing"
	"time"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/plait-runtime/plait/core/backend"
	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/executor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// layered has large weights of each fate: packed, folded and then packed, and read as they are.
func layered(seed uint64) *graphtest.Builder {
	b := graphtest.New(seed)
	conv := func(x string, shape ...int) string { return b.Op("Conv", x, b.Weights(shape...)) }
	ones := b.Op("Abs", b.Weights(64))
	x := b.Op("BatchNormalization", conv(b.Input(1, 64, 20, 20), 64, 64, 3, 3), ones, ones, ones, ones)
	x = b.Op("Add", conv(x, 64, 64, 3, 3), b.Weights(64, 16, 16))
	x = b.Op("Reshape", x, b.Ints(-1, 256))
	halves := b.Const(tensor.Narrow(tensor.Float16, tensor.Shape{256, 256}, tensor.Widen[float64](b.Random(256, 256))))
	widened := b.With("Cast", graph.Attrs{"to": int(tensor.Float32)}, halves)
	branch := func(weights string) *graph.Def {
		return b.Sub(0, func([]string) []string { return []string{b.Op("MatMul", x, b.Transpose(weights, 1, 0))} })
	}
	b.Output(
		b.With("If", graph.Attrs{"then_branch": branch(widened), "else_branch": branch(b.Weights(256, 256))}, b.Feed(tensor.Scalar(true))),
		b.Op("Gather", b.Weights(1000, 64), b.Feed(tensor.Vector[int64](999, 0))),
	)
	return b
}

func convertDef(t *testing.T, def *graph.Def, prepared bool) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model.plait")
	require.NoError(t, Replace(path, func(w io.Writer) error {
		return plaitfile.Write(w, plaitfile.Contents{Model: &graph.Model{Main: def}}, func([]byte) {})
	}))
	_, err := Convert(path, path, prepared, Options{Threads: 2})
	require.NoError(t, err)
	return path
}

func openPath(t *testing.T, path string, o Options) *Session {
	t.Helper()
	s, err := Open(path, o)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func contentOf(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	return data
}

// openUnreadable opens a .plait file whose large blobs fault when they are read.
func openUnreadable(t *testing.T, path string) (*Session, error) {
	const large = 64 << 10
	protect := func(s *Session, protection int) {
		file, page := *s.source.plait, uintptr(os.Getpagesize())
		if protection == unix.PROT_NONE {
			file.ReadPrepared(s.source.files.Reserve)
		}
		for _, blob := range file.Blobs {
			if len(blob.Data) >= large && !blob.Absent {
				pages := blob.Data[-uintptr(unsafe.Pointer(&blob.Data[0]))%page:]
				require.NoError(t, unix.Mprotect(pages[:len(pages)/int(page)*int(page)], protection))
			}
		}
	}
	s, err := open(path, Options{Threads: 2}, func(s *Session) (err error) {
		if s.model, err = s.source.readFile(path, ""); err == nil {
			protect(s, unix.PROT_NONE)
		}
		return err
	})
	if err == nil {
		protect(s, unix.PROT_READ)
		t.Cleanup(s.Close)
	}
	return s, err
}

func TestOpeningAPreparedFileReadsNoLargeWeight(t *testing.T) {
	b := layered(1)
	s, err := openUnreadable(t, convertDef(t, &b.Def, true))
	require.NoError(t, err)
	graphtest.RequireClose(t, run(t, mustOpen(t, b), Request{Inputs: b.Feeds}), run(t, s, Request{Inputs: b.Feeds}), 0)

	_, err = openUnreadable(t, convertDef(t, &b.Def, false))
	require.ErrorContains(t, err, "out of reach", "the test would not notice a read")
}

func TestOpeningASharedModelReadsNoLargeWeight(t *testing.T) {
	models, _ := filepath.Glob("../../../shared/models/*/*/model.*")
	if len(models) == 0 && os.Getenv("CI") == "" {
		t.Skip("../shared is absent")
	}
	opened := 0
	for _, model := range models {
		if source, err := Open(model, Options{}); err == nil {
			source.Close()
			path := filepath.Join(t.TempDir(), "model.plait")
			_, err = Convert(model, path, true, Options{Threads: 2})
			require.NoError(t, err, model)
			s, err := openUnreadable(t, path)
			require.NoError(t, err, model)
			assert.Equal(t, 1, s.PlaitFile().Restored, model)
			s.Close()
			opened++
		}
	}
	assert.Greater(t, opened, 20)
}

func TestOtherKernelsRunAPreparedFile(t *testing.T) {
	b := layered(1)
	path := convertDef(t, &b.Def, true)
	s, err := open(path, Options{}, func(s *Session) (err error) {
		s.planning.Places[0].Backend = backend.Portable{}
		s.model, err = s.source.readFile(path, "")
		return err
	})
	require.NoError(t, err)
	defer s.Close()
	assert.Zero(t, s.PlaitFile().Used)
	graphtest.RequireCloseAtScale(t, b.Want(t), run(t, s, Request{Inputs: b.Feeds}), 1e-5, 1)
}

func TestAFileHoldsItsWeightsAsTheyWereAndWhatRunsRead(t *testing.T) {
	b, size := layered(1), 0
	for _, c := range b.Def.Constants {
		size += len(c.Data)
	}
	const indexes = 32 << 10
	assert.Less(t, len(contentOf(t, convertDef(t, &b.Def, false))), size+indexes)
	path := convertDef(t, &b.Def, true)
	if packed := openPath(t, path, Options{Threads: 2}).PlaitFile().Packed; packed > 0 {
		assert.Less(t, len(contentOf(t, path)), size+packed+indexes)
	}
}

func TestAStateUsesTheFilesGraph(t *testing.T) {
	b := graphtest.New(1)
	total := b.Op("Add", b.Input(2), b.Input(2))
	b.Output(total, b.Op("Neg", total))
	s := openPath(t, convertDef(t, &b.Def, true), Options{})
	state, err := s.NewState([]string{total}, []string{"in1"})
	require.NoError(t, err)
	defer state.Close()
	for _, want := range [][]float32{{-1, -2}, {-2, -4}} {
		assert.Equal(t, want, tensor.Elements[float32](&run(t, s, Request{Inputs: []*tensor.Tensor{tensor.Vector[float32](1, 2)}, State: state})[0]))
	}
	assert.Equal(t, 2, s.PlaitFile().Restored)
}

func TestWhatHappensToAnOpenFileIsHarmlessOrAnError(t *testing.T) {
	b := layered(1)
	own, other := contentOf(t, convertDef(t, &b.Def, true)), contentOf(t, convertDef(t, &layered(2).Def, true))
	want, long := run(t, mustOpen(t, b), Request{Inputs: b.Feeds}), time.Now().Add(-time.Hour)
	for name, c := range map[string]struct {
		change func(path string) error
		fails  bool
	}{
		"deleted": {os.Remove, false},
		"replaced": {func(path string) error {
			return Replace(path, func(w io.Writer) error { _, err := w.Write(other); return err })
		}, false},
		"touched":                   {func(path string) error { return os.Chtimes(path, time.Now(), time.Now()) }, false},
		"overwritten with the same": {func(path string) error { return os.WriteFile(path, own, 0o600) }, false},
		"overwritten with another":  {func(path string) error { return os.WriteFile(path, other, 0o600) }, true},
		"emptied":                   {func(path string) error { return os.Truncate(path, 0) }, true},
		"cut in its last weight":    {func(path string) error { return os.Truncate(path, int64(len(own)-100_000)) }, true},
	} {
		for _, o := range []Options{{Threads: 1}, {Threads: 3, Execution: executor.Parallel}} {
			path := filepath.Join(t.TempDir(), "model.plait")
			require.NoError(t, os.WriteFile(path, own, 0o600))
			require.NoError(t, os.Chtimes(path, long, long))
			s := openPath(t, path, o)
			run(t, s, Request{Inputs: b.Feeds})
			require.NoError(t, c.change(path))
			for range 2 {
				got, err := s.Run(t.Context(), &Request{Inputs: b.Feeds})
				if c.fails {
					require.EqualError(t, err, path+" was overwritten after it was opened: open it again", name)
					assert.Equal(t, FileError, CodeOf(err))
				} else {
					require.NoError(t, err, name)
					graphtest.RequireCloseAtScale(t, want, got, 1e-5, 1)
				}
			}
		}
	}
}

func TestACustomOperatorNeverReadsTheFile(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("acme.Op", b.Weights(10_000)))
	path, read := convertDef(t, &b.Def, true), false
	s := openPath(t, path, withOperator(t, func(c *kernel.Context) error {
		read = bytes.Equal(b.Def.Constants["const0"].Data, c.Inputs[0].Data)
		return io.EOF
	}))
	require.NoError(t, os.Truncate(path, 0))
	_, err := s.Run(t.Context(), &Request{})
	require.Error(t, err)
	assert.True(t, read)
}

func TestAGraphIsUsedOnlyWithTheCustomOperatorsThatItWasOptimizedFor(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("Neg", b.Op("acme.Op", b.Ints(1), b.Input(2))))
	path := convertDef(t, &b.Def, true)
	for restored, types := range [][]tensor.Type{{tensor.Float32}, nil} {
		s := openPath(t, path, withOperator(t, pick, types...))
		assert.Equal(t, restored, s.PlaitFile().Restored)
		got := run(t, s, Request{Inputs: []*tensor.Tensor{tensor.Vector[float32](1, 2)}})
		assert.Equal(t, []float32{-1, -2}, tensor.Elements[float32](&got[0]))
	}
}
