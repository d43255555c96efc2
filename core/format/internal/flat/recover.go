package flat

import (
	"fmt"
	"runtime"
)

// Recover is deferred in the place of the verifier that Go's flatbuffers lack: their accessors panic at an
// offset outside the file. A memory fault is not the content's doing, and goes on to the caller.
func Recover(err *error, size int) {
	switch failure := recover().(type) {
	case nil:
	case interface{ Addr() uintptr }:
		panic(failure)
	case runtime.Error:
		*err = fmt.Errorf("the file is cut short or damaged: it refers to more than its %d bytes", size)
	default:
		panic(failure)
	}
}
