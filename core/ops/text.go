package ops

import (
	"bytes"
	"fmt"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/graph"
	"github.com/plait-runtime/plait/core/kernel"
	"github.com/plait-runtime/plait/core/tensor"
)

func init() { register(stringConcat, stringSplit, stringNormalizer, regexFullMatch) }

// emitTexts gives a node its first output, of strings. It refuses at once a shape that is too large
// for the machine, since measuring the strings takes as long as writing them.
func emitTexts(c *kernel.Context, shape tensor.Shape, texts iter.Seq[[]byte]) error {
	least, err := shape.Bytes(tensor.Int64)
	if err == nil {
		err = device.CheckSize(least)
	}
	if err != nil {
		return err
	}
	return c.Emit(0, tensor.EncodeTexts(shape, texts))
}

var stringConcat = Op{
	Name: "StringConcat", Since: 20, T: Strings, Inputs: []Input{{Name: "X"}, {Name: "Y"}}, Form: Counted,
	Build: func(*Node) Operator { return Operator{Shape: broadcastAll, Run: concatTexts} },
}

func concatTexts(c *kernel.Context) error {
	x, y := c.Inputs[0], c.Inputs[1]
	broadcast, _ := Broadcast(graph.ShapeOf(x.Shape), graph.ShapeOf(y.Shape))
	shape, _ := broadcast.Sizes()
	walk := Broadcasting(shape, x.Shape, y.Shape)
	var text []byte
	return emitTexts(c, shape, tensor.Indexed(shape.Count(), func(i int) []byte {
		text = append(append(text[:0], tensor.Text(x, walk.At(0, i))...), tensor.Text(y, walk.At(1, i))...)
		return text
	}))
}

var stringSplit = Op{
	Name: "StringSplit", Since: 20, T: Strings, Inputs: []Input{{Name: "X"}}, MaxOutputs: 2, Form: Counted,
	Build: func(n *Node) Operator {
		s := textSplitter{[]byte(n.Text("delimiter", "")), n.Int("maxsplit", -1)}
		return Operator{
			Types: []tensor.Type{tensor.String, tensor.Int64},
			Shape: func(in []*graph.Fact) ([]graph.Shape, error) {
				return []graph.Shape{slices.Concat(in[0].Shape, graph.UnknownShape(1)), in[0].Shape}, nil
			},
			Run: s.run,
		}
	},
}

type textSplitter struct {
	delimiter []byte // none for runs of white space
	most      int    // splits, or negative for any number
}

// each gives the parts of a text to a function, for as long as that agrees, and returns their number.
func (s textSplitter) each(text []byte, yield func([]byte) bool) (parts int) {
	bySpace, more := len(s.delimiter) == 0, true
	if bySpace {
		text = bytes.TrimSpace(text)
		more = len(text) > 0
	}
	for ; more; parts++ {
		part := text
		switch {
		case parts == s.most:
			more = false
		case !bySpace:
			part, text, more = bytes.Cut(text, s.delimiter)
		default:
			end := bytes.IndexFunc(text, unicode.IsSpace)
			if more = end >= 0; more {
				part, text = text[:end], bytes.TrimSpace(text[end:])
			}
		}
		more = yield(part) && more
	}
	return parts
}

func (s textSplitter) run(c *kernel.Context) (err error) {
	x, width := c.Inputs[0], 0
	var counts []int64
	if len(c.Outputs) > 1 {
		output, err := c.Allocate(1, tensor.Int64, x.Shape)
		if err != nil {
			return err
		}
		counts = tensor.Elements[int64](output)
	}
	for i := range x.Shape.Count() {
		parts := s.each(tensor.Text(x, i), func([]byte) bool { return true })
		if width = max(width, parts); counts != nil {
			counts[i] = int64(parts)
		}
	}
	return emitTexts(c, slices.Concat(x.Shape, tensor.Shape{width}), func(yield func([]byte) bool) {
		goesOn := true
		give := func(part []byte) bool {
			goesOn = goesOn && yield(part)
			return goesOn
		}
		for i := range x.Shape.Count() {
			for range width - s.each(tensor.Text(x, i), give) {
				give(nil)
			}
		}
	})
}

// stringNormalizer takes each element for one word. The locale matters only where it has a dotless i.
var stringNormalizer = Op{
	Name: "StringNormalizer", Since: 10, T: Strings, Inputs: []Input{{Name: "X"}}, Form: Counted,
	Build: func(n *Node) Operator {
		var special unicode.SpecialCase
		if language, _, _ := strings.Cut(strings.ReplaceAll(n.Text("locale", ""), "-", "_"), "_"); language == "tr" || language == "az" {
			special = unicode.TurkishCase
		}
		cases := map[string]func([]byte) []byte{
			"NONE":  func(text []byte) []byte { return text },
			"LOWER": func(text []byte) []byte { return bytes.ToLowerSpecial(special, text) },
			"UPPER": func(text []byte) []byte { return bytes.ToUpperSpecial(special, text) },
		}
		w := wordFilter{stops: map[string]bool{}, key: cases["LOWER"], change: cases[n.Choice("case_change_action", "NONE", "LOWER", "UPPER")]}
		if n.Bool("is_case_sensitive", false) {
			w.key = cases["NONE"]
		}
		for _, word := range n.Texts("stopwords") {
			w.stops[string(w.key([]byte(word)))] = true
		}
		return Operator{Shape: filteredWordsShape, Run: w.run}
	},
}

func filteredWordsShape(in []*graph.Fact) ([]graph.Shape, error) {
	switch shape := in[0].Shape; {
	case len(shape) == 1:
		return one(graph.UnknownShape(1))
	case len(shape) == 2 && !shape[0].Differs(graph.Fixed(1)):
		return one(graph.Shape{graph.Fixed(1), graph.UnknownSize()})
	}
	return nil, fmt.Errorf("the input has shape %v, expected [C] or [1, C]", in[0].Shape)
}

type wordFilter struct {
	stops       map[string]bool // by key
	key, change func([]byte) []byte
}

// run gives one empty string where no word is left.
func (w wordFilter) run(c *kernel.Context) error {
	x := c.Inputs[0]
	var kept []int
	for i := range x.Shape.Count() {
		if !w.stops[string(w.key(tensor.Text(x, i)))] {
			kept = append(kept, i)
		}
	}
	shape := slices.Concat(x.Shape[:len(x.Shape)-1], tensor.Shape{max(len(kept), 1)})
	return emitTexts(c, shape, tensor.Indexed(shape.Count(), func(i int) []byte {
		if len(kept) == 0 {
			return nil
		}
		return w.change(tensor.Text(x, kept[i]))
	}))
}

var regexFullMatch = Op{
	Name: "RegexFullMatch", Since: 20, T: Strings, Inputs: []Input{{Name: "X"}},
	Build: func(n *Node) Operator {
		n.Require("pattern")
		pattern, err := regexp.Compile(n.Text("pattern", ""))
		if err != nil {
			n.Failf(`attribute "pattern": %w`, err)
			return Operator{}
		}
		pattern.Longest() // So the first match is the whole text, if any is.
		return Operator{Types: []tensor.Type{tensor.Bool}, Shape: sameShape, Run: func(c *kernel.Context) error {
			matches := tensor.Elements[bool](c.Outputs[0])
			inBlocks(c, len(matches), len(c.Inputs[0].Data)/len(matches), func(first, end int) {
				for i := first; i < end; i++ {
					text := tensor.Text(c.Inputs[0], i)
					matches[i] = slices.Equal(pattern.FindIndex(text), []int{0, len(text)})
				}
			})
			return nil
		}}
	},
}
