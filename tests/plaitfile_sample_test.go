package tests

import (
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/format/plaitfile"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/engine"
	"github.com/plait-runtime/plait/internal/graphtest"
)

// version1 is what Plait 0.1.0 converted sampleModel to. It stands for the files that users have, so
// neither it nor what is expected of it may ever change.
const version1 = "testdata/version1.plait"

type (
	names     = []string
	constants = map[string]*tensor.Tensor
)

func node(op graph.Op, attrs graph.Attrs, output string, inputs ...string) graph.NodeDef {
	return graph.NodeDef{Name: output + " node", Op: op, Version: 23, Inputs: inputs, Outputs: names{output}, Attrs: attrs}
}

func untyped(names ...string) (ports []graph.Port) {
	for _, name := range names {
		ports = append(ports, graph.Port{Name: name})
	}
	return ports
}

func ranked(name string, t tensor.Type, axes ...graph.Axis) graph.Port {
	return graph.Port{Name: name, Type: t, Ranked: true, Axes: axes}
}

func body(inputs, outputs names, nodes ...graph.NodeDef) *graph.Def {
	return &graph.Def{Inputs: untyped(inputs...), Outputs: untyped(outputs...), Constants: constants{}, Nodes: nodes}
}

func ramp(t tensor.Type, shape ...int) *tensor.Tensor {
	elements := make([]float64, tensor.Shape(shape).Count())
	for i := range elements {
		elements[i] = float64(i % 5)
	}
	return tensor.Narrow(t, shape, elements)
}

