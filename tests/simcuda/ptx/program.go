package main

import (
	_ "embed"
	"fmt"
	"math/bits"
	"strings"
)

var (
	//go:embed runtime/abi.h
	abi string
	//go:embed runtime/prelude.h
	prelude string
)

// A program is the translation of one entry, with the functions and variables that it uses.
type program struct {
	*module
	*matcher
	variables     []*variable
	functions     strings.Builder
	finished      map[*routine]bool // false while it is being translated
	registerBytes int
	smallestStore int // in bytes, of those that may reach shared memory
}

// translate gives the C for one entry of a module.
func translate(text, entry string) (source string, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			panic(r)
		}
	}()
	p := &program{module: parseModule(text), matcher: newMatcher(), finished: map[*routine]bool{}, smallestStore: 16}
	r := p.routines[entry]
	if r == nil || !r.isEntry || r.body == nil {
		return "", fmt.Errorf("the module has no entry %s", entry)
	}
	for _, v := range r.parameters {
		v.storage = "launch"
		p.place(v)
	}
	p.define(r)
	return abi + prelude + p.functions.String() + p.descriptor(r), nil
}

// descriptor is the C of the `struct program`.
func (p *program) descriptor(entry *routine) string {
	var c strings.Builder
	c.WriteString("static const struct variable variables[] = {\n")
	for _, v := range p.variables {
		c.WriteString(v.descriptor() + ",\n")
	}
	fmt.Fprintf(&c, "};\nconst struct program program = {%q, %s, &machine, %d, %d, %d, %d, %d, variables};\n",
		entry.name, identifier(entry.name), p.target, entry.maxThreads, p.registerBytes,
		bits.TrailingZeros(uint(p.smallestStore)), len(p.variables))
	return c.String()
}

// identifier is the C name of a routine or a label.
func identifier(name string) string { return "ptx_" + name }
