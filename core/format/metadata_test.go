package format_test

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/graph"
)

func TestMetadataIsReadFromEachFormat(t *testing.T) {
	property := func(key, value string) []byte { return nested(14, text(1, key), text(2, value)) }
	ortOf := func(model table) []byte {
		return ortFile(table{0: "6", 1: with(table{0: int64(8), 7: table{6: []string{"y"}}}, model)})
	}
	for name, c := range map[string]struct {
		data []byte
		want graph.Metadata
	}{
		"ONNX, where a key's last value holds": {
			onnxModel(8, slices.Concat(opset("", 17), text(4, "com.acme"), integer(5, 3), text(6, "Warps."),
				property("a", "1"), property("b", ""), property("a", "2")), text(2, "main"), text(10, "The graph.")),
			graph.Metadata{
				GraphName: "main", Domain: "com.acme", Description: "Warps.", GraphDescription: "The graph.",
				Version: 3, Custom: map[string]string{"a": "2", "b": ""},
			},
		},
		"ORT": {
			ortOf(table{4: "com.acme", 5: int64(3), 6: "Warps.", 8: "The graph.", 9: []table{{0: "a", 1: "1"}}}),
			graph.Metadata{Domain: "com.acme", Description: "Warps.", GraphDescription: "The graph.", Version: 3, Custom: map[string]string{"a": "1"}},
		},
		"ORT's mark for no version": {ortOf(table{5: int64(math.MaxInt64)}), graph.Metadata{}},
		"LiteRT, where values are buffers and one is missing": {
			liteFile("TFL3", table{2: []table{liteGraph(table{4: "main"})}, 3: "Warps.", 6: []table{{0: "a", 1: 1}, {0: "b", 1: 2}}}),
			graph.Metadata{GraphName: "main", Description: "Warps.", Custom: map[string]string{"a": string(raw[float32](1, 2))}},
		},
	} {
		t.Run(name, func(t *testing.T) { assert.Equal(t, c.want, mustRead(t, c.data).Metadata) })
	}
}
