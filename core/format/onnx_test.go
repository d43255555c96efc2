package format_test

import (
	"fmt"
	"io/fs"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/format"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestONNXTensorsReadFromEveryField(t *testing.T) {
	for _, test := range []struct {
		name    string
		fields  []byte
		want    *tensor.Tensor
		inPlace bool
	}{
		{"raw", nested(9, raw[int64](-1, 2)), tensor.Vector[int64](-1, 2), true},
		{"raw scalar", nested(9, raw[float32](3)), tensor.Scalar[float32](3), true},
		{"packed floats", nested(4, raw[float32](1, 2)), tensor.Vector[float32](1, 2), true},
		{"packed doubles", nested(10, raw[float64](1, 2)), tensor.Vector[float64](1, 2), true},
		{"floats beside empty raw data", slices.Concat(nested(9), nested(4, raw[float32](1))), tensor.Vector[float32](1), true},
		{"unpacked floats", slices.Concat(single(4, 1), single(4, 2)), tensor.Vector[float32](1, 2), false},
		{"unpacked doubles", slices.Concat(double(10, 1), double(10, 2)), tensor.Vector[float64](1, 2), false},
		{"floats in pieces", slices.Concat(nested(4, raw[float32](1, 2)), single(4, 3)), tensor.Vector[float32](1, 2, 3), false},
		{"int8", packed(5, -128, 127), tensor.Vector[int8](-128, 127), false},
		{"uint8", packed(5, 0, 255), tensor.Vector[uint8](0, 255), false},
		{"int16", packed(5, -32768, 300), tensor.Vector[int16](-32768, 300), false},
		{"uint16", packed(5, 65535), tensor.Vector[uint16](65535), false},
		{"int32", packed(5, math.MinInt32, 1), tensor.Vector[int32](math.MinInt32, 1), false},
		{"bool", packed(5, 0, 1, 256), tensor.Vector(false, true, true), false},
		{"int64", packed(7, math.MinInt64, 1), tensor.Vector[int64](math.MinInt64, 1), false},
		{"uint32", packed(11, math.MaxUint32), tensor.Vector[uint32](math.MaxUint32), false},
		{"uint64", packed(11, -1), tensor.Vector[uint64](math.MaxUint64), false},
		{"unpacked int32", slices.Concat(integer(5, -1), integer(5, 2)), tensor.Vector[int32](-1, 2), false},
		{"int64 in pieces", slices.Concat(integer(7, -1), packed(7, 2, 3)), tensor.Vector[int64](-1, 2, 3), false},
		{"empty", nil, &tensor.Tensor{Type: tensor.Int64, Shape: tensor.Shape{0, 3}}, false},
		{"strings", slices.Concat(text(6, "cat"), text(6, ""), text(6, "é")), texts("cat", "", "é"), false},
		{"raw float16", nested(9, raw[uint16](0x3c00)), narrow(tensor.Float16, 1), true},
		{"float16", packed(5, 0x3c00, 0xc000), narrow(tensor.Float16, 1, -2), false},
		{"bfloat16", packed(5, 0x3f80, 0xc000), narrow(tensor.BFloat16, 1, -2), false},
		{"float8", packed(5, 0x38, 0xc0), narrow(tensor.Float8E4M3FN, 1, -2), false},
		{"raw int4", nested(9, []byte{0xe1, 0x07}), narrow(tensor.Int4, 1, -2, 7), true},
		{"int4, two to an item", packed(5, 0xe1, 0x07), narrow(tensor.Int4, 1, -2, 7), false},
		{"uint2, four to an item", packed(5, 0xe4, 1), narrow(tensor.Uint2, 0, 1, 2, 3, 1), false},
		{"complex64 has no data", nested(9, raw[float32](1, 2)), &tensor.Tensor{Type: 14, Shape: tensor.Shape{1}}, false},
		{"a future type has no data", integer(14, 1), &tensor.Tensor{Type: 99, Shape: tensor.Shape{1}}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			var dims []int64
			for _, size := range test.want.Shape {
				dims = append(dims, int64(size))
			}
			data := onnxWithTensor(slices.Concat(test.fields, packed(1, dims...), onnxTensor("w", test.want.Type, nil)))
			original := slices.Clone(data)
			got := mustRead(t, data).Main.Constants["w"]
			assert.Equal(t, test.want, got)
			assert.Equal(t, test.inPlace, liesIn(got.Data, data))
			assert.Equal(t, original, data)
		})
	}
}

