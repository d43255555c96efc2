package format_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// These build LiteRT's files. They give slots and codes as its schema numbers them.

// The opcodes of each file, by their positions.
const (
	opAdd = iota
	opConv
	opIf
	opWhile
	opCustom
)

// Maps that LiteRT's own FlexBuffers library wrote.
const (
	flexOfPlainValues = "\x67\x61\x69\x6e\x00\x6d\x6f\x64\x65\x00\x04\x65\x64\x67\x65\x00\x6f\x6e\x00\x70\x61\x64\x73\x00\x02\x00\x01\x00\xd4\xfe" +
		"\x05\x05\x64\x65\x65\x70\x00\x61\x00\x01\x03\x01\x01\x01\x01\x04\x6e\x6f\x6e\x65\x00\x06\x14\x35\x31\x09\x28\x26\x00\x00" +
		"\x08\x00\x00\x00\x01\x00\x00\x00\x06\x00\x00\x00\x1c\x00\x00\x00\x00\x00\x00\x3f\x45\x00\x00\x00\x00\x00\x00\x00\x01\x00" +
		"\x00\x00\x42\x00\x00\x00\x24\x0e\x14\x02\x6a\x29\x1e\x26\x01"
	flexOfTypedValues = "\x74\x00\x00\x00\x02\x00\x00\x00\x00\x00\xc0\x3f\x00\x00\x20\x40\x70\x00\x03\xfc\x69\x00\xf9\x73\x00\x01\x61\x00\x01\x62" +
		"\x00\x02\x06\x04\x14\x14\x04\x11\x16\x10\x28\x04\x01\x04\x16\x1b\x0e\x27\x18\x40\x28\x36\x08\x24\x01"
)

func with(t, changes table) table {
	changed := maps.Clone(t)
	maps.Copy(changed, changes)
	return changed
}

func liteFile(identifier string, model table) []byte {
	return files.Flatbuffer(identifier, with(table{
		0: 3,
		1: []table{{}, {0: byte(3)}, {0: byte(118), 3: 118}, {0: byte(119)}, {0: byte(32), 1: "Map"}},
		4: []table{{}, {0: raw[float32](1, 2)}},
	}, model))
}

func tfliteOf(subgraphs ...table) []byte { return liteFile("TFL3", table{2: subgraphs}) }

func liteOperator(opcode int, inputs ...int32) table {
	return table{0: opcode, 1: inputs, 2: []int32{2}}
}

var liteWeights = table{0: []int32{2}, 2: 1, 3: "w"}

// liteGraph adds x and w, unless it is given other fields.
func liteGraph(changes table) table {
	return with(table{
		0: []table{{0: []int32{2}, 3: "x"}, liteWeights, {0: []int32{2}, 3: "y"}},
		1: []int32{0}, 2: []int32{2}, 3: []table{liteOperator(opAdd, 0, 1)},
	}, changes)
}

func tfliteWithWeights(changes table) []byte {
	return tfliteOf(liteGraph(table{0: []table{{3: "x"}, with(liteWeights, changes), {3: "y"}}}))
}

func tfliteWithOperator(operator table) []byte {
	return tfliteOf(liteGraph(table{3: []table{operator}}))
}

// sparseRow has the two weights at these places among four.
func sparseRow(places ...int32) table {
	level := table{0: byte(1), 2: byte(1), 3: table{0: []int32{0, 2}}, 4: byte(1), 5: table{0: places}}
	return table{0: []int32{4}, 6: table{0: []int32{0}, 2: []table{level}}}
}

// tfliteNested has subgraphs that each run the next in both branches of an IF.
func tfliteNested(depth int) []byte {
	var subgraphs []table
	for i := range depth {
		subgraphs = append(subgraphs, liteGraph(table{3: []table{with(liteOperator(opIf, 0, 0), table{4: table{0: i + 1, 1: i + 1}})}}))
	}
	return tfliteOf(append(subgraphs, liteGraph(nil))...)
}

