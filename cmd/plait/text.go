package main

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"
)

// padding is what empty cells leave at the end of a row.
var padding = regexp.MustCompile(` +\n`)

// align returns text that has tabs between its columns, with them aligned.
func align(text string) ([]byte, error) {
	var aligned bytes.Buffer
	table := tabwriter.NewWriter(&aligned, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, text)
	err = cmp.Or(err, table.Flush())
	return padding.ReplaceAll(aligned.Bytes(), []byte("\n")), err
}

// display returns text from a file, quoted if it could otherwise drive the terminal or be missed.
func display(text string) string {
	if text == "" || !printable(text) {
		return strconv.Quote(text)
	}
	return text
}

// rounded returns a time to three digits, which is all that an estimate or a measurement is worth.
func rounded(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}

// note writes a message to standard error.
func note(format string, args ...any) {
	lines := strings.Split(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n")
	for i, line := range lines {
		if !printable(strings.TrimLeft(line, "\t")) {
			lines[i] = strconv.Quote(line)
		}
	}
	progress.print("plait: " + strings.Join(lines, "\n") + "\n")
}

func printable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, func(r rune) bool { return !strconv.IsGraphic(r) })
}