func TestONNXAttributesReadByTagOrElseByField(t *testing.T) {
	for _, test := range []struct {
		name     string
		tag      int64
		fields   []byte
		want     any
		needsTag bool
	}{
		{"float", 1, single(2, 0.5), float32(0.5), false},
		{"int", 2, integer(3, -4), int64(-4), false},
		{"string", 3, text(4, "same"), "same", false},
		{"tensor", 4, nested(5, onnxTensor("", tensor.Int64, nil, packed(7, 5))), tensor.Scalar[int64](5), false},
		{"graph", 5, nested(6), &graph.Def{Constants: map[string]*tensor.Tensor{}}, false},
		{"floats", 6, slices.Concat(single(7, 1), nested(7, raw[float32](2, 3))), []float32{1, 2, 3}, false},
		{"ints", 7, slices.Concat(integer(8, -1), packed(8, 2, 3)), []int64{-1, 2, 3}, false},
		{"strings", 8, slices.Concat(text(9, "a"), text(9, "")), []string{"a", ""}, false},
		{"tensors", 9, nested(10), graph.Opaque("list of tensors"), false},
		{"graphs", 10, nested(11), graph.Opaque("list of graphs"), false},
		{"sparse tensor", 11, nested(22, onnxSparse(tensor.Vector[int8](5), tensor.Vector[int64](1), 3)), tensor.Vector[int8](0, 5, 0), false},
		{"sparse tensors", 12, nested(23), graph.Opaque("list of sparse tensors"), false},
		{"type", 13, nested(14, nested(4, nested(1, nested(1, integer(1, 6))))), tensor.SequenceOf(tensor.Int32), false},
		{"sparse type", 13, nested(14, nested(8)), graph.Opaque("type that is not supported"), false},
		{"types", 14, nested(15), graph.Opaque("list of types"), false},
		{"nothing at all", 0, nil, graph.Opaque("value of no type"), false},
		{"a future type", 40, nil, graph.Opaque("value of type 40"), true},
		{"zero float", 1, nil, float32(0), true},
		{"zero int", 2, nil, int64(0), true},
		{"empty string", 3, nil, "", true},
		{"empty list", 7, nil, []int64{}, true},
		{"the tag wins", 2, slices.Concat(integer(3, 1), text(4, "")), int64(1), true},
	} {
		t.Run(test.name, func(t *testing.T) {
			attrs, want := [][]byte{onnxAttr("tagged", test.tag, test.fields)}, graph.Attrs{"tagged": test.want}
			if !test.needsTag {
				attrs, want["bare"] = append(attrs, nested(5, test.fields, text(1, "bare"))), test.want
			}
			assert.Equal(t, want, mustRead(t, onnxWithAttrs(attrs...)).Main.Nodes[0].Attrs)
		})
	}
}

func TestONNXPortsKeepWhatIsDeclared(t *testing.T) {
	axes := nested(2, nested(1, integer(1, 0)), nested(1, integer(1, -7)), nested(1), nested(1, text(2, "n")))
	floats := nested(1, integer(1, 1))
	in := func(container protowire.Number, item []byte) []byte { return nested(container, nested(1, item)) }
	for _, test := range []struct {
		name     string
		declared []byte
		want     graph.Port
	}{
		{"no type", nil, graph.Port{}},
		{"no shape", nested(1, integer(1, 7)), graph.Port{Type: tensor.Int64}},
		{"scalar", nested(1, integer(1, 10), nested(2)), graph.Port{Type: 10, Ranked: true}},
		{"zero, negative, absent and named sizes", nested(1, axes), graph.Port{Ranked: true, Axes: everyAxis}},
		{
			"a sequence has the axes of its tensors", in(4, nested(1, integer(1, 1), axes)),
			graph.Port{Type: tensor.SequenceOf(tensor.Float32), Ranked: true, Axes: everyAxis},
		},
		{"maps", in(4, nested(5, integer(1, 8), nested(2, floats))), graph.Port{Type: tensor.SequenceOf(tensor.MapOf(tensor.String, tensor.Float32))}},
		{"optional sequence", in(9, in(4, floats)), graph.Port{Type: tensor.OptionalOf(tensor.SequenceOf(tensor.Float32))}},
		{"sequence of sequences", in(4, in(4, floats)), graph.Port{Type: tensor.SequenceOf(tensor.SequenceOf(tensor.Float32))}},
		{"container of no type", nested(9), graph.Port{}},
		{"a number is never a container", nested(1, integer(1, int64(tensor.SequenceOf(tensor.Float32)))), graph.Port{Type: tensor.Numbered(-1)}},
		{"a number does not wrap", nested(1, integer(1, 1<<32+1)), graph.Port{Type: tensor.Numbered(-1)}},
		{"sparse", nested(8), graph.Port{Kind: graph.KindSparse}},
		{"opaque", nested(7), graph.Port{Kind: "custom type"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.want.Name = "x"
			assert.Equal(t, []graph.Port{test.want}, mustRead(t, onnxWith(onnxInput("x", test.declared))).Main.Inputs)
		})
	}
}

