package format_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/plait-runtime/plait/core/tensor"
)

// withSparse returns a model of each format that has the sparse initializer "w".
func withSparse(values, indices *tensor.Tensor, shape ...int64) [][]byte {
	return [][]byte{
		onnxWith(nested(15, onnxSparse(values, indices, shape...))),
		ortWith(table{7: []table{{0: ortTensor("w", values), 1: ortTensor("", indices), 2: shape}}}),
	}
}

func TestSparseInitializersBecomeDense(t *testing.T) {
	values, want := tensor.Vector[float32](5, 6), tensor.Of(tensor.Shape{2, 3}, []float32{0, 5, 0, 0, 0, 6})
	for _, test := range []struct {
		name                  string
		values, indices, want *tensor.Tensor
	}{
		{"by position", values, tensor.Vector[int64](1, 5), want},
		{"by coordinates", values, tensor.Of(tensor.Shape{2, 2}, []int64{0, 1, 1, 2}), want},
		{"by narrow indices", values, tensor.Vector[int8](1, 5), want},
		{"in any order", tensor.Vector[float32](6, 5), tensor.Vector[int64](5, 1), want},
		{"without values", tensor.Vector[int16](), tensor.Vector[int64](), tensor.Vector[int16](0, 0)},
		{"of float16", narrow(tensor.Float16, 3), tensor.Vector[int64](1), narrow(tensor.Float16, 0, 3)},
		{"of strings", texts("cat"), tensor.Vector[int64](1), texts("", "cat", "")},
	} {
		t.Run(test.name, func(t *testing.T) {
			for _, data := range withSparse(test.values, test.indices, tensor.Int64s(test.want.Shape)...) {
				assert.Equal(t, test.want, mustRead(t, data).Main.Constants["w"])
			}
		})
	}
}

func TestSparseFaultsAreNamed(t *testing.T) {
	one, first := tensor.Vector[float32](1), tensor.Vector[int64](0)
	for _, test := range []struct {
		name        string
		files       [][]byte
		want        string
		unsupported bool
	}{
		{"position past the end", withSparse(one, tensor.Vector[int64](6), 2, 3), `tensor "w": its index [6] is outside its shape [2, 3]`, false},
		{"negative position", withSparse(one, tensor.Vector[int64](-1), 2), "its index [-1] is outside", false},
		{"coordinate past its axis", withSparse(one, tensor.Of(tensor.Shape{1, 2}, []int64{0, 3}), 2, 3), "its index [0, 3] is outside", false},
		{"too many indices", withSparse(one, tensor.Vector[int64](0, 1), 2, 3), "shape [2], expected [1] or [1, 2]", false},
		{"float indices", withSparse(one, one, 2), "no indices of a signed integer type", false},
		{"negative size", withSparse(one, first, -2), "negative size", false},
		{"gigabytes from a tiny file", withSparse(one, first, 1<<30), "too many to make dense", true},
		{"a billion strings from a tiny file", withSparse(texts("a"), first, 1<<30), "too many to make dense", true},
		{"packed values", withSparse(narrow(tensor.Int4, 1), first, 2), "a sparse tensor of int4", true},
	} {
		for _, data := range test.files {
			checkRefusals(t, []refusal{{test.name, data, test.want, test.unsupported}})
		}
	}
}