// tfliteSample ends with the number of its first opcode, so that no cut goes unnoticed.
func tfliteSample() []byte {
	codes := table{0: []int32{1, 2, 2, 2}, 1: byte(9), 4: table{2: []float32{0.5}, 3: []int64{3}}, 7: []int32{-1, 2, 2, 2}}
	filters := table{0: []int32{2, 2, 1, 2}, 1: byte(9), 2: 1, 4: table{2: []float32{1, 2}, 3: []int64{0, 0}}}
	return liteFile("TFL3", table{
		1: []table{{3: 28}, {0: byte(3)}, {0: byte(118)}, {0: byte(119)}, {0: byte(32), 1: "Map"}},
		2: []table{{
			0: []table{with(codes, table{3: "x"}), filters, codes, codes, with(codes, table{3: "y"})},
			1: []int32{0}, 2: []int32{4},
			3: []table{
				with(liteOperator(opConv, 0, 1, -1), table{4: table{1: 1, 2: 1, 3: byte(3)}}),
				{0: opWhile, 1: []int32{2}, 2: []int32{3}, 4: table{0: 1, 1: 1}},
				{0: opCustom, 1: []int32{3}, 2: []int32{4}, 5: []byte(flexOfPlainValues)},
			},
		}, {0: []table{{}, {}}, 1: []int32{0}, 2: []int32{1}, 3: []table{{1: []int32{0}, 2: []int32{1}}}}},
		7: []table{{0: []table{{0: "image"}}, 1: []table{{0: "scores", 1: 4}}, 2: "serve"}},
	})
}

func TestTFLitePortsAndSignaturesAreAsDeclared(t *testing.T) {
	model := mustRead(t, tfliteSample())
	assert.Equal(t, []graph.Port{{
		Name: "x", Type: tensor.Int8, Ranked: true, Axes: []graph.Axis{{Size: graph.Free}, {Size: 2}, {Size: 2}, {Size: 2}},
		Quantization: &graph.Quantization{Scales: []float32{0.5}, ZeroPoints: []int64{3}},
	}}, model.Main.Inputs)
	assert.Equal(t, []graph.Entry{{
		Name: "serve", Def: model.Main,
		Inputs: []graph.Alias{{Name: "image", Port: "x"}}, Outputs: []graph.Alias{{Name: "scores", Port: "y"}},
	}}, model.Entries)
}

func TestTFLiteWeightsStayInTheFile(t *testing.T) {
	data := tfliteWithWeights(nil)
	w := mustRead(t, data).Main.Constants["w"]
	require.Equal(t, tensor.Vector[float32](1, 2), w)
	assert.True(t, liesIn(w.Data, data))
}

func TestAnOpcodeIsTheLargerOfTwoUnlessItIsCirclesOwn(t *testing.T) {
	for _, test := range []struct {
		name, identifier string
		version          int
		code             table
		want             graph.Op
	}{
		{"only the short one", "TFL3", 3, table{0: byte(18)}, "Mul"},
		{"only the long one", "TFL3", 3, table{3: 18}, "Mul"},
		{"beyond a byte", "TFL3", 3, table{0: byte(127), 3: 199}, "tflite.STABLEHLO_SORT"},
		{"beyond a byte in Circle", "CIR0", 0, table{0: byte(127), 3: 199}, "tflite.STABLEHLO_SORT"},
		{"negative in Circle", "CIR0", 0, table{0: byte(0xfd)}, "tflite.BCQ_FULLY_CONNECTED"},
		{"custom with the name of a builtin", "TFL3", 3, table{0: byte(32), 1: "MUL"}, "tflite.MUL"},
	} {
		t.Run(test.name, func(t *testing.T) {
			model := mustRead(t, liteFile(test.identifier, table{0: test.version, 1: []table{test.code}, 2: []table{liteGraph(nil)}}))
			assert.Equal(t, test.want, model.Main.Nodes[0].Op)
		})
	}
}

func TestCustomOptionsBecomeAttributes(t *testing.T) {
	for _, test := range []struct {
		name, options string
		want          graph.Attrs
	}{
		{"plain values", flexOfPlainValues, graph.Attrs{
			"gain": float32(0.5), "mode": "edge", "on": int64(1), "pads": []int64{1, -300}, "deep": graph.Opaque("nested value"),
		}},
		{"typed values", flexOfTypedValues, graph.Attrs{"t": []float32{1.5, 2.5}, "p": []int64{3, -4}, "i": int64(-7), "s": []string{"a", "b"}}},
		{"no map", "\x01\x02", graph.Attrs{"options": "\x01\x02"}},
		{"the end of a map", flexOfPlainValues[40:], graph.Attrs{"options": flexOfPlainValues[40:]}},
	} {
		t.Run(test.name, func(t *testing.T) {
			model := mustRead(t, tfliteWithOperator(with(liteOperator(opCustom, 0), table{5: []byte(test.options)})))
			assert.Equal(t, test.want, model.Main.Nodes[0].Attrs)
		})
	}
}

