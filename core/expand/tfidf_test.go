package expand_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
)

func TestTfIdfVectorizer(t *testing.T) {
	const op = "TfIdfVectorizer"
	// The columns are: a b, b, a, a a b.
	counts := attrs{
		"mode": "TF", "min_gram_length": int64(1), "max_gram_length": int64(3), "max_skip_count": int64(0), "weights": []float32{1, 2, 3, 4},
		"pool_strings": []string{"a", "b", "a", "b", "a", "a", "b"}, "ngram_counts": []int64{0, 2, 4}, "ngram_indexes": []int64{2, 1, 0, 3},
	}
	x, row := tensors{shapedTexts(shape{6}, "a", "a", "b", "c", "a", "b")}, func(elements ...float32) tensors { return tensors{tensor.Vector(elements...)} }
	check(t, []example{
		{name: "counts n-grams of each length", op: op, attrs: counts, in: x, want: row(2, 2, 3, 1)},
		{name: "counts only the stated lengths", op: op, attrs: merged(counts, attrs{"min_gram_length": int64(2), "max_gram_length": int64(2)}), in: x, want: row(2, 0, 0, 0)},
		{name: "counts single tokens once, whatever it skips", op: op, attrs: counts.With("max_skip_count", int64(1<<62)), in: x, want: row(5, 2, 3, 1)},
		{name: "weighs counts by column", op: op, attrs: counts.With("mode", "TFIDF"), in: x, want: row(2, 4, 9, 4)},
		{name: "weighs presence", op: op, attrs: counts.With("mode", "IDF"), in: tensors{shapedTexts(shape{2}, "a", "a")}, want: row(0, 0, 3, 0)},
		{name: "keeps rows apart", op: op, attrs: counts, in: tensors{shapedTexts(shape{2, 1}, "a", "b")}, want: tensors{f32(shape{2, 4}, 0, 0, 1, 0, 0, 1, 0, 0)}},
		{name: "gives zeros for no tokens", op: op, attrs: counts, in: tensors{shapedTexts(shape{1, 0})}, want: tensors{f32(shape{1, 4}, 0, 0, 0, 0)}},
		{name: "refuses a partial n-gram", op: op, attrs: counts.With("ngram_counts", []int64{0, 2, 5}), in: x, err: "whole 2-grams"},
		{name: "refuses starts beyond the pool", op: op, attrs: counts.With("ngram_counts", []int64{0, 8}), in: x, err: "ngram_counts must rise"},
	})
}
