package ops_test

import (
	"testing"

	"github.com/plait-runtime/plait/core/tensor"
	"github.com/plait-runtime/plait/internal/graphtest"
)

func TestText(t *testing.T) {
	text := graphtest.Strings
	row := func(elements ...string) *tensor.Tensor { return text(shape{len(elements)}, elements...) }
	many := make([]string, 1<<20)
	check(t, []example{
		{name: "concatenation broadcasts", op: "StringConcat", in: tensors{text(shape{2, 1}, "a", ""), row("é", "yz")},
			want: tensors{text(shape{2, 2}, "aé", "ayz", "é", "yz")}},
		{name: "too many strings are refused at once", op: "StringConcat", in: tensors{text(shape{len(many), 1}, many...), row(many...)}, err: "out of memory"},

		{name: "each delimiter splits, and rows are padded", op: "StringSplit", attrs: attrs{"delimiter": "--"}, in: tensors{row("a----b--", "")},
			want: tensors{text(shape{2, 4}, "a", "", "b", "", "", "", "", ""), list(4, 1)}},
		{name: "a run of white space splits once", op: "StringSplit", in: tensors{row(" a \t\nb ", " ")}, want: tensors{text(shape{2, 2}, "a", "b", "", ""), list(2, 0)}},
		{name: "the rest stays whole after the last split", op: "StringSplit", attrs: attrs{"maxsplit": int64(1)}, in: tensors{text(shape{}, " a  b c ")},
			want: tensors{row("a", "b c")}},
		{name: "no strings have no parts", op: "StringSplit", in: tensors{row()}, want: tensors{text(shape{0, 0}), list()}},

		{name: "stop words go in any case", op: "StringNormalizer", attrs: attrs{"stopwords": []string{"Über"}, "case_change_action": "UPPER"},
			in: tensors{row("üBER", "über alles", "", "é")}, want: tensors{row("ÜBER ALLES", "", "É")}},
		{name: "or only in their own", op: "StringNormalizer", attrs: attrs{"stopwords": []string{"a"}, "is_case_sensitive": int64(1), "case_change_action": "LOWER"},
			in: tensors{row("A", "a")}, want: tensors{row("a")}},
		{name: "one empty string is left of none", op: "StringNormalizer", attrs: attrs{"stopwords": []string{"a"}},
			in: tensors{text(shape{1, 2}, "a", "A")}, want: tensors{text(shape{1, 1}, "")}},
		{name: "Turkish has a dotless i", op: "StringNormalizer", attrs: attrs{"locale": "tr_TR.UTF-8", "case_change_action": "LOWER"},
			in: tensors{row("Iİ")}, want: tensors{row("ıi")}},
		{name: "there is one row at most", op: "StringNormalizer", in: tensors{text(shape{2, 1}, "a", "b")}, err: "expected [C] or [1, C]"},

		{name: "any alternative may match the whole", op: "RegexFullMatch", attrs: attrs{"pattern": "a|ab+?|"}, in: tensors{row("a", "abb", "", "cab", "abc", "a\n")},
			want: tensors{tensor.Vector(true, true, true, false, false, false)}},
		{name: "a pattern must be valid", op: "RegexFullMatch", attrs: attrs{"pattern": "a)(b"}, in: tensors{row()}, err: `attribute "pattern": error parsing regexp`},
	})
}