func TestONNXNodesTakeTheVersionOfTheirDomain(t *testing.T) {
	for _, test := range []struct {
		name, domain string
		imports      []byte
		op           graph.Op
		version      int
	}{
		{"long name in the import", "", opset("ai.onnx", 13), "Op", 13},
		{"long name in the node", "ai.onnx", opset("", 13), "Op", 13},
		{"highest of two imports", "", slices.Concat(opset("", 15), opset("ai.onnx", 11)), "Op", 15},
		{"future version", "", opset("", 99), "Op", 99},
		{"other domain alone", "ai.onnx.ml", opset("ai.onnx.ml", 3), "ai.onnx.ml.Op", 3},
		{"other domain not imported", "com.acme", opset("", 13), "com.acme.Op", 1},
		{"local function", "local", slices.Concat(opset("local", 2), nested(25, text(1, "Op"), text(10, "local"))), "local.Op", 2},
	} {
		t.Run(test.name, func(t *testing.T) {
			node := mustRead(t, onnxModel(99, test.imports, onnxNode(text(7, test.domain)))).Main.Nodes[0]
			assert.Equal(t, test.op, node.Op)
			assert.Equal(t, test.version, node.Version)
		})
	}
}

func TestONNXExternalWeightsStayInFilesOpenedOnce(t *testing.T) {
	content := map[string][]byte{"a.data": {1, 2, 3, 4, 5}, "empty.data": nil}
	var asked []string
	model, err := format.Read(onnxWith(
		nested(5, externalTensor("head", 2, "location", "a.data", "checksum", "ignored")),
		nested(5, externalTensor("tail", 3, "offset", "2", "length", "3", "location", "a.data")),
		nested(5, externalTensor("none", 0, "location", "empty.data", "offset", "0", "length", "0")),
		nested(5, externalTensor("none again", 0, "location", "empty.data")),
	), func(location string) ([]byte, error) {
		asked = append(asked, location)
		return content[location], nil
	})
	require.NoError(t, err)
	assert.Equal(t, []string{"a.data", "empty.data"}, asked)
	assert.Equal(t, tensor.Vector[uint8](1, 2), model.Main.Constants["head"])
	assert.Equal(t, tensor.Vector[uint8](3, 4, 5), model.Main.Constants["tail"])
	assert.True(t, liesIn(model.Main.Constants["tail"].Data, content["a.data"]))
	assert.Empty(t, model.Main.Constants["none"].Data)
}

func TestONNXExternalWeightsAreChecked(t *testing.T) {
	content := map[string][]byte{"a": make([]byte, 5, 64), "lfs": []byte(lfsPointer)}
	files := func(location string) ([]byte, error) {
		if content[location] == nil {
			return noFiles(location)
		}
		return content[location], nil
	}
	for _, test := range []struct {
		name    string
		entries []string
		want    string
	}{
		{"no location", nil, "its data is external, but has no location"},
		{"short file", []string{"location", "a", "offset", "2"}, `weights file "a" is cut short: it has 5 bytes, and should have at least 6`},
		{"vast offset", []string{"location", "a", "offset", "9223372036854775807"}, `weights file "a" is cut short`},
		{"negative offset", []string{"location", "a", "offset", "-1"}, `its external offset is "-1"`},
		{"length in words", []string{"location", "a", "length", "four"}, `its external length is "four"`},
		{"other length", []string{"location", "a", "length", "5"}, "it takes 4 bytes, but its external length is 5"},
		{"Git LFS pointer", []string{"location", "lfs"}, `weights file "lfs": the file is a Git LFS pointer`},
	} {
		t.Run(test.name, func(t *testing.T) {
			_, err := format.Read(onnxWithTensor(externalTensor("w", 4, test.entries...)), files)
			assert.ErrorContains(t, err, `tensor "w": `+test.want)
		})
	}
	t.Run("missing file", func(t *testing.T) {
		_, err := format.Read(onnxWithTensor(externalTensor("w", 4, "location", "gone")), files)
		assert.ErrorIs(t, err, fs.ErrNotExist)
	})
}

