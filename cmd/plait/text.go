package main

import (
	"fmt"
	"os"
	"strconv"
	"strings"
	"unicode/utf8"
)

// display returns text from a file, quoted if it could otherwise drive the terminal or be missed.
func display(text string) string {
	if text == "" || !printable(text) {
		return strconv.Quote(text)
	}
	return text
}

// note writes a message to standard error.
func note(format string, args ...any) {
	lines := strings.Split(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n")
	for i, line := range lines {
		if !printable(strings.TrimLeft(line, "\t")) {
			lines[i] = strconv.Quote(line)
		}
	}
	fmt.Fprintln(os.Stderr, "plait:", strings.Join(lines, "\n"))
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) })
}