// sampleModel has every field of the schema, and every kind of attribute, type and port.
func sampleModel() *graph.Model {
	n, two := graph.Axis{Size: graph.Free, Name: "n"}, graph.Axis{Size: 2}
	toFloat := graph.Attrs{"to": int64(tensor.Float32)}
	negated := body(nil, names{"negative"}, node("Neg", nil, "negative", "x"))
	same := body(nil, names{"same"}, node("Identity", nil, "same", "x"))
	step := body(names{"i", "go", "before"}, names{"go", "after", "before"}, node("Add", nil, "after", "before", "x"))
	loop := node("Loop", graph.Attrs{"body": step}, "total", "trips", "", "x")
	loop.Outputs = append(loop.Outputs, "steps")
	leaky := node("local.Leak", graph.Attrs{"slope": float32(0.25)}, "leaked", "chosen")
	overloaded := node("local.Leak", nil, "overloaded", "chosen")
	overloaded.Overload = "abs"

	codes := ranked("codes", tensor.Int8, two)
	codes.Quantization = &graph.Quantization{Scales: []float32{0.5, 2}, ZeroPoints: []int64{-1, 3}}
	result := ranked("codes out", tensor.Int8, graph.Axis{Size: graph.Free}, two)
	result.Quantization = &graph.Quantization{Scales: []float32{0.5, 2}, ZeroPoints: []int64{-1, 3}, Axis: 1}
	main := &graph.Def{
		Inputs: []graph.Port{
			ranked("x", tensor.Float32, n, two), ranked("flag", tensor.Bool), ranked("trips", tensor.Int64), codes,
			{Name: "maybe", Type: tensor.OptionalOf(tensor.SequenceOf(tensor.Float32))},
		},
		Outputs: append(untyped("product", "rows", "halves", "nibbles", "joined", "chosen", "again", "total", "steps", "leaked",
			"by default", "overloaded", "factorial", "item", "none", "has", "map", "copied", "shape", "blocked"), result),
		Constants: constants{
			"trips": tensor.Scalar[int64](2), "row": ramp(tensor.Float32, 128), "square": tensor.Vector[int64](128, 128),
			"tall": ramp(tensor.Float32, 2, 128), "table": ramp(tensor.Float32, 600, 2), "half": ramp(tensor.Float16, 2),
			"int4": ramp(tensor.Int4, 3), "scale": tensor.Scalar[float32](0.5), "words": graphtest.Strings(tensor.Shape{3}, "", "é", "\x00\xff"),
			"list": graphtest.Sequence(tensor.Int64, tensor.Vector[int64](), tensor.Vector[int64](7), tensor.Vector[int64](8, 9)),
			"map":  tensor.EncodeItems(tensor.MapOf(tensor.String, tensor.Float32), graphtest.Strings(tensor.Shape{1}, "key"), tensor.Vector[float32](3)).Tensor(),
			"zero": tensor.Vector[int64](0), "pixel": ramp(tensor.Float32, 1, 3, 1, 1), "complex": {Type: 14, Shape: tensor.Shape{2}},
		},
		Nodes: []graph.NodeDef{
			node("ReduceMax", graph.Attrs{"keepdims": int64(0)}, "product", "wider"), // before what it reads
			node("MatMul", nil, "wide", "x", "tall"), node("Expand", nil, "folded", "row", "square"), node("MatMul", nil, "wider", "wide", "folded"),
			node("Gather", nil, "rows", "table", "trips"), node("Cast", toFloat, "halves", "half"),
			node("DequantizeLinear", nil, "nibbles", "int4", "scale"), node("StringConcat", nil, "joined", "words", "words"),
			node("If", graph.Attrs{"then_branch": negated, "else_branch": same}, "chosen", "flag"),
			node("If", graph.Attrs{"then_branch": same, "else_branch": negated}, "again", "flag"),
			loop, leaky, overloaded, node("local.Leak", nil, "by default", "chosen"),
			node("Size", nil, "size", "x"), node("local.Factorial", nil, "factorial", "size"),
			node("SequenceAt", nil, "item", "list", "trips"), node("Optional", graph.Attrs{"type": tensor.SequenceOf(tensor.Int64)}, "none"),
			node("OptionalHasElement", nil, "has", "maybe"), node("Unsqueeze", nil, "codes out", "codes", "zero"),
			node("Transpose", graph.Attrs{"perm": []int64{1, 0}}, "turned", "x"), node("Shape", nil, "shape", "turned"),
			node("com.microsoft.nchwc.ReorderInput", graph.Attrs{"block_size": int64(8)}, "blocked", "pixel"),
			node("acme.Copy", graph.Attrs{
				"int": int64(math.MinInt64), "ints": []int64{}, "float": float32(math.Copysign(0, -1)), "floats": []float32{1.5, float32(math.Inf(1))},
				"string": "", "strings": names{"a", ""}, "tensor": tensor.Vector[uint8](1, 2), "opaque": graph.Opaque("list of graphs"),
			}, "copied", "x"),
		},
	}

	counter := func(next string, nodes ...graph.NodeDef) *graph.Def {
		return &graph.Def{
			Inputs: []graph.Port{ranked("count", tensor.Int64), ranked("step", tensor.Int64)}, Outputs: untyped("sum"),
			Constants: constants{"count": tensor.Scalar[int64](10)}, Variables: []graph.Variable{{Input: "count", Output: next}},
			Nodes: append(nodes, node("Add", nil, "sum", "count", "step")),
		}
	}
	inputs, outputs := []graph.Alias{{Name: "by", Port: "step"}}, []graph.Alias{{Name: "result", Port: "sum"}}

	factorial := body(names{"k"}, names{"f"}, node("Greater", nil, "more", "k", "one"), node("If", graph.Attrs{
		"then_branch": body(nil, names{"times"}, node("Sub", nil, "less", "k", "one"), node("local.Factorial", nil, "rest", "less"), node("Mul", nil, "times", "k", "rest")),
		"else_branch": body(nil, names{"one"}),
	}, "f", "more"))
	factorial.Constants["one"] = tensor.Scalar[int64](1)
	unused := body(nil, nil)
	unused.Inputs = []graph.Port{{Name: "sparse", Kind: graph.KindSparse}, {Name: "opaque", Kind: graph.KindCustom}, {Name: "unknown", Type: tensor.Numbered(-1)}}

	model := &graph.Model{Format: "plait", Producer: "the tests", Main: main, Functions: map[graph.FunctionName]*graph.Function{}}
	model.Entries = []graph.Entry{
		{Name: "add", Def: counter("next", node("Identity", nil, "next", "sum")), Inputs: inputs, Outputs: outputs},
		{Name: "peek", Def: counter(""), Inputs: inputs, Outputs: outputs},
	}
	for _, f := range []*graph.Function{
		{
			Name: graph.FunctionName{Op: "local.Leak"}, Defaults: graph.Attrs{"slope": float32(0.5)},
			Def: body(names{"a"}, names{"b"}, node("LeakyRelu", graph.Attrs{"alpha": graph.Reference("slope")}, "b", "a")),
		},
		{Name: graph.FunctionName{Op: "local.Leak", Overload: "abs"}, Def: body(names{"a"}, names{"b"}, node("Abs", nil, "b", "a"))},
		{Name: graph.FunctionName{Op: "local.Factorial"}, Def: factorial},
		{Name: graph.FunctionName{Op: "local.Unused"}, Def: unused},
	} {
		model.Functions[f.Name] = f
	}
	return model
}

