package ops_test

import (
	"testing"
)

func TestFind(t *testing.T) {
	const op = "plait.Find"
	required := attrs{"required": int64(1)}
	check(t, []example{
		{name: "gives the number of keys for the unknown", op: op, in: tensors{f32(shape{3}, 2, nan, 1), f32(shape{3}, nan, 0, 2)}, want: tensors{list(2, 0, 3)}},
		{name: "names a required string", op: op, attrs: required, in: tensors{shapedTexts(shape{2}, "a", "grey"), shapedTexts(shape{1}, "a")}, err: `"grey" is none of its 1 categories`},
		{name: "names a required number", op: op, attrs: required, in: tensors{list(3), list(1, 2)}, err: "3 is none of its 2 categories"},
	})
}
