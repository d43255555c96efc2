package main

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/scanner"
	"unicode"
)

// A line is a place in the module's text.
type line int

// A refusal says why a module cannot be translated. It is raised by panic, and translate returns it.
type refusal struct{ error }

func (l line) refuse(format string, args ...any) {
	panic(refusal{fmt.Errorf("line %d: %s", l, fmt.Sprintf(format, args...))})
}

// A token is a mark or a word. A whole opcode is one word, as is a number, or a label with its colon.
type token struct {
	line
	text string
}

// tokens is what remains to be read. It ends with an empty token.
type tokens []token

func tokenize(text string) tokens {
	var s scanner.Scanner
	s.Init(strings.NewReader(text))
	s.Mode = scanner.ScanIdents | scanner.ScanStrings | scanner.ScanComments | scanner.SkipComments
	s.IsIdentRune = func(r rune, _ int) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$%.:", r)
	}
	s.Error = func(s *scanner.Scanner, message string) { line(s.Pos().Line).refuse("%s", message) }
	all := make(tokens, 0, len(text)/4)
	for s.Scan() != scanner.EOF {
		all = append(all, token{line(s.Line), s.TokenText()})
	}
	return append(all, token{line: line(s.Pos().Line)})
}

func (ts *tokens) peek() token { return (*ts)[0] }

func (ts *tokens) next() token {
	t := ts.peek()
	if t.text == "" {
		t.refuse("the text ends too soon")
	}
	*ts = (*ts)[1:]
	return t
}

// accept takes the next token if it is one of those given.
func (ts *tokens) accept(texts ...string) bool {
	found := slices.Contains(texts, ts.peek().text)
	if found {
		ts.next()
	}
	return found
}

func (ts *tokens) expect(text string) {
	if t := ts.next(); t.text != text {
		t.refuse("expected %q, found %q", text, t.text)
	}
}

// word takes a name or a number, with its minus sign.
func (ts *tokens) word() string {
	if ts.accept("-") {
		return "-" + ts.next().text
	}
	return ts.next().text
}

func (ts *tokens) integer() int {
	at, word := ts.peek(), ts.word()
	n, err := strconv.ParseInt(word, 0, 64)
	if err != nil {
		at.refuse("expected an integer, found %q", word)
	}
	return int(n)
}

// list reads items between commas, and then the closing mark.
func list[T any](ts *tokens, closing string, item func(*tokens) T) []T {
	var items []T
	for !ts.accept(closing) {
		if len(items) > 0 {
			ts.expect(",")
		}
		items = append(items, item(ts))
	}
	return items
}
