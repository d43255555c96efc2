package main

import (
	"fmt"
	"strconv"
	"strings"
)

// A function is a routine that is being written as C.
type function struct {
	*program
	frame
	scopes []scope
	code   strings.Builder
}

// A scope maps names to a *register or a *variable.
type scope map[string]any

// define writes r as a C function, after those that it calls.
func (p *program) define(r *routine) {
	p.finished[r] = false
	f := &function{program: p, frame: frame{prefix: fmt.Sprintf("r%d_", len(p.finished))}, scopes: []scope{{}}}
	for _, v := range append(r.results, r.parameters...) {
		f.declare(v.name, v)
	}
	ts := r.body
	for f.statement(&ts); len(f.scopes) > 1; {
		f.statement(&ts)
	}
	declarations, bytes := f.allocate()
	p.registerBytes += bytes
	fmt.Fprintf(&p.functions, "static void %s(const struct special *special) {\n"+
		"register void *at; u32 words[10], carry; u128 wide; reg64 old;\n%s%s}\n", identifier(r.name), declarations, &f.code)
	p.finished[r] = true
}

func (f *function) statement(ts *tokens) {
	switch t := ts.peek(); {
	case ts.accept("{"):
		f.scopes = append(f.scopes, scope{})
	case ts.accept("}"):
		f.scopes = f.scopes[:len(f.scopes)-1]
	case ts.accept(".reg"):
		f.declareRegisters(ts)
	case ts.accept(".pragma"):
		list(ts, ";", (*tokens).word)
	case t.text == ".local" || t.text == ".shared" || t.text == ".param":
		v := parseVariable(ts)
		ts.expect(";")
		f.declare(v.name, v)
	case strings.HasPrefix(t.text, ".reg."): // as inline assembly often spells it
		(*ts)[0].text = strings.TrimPrefix(t.text, ".reg")
		f.declareRegisters(ts)
	case strings.HasPrefix(t.text, "."):
		t.refuse("unknown directive %s", t.text)
	case strings.HasSuffix(t.text, ":"):
		f.emit("%s;", identifier(ts.next().text))
		f.labelAt = f.position
	default:
		f.instruction(ts)
		f.position++
	}
}

func (f *function) declareRegisters(ts *tokens) {
	s := parseScalar(ts)
	list(ts, ";", func(ts *tokens) string {
		name := ts.next().text
		if !ts.accept("<") {
			f.declare(name, &register{scalar: s})
			return name
		}
		for i := range ts.integer() {
			f.declare(name+strconv.Itoa(i), &register{scalar: s})
		}
		ts.expect(">")
		return name
	})
}

func (f *function) declare(name string, what any) { f.scopes[len(f.scopes)-1][name] = what }

// lookup gives the *register or *variable that a name stands for, or nil.
func (f *function) lookup(name string) any {
	for i := len(f.scopes) - 1; i >= 0; i-- {
		if what, ok := f.scopes[i][name]; ok {
			return what
		}
	}
	if v, ok := f.module.variables[name]; ok {
		return v
	}
	return nil
}

func (f *function) emit(format string, args ...any) {
	fmt.Fprintf(&f.code, format+"\n", args...)
}