func TestWeightsThatCannotBeReadAreNamedWithTheirOperator(t *testing.T) {
	for want, changes := range map[graph.Op]table{
		"tflite.ADD with weights in another file":                                                      {10: 1},
		"tflite.ADD with a constant of type 99":                                                        {1: byte(99)},
		"tflite.ADD with quantization that is not by tensor, by axis or by blocks along the last axis": {1: byte(2), 4: table{4: byte(1)}},
	} {
		assert.Equal(t, want, mustRead(t, tfliteWithWeights(changes)).Main.Nodes[0].Op)
	}
}

func TestTFLiteFaultsAreNamed(t *testing.T) {
	codes := func(quantization table) []byte {
		return tfliteWithWeights(table{0: []int32{2, 4}, 1: byte(9), 4: quantization})
	}
	signed := func(signatures ...table) []byte {
		return liteFile("TFL3", table{2: []table{liteGraph(nil)}, 7: signatures})
	}
	checkRefusals(t, []refusal{
		{name: "another version", data: liteFile("TFL3", table{0: 4}), want: "tflite schema version 4", unsupported: true},
		{name: "no graph", data: tfliteOf(), want: "no graph"},
		{name: "no outputs", data: tfliteOf(liteGraph(table{2: []int32{}})), want: "no outputs"},
		{name: "input twice", data: tfliteOf(liteGraph(table{1: []int32{0, 0}})), want: `input "x" is declared twice`},
		{name: "no such tensor", data: tfliteWithOperator(liteOperator(opAdd, 0, 3)), want: "refers to tensor 3, and has 3"},
		{name: "no such opcode", data: tfliteWithOperator(liteOperator(9, 0, 1)), want: "refers to opcode 9"},
		{name: "no such buffer", data: tfliteWithWeights(table{2: 7}), want: `tensor "w": it refers to buffer 7`},
		{name: "no such subgraph", data: tfliteWithOperator(with(liteOperator(opIf, 0, 0), table{4: table{0: 5}})), want: `node "IF #0": it refers to subgraph 5`},
		{name: "an absent operand", data: tfliteWithOperator(liteOperator(opAdd, -1, 1)), want: `node "ADD #0": it must have its first 2 inputs`},
		{name: "a spare output", data: tfliteWithOperator(table{1: []int32{0, 1}, 2: []int32{2, 0}}), want: "it has 2 outputs, expected 1"},
		{name: "read before it is written", data: tfliteWithOperator(liteOperator(opAdd, 0, 2)), want: `reads tensor "y", which has no data`},
		{name: "too little data", data: tfliteWithWeights(table{0: []int32{3}}), want: `tensor "w": float32 [3] takes 12 bytes, but there are 8`},
		{name: "too few strings", data: tfliteWithWeights(table{1: byte(5)}), want: "does not hold the 2 strings"},
		{name: "scales for another axis", data: codes(table{2: []float32{1, 2}, 6: 1}), want: "2 scales for axis 1 of shape [2, 4]"},
		{name: "too many zero points", data: codes(table{2: []float32{1}, 3: []int64{0, 0}}), want: "1 scales and 2 zero points"},
		{name: "a zero point that is no code", data: codes(table{2: []float32{1}, 3: []int64{128}}), want: "outside the range of int8"},
		{name: "blocks without scales", data: codes(table{4: byte(2), 5: table{2: 2}}), want: "an element for each block"},
		{name: "a sparse index past its axis", data: tfliteWithWeights(sparseRow(0, 4)), want: "indices do not suit its shape"},
		{name: "gigabytes from a tiny file", data: tfliteWithWeights(with(sparseRow(0, 1), table{0: []int32{1 << 30}})), want: "too many to make dense", unsupported: true},
		{name: "a signature twice", data: signed(table{2: "s"}, table{2: "s"}), want: `signature "s": it is defined twice`},
		{name: "a signature of an inner tensor", data: signed(table{0: []table{{0: "a", 1: 1}}}), want: `"a" must name one port`},
		{name: "a vast list of tensors", data: tfliteOf(table{0: claimed(1 << 30)}), want: "a list of 1073741824 items cannot fit"},
		{name: "subgraphs that double at each level", data: tfliteNested(60), want: "describes far more than fits"},
		{name: "one operator over and over", want: "describes far more than fits",
			data: tfliteOf(liteGraph(table{3: repeated(liteOperator(opAdd, slices.Repeat([]int32{0}, 1<<12)...), 1<<12)}))},
		{name: "too deep", data: tfliteNested(65), want: "nested more than 64 deep", unsupported: true},
	})
}
