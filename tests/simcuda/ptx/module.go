package main

import (
	"strconv"
	"strings"
)

// A module is the declarations of a PTX text. Bodies are read only when an entry needs them.
type module struct {
	target    int
	variables map[string]*variable
	routines  map[string]*routine
}

// A routine is an .entry or a .func.
type routine struct {
	name                string
	isEntry             bool
	parameters, results []*variable
	maxThreads          int
	body                tokens // from its opening brace; nil if it is only declared
}

func parseModule(text string) *module {
	m := &module{variables: map[string]*variable{}, routines: map[string]*routine{}}
	ts := tokenize(text)
	for ts.peek().text != "" {
		switch t := ts.peek(); {
		case ts.accept(".version"):
			ts.next()
		case ts.accept(".address_size"):
			ts.expect("64")
		case ts.accept(".target"):
			name := ts.next().text
			var err error
			if m.target, err = strconv.Atoi(strings.TrimPrefix(name, "sm_")); err != nil {
				t.refuse("unknown target %s", name)
			}
		case ts.accept(".visible", ".weak", ".extern"):
		case ts.accept(".entry", ".func"):
			r := parseRoutine(&ts, t.text == ".entry")
			if r.body != nil || m.routines[r.name] == nil {
				m.routines[r.name] = r
			}
		case t.text == ".global" || t.text == ".const" || t.text == ".shared":
			v := parseVariable(&ts)
			ts.expect(";")
			m.variables[v.name] = v
		default:
			t.refuse("unknown directive %s", t.text)
		}
	}
	return m
}

func parseRoutine(ts *tokens, isEntry bool) *routine {
	r := &routine{isEntry: isEntry, maxThreads: 1024}
	if ts.accept("(") {
		r.results = list(ts, ")", parseVariable)
	}
	r.name = ts.next().text
	if ts.accept("(") {
		r.parameters = list(ts, ")", parseVariable)
	}
	for ts.peek().text != "{" {
		switch t := ts.next(); t.text {
		case ";":
			return r
		case ".maxntid":
			r.maxThreads = ts.integer()
			for ts.accept(",") {
				r.maxThreads *= ts.integer()
			}
		case ".minnctapersm", ".maxnreg":
			ts.integer()
		case ".noreturn":
		default:
			t.refuse("unknown directive %s", t.text)
		}
	}
	r.body = *ts
	for depth := 0; ; {
		switch ts.next().text {
		case "{":
			depth++
		case "}":
			if depth--; depth == 0 {
				return r
			}
		}
	}
}
