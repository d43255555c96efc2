package plait_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/plait-runtime/plait"
)

// field returns a short field of a protobuf message. Their numbers are those of onnx.proto.
func field(number byte, parts ...[]byte) []byte {
	content := slices.Concat(parts...)
	return append([]byte{number<<3 | 2, byte(len(content))}, content...)
}

func tensorType(t plait.Type) []byte { return field(1, []byte{1 << 3, byte(t)}) }

// through runs a model whose input, of the given type, is its output.
func through(t *testing.T, declared []byte, x *plait.Value) *plait.Value {
	port := slices.Concat(field(1, []byte("x")), field(2, declared))
	session, err := plait.OpenBytes(slices.Concat(
		[]byte{1 << 3, 10}, field(7, field(11, port), field(12, port)), field(8, []byte{2 << 3, 21})))
	require.NoError(t, err)
	assert.Equal(t, x.Type(), session.Inputs()[0].Type)
	outputs, err := session.Run(t.Context(), map[string]*plait.Value{"x": x})
	require.NoError(t, err)
	require.NoError(t, session.Close())
	return outputs[0]
}

func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func TestNumbersThatGoLacksGoThroughARunAsBytes(t *testing.T) {
	for kind, data := range map[plait.Type][]byte{
		plait.Float16:    {0, 0x3c, 0, 0x40, 0, 0xc2},
		plait.Float8E5M2: {1, 2, 3},
		plait.Int4:       {0xe1, 3},
		plait.Uint2:      {0b11_10_01},
	} {
		y := through(t, tensorType(kind), must(plait.RawTensor(kind, data, 3)))
		assert.Equal(t, []int{3}, y.Shape())
		assert.Equal(t, data, must(plait.Bytes(y)))
	}
}

func TestASequenceOfMapsOfStringsGoesThroughARun(t *testing.T) {
	keys, scores := []string{"a\x00", "", "\xff"}, []float32{1, 2, 3}
	rowType := plait.MapOf(plait.String, plait.Float32)
	row := must(plait.Container(rowType, must(plait.StringTensor(keys, 3)), plait.Tensor(scores, 3)))
	declared := field(4, field(1, field(5, []byte{1 << 3, byte(plait.String)}, field(2, tensorType(plait.Float32)))))

	rows := must(plait.Items(through(t, declared, must(plait.Container(plait.SequenceOf(rowType), row, row)))))
	require.Len(t, rows, 2)
	last := must(plait.Items(rows[1]))
	assert.Equal(t, keys, must(plait.Strings(last[0])))
	assert.Equal(t, scores, must(plait.Elements[float32](last[1])))
}

func TestAnImpossibleValueIsRefused(t *testing.T) {
	failure := func(_ any, err error) error { return err }
	one, floats := plait.Tensor([]float32{1}), plait.SequenceOf(plait.Float32)
	none := must(plait.Container(plait.OptionalOf(plait.Float32)))
	for message, err := range map[string]error{
		"int4 [3] takes 2 bytes":              failure(plait.RawTensor(plait.Int4, []byte{1, 2, 3}, 3)),
		"string is not a numeric type":        failure(plait.RawTensor(plait.String, nil, 0)),
		"sequence(float32) is not a numeric":  failure(plait.RawTensor(floats, nil)),
		"1 strings cannot have the shape [2]": failure(plait.StringTensor([]string{"a"}, 2)),
		"cannot have the shape [-1, -1]":      failure(plait.StringTensor([]string{"a"}, -1, -1)),
		"float32 is not the type of a":        failure(plait.Container(plait.Float32)),
		"item 1 is nil":                       failure(plait.Container(floats, one, nil)),
		"item 0: float32 [2] takes 8 bytes":   failure(plait.Container(floats, plait.Tensor([]float32{1}, 2))),
		"item 0: type int8, expected float32": failure(plait.Container(floats, plait.Tensor([]int8{1}))),
		"holds float32, not items":            failure(plait.Items(one)),
		"holds float32, not strings":          failure(plait.Strings(one)),
		"optional(float32), not numbers":      failure(plait.Bytes(none)),
	} {
		require.ErrorIs(t, err, plait.ErrInvalidArgument, message)
		assert.ErrorContains(t, err, message)
	}
}
