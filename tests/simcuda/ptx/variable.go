package main

import (
	"fmt"
	"strings"
)

// windowBits is WINDOW_BITS of runtime/abi.h.
const windowBits = 20

// A variable is a named piece of memory, in any space.
type variable struct {
	line
	name, space string
	storage     string // as runtime/abi.h names it
	align, size int
	data        []byte
	address     int // in its space; 0 until the program uses it
}

var storageOfSpace = map[string]string{
	"global": "module", "const": "module", "shared": "block", "local": "thread", "param": "thread",
}

func parseVariable(ts *tokens) *variable {
	t := ts.next()
	v := &variable{line: t.line, space: strings.TrimPrefix(t.text, ".")}
	if v.storage = storageOfSpace[v.space]; v.storage == "" {
		t.refuse("unknown space %s", t.text)
	}
	if ts.accept(".align") {
		v.align = ts.integer()
	}
	element := parseScalar(ts)
	v.name, v.size, v.align = ts.next().text, element.bytes(), max(v.align, element.bytes())
	if ts.accept("[") {
		if v.space == "shared" && ts.peek().text == "]" {
			v.storage, v.size, v.align = "dynamic", 0, max(v.align, 16)
		} else {
			v.size *= ts.integer()
		}
		ts.expect("]")
	}
	if ts.accept("=") {
		v.data = parseInitializer(ts, element)
	}
	return v
}

func parseInitializer(ts *tokens, element scalar) []byte {
	var words []string
	at := ts.peek()
	if ts.accept("{") {
		words = list(ts, "}", (*tokens).word)
	} else {
		words = []string{ts.word()}
	}
	var data []byte
	for _, word := range words {
		bits, ok := element.literal(word)
		if !ok {
			at.refuse("unknown initial value %s", word)
		}
		for i := range element.bytes() {
			data = append(data, byte(bits>>(8*i)))
		}
	}
	return data
}

// place gives v a window, if it has none, and returns its address. That is aligned as declared and
// no better, so that a vector access which counts on luck fails.
func (p *program) place(v *variable) int {
	if v.address == 0 {
		p.variables = append(p.variables, v)
		v.address = len(p.variables)<<windowBits + v.align
		if v.align+v.size > 1<<windowBits || v.address >= 1<<32 {
			v.refuse("%s does not fit the simulator's addresses", v.name)
		}
	}
	return v.address
}

// descriptor is the C of v's `struct variable`.
func (v *variable) descriptor() string {
	data := "0"
	if v.storage == "module" {
		var bytes strings.Builder
		for _, b := range v.data {
			fmt.Fprintf(&bytes, "%d,", b)
		}
		data = fmt.Sprintf("(const u8[%d]){%s}", v.size, &bytes)
	}
	return fmt.Sprintf("{%q, space_%s, storage_%s, %#x, %d, %s}", v.name, v.space, v.storage, v.address, v.size, data)
}
