package engine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"

	"github.com/plait-runtime/plait/core/device"
	"github.com/plait-runtime/plait/core/tensor"
)

// Code is a kind of failure. The numbers are those of plait.h.
type Code int32

// The kinds of failure.
const (
	InvalidArgument Code = iota + 1
	FileError
	InvalidModel
	Unsupported
	RunFailed
	OutOfMemory
	Internal
	Cancelled
	DeadlineExceeded
	DeviceError
)

var codeNames = [...]string{
	InvalidArgument:  "invalid argument",
	FileError:        "file error",
	InvalidModel:     "invalid model",
	Unsupported:      "unsupported",
	RunFailed:        "run failed",
	OutOfMemory:      "out of memory",
	Internal:         "internal error",
	Cancelled:        "cancelled",
	DeadlineExceeded: "deadline exceeded",
	DeviceError:      "device error",
}

// Error makes a Code a target for errors.Is.
func (c Code) Error() string { return codeNames[c] }

type failure struct {
	error
	code Code
}

func (f *failure) Unwrap() []error { return []error{f.error, f.code} }

// Errorf returns a failure of the given kind.
func Errorf(code Code, format string, args ...any) error {
	return &failure{fmt.Errorf(format, args...), code}
}

// CodeOf returns the kind of a failure.
func CodeOf(err error) Code { return classify(err, Internal) }

// withCode gives an error of the core its kind, which is the given one unless its cause says more.
func withCode(err error, usual Code) error {
	if err == nil {
		return nil
	}
	return &failure{shown{err}, classify(err, usual)}
}

func classify(err error, usual Code) Code {
	if f, ok := errors.AsType[*failure](err); ok {
		return f.code
	}
	if _, ok := errors.AsType[*fs.PathError](err); ok {
		return FileError
	}
	if _, ok := errors.AsType[device.Failure](err); ok {
		return DeviceError
	}
	switch {
	case errors.Is(err, context.Canceled):
		return Cancelled
	case errors.Is(err, context.DeadlineExceeded):
		return DeadlineExceeded
	case errors.Is(err, device.ErrNoMemory), errors.Is(err, tensor.ErrTooLarge) && usual == RunFailed:
		return OutOfMemory
	case errors.Is(err, errors.ErrUnsupported):
		return Unsupported
	}
	return usual
}

// Guard calls f, and returns a panic or a memory fault in it as an error.
// It is the last net, and no substitute for checking input.
func Guard(f func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case interface{ Addr() uintptr }:
			err = Errorf(Internal, "memory at %#x is out of reach: a model file was cut short while in use, "+
				"or a buffer is smaller than it was said to be", recovered.Addr())
		default:
			err = Errorf(Internal, "internal error: %v", recovered)
		}
	}()
	return f()
}
