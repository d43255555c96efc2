package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// progressPeriod is long enough that quick commands show nothing, and that measurements are not disturbed.
const progressPeriod = 250 * time.Millisecond

// progress is the line on standard error that says what is being done, if that is a terminal.
var progress statusLine

type statusLine struct {
	sync.Mutex
	status func() string // nil until the first
	drawn  int           // columns
	ended  bool
}

// show has the line say what is being done from now on.
func (l *statusLine) show(status string) { l.follow(func() string { return status }) }

// follow is show for a status that changes. Another goroutine asks for it.
func (l *statusLine) follow(status func() string) {
	l.Lock()
	defer l.Unlock()
	if l.status == nil && terminalColumns() > 0 {
		go func(start time.Time) {
			for range time.Tick(progressPeriod) {
				l.draw(time.Since(start))
			}
		}(time.Now())
	}
	l.status = status
}

func (l *statusLine) draw(elapsed time.Duration) {
	l.Lock()
	defer l.Unlock()
	if l.ended {
		return
	}
	// A line that wraps could not be erased.
	line := []rune(fmt.Sprintf("[%.1fs] %s", elapsed.Seconds(), l.status()))
	line = line[:min(len(line), max(terminalColumns()-1, 0))]
	fmt.Fprintf(os.Stderr, "\r%-*s", l.drawn, string(line))
	l.drawn = max(l.drawn, len(line))
}

// print writes text to standard error, in place of the line.
func (l *statusLine) print(text string) {
	l.Lock()
	defer l.Unlock()
	if l.drawn > 0 {
		text, l.drawn = "\r"+strings.Repeat(" ", l.drawn+len("^C"))+"\r"+text, 0
	}
	fmt.Fprint(os.Stderr, text)
}

// end erases the line for good.
func (l *statusLine) end() {
	l.Lock()
	l.ended = true
	l.Unlock()
	l.print("")
}

// terminalColumns returns the width of standard error, or 0 if that is no terminal.
func terminalColumns() int {
	size, err := unix.IoctlGetWinsize(unix.Stderr, unix.TIOCGWINSZ)
	switch {
	case err != nil:
		return 0
	case size.Col == 0:
		return 80
	}
	return int(size.Col)
}

// baseName returns a file's name as the line can show it: in ASCII, of which each letter takes one column.
func baseName(path string) string {
	return strings.Trim(fmt.Sprintf("%+q", filepath.Base(path)), `"`)
}
