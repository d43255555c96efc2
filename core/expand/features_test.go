package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestFeatures(t *testing.T) {
	const ml = "ai.onnx.ml."
	pairs := func(elements ...float32) tensors { return tensors{f32(shape{len(elements) / 2, 2}, elements...)} }
	scaled, rows := attrs{"offset": []float32{1, 2}, "scale": []float32{0.5}}, pairs(3, -4, 0, 0)
	check(t, []example{
		{name: "Scaler subtracts first", op: ml + "Scaler", attrs: scaled, in: tensors{tensor.Of(shape{1, 2}, []int64{5, 8})}, want: pairs(2, 3)},
		{name: "Scaler does not broadcast its input", op: ml + "Scaler", attrs: scaled, in: column(1, 2), err: "values for 2 features, and an input of shape [2, 1]"},
		{name: "Imputer finds NaN", op: ml + "Imputer", attrs: attrs{"imputed_value_floats": []float32{7, 8}, "replaced_value_float": missing},
			in: pairs(missing, 0, 1, missing), want: pairs(7, 0, 1, 8)},
		{name: "Imputer keeps integers exact", op: ml + "Imputer", attrs: attrs{"imputed_value_int64s": []int64{-1}, "replaced_value_int64": int64(1 << 60)},
			in: tensors{tensor.Vector[int64](1<<60, 2)}, want: tensors{tensor.Vector[int64](-1, 2)}},
		{name: "Imputer refuses strings", op: ml + "Imputer", attrs: attrs{"imputed_value_floats": []float32{7}}, in: tensors{shapedTexts(shape{1}, "a")}, err: "its input is string, expected numbers"},
		{name: "Binarizer does not round its threshold", op: ml + "Binarizer", attrs: attrs{"threshold": float32(-0.5)},
			in: tensors{tensor.Vector[int32](-1, 0)}, want: tensors{tensor.Vector[int32](0, 1)}},
		{name: "Normalizer divides by the largest, unless that is 0", op: ml + "Normalizer", in: rows, want: pairs(1, -4./3, 0, 0)},
		{name: "Normalizer sums magnitudes", op: ml + "Normalizer", attrs: attrs{"norm": "L1"}, in: rows, want: pairs(3./7, -4./7, 0, 0)},
		{name: "Normalizer keeps signs", op: ml + "Normalizer", attrs: attrs{"norm": "L2"}, in: rows, want: pairs(0.6, -0.8, 0, 0)},
		{name: "ArrayFeatureExtractor flattens the indices", op: ml + "ArrayFeatureExtractor", in: tensors{rows[0], tensor.Of(shape{2, 1}, []int64{1, 0})}, want: pairs(-4, 3, 0, 0)},
		{name: "ArrayFeatureExtractor makes a row of a vector", op: ml + "ArrayFeatureExtractor",
			in: tensors{shapedTexts(shape{2}, "a", "b"), tensor.Vector[int64](1)}, want: tensors{shapedTexts(shape{1, 1}, "b")}},
		{name: "FeatureVectorizer cuts and pads", op: ml + "FeatureVectorizer", attrs: attrs{"inputdimensions": []int64{1, 2}},
			in: tensors{rows[0], tensor.Of(shape{2, 1}, []int32{5, 6})}, want: tensors{f32(shape{2, 3}, 3, 5, 0, 0, 6, 0)}},
		{name: "FeatureVectorizer needs each width", op: ml + "FeatureVectorizer", in: rows, err: "inputdimensions [] for 1 inputs"},
	})
}
