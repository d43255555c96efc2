package format_test

import (
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest/files"
)

// These build ONNX files. They give field numbers as the standard does, not by the reader's names.

var integer, single, nested, text = files.Integer, files.Single, files.Nested, files.Text

func double(number protowire.Number, value float64) []byte {
	return protowire.AppendFixed64(protowire.AppendTag(nil, number, protowire.Fixed64Type), math.Float64bits(value))
}

func packed(number protowire.Number, values ...int64) []byte {
	var list []byte
	for _, value := range values {
		list = protowire.AppendVarint(list, uint64(value))
	}
	return nested(number, list)
}

func raw[T tensor.Element](elements ...T) []byte { return tensor.Vector(elements...).Data }

func opset(domain string, version int64) []byte {
	return nested(8, text(1, domain), integer(2, version))
}

// onnxModel returns a model whose graph has these fields and the output "y".
func onnxModel(irVersion int64, imports []byte, fields ...[]byte) []byte {
	main := nested(7, slices.Concat(fields...), nested(12, text(1, "y")))
	return slices.Concat(integer(1, irVersion), text(2, "loom"), main, imports)
}

func onnxWith(fields ...[]byte) []byte { return onnxModel(8, opset("", 17), fields...) }

func onnxWithTensor(t []byte) []byte { return onnxWith(nested(5, t)) }

func onnxWithAttrs(attrs ...[]byte) []byte { return onnxWith(onnxNode(attrs...)) }

func onnxNode(fields ...[]byte) []byte {
	return nested(1, text(3, "n"), text(4, "Op"), slices.Concat(fields...))
}

func onnxAttr(name string, tag int64, fields ...[]byte) []byte {
	return nested(5, text(1, name), slices.Concat(fields...), integer(20, tag))
}

func onnxTensor(name string, t tensor.Type, shape []int64, fields ...[]byte) []byte {
	var dims []byte
	for _, size := range shape {
		dims = append(dims, integer(1, size)...)
	}
	return slices.Concat(dims, integer(2, int64(t)), slices.Concat(fields...), text(8, name))
}

// onnxSparse returns the fields of a sparse tensor called "w".
func onnxSparse(values, indices *tensor.Tensor, shape ...int64) []byte {
	content := nested(9, values.Data)
	if values.Type == tensor.String {
		content = nil
		for _, s := range tensor.Strings(values) {
			content = append(content, text(6, s)...)
		}
	}
	return slices.Concat(
		nested(1, onnxTensor("w", values.Type, tensor.Int64s(values.Shape), content)),
		nested(2, onnxTensor("", indices.Type, tensor.Int64s(indices.Shape), nested(9, indices.Data))),
		packed(3, shape...))
}

// externalTensor returns a vector of bytes, with external entries given as key, value, key, value.
func externalTensor(name string, size int64, entries ...string) []byte {
	fields := integer(14, 1)
	for entry := range slices.Chunk(entries, 2) {
		fields = append(fields, nested(13, text(1, entry[0]), text(2, entry[1]))...)
	}
	return onnxTensor(name, tensor.Uint8, []int64{size}, fields)
}

func onnxInput(name string, declared ...[]byte) []byte {
	return nested(11, text(1, name), nested(2, declared...))
}

func onnxNested(depth int) []byte {
	var node []byte
	for range depth {
		node = onnxNode(onnxAttr("body", 5, nested(6, node)))
	}
	return onnxWith(node)
}

func onnxSample() []byte {
	body := nested(6, nested(1, text(1, "x"), text(2, "z"), text(4, "Relu")), nested(12, text(1, "z")))
	return onnxModel(8, slices.Concat(opset("com.acme", 3), opset("", 17)),
		nested(1, text(1, "x"), text(1, ""), text(1, "w"), text(2, "y"), text(3, "warp"), text(4, "Warp"),
			onnxAttr("mode", 3, text(4, "edge")),
			onnxAttr("pads", 7, integer(8, 1), integer(8, -1)),
			onnxAttr("labels", 8, text(9, "a"), text(9, "b")),
			onnxAttr("fill", 4, nested(5, onnxTensor("", tensor.Int64, nil, nested(9, raw[int64](7))))),
			onnxAttr("body", 5, body),
			text(7, "com.acme")),
		nested(5, onnxTensor("w", tensor.Float32, []int64{2}, nested(4, raw[float32](1, 2)))),
		onnxInput("x", nested(1, integer(1, 1), nested(2, nested(1, text(2, "batch")), nested(1, integer(1, 2))))),
	)
}
