package engine

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func openDef(def *graph.Def, o Options) (*Session, error) {
	return open("model.onnx", o, func(s *Session) error {
		s.model = &graph.Model{Main: def}
		return nil
	})
}

func mustOpen(t *testing.T, b *graphtest.Builder) *Session {
	t.Helper()
	return openWith(t, b, Options{Threads: 2})
}

func openWith(t *testing.T, b *graphtest.Builder, o Options) *Session {
	t.Helper()
	s, err := openDef(&b.Def, o)
	require.NoError(t, err)
	t.Cleanup(s.Close)
	return s
}

func run(t *testing.T, s *Session, r Request) []tensor.Tensor {
	t.Helper()
	outputs, err := s.Run(t.Context(), &r)
	require.NoError(t, err)
	return outputs
}

var sequence = graphtest.Free{Name: "sequence", Size: 7}

func TestBadRequestsAreNamedAndSpareTheSession(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("Add", b.Input(1, sequence), b.Input(1, sequence)))
	s, good := mustOpen(t, b), b.Feeds[0]
	with := func(second *tensor.Tensor) Request { return Request{Inputs: []*tensor.Tensor{good, second}} }
	for want, r := range map[string]Request{
		`input "in1" is missing: the model needs ["in0", "in1"]`:                                                      {Inputs: b.Feeds[:1]},
		`inputs ["in0", "in1"] are missing: the model needs ["in0", "in1"]`:                                           {},
		`got 3 inputs, but the model has ["in0", "in1"]`:                                                              {Inputs: []*tensor.Tensor{good, good, good}},
		`unknown input "x": the model has ["in0", "in1"]`:                                                             {Inputs: b.Feeds, InputNames: []string{"in0", "x"}},
		`input "in0" is given twice`:                                                                                  {Inputs: b.Feeds, InputNames: []string{"in0", "in0"}},
		`unknown output "y": the model has ["n0.0"], and no inner value of that name`:                                 {Inputs: b.Feeds, OutputNames: []string{"y"}},
		`input "in1": type int64, expected float32`:                                                                   with(tensor.Vector[int64](1)),
		`input "in1": shape [7], expected [1, sequence]`:                                                              with(b.Random(7)),
		`input "in1": shape [2, 7], expected [1, sequence]`:                                                           with(b.Random(2, 7)),
		`input "in1": float32 [1, 7] takes 28 bytes, but there are 8`:                                                 with(b.Random(2).Reshaped(good.Shape)),
		`input "in1": shape [1, 6], but "in0" set sequence = 7; node "n0" (Add): cannot broadcast [1, 7] with [1, 6]`: with(b.Random(1, 6)),
	} {
		_, err := s.Run(t.Context(), &r)
		require.EqualError(t, err, want)
		assert.Equal(t, InvalidArgument, CodeOf(err), want)
		graphtest.RequireClose(t, b.Want(t), run(t, s, Request{Inputs: b.Feeds}), 0)
	}
}

func TestSizesOfOneNameMayDifferWhereTheGraphAllowsIt(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("Sub", b.Op("Shape", b.Input(sequence)), b.Op("Shape", b.Input(sequence))))
	s := mustOpen(t, b)
	for _, size := range []int{7, 4, 7} {
		got := run(t, s, Request{Inputs: []*tensor.Tensor{b.Random(7), b.Random(size)}})
		assert.Equal(t, []int64{int64(7 - size)}, tensor.Elements[int64](&got[0]))
	}
}

func TestAnInputWithADefaultMayBeOverridden(t *testing.T) {
	b := graphtest.New(1)
	factor, x := b.Feed(tensor.Scalar[float32](5)), b.Feed(tensor.Scalar[float32](2))
	b.Def.Constants[factor] = tensor.Scalar[float32](3)
	b.Output(b.Op("Mul", x, b.Op("Neg", factor)))
	s := mustOpen(t, b)
	assert.Equal(t, b.Def.Inputs[1:], s.Inputs())
	for want, r := range map[float32]Request{-6: {Inputs: b.Feeds[1:]}, -10: {Inputs: b.Feeds, InputNames: []string{factor, x}}} {
		assert.Equal(t, []float32{want}, tensor.Elements[float32](&run(t, s, r)[0]))
	}
}

