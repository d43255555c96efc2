//go:build cgo

package main

import (
	"sync"
	"unsafe"

	"github.com/plait-runtime/plait/internal/engine"
)

// handle is what C holds in place of a pointer: a slot of the table, and that slot's generation.
// No generation is 0, so the zero handle is NULL.
type handle struct {
	slot, generation uint32
}

// The bits of a generation above these are the table's ancestry, which tells a handle that was inherited.
const generationBits = 28

// handleOf reads the handle that C passes as a pointer to an opaque struct.
func handleOf[Pointer any](p Pointer) handle { return *(*handle)(unsafe.Pointer(&p)) }

// pointerOf is the reverse of handleOf.
func pointerOf[Pointer any](h handle) (p Pointer) {
	*(*handle)(unsafe.Pointer(&p)) = h
	return p
}

// object is what a handle stands for. Its Go type is the handle's kind.
type object interface {
	kind() string // callable on nil
	users() *sync.WaitGroup
	done()
	interrupt() // ends the calls that would otherwise keep its release waiting for ever
	free()
}

// counted counts the calls that are using an object.
type counted struct{ calls sync.WaitGroup }

func (c *counted) users() *sync.WaitGroup { return &c.calls }

func (*counted) interrupt() {}

// done ends a use that acquire began.
func (c *counted) done() { c.calls.Done() }

type slot struct {
	object     object
	generation uint32
}

// table holds every object that C has a handle to. Nothing that can fault happens under its lock.
var table struct {
	sync.Mutex
	slots    []slot
	vacant   []uint32
	ancestry uint32 // how many runtimes this process has inherited by forks
}

// register returns a new handle to an object.
func register(o object) handle {
	table.Lock()
	defer table.Unlock()
	index := uint32(len(table.slots))
	if last := len(table.vacant) - 1; last >= 0 {
		index, table.vacant = table.vacant[last], table.vacant[:last]
	} else {
		table.slots = append(table.slots, slot{generation: table.ancestry<<generationBits + 1})
	}
	table.slots[index].object = o
	return handle{index, table.slots[index].generation}
}

// create makes an object, and stores its handle where the caller's argument points.
func create[T object](out unsafe.Pointer, build func() (T, error)) error {
	if out == nil {
		var none T
		return null(none.kind())
	}
	o, err := build()
	if err == nil {
		*(*handle)(out) = register(o)
	}
	return err
}

// acquire returns a handle's object, which is not freed until the caller says that it is done.
func acquire[T object](h handle) (T, error) {
	table.Lock()
	defer table.Unlock()
	if h.isLight() {
		found := useLight(h)
		o, err := as[T](h, found)
		if err != nil && found != nil {
			found.done()
		}
		return o, err
	}
	o, err := find[T](h)
	if err == nil {
		o.users().Add(1)
	}
	return o, err
}

// check fails unless a handle is a live one of its kind.
func check[T object](h handle) error {
	o, err := acquire[T](h)
	if err == nil {
		o.done()
	}
	return err
}

// release ends a handle, waits for the calls that are using its object, and frees it.
// It ignores a handle that is not a live one of its kind.
func release[T object](h handle) {
	// There is no status to report a fault with.
	_ = engine.Guard(func() error {
		o, err := unregister[T](h)
		if err == nil {
			o.interrupt()
			o.users().Wait()
			o.free()
		}
		return err
	})
}

func unregister[T object](h handle) (T, error) {
	table.Lock()
	defer table.Unlock()
	o, err := find[T](h)
	if err != nil {
		return o, err
	}
	next := h.generation + 1
	table.slots[h.slot] = slot{generation: next}
	if next>>generationBits == table.ancestry { // A slot that has run out of generations is never used again.
		table.vacant = append(table.vacant, h.slot)
	}
	return o, nil
}

func find[T object](h handle) (T, error) {
	var found object
	if int(h.slot) < len(table.slots) && table.slots[h.slot].generation == h.generation {
		found = table.slots[h.slot].object
	}
	return as[T](h, found)
}

// as returns what was found for a handle, which may be nothing, if it is of the kind.
func as[T object](h handle, found object) (T, error) {
	o, ok := found.(T)
	switch {
	case ok:
		return o, nil
	case h == handle{}:
		return o, invalid("the %s handle is NULL", o.kind())
	case h.generation>>generationBits < table.ancestry:
		return o, engine.Errorf(engine.Unsupported, "the %s handle was made before this process was forked: make another here", o.kind())
	case found == nil:
		return o, released(o)
	}
	return o, invalid("the handle is a plait_%s, expected a plait_%s", found.kind(), o.kind())
}

func released(o object) error {
	return invalid("the %s handle was released, or is not a handle", o.kind())
}
