package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestTokenizer(t *testing.T) {
	const op = "com.microsoft.Tokenizer"
	plain := attrs{"mark": int64(0), "mincharnum": int64(1), "pad_value": "#"}
	words := plain.With("tokenexp", "[a-cx]+")
	check(t, []example{
		{name: "pads runs of a class", op: op, attrs: words, in: tensors{shapedTexts(shape{2}, "`abc dx y", "")}, want: tensors{shapedTexts(shape{2, 2}, "abc", "x", "#", "#")}},
		{name: "takes the longest match", op: op, attrs: plain.With("tokenexp", "a|ab"), in: tensors{shapedTexts(shape{1}, "aba")}, want: tensors{shapedTexts(shape{1, 2}, "ab", "a")}},
		{name: "splits by each separator, and counts characters", op: op, attrs: plain.With("separators", []string{" ", ","}).With("mincharnum", int64(2)),
			in: tensors{shapedTexts(shape{1, 1}, "ü ab,,cd e")}, want: tensors{shapedTexts(shape{1, 1, 2}, "ab", "cd")}},
		{name: "marks before it pads", op: op, attrs: plain.With("separators", []string{""}).With("mark", int64(1)),
			in: tensors{shapedTexts(shape{2}, "ü", "")}, want: tensors{shapedTexts(shape{2, 3}, "\x02", "ü", "\x03", "\x02", "\x03", "#")}},
		{name: "has no marks without a token", op: op, attrs: words.With("mark", int64(1)), in: tensors{shapedTexts(shape{1}, "?")}, want: tensors{shapedTexts(shape{1, 0})}},
		{name: "refuses other encodings", op: op, attrs: words, in: tensors{shapedTexts(shape{2}, "a", "\xfc")}, err: "string 1 is not UTF-8"},
		{name: "refuses a wrong pattern", op: op, attrs: plain.With("tokenexp", "("), in: tensors{shapedTexts(shape{1}, "a")}, err: "missing closing )"},
	})
}

// shapedTexts returns a tensor of strings.
func shapedTexts(s shape, elements ...string) *tensor.Tensor {
	return tensor.EncodeStrings(s, elements).Tensor()
}
