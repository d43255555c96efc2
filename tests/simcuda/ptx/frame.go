package main

import (
	"fmt"
	"slices"
	"strings"
)

type register struct {
	scalar
	name        string // in C; empty until it is used
	first, last int    // the positions of the instructions that use it
	isTemporary bool   // its first use sets it, and no label lies between that and its last
}

// A frame gives a function's registers their C variables. PTX has a register for each result, and a
// block's frames would overflow the cache if temporaries did not share variables.
type frame struct {
	prefix            string // of the registers' names, which differs between functions since some are macros
	used              []*register
	position, labelAt int // of the current instruction, and of the last one that has a label
}

// member is the C for r, taken as an s, in an instruction that surely sets it or else may need its value.
func (f *frame) member(r *register, s scalar, sets bool) string {
	if r.name == "" {
		r.name, r.first, r.isTemporary = fmt.Sprint(f.prefix, len(f.used)), f.position, sets
		f.used = append(f.used, r)
	}
	r.last = f.position
	r.isTemporary = r.isTemporary && r.first >= f.labelAt
	return r.name + "." + s.c()
}

// allocate gives the C that declares the registers, and their size in bytes.
func (f *frame) allocate() (declarations string, bytes int) {
	type slot struct {
		name            string
		bits, busyUntil int
	}
	var shared []*slot
	var temporaries, others strings.Builder
	for _, r := range f.used {
		bits := max(r.bits(), 32)
		if !r.isTemporary {
			fmt.Fprintf(&others, "reg%d %s;\n", bits, r.name)
			bytes += bits / 8
			continue
		}
		i := slices.IndexFunc(shared, func(s *slot) bool { return s.bits == bits && s.busyUntil < r.first })
		if i < 0 {
			i, shared = len(shared), append(shared, &slot{name: fmt.Sprint("t", len(shared)), bits: bits})
			fmt.Fprintf(&temporaries, "reg%d %s;\n", bits, shared[i].name)
			bytes += bits / 8
		}
		shared[i].busyUntil = r.last
		fmt.Fprintf(&others, "#define %s %s\n", r.name, shared[i].name)
	}
	return temporaries.String() + others.String(), bytes
}
