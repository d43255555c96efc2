package format_test

import (
	"maps"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// These build ORT files. They give slots as ONNX Runtime numbers them, not by the reader's schema.

type (
	table   = files.Table
	claimed = files.Claimed
)

func repeated(item any, count int) files.Repeated { return files.Repeated{Item: item, Count: count} }

func ortFile(session table) []byte { return files.Flatbuffer("ORTM", session) }

// ortModel returns a model whose graph has these fields and the output "y".
func ortModel(version string, irVersion int64, fields table) []byte {
	main := table{6: []string{"y"}}
	maps.Copy(main, fields)
	return ortFile(table{0: version, 1: table{0: irVersion, 2: "loom", 7: main}, 3: table{}})
}

func ortWith(fields table) []byte { return ortModel("6", 8, fields) }

func ortWithAttrs(attrs ...table) []byte {
	return ortWith(table{2: []table{{0: "n", 5: "Op", 10: attrs}}})
}

var ortTensor = files.ORTTensor

// ortNested returns graphs of so many nodes, which share the next graph as their body.
func ortNested(depth, nodes int) []byte {
	body := table{}
	for range depth {
		body = table{2: repeated(table{5: "Op", 10: []table{{0: "body", 2: 5, 7: body}}}, nodes)}
	}
	return ortWith(body)
}

func ortSample() []byte {
	body := table{2: []table{{3: 17, 5: "Relu", 8: []string{"x"}, 9: []string{"z"}}}, 6: []string{"z"}}
	axes := []table{{0: table{0: byte(2), 2: "batch"}}, {0: table{0: byte(1), 1: int64(2)}}}
	return ortWith(table{
		0: []table{ortTensor("w", tensor.Vector[float32](1, 2))},
		1: []table{{0: "x", 2: table{1: byte(1), 2: table{0: 1, 1: table{0: axes}}}}, {0: "y"}},
		2: []table{{
			0: "warp", 2: "com.acme", 3: 3, 4: 12, 5: "Warp", 8: []string{"x", "", "w"}, 9: []string{"y"},
			10: []table{
				{0: "mode", 2: 3, 5: "edge"},
				{0: "pads", 2: 7, 9: []int64{1, -1}},
				{0: "labels", 2: 8, 10: []string{"a", "b"}},
				{0: "fill", 2: 4, 6: ortTensor("", tensor.Scalar[int64](7))},
				{0: "body", 2: 5, 7: body},
			},
		}},
		5: []string{"x"},
	})
}
