package format_test

import (
	"maps"
	"slices"

	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/plait-runtime/plait/core/tensor"
)

// These build ORT files. They give slots as ONNX Runtime numbers them, not by the reader's schema.

// table holds the fields of a flatbuffer table by slot.
type table map[int]any

// repeated is a list that mentions one stored table or string many times.
type repeated struct {
	item  any
	count int
}

// claimed is the length of a list that has no items.
type claimed int

func build(b *flatbuffers.Builder, value any) flatbuffers.UOffsetT {
	switch v := value.(type) {
	case string:
		return b.CreateString(v)
	case []byte:
		return b.CreateByteVector(v)
	case []int64:
		return buildNumbers(b, v, 8, b.PrependInt64)
	case []int32:
		return buildNumbers(b, v, 4, b.PrependInt32)
	case []float32:
		return buildNumbers(b, v, 4, b.PrependFloat32)
	case []string:
		return buildList(b, v)
	case []table:
		return buildList(b, v)
	case repeated:
		return buildNumbers(b, slices.Repeat([]flatbuffers.UOffsetT{build(b, v.item)}, v.count), 4, b.PrependUOffsetT)
	case claimed:
		b.StartVector(4, 0, 4)
		return b.EndVector(int(v))
	}
	return buildTable(b, value.(table))
}

func buildNumbers[T any](b *flatbuffers.Builder, items []T, width int, prepend func(T)) flatbuffers.UOffsetT {
	b.StartVector(width, len(items), width)
	for _, item := range slices.Backward(items) {
		prepend(item)
	}
	return b.EndVector(len(items))
}

func buildList[T any](b *flatbuffers.Builder, items []T) flatbuffers.UOffsetT {
	offsets := make([]flatbuffers.UOffsetT, len(items))
	for i, item := range items {
		offsets[i] = build(b, item)
	}
	return buildNumbers(b, offsets, 4, b.PrependUOffsetT)
}

func buildTable(b *flatbuffers.Builder, t table) flatbuffers.UOffsetT {
	var adds []func()
	for _, slot := range slices.Sorted(maps.Keys(t)) {
		switch v := t[slot].(type) {
		case byte:
			adds = append(adds, func() { b.PrependByteSlot(slot, v, 0) })
		case int:
			adds = append(adds, func() { b.PrependInt32Slot(slot, int32(v), 0) })
		case int64:
			adds = append(adds, func() { b.PrependInt64Slot(slot, v, 0) })
		case float32:
			adds = append(adds, func() { b.PrependFloat32Slot(slot, v, 0) })
		default:
			offset := build(b, v)
			adds = append(adds, func() { b.PrependUOffsetTSlot(slot, offset, 0) })
		}
	}
	b.StartObject(13)
	for _, add := range adds {
		add()
	}
	return b.EndObject()
}

func ortFile(session table) []byte {
	b := flatbuffers.NewBuilder(0)
	b.FinishWithFileIdentifier(build(b, session), []byte("ORTM"))
	return b.FinishedBytes()
}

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

func ortTensor(name string, t *tensor.Tensor) table {
	if t.Type == tensor.String {
		return table{0: name, 2: tensor.Int64s(t.Shape), 3: int(t.Type), 5: tensor.Strings(t)}
	}
	return table{0: name, 2: tensor.Int64s(t.Shape), 3: int(t.Type), 4: t.Data}
}

// ortNested returns graphs of so many nodes, which share the next graph as their body.
func ortNested(depth, nodes int) []byte {
	body := table{}
	for range depth {
		body = table{2: repeated{table{5: "Op", 10: []table{{0: "body", 2: 5, 7: body}}}, nodes}}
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
