package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestCategories(t *testing.T) {
	const ml = "ai.onnx.ml."
	ints, words := tensor.Vector[int64], func(elements ...string) *tensor.Tensor { return shapedTexts(shape{len(elements)}, elements...) }
	mapOf := func(keys, values *tensor.Tensor) tensors {
		return tensors{tensor.EncodeItems(tensor.MapOf(keys.Type, values.Type), keys, values).Tensor()}
	}
	classes, colours := attrs{"classes_strings": []string{"b", "a"}}, attrs{"cats_strings": []string{"red", "blue"}}
	named := attrs{"keys_strings": []string{"b", "", "b"}, "values_int64s": []int64{1, 2, 3}}
	check(t, []example{
		{name: "LabelEncoder 1 numbers strings", op: ml + "LabelEncoder", version: 1, attrs: classes, in: tensors{words("a", "c", "b")}, want: tensors{ints(1, -1, 0)}},
		{name: "LabelEncoder 1 names numbers", op: ml + "LabelEncoder", version: 1, attrs: classes, in: tensors{ints(1, 2)}, want: tensors{words("a", "_Unused")}},
		{name: "LabelEncoder takes the last of a key", op: ml + "LabelEncoder", attrs: named, in: tensors{words("b", "", "c")}, want: tensors{ints(3, 2, -1)}},
		{name: "LabelEncoder finds NaN", op: ml + "LabelEncoder", attrs: attrs{"keys_floats": []float32{1, missing}, "values_floats": []float32{5, 6}, "default_float": float32(7)},
			in: column(missing, 1, 2), want: column(6, 5, 7)},
		{name: "LabelEncoder takes tensors", op: ml + "LabelEncoder", in: tensors{tensor.Vector[int16](4, 5)}, want: tensors{tensor.Vector(0.5, 9)},
			attrs: attrs{"keys_tensor": tensor.Vector[int16](4), "values_tensor": tensor.Vector(0.5), "default_tensor": tensor.Vector(9.)}},
		{name: "LabelEncoder refuses another type", op: ml + "LabelEncoder", attrs: named, in: column(1), err: "its input is float32, and its keys are string"},
		{name: "LabelEncoder needs a value for each key", op: ml + "LabelEncoder", attrs: named.With("values_int64s", []int64{1}), in: tensors{words("a")}, err: "3 keys and 1 values"},
		{name: "CategoryMapper keeps large integers apart", op: ml + "CategoryMapper", attrs: colours.With("cats_int64s", []int64{1<<60 + 1, 1 << 60}),
			in: tensors{ints(1<<60, 1<<60+1)}, want: tensors{words("blue", "red")}},
		{name: "OneHotEncoder gives zeros for the unknown", op: ml + "OneHotEncoder", attrs: colours, in: tensors{words("blue", "grey", "red")}, want: tensors{f32(shape{3, 2}, 0, 1, 0, 0, 1, 0)}},
		{name: "OneHotEncoder truncates floats", op: ml + "OneHotEncoder", attrs: attrs{"cats_int64s": []int64{4, 2}}, in: column(2.9), want: tensors{f32(shape{1, 1, 2}, 0, 1)}},
		{name: "DictVectorizer follows its vocabulary", op: ml + "DictVectorizer", attrs: attrs{"string_vocabulary": []string{"a", "c", "b"}},
			in: mapOf(words("c", "z", "a"), ints(8, 9, 4)), want: tensors{tensor.Of(shape{1, 3}, []int64{4, 8, 0})}},
		{name: "DictVectorizer fills in empty strings", op: ml + "DictVectorizer", attrs: attrs{"int64_vocabulary": []int64{2, 1}},
			in: mapOf(ints(1), words("one")), want: tensors{shapedTexts(shape{1, 2}, "", "one")}},
		{name: "CastMap orders by key", op: ml + "CastMap", attrs: attrs{"cast_to": "TO_INT64"}, in: mapOf(ints(9, 2), f32(shape{2}, 1.5, 7)), want: tensors{tensor.Of(shape{1, 2}, []int64{7, 1})}},
		{name: "CastMap places by key", op: ml + "CastMap", attrs: attrs{"map_form": "SPARSE", "max_map": int64(3)}, in: mapOf(ints(1), f32(shape{1}, 7)), want: tensors{f32(shape{1, 3}, 0, 7, 0)}},
	})
}

// shapedTexts returns a tensor of strings.
func shapedTexts(s shape, elements ...string) *tensor.Tensor {
	return tensor.EncodeStrings(s, elements).Tensor()
}