func TestOnlyTheRequestedOutputsAreComputed(t *testing.T) {
	b := graphtest.New(1)
	x := b.Feed(tensor.Vector[int64](0))
	fails := b.Op("Div", x, x)
	b.Output(fails)
	for i := range int64(2 * maxVariants) {
		b.Output(b.Op("Add", x, b.Ints(i)))
	}
	s := mustOpen(t, b)
	for i, port := range b.Def.Outputs[1:] {
		got := run(t, s, Request{Inputs: b.Feeds, OutputNames: []string{port.Name}})
		assert.Equal(t, []int64{int64(i)}, tensor.Elements[int64](&got[0]))
	}
	_, err := s.Run(t.Context(), &Request{Inputs: b.Feeds, OutputNames: []string{fails}})
	require.ErrorIs(t, err, RunFailed)
}

func TestAnyValueCanBeFetchedThoughFusionWouldEraseIt(t *testing.T) {
	b := graphtest.New(1)
	x, weights := b.Input(2, 3), b.Weights(3, 4)
	hidden := b.Op("MatMul", x, weights)
	y := b.Op("Relu", hidden)
	b.Output(y)
	got := run(t, mustOpen(t, b), Request{Inputs: b.Feeds, OutputNames: []string{y, hidden, x, weights}})
	b.Output(hidden, x, weights)
	graphtest.RequireClose(t, b.Want(t), got, 1e-6)
}

func TestAShapeErrorIsInTheModelsTerms(t *testing.T) {
	b := graphtest.New(1)
	conv := func(height string) string {
		return b.Op("Conv", b.Input(1, 3, graphtest.Free{Name: height, Size: 4}, 5), b.Weights(2, 3, 1, 1))
	}
	b.Output(b.With("Concat", graph.Attrs{"axis": 1}, conv("h"), conv("k")))
	_, err := mustOpen(t, b).Run(t.Context(), &Request{Inputs: []*tensor.Tensor{b.Feeds[0], b.Random(1, 3, 6, 5)}})
	require.EqualError(t, err, `node "n2" (Concat): cannot concatenate [1, 2, 4, 5] and [1, 2, 6, 5] along axis 1`)
}

func TestUndeclaredOutputsAreDescribedByInference(t *testing.T) {
	b := graphtest.New(1)
	x := b.Input(sequence, 3)
	b.Output(x, b.With("Concat", graph.Attrs{"axis": 0}, x, x))
	var described []string
	for _, port := range mustOpen(t, b).Outputs() {
		described = append(described, port.Type.String()+tensor.List(port.Axes))
	}
	assert.Equal(t, []string{"float32[sequence, 3]", "float32[?, 3]"}, described)
}

func TestBadModelsAreRefusedAtLoad(t *testing.T) {
	for _, c := range []struct {
		want  string
		code  Code
		build func(b *graphtest.Builder)
	}{
		{"model.onnx needs 2 operators that Plait lacks: com.acme.Sort (1 node), com.acme.Warp (2 nodes)", Unsupported, func(b *graphtest.Builder) {
			body := &graph.Def{Nodes: []graph.NodeDef{{Op: "com.acme.Sort"}}}
			b.Output(b.Op("com.acme.Warp", b.With("com.acme.Warp", graph.Attrs{"body": body}, b.Input(1))))
		}},
		{`model.onnx: node "n0" (MatMul): cannot multiply [1, sequence, 384] by [512, 384]`, InvalidModel, func(b *graphtest.Builder) {
			b.Output(b.Op("MatMul", b.Input(1, sequence, 384), b.Weights(512, 384)))
		}},
		{`model.onnx: input "in0": its type complex64 is not supported`, Unsupported, func(b *graphtest.Builder) {
			b.Output(b.Feed(&tensor.Tensor{Type: 14}))
		}},
		{`model.onnx: output "in0" is declared as int64, but the graph computes float32`, InvalidModel, func(b *graphtest.Builder) {
			b.Def.Outputs = []graph.Port{{Name: b.Input(1), Type: tensor.Int64}}
		}},
	} {
		b := graphtest.New(1)
		c.build(b)
		_, err := openDef(&b.Def, Options{})
		require.EqualError(t, err, c.want)
		assert.Equal(t, c.code, CodeOf(err), c.want)
	}
}

