// Capi is libplait_core.so: the functions of plait.h, exported from Go for libplait.so to call.
//
// It is implementation, not public API.
package main

// #include "exports.h"
import "C"

import (
	"strings"
	"time"
	"unsafe"

	_ "github.com/plait-runtime/plait/cuda" // for the device of that name
	"github.com/plait-runtime/plait/internal/engine"
)

func main() {}

// Go takes two file descriptors at its first timer or file, and ends the process if there are none.
// The front has just seen that there are.
func init() { time.AfterFunc(time.Hour, func() {}).Stop() }

// call runs the body of an export, and returns its error or its panic as a status.
func call(body func() error) *C.plait_status { return statusOf(engine.Guard(body)) }

// callOn runs the body of an export on the object of a handle.
func callOn[T object](h handle, body func(T) error) *C.plait_status {
	return call(func() error {
		o, err := acquire[T](h)
		if err != nil {
			return err
		}
		defer o.done()
		return body(o)
	})
}

//export core_set_ancestry
func core_set_ancestry(count C.uint) {
	table.ancestry = uint32(count)
	C.light.ancestry = pointerOf[C.uint64_t](handle{generation: table.ancestry << generationBits})
}

func statusOf(err error) *C.plait_status {
	if err == nil {
		return nil
	}
	// A message may quote a damaged file, and must still be one C string of UTF-8.
	message := strings.ToValidUTF8(strings.ReplaceAll(err.Error(), "\x00", `\x00`), "\uFFFD") + "\x00"
	return C.new_status(C.plait_code(engine.CodeOf(err)), (*C.char)(unsafe.Pointer(unsafe.StringData(message))))
}

// errorOf returns what a status says, and releases it.
func errorOf(status *C.plait_status) error {
	if status == nil {
		return nil
	}
	defer C.release_status(status)
	return engine.Errorf(engine.Code(status.code), "%s", C.GoString(status.message))
}
