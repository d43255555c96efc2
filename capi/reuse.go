package main

// #include "exports.h"
import "C"

import (
	"slices"
	"sync"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

// runs are used again, since allocating one would be a large part of a small model's time.
var runs = sync.Pool{New: func() any {
	r := new(run)
	r.Alloc = r.alloc
	return r
}}

// reset ends a run. For the next it keeps the room in its lists, but nothing of the caller's.
func (r *run) reset() {
	r.letGo()
	r.discard()
	r.Request = engine.Request{Inputs: emptied(r.Inputs), Alloc: r.Alloc}
	r.runSettings, r.session, r.state, r.ports = runSettings{}, nil, nil, nil
	r.inputs, r.given, r.made = emptied(r.inputs), emptied(r.given), r.made[:0]
}

func emptied[T any](list []T) []T {
	clear(list)
	return list[:0]
}

// namesAgain is names, but makes no copy if they are those of the last call. No list is ever changed.
func namesAgain(last *[]string, argument string, first *C.const_name, count int) (_ []string, err error) {
	if first == nil {
		return nil, nil
	}
	if *last == nil || !slices.EqualFunc(unsafe.Slice(first, count), *last, spells) {
		*last, err = names(argument, first, count)
	}
	return *last, err
}

// spells reports whether a string of the caller's is this one, which has no zero byte.
func spells(chars C.const_name, s string) bool {
	if chars == nil {
		return false
	}
	at := func(i int) byte { return *(*byte)(unsafe.Add(unsafe.Pointer(chars), i)) }
	for i := range len(s) {
		if at(i) != s[i] {
			return false
		}
	}
	return at(len(s)) == 0
}
