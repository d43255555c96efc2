package ops

import (
	"fmt"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(tokenizer) }

// tokenizer splits each string into tokens, which it pads to the same number along a new last axis.
var tokenizer = Op{
	Name: "com.microsoft.Tokenizer", Since: 1, T: Strings, Inputs: []Input{{Name: "X"}}, Form: Counted,
	Build: func(n *Node) Operator {
		n.Require("mark", "mincharnum", "pad_value")
		mark, pad, split := n.Bool("mark", false), n.Text("pad_value", ""), readSplitter(n)
		return Operator{
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				return one(append(slices.Clone(in[0].Shape), graph.UnknownSize()))
			},
			Run: func(c *kernel.Context) error {
				x := c.Inputs[0]
				// Each byte may be a token, which takes a string's header.
				held := (1 + 16) * len(x.Data)
				if err := c.Run.Heap.Hold(held); err != nil {
					return err
				}
				defer c.Run.Heap.Drop(held)
				texts := tensor.Strings(x)
				if i := slices.IndexFunc(texts, func(text string) bool { return !utf8.ValidString(text) }); i >= 0 {
					return fmt.Errorf("string %d is not UTF-8", i)
				}
				rows := make([][]string, len(texts))
				inBlocks(c, len(texts), 16*len(x.Data)/max(1, len(texts)), func(first, end int) {
					for i := first; i < end; i++ {
						rows[i] = split(texts[i])
					}
				})
				return c.Emit(0, padTokens(x.Shape, rows, mark, pad))
			},
		}
	},
}

// readSplitter returns what finds the tokens of a text: the matches of `tokenexp`, or what is left
// between those of each of the `separators` in turn.
func readSplitter(n *Node) func(text string) []string {
	least, separators, token := n.Int("mincharnum", 1), n.Texts("separators"), n.Text("tokenexp", "")
	if least < 1 || len(separators) == 0 && token == "" {
		n.Failf("it needs separators or a tokenexp, and a positive mincharnum")
	}
	short := func(token string) bool { return utf8.RuneCountInString(token) < least }
	compile := func(pattern string) *regexp.Regexp {
		expression, err := regexp.Compile(pattern)
		if n.Fail(err); err == nil {
			expression.Longest()
		}
		return expression
	}
	switch {
	case slices.Equal(separators, []string{""}), len(separators) == 0 && token == ".":
		if least > 1 {
			n.Failf("its tokens are single characters, and mincharnum is %d", least)
		}
		return func(text string) []string { return strings.Split(text, "") }
	case len(separators) == 0:
		expression := compile(token)
		if outside := outsideRuns(token); outside != nil {
			return func(text string) []string { return slices.DeleteFunc(strings.FieldsFunc(text, outside), short) }
		}
		return func(text string) []string { return slices.DeleteFunc(expression.FindAllString(text, -1), short) }
	}
	var expressions []*regexp.Regexp
	for _, separator := range separators {
		expressions = append(expressions, compile(separator))
	}
	return func(text string) []string {
		tokens := []string{text}
		for _, expression := range expressions {
			var parts []string
			for _, token := range tokens {
				parts = append(parts, expression.Split(token, -1)...)
			}
			tokens = slices.DeleteFunc(parts, short)
		}
		return tokens
	}
}

// outsideRuns returns the characters that part tokens, if a pattern is a run of one class, such as
// `\w+`. Nearly all are, and package regexp takes several times as long to find them.
func outsideRuns(pattern string) func(rune) bool {
	tree, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || tree.Op != syntax.OpPlus || tree.Sub[0].Op != syntax.OpCharClass {
		return nil
	}
	ranges := tree.Sub[0].Rune // the first and the last of each, ascending
	return func(r rune) bool {
		i, isEnd := slices.BinarySearch(ranges, r)
		return !isEnd && i%2 == 0
	}
}

// padTokens describes the rows, each between the marks for the start and the end of a text if those
// are wanted and there is any token. One long row makes all long, so the pads are never on Go's heap.
func padTokens(shape tensor.Shape, rows [][]string, mark bool, pad string) tensor.Encoding {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if mark && width > 0 {
		width += 2
		for i, row := range rows {
			rows[i] = slices.Concat([]string{"\x02"}, row, []string{"\x03"})
		}
	}
	return tensor.EncodeTexts(append(slices.Clone(shape), width), tensor.Indexed(len(rows)*width, func(i int) string {
		if row := rows[i/width]; i%width < len(row) {
			return row[i%width]
		}
		return pad
	}))
}