// withCopy returns options that have the sample's custom operator.
func withCopy(t testing.TB) (o engine.Options) {
	launch := func(c *kernel.Context) error {
		output, err := c.Allocate(0, c.Inputs[0].Type, c.Inputs[0].Shape)
		if err == nil {
			copy(output.Data, c.Inputs[0].Data)
		}
		return err
	}
	require.NoError(t, o.Register(engine.CustomOp{Name: "acme.Copy", Build: func(graph.Attrs) (func(*kernel.Context) error, error) { return launch, nil }}))
	o.Threads = 1
	return o
}

func sampleRequest() *engine.Request {
	return &engine.Request{
		InputNames: names{"x", "flag", "codes"},
		Inputs:     []*tensor.Tensor{tensor.Of(tensor.Shape{2, 2}, []float32{1, -2, 3, 4}), tensor.Scalar(true), tensor.Vector[int8](5, -6)},
	}
}

func checkSample(t *testing.T, path string) {
	s, err := engine.Open(path, withCopy(t))
	require.NoError(t, err)
	defer s.Close()
	require.NoError(t, s.CheckSums())
	matrix := func(elements ...float32) *tensor.Tensor { return tensor.Of(tensor.Shape{2, 2}, elements) }
	expected := constants{
		// The rows of tall add up to 253 and 257, and the greatest of row is 4.
		"product": tensor.Scalar[float32]((3*253 + 4*257) * 4),
		"rows":    tensor.Vector[float32](4, 0), "halves": tensor.Vector[float32](0, 1), "nibbles": tensor.Vector[float32](0, 0.5, 1),
		"joined": graphtest.Strings(tensor.Shape{3}, "", "éé", "\x00\xff\x00\xff"),
		"chosen": matrix(-1, 2, -3, -4), "again": matrix(1, -2, 3, 4), "total": matrix(3, -6, 9, 12),
		"steps":  tensor.Of(tensor.Shape{2, 2, 2}, []float32{1, -2, 3, 4, 2, -4, 6, 8}),
		"leaked": matrix(-0.25, 2, -0.75, -1), "by default": matrix(-0.5, 2, -1.5, -2), "overloaded": matrix(1, 2, 3, 4),
		"factorial": tensor.Scalar[int64](24), "item": tensor.Vector[int64](8, 9), "has": tensor.Scalar(false),
		"none": tensor.EncodeItems(tensor.OptionalOf(tensor.SequenceOf(tensor.Int64))).Tensor(), "map": sampleModel().Main.Constants["map"],
		"blocked": tensor.Of(tensor.Shape{1, 8, 1, 1}, []float32{0, 1, 2, 0, 0, 0, 0, 0}),
		"copied":  matrix(1, -2, 3, 4), "shape": tensor.Vector[int64](2, 2), "codes out": tensor.Of(tensor.Shape{1, 2}, []int8{5, -6}),
	}
	results, err := s.Run(t.Context(), sampleRequest())
	require.NoError(t, err)
	require.Len(t, results, len(expected))
	for i, port := range s.Outputs() {
		want := expected[port.Name]
		assert.Equal(t, []any{want.Type, want.Shape.String(), want.Data}, []any{results[i].Type, results[i].Shape.String(), results[i].Data}, port.Name)
	}

	state, err := s.NewState(nil, nil)
	require.NoError(t, err)
	defer state.Close()
	for _, c := range []struct {
		entry string
		want  int64
	}{{"add", 13}, {"peek", 16}, {"add", 16}, {"add", 19}} {
		entry, err := s.Entry(c.entry)
		require.NoError(t, err)
		results, err := entry.Run(t.Context(), &engine.Request{InputNames: names{"by"}, Inputs: []*tensor.Tensor{tensor.Scalar[int64](3)}, OutputNames: names{"result"}, State: state})
		entry.Close()
		require.NoError(t, err)
		assert.Equal(t, []int64{c.want}, tensor.Elements[int64](&results[0]), c.entry)
	}
}

