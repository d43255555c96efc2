package format_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/tensor"
)

func TestORTVersions4To6ReadAlike(t *testing.T) {
	for _, version := range []string{"4", "5", "6"} {
		assert.Equal(t, mustRead(t, ortWith(nil)), mustRead(t, ortModel(version, 8, nil)), version)
	}
}

func TestORTAttributesReadByTag(t *testing.T) {
	for _, test := range []struct {
		name string
		attr table
		want any
	}{
		{"float", table{2: 1, 3: float32(0.5)}, float32(0.5)},
		{"zero float", table{2: 1}, float32(0)},
		{"int", table{2: 2, 4: int64(-4)}, int64(-4)},
		{"zero int", table{2: 2}, int64(0)},
		{"empty string", table{2: 3}, ""},
		{"floats", table{2: 6, 8: []float32{1, 2}}, []float32{1, 2}},
		{"no ints", table{2: 7}, []int64{}},
		{"no strings", table{2: 8}, []string{}},
		{"graphs", table{2: 10, 12: []table{{}}}, graph.Opaque("list of graphs")},
		{"empty tensor", table{2: 4, 6: table{2: []int64{0}, 3: 1}}, &tensor.Tensor{Type: tensor.Float32, Shape: tensor.Shape{0}}},
		{"strings in a tensor", table{2: 4, 6: table{2: []int64{2}, 3: 8, 5: []string{"cat", ""}}}, texts("cat", "")},
		{"float16 in a tensor", table{2: 4, 6: table{2: []int64{1}, 3: 10, 4: []byte{0, 60}}}, narrow(tensor.Float16, 1)},
		{"a number is never a container", table{2: 4, 6: table{3: 1<<16 + 1}}, &tensor.Tensor{Type: tensor.Numbered(-1), Shape: tensor.Shape{}}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.attr[0] = "a"
			assert.Equal(t, graph.Attrs{"a": test.want}, mustRead(t, ortWithAttrs(test.attr)).Main.Nodes[0].Attrs)
		})
	}
}

func TestORTPortsKeepWhatIsDeclared(t *testing.T) {
	floats := table{1: byte(1), 2: table{0: 1}}
	axes := []table{{0: table{0: byte(1)}}, {0: table{0: byte(1), 1: int64(-7)}}, {}, {0: table{0: byte(2), 2: "n"}}}
	for _, test := range []struct {
		name     string
		declared table
		want     graph.Port
	}{
		{"no type", table{}, graph.Port{}},
		{"no shape", table{1: byte(1), 2: table{0: 7}}, graph.Port{Type: tensor.Int64}},
		{"scalar", table{1: byte(1), 2: table{0: 10, 1: table{}}}, graph.Port{Type: 10, Ranked: true}},
		{"zero, negative, absent and named sizes", table{1: byte(1), 2: table{1: table{0: axes}}}, graph.Port{Ranked: true, Axes: everyAxis}},
		{"sequence", table{1: byte(2), 2: table{0: floats}}, graph.Port{Type: tensor.SequenceOf(tensor.Float32)}},
		{"map", table{1: byte(3), 2: table{0: 7, 1: floats}}, graph.Port{Type: tensor.MapOf(tensor.Int64, tensor.Float32)}},
		{"container of no type", table{1: byte(2), 2: table{}}, graph.Port{}},
	} {
		t.Run(test.name, func(t *testing.T) {
			test.want.Name = "y"
			model := mustRead(t, ortWith(table{1: []table{{0: "y", 2: test.declared}}}))
			assert.Equal(t, []graph.Port{test.want}, model.Main.Outputs)
		})
	}
}

func TestORTNodesMayShareALongName(t *testing.T) {
	inputs := repeated(strings.Repeat("/layer", 50), 10_000)
	model := mustRead(t, ortWith(table{2: []table{{5: "Concat", 8: inputs}}}))
	assert.Len(t, model.Main.Nodes[0].Inputs, 10_000)
}

func TestORTFaultsAreNamed(t *testing.T) {
	w, whole := ortTensor("w", tensor.Scalar[float32](1)), ortSample()
	checkRefusals(t, []refusal{
		{name: "cut", data: whole[:100], want: fmt.Sprintf("cut short: it has 100 bytes, and should have at least %d", len(whole))},
		{name: "cut in its head", data: whole[:9], want: "cut short or damaged: it refers to more than its 9 bytes"},
		{name: "old version", data: ortModel("3", 8, nil), want: `version "3"`, unsupported: true},
		{name: "future version", data: ortModel("17", 8, nil), want: `version "17"`, unsupported: true},
		{name: "no version", data: ortFile(table{}), want: "no format version"},
		{name: "no model", data: ortFile(table{0: "6"}), want: "no graph"},
		{name: "no graph", data: ortFile(table{0: "6", 1: table{}}), want: "no graph"},
		{name: "no outputs", data: ortWith(table{6: []string{}}), want: "no outputs"},
		{name: "no operator", data: ortWith(table{2: []table{{0: "n"}}}), want: `node "n" has no operator`},
		{name: "initializer twice", data: ortWith(table{0: []table{w, w}}), want: `initializer "w" is defined twice`},
		{name: "input twice", data: ortWith(table{5: []string{"x", "x"}}), want: `input "x" is declared twice`},
		{name: "attribute twice", data: ortWithAttrs(table{0: "a", 2: 2}, table{0: "a", 2: 2}), want: `node "n" (Op): attribute "a" is defined twice`},
		{name: "tag without its tensor", data: ortWithAttrs(table{0: "a", 2: 4}), want: `attribute "a": it has no value`},
		{name: "tag without its graph", data: ortWithAttrs(table{0: "a", 2: 5}), want: `attribute "a": it has no value`},
		{name: "no data", data: ortWith(table{0: []table{{0: "w", 3: 1}}}), want: `tensor "w": float32 [] takes 4 bytes, but there are 0`},
		{name: "a vast list of numbers", data: ortWithAttrs(table{2: 7, 9: claimed(1 << 30)}), want: "a list of 1073741824 items cannot fit"},
		{name: "a vast list of nodes", data: ortWith(table{2: claimed(1 << 30)}), want: "a list of 1073741824 items cannot fit"},
		{name: "graphs that double at each level", data: ortNested(60, 2), want: "describes far more than fits"},
		{name: "one string over and over", data: ortWith(table{6: repeated(strings.Repeat("y", 1<<16), 1<<14)}), want: "describes far more than fits"},
		{name: "sparse without values", data: ortWith(table{7: []table{{}}}), want: "a sparse tensor has no values"},
		{name: "too deep", data: ortNested(65, 1), want: "nested more than 64 deep", unsupported: true},
	})
}