func TestONNXFaultsAreNamed(t *testing.T) {
	w := nested(5, onnxTensor("w", tensor.Int64, nil, packed(7, 1)))
	whole := onnxModel(8, nil, w)
	checkRefusals(t, []refusal{
		{name: "cut in the graph", data: whole[:15], want: fmt.Sprintf("cut short: it has 15 bytes, and should have at least %d", len(whole))},
		{name: "cut before the graph", data: whole[:8], want: "no graph: it is cut short"},
		{name: "cut after the graph", data: whole, want: "no opset import: it may be cut short"},
		{name: "no outputs", data: slices.Concat(integer(1, 8), nested(7, w), opset("", 17)), want: "no outputs"},
		{name: "two models in a row", data: slices.Concat(onnxWith(), onnxWith()), want: "two graphs"},
		{name: "a field overruns its message", data: onnxWith([]byte{0x0a, 0x7f}), want: "damaged at byte 10"},
		{name: "a number in place of a node", data: onnxWith(integer(1, 1)), want: "damaged at byte 11"},
		{name: "part of a float", data: onnxWithAttrs(onnxAttr("a", 6, text(7, "12345"))), want: "damaged"},
		{name: "part of an integer", data: onnxWithAttrs(onnxAttr("a", 7, text(8, "\x80"))), want: "damaged"},
		{name: "no operator", data: onnxWith(nested(1, text(3, "n"))), want: `node "n" has no operator`},
		{name: "no standard import", data: onnxModel(8, opset("com.acme", 1), onnxNode()), want: `node "n" (Op): the file has no opset import for the standard domain`},
		{name: "initializer twice", data: onnxWith(w, w), want: `initializer "w" is defined twice`},
		{name: "input twice", data: onnxWith(onnxInput("x"), onnxInput("x")), want: `input "x" is declared twice`},
		{name: "attribute twice", data: onnxWithAttrs(onnxAttr("a", 2), onnxAttr("a", 1)), want: `node "n" (Op): attribute "a" is defined twice`},
		{name: "tag without its tensor", data: onnxWithAttrs(onnxAttr("a", 4)), want: `attribute "a": it has no value`},
		{name: "tag without its graph", data: onnxWithAttrs(onnxAttr("a", 5)), want: `attribute "a": it has no value`},
		{name: "no element type", data: onnxWithTensor(text(8, "w")), want: `tensor "w": it has no element type`},
		{
			name: "too little data", data: onnxWithTensor(onnxTensor("w", tensor.Float32, []int64{2}, single(4, 1))),
			want: `tensor "w": float32 [2] takes 8 bytes, but there are 4`,
		},
		{
			name: "too much data in an attribute", data: onnxWithAttrs(onnxAttr("a", 4, nested(5, onnxTensor("", tensor.Int8, nil, packed(5, 1, 2))))),
			want: `node "n" (Op): attribute "a": int8 [] takes 1 bytes, but there are 2`,
		},
		{name: "terabytes claimed", data: onnxWithTensor(onnxTensor("w", tensor.Int64, []int64{1 << 40}, packed(7, 1))), want: "but there are 8"},
		{name: "overflowing shape", data: onnxWithTensor(onnxTensor("w", tensor.Int8, []int64{1 << 32, 1 << 32})), want: "too large"},
		{name: "negative size without data", data: onnxWithTensor(onnxTensor("w", 10, []int64{-1})), want: "negative size"},
		{name: "too few strings", data: onnxWithTensor(onnxTensor("w", tensor.String, []int64{1 << 40}, text(6, "a"))), want: "strings, but there are 1"},
		{name: "packed elements one to an item", data: onnxWithTensor(onnxTensor("w", tensor.Int4, []int64{2}, packed(5, 1, 2))), want: "takes 1 bytes"},
		{name: "sparse without values", data: onnxWith(nested(15)), want: "a sparse tensor has no values"},
		{name: "too deep", data: onnxNested(65), want: "nested more than 64 deep", unsupported: true},
	})
}

func TestONNXWeightsLieInABoundedNumberOfFiles(t *testing.T) {
	var initializers [][]byte
	for i := range 60_001 {
		initializers = append(initializers, nested(5, externalTensor(strconv.Itoa(i), 1, "location", strconv.Itoa(i))))
	}
	files := func(string) ([]byte, error) { return []byte{1}, nil }
	_, err := format.Read(onnxWith(initializers[1:]...), files)
	require.NoError(t, err)
	_, err = format.Read(onnxWith(initializers...), files)
	require.ErrorContains(t, err, "more than 60000 files")
}