// written returns the path of a file of the model that has no prepared part.
func written(t testing.TB, model *graph.Model) string {
	t.Helper()
	file, err := os.Create(filepath.Join(t.TempDir(), "model.plait"))
	require.NoError(t, err)
	require.NoError(t, plaitfile.Write(file, plaitfile.Contents{Release: engine.Version, Model: model}, func([]byte) {}))
	require.NoError(t, file.Close())
	return file.Name()
}

// converted returns the path of a file of the model that has a prepared part.
func converted(t testing.TB, model *graph.Model, o engine.Options) string {
	t.Helper()
	path := written(t, model)
	_, err := engine.Convert(path, path, true, o)
	require.NoError(t, err)
	return path
}

func TestTheSampleGivesItsResults(t *testing.T) {
	for name, path := range map[string]string{
		"as version 1 was released": version1,
		"written today":             written(t, sampleModel()),
		"prepared today":            converted(t, sampleModel(), withCopy(t)),
	} {
		t.Run(name, func(t *testing.T) { checkSample(t, path) })
	}
}

// The file is a LiteRT LSTM of one unit with a cell limit of 1.5, as Plait 0.1.0 converted it. Its gates
// are wide open, so without the limit each step would add 1 to the cell.
func TestAReleasedFileKeepsTheLimitOfItsCell(t *testing.T) {
	s, err := engine.Open("testdata/cell_limit.plait", engine.Options{})
	require.NoError(t, err)
	defer s.Close()
	results, err := s.Run(t.Context(), &engine.Request{Inputs: []*tensor.Tensor{tensor.Of(tensor.Shape{1, 3, 1}, []float32{1, 1, 1})}})
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float64{math.Tanh(1), math.Tanh(1.5), math.Tanh(1.5)}, tensor.Elements[float32](&results[0]), 1e-6)
}

func TestTheSampleIsReadAsTheModelThatItWasMadeOf(t *testing.T) {
	for _, path := range []string{version1, written(t, sampleModel())} {
		s, err := engine.Open(path, withCopy(t))
		require.NoError(t, err)
		defer s.Close()
		want, got := sampleModel(), s.Model()
		for _, c := range want.Main.Constants {
			c.Shape = append(tensor.Shape{}, c.Shape...)
		}
		assert.Equal(t, want, got)
		custom := got.Main.Nodes[len(got.Main.Nodes)-1]
		assert.True(t, math.Signbit(float64(custom.Attrs["float"].(float32))))
	}
}