func TestAResultTooLargeForTheMachineIsAnError(t *testing.T) {
	b := graphtest.New(1)
	b.Output(b.Op("ReduceSum", b.Op("ConstantOfShape", b.Feed(tensor.Vector[int64](2, 2)))))
	s := mustOpen(t, b)
	for _, size := range []int64{1 << 22, 1 << 40} {
		_, err := s.Run(t.Context(), &Request{Inputs: []*tensor.Tensor{tensor.Vector(size, size)}})
		require.ErrorIs(t, err, OutOfMemory)
	}
	run(t, s, Request{Inputs: b.Feeds})
}

func TestRunsOutliveTheModelFile(t *testing.T) {
	model, err := os.ReadFile("../../examples/digits/digits.ort")
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "digits")
	require.NoError(t, os.WriteFile(path, model, 0o600))
	s, err := Open(path, Options{})
	require.NoError(t, err)
	defer s.Close()
	shape := tensor.Shape{1}
	for _, axis := range s.Inputs()[0].Axes[1:] {
		shape = append(shape, axis.Size)
	}
	r := Request{Inputs: []*tensor.Tensor{graphtest.New(1).Random(shape...)}}
	want := run(t, s, r)

	require.NoError(t, os.Truncate(path, 0))
	graphtest.RequireClose(t, want, run(t, s, r), 0)
	r.OutputNames = slices.Repeat([]string{s.Outputs()[0].Name}, 2)
	_, err = s.Run(t.Context(), &r)
	require.ErrorContains(t, err, "was overwritten after it was opened")
}

func TestRunsReadNeitherTheConstantsNorTheAttributesOfTheSource(t *testing.T) {
	b := graphtest.New(1)
	fill := tensor.Vector[float32](3)
	filled := b.With("ConstantOfShape", graph.Attrs{"value": fill}, b.Op("Shape", b.Input(sequence, 4)))
	b.Output(b.Op("Mul", b.Op("MatMul", filled, b.Weights(4, 4)), b.Weights(4)))
	s, want := mustOpen(t, b), b.Want(t)
	clear(fill.Data)
	for _, constant := range b.Def.Constants {
		clear(constant.Data)
	}
	graphtest.RequireClose(t, want, run(t, s, Request{Inputs: b.Feeds}), 1e-6)
}

func TestWeightsMustLieInTheModelsFolder(t *testing.T) {
	root := t.TempDir()
	folder, blobs := filepath.Join(root, "model"), filepath.Join(root, "blobs")
	for _, path := range []string{"model/sub/near", "blobs/linked", "model-secret"} {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(root, path)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(root, path), []byte(path), 0o600))
	}
	require.NoError(t, os.Symlink("../blobs/linked", filepath.Join(folder, "cached")))
	require.NoError(t, os.Symlink("../model-secret", filepath.Join(folder, "escapes")))
	var s source
	defer s.close()
	read := s.weightsIn(folder, blobs)
	for location, want := range map[string]string{"sub/near": "model/sub/near", "./cached": "blobs/linked"} {
		data, err := read(location)
		require.NoError(t, err)
		assert.Equal(t, want, string(data))
	}
	for _, location := range []string{"../model-secret", "escapes", filepath.Join(root, "model-secret")} {
		_, err := read(location)
		require.ErrorContains(t, err, "leads out of the model's folder")
	}
	_, err := read("missing")
	require.ErrorIs(t, err, os.ErrNotExist)
}

func TestGuardTurnsAPanicIntoAnError(t *testing.T) {
	err := Guard(func() error { panic("fault") })
	require.EqualError(t, err, "internal error: fault")
	assert.Equal(t, Internal, CodeOf(err))
}
